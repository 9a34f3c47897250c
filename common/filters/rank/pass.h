/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One pass of a median, minimum or maximum over one plane, or over several
 * that are interleaved and alike. */

#pragma once

#include "filters/copy/copy.h"
#include "filters/window.h"
#include "rank/args.h"

typedef struct {
  ClfScratch between[2]; /* frames between passes */
  ClfScratch held; /* a frame that outlasts several passes */
  ClfScratch work; /* within one pass */
} ClfRankState;

ClfRankState *clf_rank_state (const ClfJob *job);

typedef struct {
  const ClfJob *job;
  guint plane; /* the first */
  ClfCluster cluster;
  gboolean follows; /* an earlier pass has written to the same pixels */
  gboolean has_unfiltered; /* the pixels hold planes that no pass filters */
  gboolean holes;
  guint percentile;
  ClfImage src, dst, other;
  ClfOrderArgs args; /* but for the rows, and how the work is cut up */
} ClfPass;

/* Sets up passes from the job's source to its destination that cover `planes`,
 * and returns how many. Copies the planes that they do not touch. */
guint clf_passes_init (ClfPass *passes, const ClfJob *job,
    const ClfWindow *window, guint planes);

/* The arguments for a kernel that takes all the lanes at once. */
ClfOrderArgs clf_pass_bind (const ClfPass *pass);

/* Likewise for kernels that take one lane at a time; returns how many. */
guint clf_pass_bind_lanes (const ClfPass *pass, ClfOrderArgs *lanes);

/* A work-group's share of the frame in kernels/tile_gpu.cl. */
typedef struct {
  guint width, height;
  guint group;
} ClfTile;

gboolean clf_pass_tile_fits (const ClfPass *pass, const ClfTile *tile);
ClfSource clf_pass_tile_source (const ClfPass *pass, const ClfSourceKind *kind,
    const ClfTile *tile);
void clf_pass_launch_tiles (const ClfPass *pass, const ClfProgram *kernels,
    const ClfTile *tile);

/* Launches a CPU-shaped kernel on tiles of `args->tile_width` samples by
 * `args->tile_height` rows, out of rows of `width`. */
void clf_pass_launch_workers (const ClfPass *pass, const ClfProgram *kernels,
    ClfOrderArgs *args, guint width, gsize slab_bytes);
