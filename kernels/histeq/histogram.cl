/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts the levels of a frame, or of each of its tiles. */

/* A tile's rows are too short for a CPU to see the next one coming. */
#if CPU_SHAPE
#define LOOK_AHEAD(address) \
  __builtin_prefetch ((const void *) (size_t) (address))
#else
#define LOOK_AHEAD(address) (void) 0
#endif

/* Runs `VISIT (pixel, i)` on this work-group's share of tile `tile`, whose rows
 * are dealt out along the second axis. The frame is mirrored to fill it. */
#define VISIT_TILE(src, tile, a, VISIT) \
  do { \
    const int left = (a)->left + \
        (tile) % max ((a)->tiles_x, 1) * (a)->tile_width; \
    const int top = (a)->top + \
        (tile) / max ((a)->tiles_x, 1) * (a)->tile_height; \
    const int right = left + (a)->tile_width; \
    const int whole_end = min (right, (a)->planes.width) - SPAN; \
    const int share = DIV_UP ((a)->tile_height, (int) get_num_groups (1)); \
    const int first = get_group_id (1) * share; \
    for (int row = first + (int) get_local_id (0) / ITEMS_X; \
         row < min (first + share, (a)->tile_height); row += ITEMS_Y) { \
      const int y = \
          border_index (top + row, (a)->planes.height, CLF_BORDER_MIRROR); \
      for (int x = (left / SPAN + (int) get_local_id (0) % ITEMS_X) * SPAN; \
           x < right; x += ITEMS_X * SPAN) { \
        if (x >= left && x <= whole_end) { \
          const Span span = load_span (src, x, y, &(a)->planes); \
          if ((a)->tiles_x > 1) \
            LOOK_AHEAD (ROW (src, (a)->planes.src[0], y + 3) + \
                x * STEP * SAMPLE_BYTES); \
          UNROLL \
          for (int i = 0; i < SPAN; i++) \
            VISIT (span.pixel[i], i); \
        } else { \
          for (int at = max (x, left); at < min (x + SPAN, right); at++) \
            VISIT (load_pixel (src, \
                       border_index (at, (a)->planes.width, \
                           CLF_BORDER_MIRROR), \
                       y, &(a)->planes), \
                0); \
        } \
      } \
    } \
  } while (0)

/* Which of a tile's bins, and where in it, a deep level falls. `range` is the
 * level at the first bin's lower edge, and the bins to a level. */
INLINE float
bin_position (int level, float2 range)
{
  return clamp ((level - range.x) * range.y, 0.0f, CLF_TILE_BINS - 0x1p-10f);
}

/* CPUs clamp integers much faster than floats. */
INLINE int
bin_of (int level, float2 range)
{
  if (CPU_SHAPE)
    return clamp ((int) ((level - range.x) * range.y), 0, CLF_TILE_BINS - 1);
  return (int) bin_position (level, range);
}

/* The most that a bin may hold, of `count` samples in `n_bins`. */
INLINE uint
bin_limit (uint count, uint n_bins, const ClfHisteqArgs *a)
{
  const ulong limit = (ulong) a->clip_limit * count / max (n_bins, 1u) >> 16;

  return a->clip_limit ? (uint) clamp (limit, 1ul, (ulong) UINT_MAX) : UINT_MAX;
}

/* a / b rounded correctly, which OpenCL's division need not be. */
INLINE float
exact_quotient (uint a, uint b)
{
  const ulong divisor = (ulong) (float) b;
  const ulong scaled = (ulong) a << 55;

  return (float) (scaled / divisor | (scaled % divisor != 0)) * 0x1p-55f;
}

/* Adds each tile's pixels to its CLF_TILE_BINS counts. There are COPIES of
 * them in local memory, so that a flat frame does not queue for one. */
KERNEL (GROUP, 1)
void
count_bins (const global uchar *restrict src, global uint *counts,
    const global float2 *mapping, ClfHisteqArgs a)
{
  local uint bins[CLF_TILE_BINS * COPIES];
  const float2 range = *mapping;
  const int item = get_local_id (0);

  for (int i = item; i < CLF_TILE_BINS * COPIES; i += GROUP)
    bins[i] = 0;
  GROUP_SYNC ();

#define COUNT_BIN(pixel, i) \
  do { \
    const int level = level_of (pixel, &a); \
    const uint bin = DEEP ? bin_of (level, range) : level; \
    if (!DEEP || level >= 0) \
      count_one (&bins[GROUP > 1 ? bin * COPIES + item % COPIES \
                                 : (i) % COPIES * CLF_TILE_BINS + bin]); \
  } while (0)
  VISIT_TILE (src, (int) get_group_id (2), &a, COUNT_BIN);
  GROUP_SYNC ();

  for (int bin = item; bin < CLF_TILE_BINS; bin += GROUP) {
    uint sum = 0;
    for (int copy = 0; copy < COPIES; copy++)
      sum +=
          bins[GROUP > 1 ? bin * COPIES + (copy + bin / (32 / COPIES)) % COPIES
                         : copy * CLF_TILE_BINS + bin];
    if (sum)
      atomic_add (&counts[get_group_id (2) * CLF_TILE_BINS + bin], sum);
  }
}

#if DEEP
/* Counts every level. Local memory takes the LOCAL_BINS around one of the
 * work-group's own pixels, which is all of them for most deep cameras. */
KERNEL (GROUP, 1)
void
count_levels (const global uchar *restrict src, global uint *counts,
    const global float2 *unused, ClfHisteqArgs a)
{
  local uint bins[LOCAL_BINS];
  const int n_bins = min (LOCAL_BINS, a.n_levels);
  const int middle = a.top +
      a.tile_height * (int) get_group_id (1) / (int) get_num_groups (1);
  const int typical =
      level_of (load_pixel (src, a.left + a.tile_width / 2, middle, &a.planes),
          &a);
  const int lowest = clamp (typical - n_bins / 2, 0, a.n_levels - n_bins);

  for (int i = get_local_id (0); i < n_bins; i += GROUP)
    bins[i] = 0;
  GROUP_SYNC ();

#define COUNT_LEVEL(pixel, i) \
  do { \
    const int level = level_of (pixel, &a); \
    if ((uint) (level - lowest) < n_bins) \
      count_one (&bins[level - lowest]); \
    else if (level >= 0) \
      atomic_inc (&counts[level]); \
  } while (0)
  VISIT_TILE (src, 0, &a, COUNT_LEVEL);
  GROUP_SYNC ();

  for (int i = get_local_id (0); i < n_bins; i += GROUP) {
    if (bins[i])
      atomic_add (&counts[lowest + i], bins[i]);
  }
}
#endif
