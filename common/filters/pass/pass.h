/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A pass takes one rank, minimum or maximum of every window. It covers one
 * plane, or several that are interleaved and alike. */

#pragma once

#include "filters/copy/copy.h"
#include "filters/window.h"
#include "rank/args.h"

typedef struct {
  guint plane;
  cl_uint lane_mask, border_sample;
} ClfJoinedPlane;

typedef struct {
  const ClfJob *job;
  guint plane; /* the first of those that it filters */
  ClfCluster cluster;
  gboolean follows; /* An earlier pass has written to the same pixels. */
  gboolean has_unfiltered; /* The pixels have lanes that no pass filters. */
  gboolean holes; /* Some samples may be invalid. */
  gboolean general_only; /* It must not ask for specialised programs. */
  guint percentile; /* in millionths of a percent; 0 for an extreme */
  ClfImage src, dst;
  ClfImage other; /* the minimum, when both extremes are wanted */
  ClfRankArgs args; /* clf_pass_bind() completes these. */
  /* These later planes are filtered alike; see clf_passes_join(). */
  guint n_joined;
  ClfJoinedPlane joined[CLF_TILE_PLANES - 1];
} ClfPass;

/* Sets up the passes that take `planes` from the job's source to its
 * destination, and returns how many. Copies the planes that they do not touch.
 */
guint clf_passes_init (ClfPass *passes, const ClfJob *job,
    const ClfWindow *window, guint planes);

/* Joins passes that one program can serve, such as those of I420's three
 * planes, so that a GPU needs one launch for them. Returns how many passes are
 * left. */
guint clf_passes_join (ClfPass *passes, guint count);

/* Returns a pass for one part of a joined one. Part 0 is its own planes, and
 * the others go up to `n_joined`. */
ClfPass clf_pass_part (const ClfPass *pass, guint part);

/* Returns the arguments for a kernel that takes all the lanes at once. Copies
 * the unfiltered lanes if that kernel cannot. */
ClfRankArgs clf_pass_bind (const ClfPass *pass);

/* Does the same for a kernel that takes one lane at a time. Returns the number
 * of lanes. */
guint clf_pass_bind_lanes (const ClfPass *pass, ClfRankArgs *lanes);

/* Returns scratch memory that the next pass may overwrite. It can be large, so
 * all the algorithms share it. */
cl_mem clf_pass_scratch (const ClfPass *pass, gsize size);

/* Launches a kernel whose work-groups each take `group_rows` rows, in as many
 * bands as the watchdog requires. The kernel adds `args->first_row`. */
void clf_pass_launch_bands (const ClfPass *pass, const ClfProgram *program,
    const gchar *name, const cl_mem *buffers, ClfRankArgs *args,
    const gsize *groups, guint group_rows, guint taps_per_pixel);

/* Returns a height of about `most` rows or fewer, in whole `unit`s. If that
 * makes few tiles, each of a CPU's threads gets equally many. */
cl_int clf_pass_tile_height (const ClfPass *pass, guint tiles_x, guint most,
    guint unit);

/* Launches a CPU's kernel on tiles of `args->tile_width` samples by
 * `args->tile_height` rows, out of rows of `width`. Each worker, which is a
 * work-group of one, gets `rows` rows of `args->pitch` samples as scratch
 * memory. */
void clf_pass_launch_workers (const ClfPass *pass, const ClfProgram *program,
    ClfRankArgs *args, guint width, guint rows);

/* Returns whether holes can change the rank that a window wants. They have the
 * highest keys, so they never change the lowest rank. */
static inline gboolean
clf_pass_rank_varies (const ClfPass *pass)
{
  return pass->holes && pass->percentile > 0;
}

static inline guint
clf_pass_count_lanes (const ClfPass *pass)
{
  return __builtin_popcount (pass->args.lane_mask);
}
