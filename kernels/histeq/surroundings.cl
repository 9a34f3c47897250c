/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds how bright each pixel's surroundings are, for `keep-lit`.
 *
 * A curve that lifts a dark room would also lift the eyes and the hair of a lit
 * face, and make it look flat. So a pixel that is darker than its surroundings
 * takes their gain.
 *
 * The surroundings are a morphological closing of the patches' means, which
 * fills in small dark details and leaves large dark areas as they are. One more
 * erosion keeps the interpolation between patches from reaching out of a lit
 * area. The dark around it therefore gets no halo. */

#pragma once

#include "histeq/pixel_levels.cl"

#define SAMPLES CLF_PATCH_SAMPLES

/* Returns the column or the row of one of the samples along an axis. */
INLINE int
sample_position (uint index, int length, const ClfHisteqArgs *a)
{
  return min ((int) ((2 * index + 1) * a->patch_size / (2 * SAMPLES)),
      length - 1);
}

/* Stores the mean of each patch's darkest quarter. The mean of a whole patch
 * would spread an edge's light over its dark side. A hole counts as black. This
 * has a work-group for each row of patches. */
KERNEL (GROUP, 1)
void
average_patches (const global uchar *restrict src,
    global ClfHisteqMapping *restrict mapping, ClfHisteqArgs a)
{
  local uint2 sums[CLF_MAX_PATCHES * SAMPLES];
  const int y = get_group_id (0);

  /* A work-item sums the upper and the lower half of a column of samples. */
  for (int i = get_local_id (0); i < a.patches_x * SAMPLES; i += GROUP) {
    const int column = sample_position (i, a.planes.width, &a);
    uint2 halves = 0;

    UNROLL
    for (int j = 0; j < SAMPLES; j++) {
      const int row = sample_position (y * SAMPLES + j, a.planes.height, &a);
      const int level = level_of (load_pixel (src, column, row, &a.planes), &a);
      const uint above_black = is_valid_level (level, &a)
          ? clamp (level, a.black, a.white) - a.black
          : 0;

      halves += j < SAMPLES / 2 ? (uint2) (above_black, 0)
                                : (uint2) (0, above_black);
    }
    sums[i] = halves;
  }
  GROUP_SYNC ();
  for (int x = get_local_id (0); x < a.patches_x; x += GROUP) {
    uint4 quarters = 0;

    for (int i = x * SAMPLES; i < x * SAMPLES + SAMPLES / 2; i++)
      quarters += (uint4) (sums[i], sums[i + SAMPLES / 2]);

    const uint2 darker = min (quarters.lo, quarters.hi);
    mapping->patch_means[y][x] = min (darker.x, darker.y) /
        (SAMPLES * SAMPLES / 4);
  }
}

/* Returns the largest of the 3x3 means around a patch. Beyond the frame all is
 * black, or the closing would fill the gap between a subject and the edge. */
INLINE uint
dilated_mean (const global ClfHisteqMapping *mapping, int x, int y,
    const ClfHisteqArgs *a)
{
  uint largest = 0;

  UNROLL
  for (int i = 0; i < 9; i++) {
    const uint column = x + i % 3 - 1;
    const uint row = y + i / 3 - 1;

    if (column < (uint) a->patches_x && row < (uint) a->patches_y)
      largest = max (largest, mapping->patch_means[row][column]);
  }
  return largest;
}

/* Stores the smallest of the 5x5 dilated means around each patch, as far as
 * `keep-lit` applies. It has a work-group for each row of patches. */
KERNEL (GROUP, 1)
void
find_surroundings (global ClfHisteqMapping *mapping, ClfHisteqArgs a)
{
  local uint dilated[(CLF_MAX_PATCHES + 5) * 5]; /* by column, then by row */
  const int y = get_group_id (0);
  const uint share = 256.0f * a.keep_lit * mapping->gain.light.lit + 0.5f;

  for (int i = get_local_id (0); i < (a.patches_x + 5) * 5; i += GROUP)
    dilated[i] = dilated_mean (mapping, i / 5 - 2, y + i % 5 - 2, &a);
  GROUP_SYNC ();
  for (int x = get_local_id (0); x < a.patches_x; x += GROUP) {
    uint2 least = UINT_MAX;

    for (int i = 5 * x; i < 5 * x + 25; i++)
      least = min (least, (uint2) (dilated[i], dilated[i + 5]));
    least = least * share >> 8;
    mapping->surroundings[y][x] = least.x | least.y << 16;
  }
}

/* Returns how far a column or a row lies from the centre of the first patch, in
 * 256ths of a patch. */
INLINE uint
patch_position (int pixel, int n_patches, const ClfHisteqArgs *a)
{
  return clamp (((2 * pixel + 1) * a->patches_per_pixel >> 17) - 128, 0,
      (n_patches - 1) * 256);
}

/* Returns the surroundings in row `y`, at the centre of a patch and of the next
 * one, in 256ths of a level. */
INLINE uint2
surroundings_across (uint patch, int y,
    const global ClfHisteqMapping *restrict mapping, const ClfHisteqArgs *a)
{
  const uint row = patch_position (y, a->patches_y, a);
  const uint top = mapping->surroundings[row / 256][patch];
  const uint bottom = mapping->surroundings[row / 256 + 1][patch];
  const uint down = row % 256;

  return (uint2) ((top & 0xffff) * (256 - down) + (bottom & 0xffff) * down,
      (top >> 16) * (256 - down) + (bottom >> 16) * down);
}

/* Returns the level whose gain a pixel in column `x` takes: its own, or that of
 * its surroundings if that is higher. Integers make it the same on every
 * device. */
INLINE int
level_for_gain (int level, int x, uint left, uint right, const ClfHisteqArgs *a)
{
  const uint across = patch_position (x, a->patches_x, a) % 256;
  const int around = (left * (256 - across) + right * across) >> 16;

  return level < a->black ? level : max (level, a->black + around);
}

/* Gives `level` the gain that takes a `higher` level to its `target`. */
INLINE int
take_gain (int level, int higher, int target, const ClfHisteqArgs *a)
{
  const float part = native_divide ((float) (level - a->black),
      (float) max (higher - a->black, 1));

  return higher > level ? a->black + (int) ((target - a->black) * part + 0.5f)
                        : target;
}
