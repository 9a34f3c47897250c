/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Limits what the filter may remove from each tile. Nothing here is learned;
 * see "The bound" in docs/denoiser.md. */

#pragma once

#include "denoise/tile.cl"

#define SQUARE_SIDE (2 * CLF_BOUND_REACH + 1)
#define SQUARE_TILES (SQUARE_SIDE * SQUARE_SIDE)

/* Returns tile `i` of the square of `side` tiles around the one at `centre`. */
INLINE const global ClfTile *
in_square (const global ClfTile *tiles, int i, int side, int2 centre,
    const ClfDenoiseArgs *a)
{
  return tiles +
      tile_near (centre.x + i % side - side / 2, centre.y + i / side - side / 2,
          a);
}

/* Gives the steps that may be noise, in the square around a tile. At the
 * frame's edge the square moves inwards, so that it stays as large. */
INLINE void
gather_steps (local float *steps, const global ClfTile *tiles, int x,
    const ClfDenoiseArgs *a)
{
  const int2 last = (int2) (a->across, a->down) / 2 - 1;
  const int2 centre = min (last,
      max (min ((int2) (x, a->row), last - CLF_BOUND_REACH), CLF_BOUND_REACH));

  FOR_OWN_ITEMS (i, SQUARE_TILES)
    steps[i] = in_square (tiles, i, SQUARE_SIDE, centre, a)->followed_step;
}

/* Noise is even and water is not, so the least step counts for less the further
 * it lies below the mean. */
INLINE float
even_step (const local float *steps)
{
  float least = INFINITY;
  float sum = 1e-6f;

  UNROLL
  for (int i = 0; i < SQUARE_TILES; i++) {
    least = AT_MOST (steps[i], least);
    sum += steps[i];
  }

  const float evenness = native_divide (least * SQUARE_TILES, sum);
  return least * evenness * evenness;
}

/* A tile may use the even step of any square that holds it. The rim of a noisy
 * part runs through tiles that no such square holds, so squares that only touch
 * the tile count too. That makes 7x7 squares. The caller takes the highest of
 * 32 numbers, so each number here is the higher of two squares' steps. */
INLINE void
gather_even_steps (local float *steps, const global ClfTile *tiles, int x,
    const ClfDenoiseArgs *a)
{
  const int side = SQUARE_SIDE + 2;
  const int2 centre = (int2) (x, a->row);

  FOR_OWN_ITEMS (i, 32)
    steps[i] = max (in_square (tiles, i, side, centre, a)->even_step,
        in_square (tiles, side * side - 1 - i, side, centre, a)->even_step);
}

/* Returns the most power that a tile may lose at a strength of 1. */
INLINE float
find_bound (const global ClfTile *tile, const global ClfOverview *overview,
    float even, const ClfDenoiseArgs *a)
{
  /* Shot noise grows in proportion to the light. */
  const float black = CLF_BLACK_SHARE * overview->darkest;
  const float light = native_divide (tile->summary[CLF_BRIGHTNESS] - black,
      overview->summary[CLF_BRIGHTNESS] - black + 0.1f);
  const float typical = overview->typical_step;
  const float uneven = AT_LEAST (typical * light, even);

  if (a->sigma > 0)
    return CLF_BOUND_SLACK + CLF_BOUND_ROOM * stated_power (a);
  if (overview->is_followed)
    return CLF_BOUND_SLACK + CLF_BOUND_ROOM * AT_LEAST (typical, uneven);
  return CLF_BOUND_SLACK +
      CLF_LOST_ROOM * AT_LEAST (typical, AT_MOST (uneven, CLF_HARMLESS_STEP));
}

/* Leaves only `share` of what the filter did to a cell. A DCT spreads a speck
 * over so many coefficients that each looks like noise, so a sample whose step
 * stands far out is put back. */
INLINE void
take_back (global precise *output, const global precise *now,
    const global precise *past, int pitch, float share, float per_speck)
{
#pragma unroll 1
  for (int i = 0; i < 8 * pitch; i += pitch) {
    const slice value = load_slice (now + i);
    const slice step = value - load_slice (past + i);
    const slice moved = (load_slice (output + i) - value) * share;
    const slice kept = AT_LEAST (4 - 3 * step * step * per_speck, 0.0f);

    store_slice (output + i, value + moved * AT_MOST (kept, 1.0f));
  }
}

KERNEL (TILE_ITEMS, 1)
void
bound_tiles (global uchar *restrict memory, ClfDenoisePair pair)
{
  local float sums[32], evens[32];
  const ClfDenoiseArgs a = frame_args (memory, &pair);
  const Plane now = own_plane (memory, a.current, &a);
  const Plane past = own_plane (memory, a.past, &a);
  const Plane output = own_plane (memory, a.output, &a);
  global ClfTile *tiles = tiles_of (memory, a.channel, &a);
  const float scale = own_strength (&a) * own_strength (&a);

  FOR_OWN_TILES (x, a) {
    global ClfTile *tile = tiles + a.row * (a.across / 2) + x;

    gather_even_steps (evens, tiles, x, &a);
    FOR_OWN_CELLS (cell) {
      const int corner = cell_corner (x, a.row, cell, &a);
      slice sum = 0;

      prefetch_next_row (now, 2 * x + cell % 2, 2 * a.row + 1 + cell / 2);
      prefetch_next_row (output, 2 * x + cell % 2, 2 * a.row + 1 + cell / 2);
      FOR_ROWS (i) {
        const twin both = load_twin (now.samples + corner + i * now.width,
            output.samples + corner + i * now.width);
        sum += (both.hi - both.lo) * (both.hi - both.lo);
      }
      STORE_LOCAL (sums + 8 * cell, sum);
    }
    TILE_SYNC ();

    const float most = find_bound (tile, overview_of (memory, &a),
        highest_in_tile (evens), &a);
    const float bound = scale * most;
    const float removed = sum_over_tile (sums) / (256 * UNIT * UNIT);
    const float speck = max (CLF_SPECK_OVER_STEP * tile->step,
        CLF_SPECK_OVER_NOISE * scale * AT_MOST (tile->mean_noise, most));

    if (!a.is_news)
      continue;
    if (IS_FIRST_ITEM)
      tile->removed = AT_MOST (removed, bound);
    if (removed <= bound && tile->peak <= speck)
      continue;
    FOR_OWN_CELLS (cell) {
      const int corner = cell_corner (x, a.row, cell, &a);
      take_back (output.samples + corner, now.samples + corner,
          past.samples + corner, now.width,
          removed > bound ? native_sqrt (bound / removed) : 1,
          native_recip (speck * UNIT * UNIT));
    }
  }
}
