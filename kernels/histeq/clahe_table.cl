/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Contrast-limited adaptive equalisation.
 *
 * The mapping starts with the range that the bins span, in this frame and in
 * the last, and the range of the bulk. What each tile maps each edge of a bin
 * to follows. Last come cells, one between each four tile centres, with the
 * same for the tiles at their top left, top right, bottom left and right. */

#define EDGES (CLF_TILE_BINS + 1)
#define TILE(mapping, tile, a) \
  ((global float *) ((mapping) + 3) + \
      ((tile).y * (a)->tiles_x + (tile).x) * EDGES)
#define CELLS(mapping, a) \
  ((global Corners *) ((mapping) + 3 + \
      DIV_UP ((a)->tiles_x * (a)->tiles_y * EDGES, 4)))
#define CELL(mapping, x, y, a) \
  (CELLS (mapping, a) + ((y) * ((a)->tiles_x + 1) + (x)) * EDGES)

#if DEEP
typedef float Corner;
typedef float4 Corners;
#else
typedef uchar Corner;
typedef uint Corners;
#endif

#if DEEP
#define FEWEST_BULK_LEVELS 64

/* The levels `ends`, at least `least` apart, as far as `closeness` says. */
INLINE float2
close_in (const local int *ends, int least, float closeness,
    const ClfHisteqArgs *a)
{
  const float margin = max (least - (ends[1] - ends[0]), 0) / 2.0f;

  return mix ((float2) (0, a->n_levels),
      (float2) (ends[0] - margin, ends[1] + margin), closeness);
}

/* Sixteen bits may hold a picture, or a few hundred codes of a thermal camera.
 * The bins span all levels for the first, and close in on the second. Stray
 * pixels, a thousandth at either end, have no say. What is clipped goes to the
 * bulk, which leaves out a hundredth, lest a small hot object take it all. */
KERNEL (GROUP, 1)
void
find_range (global uint *counts, global float4 *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local int ends[2][2];
  const int2 own = a.finds_range ? own_levels (&a) : 0;
  uint count = 0;
  uint total;

  for (int level = own.x; level < own.y; level++)
    count += counts[level];
  uint before = group_scan (sums, count, &total);
  const uint strays[2] = { min (DIV_UP (total, 1000), total / 4),
    min (DIV_UP (total, 100), total / 4) };
  for (int level = own.x; count > 0 && level < own.y; level++) {
    const uint after = before + counts[level];
    UNROLL
    for (int i = 0; i < 2; i++) {
      if (before <= strays[i] && after > strays[i])
        ends[i][0] = level;
      if (before < total - strays[i] && after >= total - strays[i])
        ends[i][1] = level + 1;
    }
    before = after;
    counts[level] = 0;
  }
  GROUP_SYNC ();
  if (get_local_id (0) > 0)
    return;

  float2 range = (float2) (0, a.n_levels);
  float2 bulk = range;
  if (total > 0) {
    const float closeness =
        clamp (1.5f - 4.0f * (ends[0][1] - ends[0][0]) / a.n_levels, 0.0f,
            1.0f);
    range = close_in (ends[0], CLF_TILE_BINS, closeness, &a);
    bulk = close_in (ends[1], FEWEST_BULK_LEVELS, closeness, &a);
  }
  if (a.history_weight > 0)
    range = mix (range, mapping->zw, a.history_weight);
  mapping[1] = mapping[0];
  mapping[0] =
      (float4) (range.x - 0.5f, CLF_TILE_BINS / (range.y - range.x), range);
  mapping[2].xy = clamp (bulk, (float) a.black, (float) a.white);
}
#endif

/* What the last frame mapped the level at `edge` to; its bins lay elsewhere. */
INLINE float
past_value (const local float *past, const global float4 *mapping, int edge)
{
  const float4 now = mapping[0];
  const float4 then = mapping[1];

  if (!DEEP || all (now == then))
    return past[edge];

  const float position = clamp ((now.x + edge / now.y - then.x) * then.y, 0.0f,
      (float) CLF_TILE_BINS);
  const int bin = min ((int) position, CLF_TILE_BINS - 1);
  return mix (past[bin], past[bin + 1], position - bin);
}

/* Moves a tile's value for `edge` towards `target`, in all its cells. */
INLINE void
set_edge (global float4 *mapping, const local float *past, int2 tile, int edge,
    float target, const ClfHisteqArgs *a)
{
  float value = clamp (target, (float) a->black, (float) a->white);

  if (a->history_weight > 0)
    value = mix (value, past_value (past, mapping, edge), a->history_weight);
  TILE (mapping, tile, a)[edge] = value;
  for (int i = 0; i < 4; i++) {
    const int2 cell = tile + (int2) (i & 1, i >> 1);
    global Corner *corners =
        (global Corner *) (CELL (mapping, cell.x, cell.y, a) + edge);
    for (int corner = 0; corner < 4; corner++) {
      /* Beyond the outer centres the outer tiles stand on both sides. */
      if (clamp (cell.x - 1 + (corner & 1), 0, a->tiles_x - 1) == tile.x &&
          clamp (cell.y - 1 + (corner >> 1), 0, a->tiles_y - 1) == tile.y)
        corners[corner] = DEEP ? value : value + 0.5f;
    }
  }
}

/* Clips one tile's counts as OpenCV does, accumulates them into the cells
 * around it, and zeroes them for the next frame. */
KERNEL (GROUP, 1)
void
make_cells (global uint *all_counts, global float4 *mapping, ClfHisteqArgs a)
{
  local uint sums[GROUP];
  local float past[EDGES];
  const int2 tile = (int2) (get_group_id (0), get_group_id (1));
  global uint *counts = all_counts +
      (tile.y * a.tiles_x + tile.x) * CLF_TILE_BINS;
  const float2 range = DEEP ? mapping->xy : (float2) (-0.5f, 1);
  const int2 bulk = DEEP ? convert_int2 (mapping[2].xy)
                         : (int2) (a.black, a.white);
  const int first_bin = (int) bin_position (bulk.x, range);
  const int n_bins = (int) bin_position (bulk.y, range) - first_bin + 1;
  const int own = get_local_id (0) * (CLF_TILE_BINS / GROUP);
  uint bins[CLF_TILE_BINS / GROUP];
  uint sum = 0;
  uint total;

  for (int edge = get_local_id (0); a.history_weight > 0 && edge < EDGES;
       edge += GROUP)
    past[edge] = TILE (mapping, tile, &a)[edge];
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++) {
    sum += bins[i] = DEEP ? counts[own + i] : valid_count (counts, own + i, &a);
    counts[own + i] = 0;
  }
  group_scan (sums, sum, &total);

  const uint limit = bin_limit (total, n_bins, &a);
  uint kept;
  sum = 0;
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++)
    sum += bins[i] = min (bins[i], limit);
  sum = group_scan (sums, sum, &kept);

  const uint share = (total - kept) / n_bins;
  const uint remainder = (total - kept) % n_bins;
  const uint gap = max (n_bins / max (remainder, 1u), 1u);
  const float span = a.white - a.black;
  const float scale = DEEP ? span / total
                           : exact_quotient (span, max (total, 1u));
  if (own == 0)
    set_edge (mapping, past, tile, 0, total ? a.black : range.x, &a);
  for (int i = 0; i < CLF_TILE_BINS / GROUP; i++) {
    const int edge = own + i + 1;
    const uint sharers = clamp (edge - first_bin, 0, n_bins);
    sum += bins[i];

    const float rise =
        (sum + share * sharers + min (DIV_UP (sharers, gap), remainder)) *
        scale;
    set_edge (mapping, past, tile, edge,
        total ? a.black + (DEEP ? rise : rint (rise))
              : range.x + edge / range.y,
        &a);
  }
}

/* Bits 8 to 15 of a float from 2^15 up are its whole part, so bytes become
 * floats and come back with no conversion. */
#define RAISED(real, bits) as_##real (0x47000000u | (0xff00u & (bits)))
#define LERP(a, b, t) MUL_ADD ((b) - (a), t, a)

/* For one pixel or a vector of them; `corners` are four packed bytes. */
#define DEFINE_BLEND(name, real, bits) \
  INLINE bits name (bits corners, bits level, real across, float down, \
      float input_weight) \
  { \
    const real top_left = RAISED (real, corners << 8); \
    const real top_right = RAISED (real, corners); \
    const real left = LERP (top_left, RAISED (real, corners >> 8), down); \
    const real right = LERP (top_right, RAISED (real, corners >> 16), down); \
    const real target = LERP (left, right, across); \
    const real blend = LERP (target, RAISED (real, level << 8), input_weight); \
    return as_##bits (blend + 0.5f) >> 8 & 0xff; \
  }

DEFINE_BLEND (blend_one, float, uint)
DEFINE_BLEND (blend_eight, float8, uint8)
