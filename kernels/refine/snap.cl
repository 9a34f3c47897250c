/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Moves the samples within an edge of one plane to its low or its high side.
 * common/filters/refine/snap-reference.c defines the result.
 *
 * Nearly every sample is level with a neighbour in its row and in its column,
 * and stays. That is tested a run at a time, and only the others are followed
 * one by one.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group: 1 on a CPU */

#include "refine/runs.cl"

typedef struct {
  const global uchar *src;
  const ClfRankArgs *a;
  float threshold;
} Plane;

/* A place outside the plane gives the nearest row. */
INLINE Row
source_row (Plane p, int y)
{
  return row_at (p.src, p.a->src, max (min (y, p.a->height - 1), 0), p.a->width,
      p.a->step);
}

/* Holes are NaN. */
INLINE values
to_depths (samples stored, Plane p)
{
  return are_valid (stored, p.a) ? to_values (stored) : NAN;
}

typedef struct {
  int2 place;
  uint stored;
  float value; /* NaN: there is no such sample */
  float distance; /* from the one before */
} Point;

OUTLINE Point
next_point (Plane p, int2 place, int2 direction)
{
  Point point = { place, 0, NAN, 0 };

  while (point.value != point.value && point.distance <= CLF_SNAP_MAX_HOLES) {
    point.place += direction;
    point.distance++;
    if ((uint) point.place.x >= p.a->width ||
        (uint) point.place.y >= p.a->height)
      break;
    point.stored = load_sample (ROW (p.src, p.a->src, point.place.y),
        point.place.x * p.a->step);
    point.value = to_depths ((samples) point.stored, p).x;
  }
  return point;
}

/* Returns the height of the edge that `centre` lies within along one axis, or 0
 * if there is none. `side` is then the nearer of its extremes. */
OUTLINE float
find_edge (Plane p, Point centre, int2 axis, int radius, uint *side)
{
  const float level = CLF_SNAP_LEVEL * p.threshold;
  const Point before = next_point (p, centre.place, -axis);
  const Point after = next_point (p, centre.place, axis);
  const float first_step = fmax (fabs (before.value - centre.value),
      fabs (after.value - centre.value));
  Point low = centre;
  Point high = centre;
  bool is_steep = false;
  int width = -1; /* Both ways count the centre. */

#pragma unroll 1
  for (int way = -1; way <= 1; way += 2) {
    Point here = centre;
    Point next = way < 0 ? before : after;
    float steepest = first_step;

    for (bool is_centre = true;; is_centre = false) {
      const float step = next.value - here.value;
      if (next.value != next.value)
        return 0;

      bool is_surface = fabs (step) <= level;
      Point beyond = next;
      if (!is_surface) {
        beyond = next_point (p, next.place, way * axis);
        is_surface = fabs (step) <=
                next.distance * fmax (level, CLF_SNAP_SLOPE * steepest) &&
            fabs (step * beyond.distance -
                (beyond.value - next.value) * next.distance) <=
                (level + CLF_SNAP_SLOPE * fabs (step)) * beyond.distance;
      }
      if (is_surface && !is_centre)
        break;
      if (is_surface || ++width > radius)
        return 0;
      steepest = fmax (steepest, fabs (step));
      is_steep |= fabs (step) > next.distance * p.threshold;
      here = next;
      next = beyond;
      if (here.value < low.value)
        low = here;
      if (here.value > high.value)
        high = here;
    }
  }
  *side = centre.value - low.value <= high.value - centre.value ? low.stored
                                                                : high.stored;
  return is_steep ? high.value - low.value : 0;
}

INLINE void
snap_sample (Plane p, Row out, int x, int y, bool in_row, bool in_column)
{
  const uint stored = load_nearest (source_row (p, y), x);
  const Point centre = { (int2) (x, y), stored,
    to_values ((samples) stored).x };
  float highest = 0;

#pragma unroll 1
  for (int axis = !in_row; axis <= in_column; axis++) {
    uint side = 0;
    const float height = find_edge (p, centre, (int2) (1 - axis, axis),
        axis ? p.a->window.ry : p.a->window.rx, &side);

    if (height > highest) {
      highest = height;
      store_sample (out.start, x * out.step, cleaned ((samples) side).x);
    }
  }
}

/* A sample at the plane's edge is its own neighbour here, and so stays. */
INLINE void
snap_run (Plane p, Row out, int x, int y, bool whole)
{
  const float level = CLF_SNAP_LEVEL * p.threshold;
  const Row row = source_row (p, y);
  const samples stored = load_run (row, x, whole);
  const values here = to_depths (stored, p);
  const values above =
      to_depths (load_run (source_row (p, y - 1), x, whole), p);
  const values below =
      to_depths (load_run (source_row (p, y + 1), x, whole), p);
#if CPU_SHAPE
  const values left = to_depths (load_run (row, x - 1, whole), p);
  const values right = to_depths (load_run (row, x + 1, whole), p);
#else
  const values ends = to_depths (load_ends (row, x), p);
  const values left = EARLIER (here, ends);
  const values right = LATER (here, ends);
#endif
  const masks valid = (here == here) &
      (whole ? (masks) -1 : are_within (x + LANES, row.width));
  const masks across = valid & ~(magnitudes (left - here) <= level) &
      ~(magnitudes (right - here) <= level);
  const masks down = valid & ~(magnitudes (above - here) <= level) &
      ~(magnitudes (below - here) <= level);

  store_run (out, x, whole, cleaned (stored));

  uint left_to_do = to_bits (across | down);
  if (!left_to_do)
    return;

  const uint in_rows = to_bits (across);
  const uint in_columns = to_bits (down);
  while (left_to_do) {
    const int n = 31 - clz (left_to_do);

    snap_sample (p, out, x + n, y, in_rows >> n & 1, in_columns >> n & 1);
    left_to_do ^= 1 << n;
  }
}

/* The second axis of the launch is the row. */
KERNEL (GROUP, 1)
void
snap (const global uchar *restrict src, global uchar *restrict dst,
    ClfSnapArgs args)
{
  const ClfRankArgs *a = &args.pass;
  const Plane p = { src, a, args.threshold };
  const int y = a->first_row + get_group_id (1);
  const Row row = source_row (p, y);
  const Row out = row_at (dst, a->dst, y, a->width, a->step);

  FOR_ITEMS (x, a->width, RUN)
  {
    if (is_whole (row, x - CPU_SHAPE) && is_whole (row, x + CPU_SHAPE) &&
        is_whole (out, x) && a->src.stride % RUN_ALIGNMENT == 0)
      snap_run (p, out, x, y, true);
    else
      snap_run (p, out, x, y, false);
  }
}
