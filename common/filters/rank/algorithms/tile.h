/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds and launches the programs that keep a tile of the frame in a GPU's
 * local memory; see kernels/rank/gpu/tile_load.cl. */

#pragma once

#include "filters/pass/pass.h"

typedef struct {
  guint width, height; /* in pixels */
  guint group; /* the number of work-items */
} ClfTile;

gboolean clf_tile_fits (const ClfTile *tile, const ClfPass *pass);

/* Returns a source with the parameters of kernels/rank/gpu/packed_keys.cl. */
ClfSource clf_packed_source (const ClfJob *job, const ClfSourceKind *kind);

/* Returns a source with the parameters that all such programs have. */
ClfSource clf_tile_source (const ClfTile *tile, const ClfPass *pass,
    const ClfSourceKind *kind);

void clf_tile_launch (const ClfTile *tile, const ClfPass *pass,
    const ClfProgram *program);
