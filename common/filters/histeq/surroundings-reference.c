/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/surroundings-reference.h"

#include <math.h>

#include "filters/gain-control/reference.h"

/* Returns the mean of the darkest quarter of a patch's samples. */
static gint
patch_mean (const ClfGrid *levels, gint size, gint column, gint row, gint black,
    gint white)
{
  const gint n = CLF_PATCH_SAMPLES;
  gint sums[2][2] = { { 0 } };

  for (gint j = 0; j < n; j++) {
    for (gint i = 0; i < n; i++) {
      const gint x = (gint) ((column + (i + 0.5) / n) * size);
      const gint y = (gint) ((row + (j + 0.5) / n) * size);
      const gint level = (gint) CLF_GRID_AT (levels, MIN (x, levels->width - 1),
          MIN (y, levels->height - 1));

      sums[2 * j / n][2 * i / n] += CLAMP (level, black, white) - black;
    }
  }
  return MIN (MIN (sums[0][0], sums[0][1]), MIN (sums[1][0], sums[1][1])) /
      (n * n / 4);
}

/* Beyond the frame, all is black. */
static gint
patch_at (const ClfSurroundings *grid, gint x, gint y)
{
  return x >= 0 && x < grid->across && y >= 0 && y < grid->down
      ? grid->patches[y][x]
      : 0;
}

/* Returns the least of 5x5 maxima, each of 3x3 means. */
static gint
close_and_erode (const ClfSurroundings *means, gint x, gint y)
{
  gint least = G_MAXINT;

  for (gint i = 0; i < 25; i++) {
    gint largest = 0;

    for (gint j = 0; j < 9; j++)
      largest = MAX (largest,
          patch_at (means, x + i % 5 + j % 3 - 3, y + i / 5 + j / 3 - 3));
    least = MIN (least, largest);
  }
  return least;
}

ClfSurroundings
clf_surroundings_find (const ClfGrid *levels, gint black, gint white,
    gdouble share)
{
  const gint size =
      (gint) clf_div_up (MAX (levels->width, levels->height), CLF_MAX_PATCHES);
  ClfSurroundings means = { size, (gint) clf_div_up (levels->width, size),
    (gint) clf_div_up (levels->height, size) };
  ClfSurroundings result = means;

  if (share == 0)
    return result;
  for (gint y = 0; y < means.down; y++) {
    for (gint x = 0; x < means.across; x++)
      means.patches[y][x] = patch_mean (levels, size, x, y, black, white);
  }
  for (gint y = 0; y < means.down; y++) {
    for (gint x = 0; x < means.across; x++)
      result.patches[y][x] = close_and_erode (&means, x, y) *
          (gint) round (256 * share) / 256;
  }
  return result;
}

/* Returns how many patches a pixel is from the centre of the first. A patch's
 * reciprocal size has 24 bits of fraction, and the result has 8. */
static gdouble
position_of (gint pixel, gint size, gint n_patches)
{
  const gdouble patches =
      floor ((pixel + 0.5) * floor (0x1p24 / size) / 0x1p16);

  return CLAMP (patches / 256 - 0.5, 0, n_patches - 1);
}

gdouble
clf_surroundings_at (const ClfSurroundings *surroundings, gint x, gint y)
{
  const gdouble across =
      position_of (x, surroundings->size, surroundings->across);
  const gdouble down = position_of (y, surroundings->size, surroundings->down);
  const gint left = (gint) across;
  const gint top = (gint) down;
  gdouble rows[2];

  for (gint i = 0; i < 2; i++)
    rows[i] = clf_blend (patch_at (surroundings, left, top + i),
        patch_at (surroundings, left + 1, top + i), across - left);
  return floor (clf_blend (rows[0], rows[1], down - top));
}
