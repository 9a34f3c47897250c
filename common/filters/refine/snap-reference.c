/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Snapping is the toggle mapping of Kramer and Bruckner, which gives a sample
 * the nearer extreme of its window. Here the window is a stretch of a row or a
 * column that ends at the first surface on either side. So a thin thing ends
 * the stretch and stays, and a long slope has no such stretch.
 *
 * Everything is computed in floats, so that every device decides alike. */

#include "filters/refine/snap-reference.h"

#include <math.h>

#include "refine/args.h"

/* A ray leaves a sample in one direction. */
typedef struct {
  const ClfPlaneWindow *window;
  gint x, y;
  ClfTap direction;
} Ray;

/* Returns NaN for a hole, and for a place outside the plane. */
static gfloat
value_at (const Ray *ray, gint distance)
{
  const ClfGrid *grid = &ray->window->field->grids[ray->window->plane];
  const gint x = ray->x + distance * ray->direction.dx;
  const gint y = ray->y + distance * ray->direction.dy;

  return x >= 0 && y >= 0 && x < grid->width && y < grid->height
      ? (gfloat) clf_plane_window_get (ray->window, ray->window->plane, x, y)
      : NAN;
}

/* Returns the distance of the next valid sample, or that of a hole if there are
 * too many in between. */
static gint
next_valid (const Ray *ray, gint distance)
{
  gint next = distance + 1;

  while (isnan (value_at (ray, next)) && next - distance <= CLF_SNAP_MAX_HOLES)
    next++;
  return next;
}

static gfloat
step_from (const Ray *ray, gint distance)
{
  return value_at (ray, next_valid (ray, distance)) - value_at (ray, distance);
}

/* A surface starts with a level step, or with a steady slope that is gentle
 * beside the edge. */
static gboolean
starts_surface (const Ray *ray, gint distance, gfloat level, gfloat steepest)
{
  const gint next = next_valid (ray, distance);
  const gfloat step = step_from (ray, distance);
  const gfloat length = (gfloat) (next - distance);
  const gfloat next_length = (gfloat) (next_valid (ray, next) - next);
  const gboolean is_gentle = fabsf (step) <=
      length * fmaxf (level, CLF_SNAP_SLOPE * steepest);
  const gboolean is_steady =
      fabsf (step * next_length - step_from (ray, next) * length) <=
      (level + CLF_SNAP_SLOPE * fabsf (step)) * next_length;

  return fabsf (step) <= level || (is_gentle && is_steady);
}

typedef struct {
  gfloat low, high;
} Edge;

/* Returns the extremes from the surface on one side of a sample to that on the
 * other. They are equal if it is on a surface itself, if more than `radius`
 * samples lie in between, or if no step among them exceeds the threshold. */
static Edge
find_edge (const Ray *forward, guint radius, gfloat threshold)
{
  const Ray rays[] = {
    { forward->window, forward->x, forward->y,
        { -forward->direction.dx, -forward->direction.dy } },
    *forward,
  };
  const gfloat level = CLF_SNAP_LEVEL * threshold;
  const Edge none = { 0 };
  Edge edge = { value_at (forward, 0), value_at (forward, 0) };
  gboolean is_steep = FALSE;
  guint width = 1;

  for (const Ray *ray = rays; ray < rays + G_N_ELEMENTS (rays); ray++) {
    gfloat steepest =
        fmaxf (fabsf (step_from (&rays[0], 0)), fabsf (step_from (forward, 0)));
    gint distance = 0;

    while (!starts_surface (ray, distance, level, steepest)) {
      const gfloat rise = fabsf (step_from (ray, distance));
      const gint next = next_valid (ray, distance);

      width += distance > 0;
      steepest = fmaxf (steepest, rise);
      is_steep |= rise > (gfloat) (next - distance) * threshold;
      distance = next;

      const gfloat value = value_at (ray, distance);
      if (isnan (value) || width > radius)
        return none;
      edge.low = value < edge.low ? value : edge.low;
      edge.high = value > edge.high ? value : edge.high;
    }
    if (distance == 0)
      return none;
  }
  return is_steep ? edge : none;
}

gdouble
clf_snap_at (const ClfPlaneWindow *window, gint x, gint y, gconstpointer params)
{
  const gfloat threshold =
      (gfloat) ((const ClfMinmaxParams *) params)->threshold;
  const ClfPlane *plane = &window->field->frame->planes[window->plane];
  const guint radii[] = {
    CLF_DIV_UP (window->params->radius_x, 1U << plane->log2_sub_x),
    CLF_DIV_UP (window->params->radius_y, 1U << plane->log2_sub_y),
  };
  gfloat highest = 0;
  gdouble result = NAN;

  for (gint axis = 0; axis < 2; axis++) {
    const Ray ray = { window, x, y, { 1 - axis, axis } };
    const gfloat centre = value_at (&ray, 0);
    const Edge edge = find_edge (&ray, radii[axis], threshold);

    if (!isnan (centre) && edge.high - edge.low > highest) {
      highest = edge.high - edge.low;
      result = centre - edge.low <= edge.high - centre ? edge.low : edge.high;
    }
  }
  return result;
}
