/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines medianfilter's `isolated`. Differences are rounded to floats, as the
 * samples' own type would round them. */

#include "reference.h"

#include <math.h>

static gboolean
is_valid_at (const ClfValidRange *valid, const ClfGrid *grid, gint x, gint y)
{
  return x >= 0 && y >= 0 && x < grid->width && y < grid->height &&
      clf_is_valid (valid, CLF_GRID_AT (grid, x, y));
}

static gboolean
exceeds_neighbours (const ClfMedianParams *params, const ClfGrid *grid, gint x,
    gint y, gdouble sign)
{
  for (gint dy = -1; dy <= 1; dy++) {
    for (gint dx = -1; dx <= 1; dx++) {
      if ((dx || dy) &&
          is_valid_at (&params->window.valid, grid, x + dx, y + dy) &&
          !(sign *
                  (gfloat) (CLF_GRID_AT (grid, x, y) -
                      CLF_GRID_AT (grid, x + dx, y + dy)) >
              (gfloat) params->threshold))
        return FALSE;
    }
  }
  return TRUE;
}

gboolean
reference_is_isolated (const ClfMedianParams *params, const ClfGrid *grids,
    const ClfGrid *results, const ClfFrame *src, guint plane, gint x, gint y)
{
  static const gint steps[][2] = { { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };
  /* The planes of a mosaic are its sites, in reading order. */
  const gint period = src->n_planes == 4 &&
          src->planes[3].role == CLF_ROLE_GRAY && grids[3].height > 0
      ? 2
      : 1;
  const gfloat excess = (gfloat) (CLF_GRID_AT (&grids[plane], x, y) -
      CLF_GRID_AT (&results[plane], x, y));
  const gdouble sign = excess > 0 ? 1 : -1;
  gfloat around = 0;

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    const gint across = period * x + (gint) plane % period + steps[i][0];
    const gint down = period * y + (gint) plane / 2 % period + steps[i][1];
    const guint near = period == 2 ? (guint) (down & 1) * 2 + (across & 1)
                                   : plane;

    if (across >= 0 && down >= 0 &&
        is_valid_at (&params->window.valid, &grids[near], across / period,
            down / period))
      around +=
          (gfloat) (CLF_GRID_AT (&grids[near], across / period, down / period) -
              CLF_GRID_AT (&results[near], across / period, down / period));
  }
  return fabsf (excess) > (gfloat) params->threshold &&
      exceeds_neighbours (params, &grids[plane], x, y, sign) &&
      !(2 * sign * around > fabsf (excess));
}
