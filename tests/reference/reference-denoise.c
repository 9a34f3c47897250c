/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference-denoise.h"

#include <math.h>

#include "reference.h"

#define FOR_XY(x, y, width, height) \
  for (gint y = 0; (y) < (height); (y)++) \
    for (gint x = 0; (x) < (width); (x)++)

typedef struct {
  gint x, y;
} Point;

typedef struct {
  Past *past;
  Grid current;
  const ClfNoise *noise;
  gdouble peak;
} Step;

static gdouble
at (const Grid *grid, gint x, gint y)
{
  return GRID_AT (grid, CLAMP (x, 0, grid->width - 1),
      CLAMP (y, 0, grid->height - 1));
}

static void
replace (Grid *grid, Grid with)
{
  grid_clear (grid);
  *grid = with;
}

static gdouble
variance_at (const Step *step, gdouble brightness)
{
  const gdouble place = CLAMP (brightness * CLF_NOISE_BANDS / step->peak - 0.5,
      0, CLF_NOISE_BANDS - 1.001);
  const cl_float *ends = step->noise->variance + (gint) place;

  return ends[0] + (place - floor (place)) * (ends[1] - ends[0]) + 1e-4;
}

static gdouble
mismatch (const Grid *now, const Grid *before, Point corner, gint size,
    Point shift)
{
  gdouble mean = 0;
  gdouble square = 0;

  FOR_XY (x, y, size, size) {
    const gdouble difference = at (now, corner.x + x, corner.y + y) -
        at (before, corner.x + x + shift.x, corner.y + y + shift.y);
    mean += difference / size / size;
    square += difference * difference / size / size;
  }
  return square - 0.75 * mean * mean;
}

/* Moves `*shift` by up to `reach`, and returns the cost there. */
static gdouble
search (const Grid *now, const Grid *before, Point corner, gint size,
    gint reach, gdouble penalty, Point *shift)
{
  const Point centre = *shift;
  gdouble least = INFINITY;

  FOR_XY (x, y, 2 * reach + 1, 2 * reach + 1) {
    const Point tried = { centre.x + x - reach, centre.y + y - reach };
    const gdouble cost = mismatch (now, before, corner, size, tried) +
        penalty * (ABS (x - reach) + ABS (y - reach));
    *shift = cost < least ? tried : *shift;
    least = fmin (least, cost);
  }
  return least;
}

static Point
best_guess (const Step *step, const Point *coarse, Point block,
    gdouble variance)
{
  const Past *past = step->past;
  const Point size = { past->thumbnail.width / 8, past->thumbnail.height / 8 };
  Point guesses[11] = { 0 };
  Point best = { 0 };
  gdouble least = INFINITY;

  if (past->frames > 1)
    guesses[1] = (Point){ (gint) rint (at (&past->across, block.x, block.y)),
      (gint) rint (at (&past->down, block.x, block.y)) };
  FOR_XY (x, y, 3, 3)
    guesses[2 + 3 * y + x] =
        coarse[CLAMP (block.y / 2 + y - 1, 0, size.y - 1) * size.x +
            CLAMP (block.x / 2 + x - 1, 0, size.x - 1)];
  for (guint i = 0; i < G_N_ELEMENTS (guesses); i++) {
    const gdouble cost = mismatch (&step->current, &past->average,
                             (Point){ 16 * block.x, 16 * block.y }, 16,
                             guesses[i]) +
        (i > 0) * 0.4 * variance;
    best = cost < least ? guesses[i] : best;
    least = fmin (least, cost);
  }
  return best;
}

/* Returns whether the block matches nothing. */
static gboolean
follow_block (const Step *step, const Point *coarse, Point block)
{
  const Grid *average = &step->past->average;
  const Point corner = { 16 * block.x, 16 * block.y };
  gdouble brightness = 0;

  for (gint x = 0; x < 16; x++)
    brightness += at (&step->current, corner.x + x, corner.y + 8 + x / 8) / 16;
  const gdouble variance = variance_at (step, brightness);
  Point shift = best_guess (step, coarse, block, variance);
  const gdouble cost =
      search (&step->current, average, corner, 16, 2, 0.3 * variance, &shift);

  struct {
    gdouble xx, xy, yy, x, y;
  } s = { .xx = 1.25, .yy = 1.25 };
  FOR_XY (x, y, 16, 16) {
    const Point p = { corner.x + shift.x + x, corner.y + shift.y + y };
    const gdouble across =
        (at (average, p.x + 1, p.y) - at (average, p.x - 1, p.y)) / 2;
    const gdouble down =
        (at (average, p.x, p.y + 1) - at (average, p.x, p.y - 1)) / 2;
    const gdouble difference = at (&step->current, corner.x + x, corner.y + y) -
        at (average, p.x, p.y);
    s.xx += across * across / variance;
    s.xy += across * down / variance;
    s.yy += down * down / variance;
    s.x += across * difference / variance;
    s.y += down * difference / variance;
  }
  const gdouble determinant = fmax (s.xx * s.yy - s.xy * s.xy, 1);
  const gdouble explained =
      (s.yy * s.x * s.x - 2 * s.xy * s.x * s.y + s.xx * s.y * s.y) /
      determinant;
  const gdouble scale = 0.8 * fmax (1 - 5 / fmax (explained, 1e-3), 0) /
      determinant;
  GRID_AT (&step->past->across, block.x, block.y) = shift.x +
      CLAMP (scale * (s.yy * s.x - s.xy * s.y), -0.75, 0.75);
  GRID_AT (&step->past->down, block.x, block.y) = shift.y +
      CLAMP (scale * (s.xx * s.y - s.xy * s.x), -0.75, 0.75);
  return cost > variance * (3 + 0.15 * (s.xx + s.yy) / 256);
}

/* Returns whether there is a past of the same scene. */
static gboolean
find_motion (const Step *step)
{
  Past *past = step->past;
  const Point size = { (step->current.width + 31) / 32,
    (step->current.height + 31) / 32 };
  const Grid thumbnail = grid_new (8 * size.x, 8 * size.y);
  g_autofree Point *coarse = g_new0 (Point, (gsize) size.x * size.y);
  gint lost = 0;

  FOR_XY (x, y, 32 * size.x, 32 * size.y)
    GRID_AT (&thumbnail, x / 4, y / 4) += at (&step->current, x, y) / 16;
  FOR_XY (x, y, size.x, past->frames ? size.y : 0) {
    Point shift = { 0 };
    search (&thumbnail, &past->thumbnail, (Point){ 8 * x, 8 * y }, 8, 8,
        pow (step->noise->sigma, 2) * 0.05 / 16 + 1e-3, &shift);
    coarse[y * size.x + x] = (Point){ 4 * shift.x, 4 * shift.y };
  }
  replace (&past->thumbnail, thumbnail);
  FOR_XY (x, y, past->across.width, past->frames ? past->across.height : 0)
    lost += follow_block (step, coarse, (Point){ x, y });
  return past->frames > 0 &&
      2 * lost < past->across.width * past->across.height;
}

/* This is Keys's six-point cubic. */
static gdouble
cubic (gdouble distance)
{
  const gdouble d = fabs (distance);

  if (d < 1)
    return (4 * d - 7) * d * d / 3 + 1;
  return d < 2 ? ((-7 * d + 36) * d - 59) * d / 12 + 2.5
               : ((d - 8) * d + 21) * d / 12 - 1.5;
}

static Grid
warp (const Past *past)
{
  const Grid warped = grid_new (past->average.width, past->average.height);

  FOR_XY (x, y, warped.width, warped.height) {
    const gdouble across = x + at (&past->across, x / 16, y / 16);
    const gdouble down = y + at (&past->down, x / 16, y / 16);
    FOR_XY (i, j, 6, 6) {
      const Point tap = { (gint) floor (across) + i - 2,
        (gint) floor (down) + j - 2 };
      GRID_AT (&warped, x, y) += cubic (tap.x - across) * cubic (tap.y - down) *
          at (&past->average, tap.x, tap.y);
    }
  }
  return warped;
}

typedef gdouble Block[8][8];

static gdouble
basis (gint frequency, gint place)
{
  static Block table;

  if (table[frequency][place] == 0)
    table[frequency][place] = cos ((2 * place + 1) * frequency * G_PI / 16) *
        (frequency ? 0.5 : sqrt (0.125));
  return table[frequency][place];
}

static gint
reflect (gint index, gint size)
{
  return index < 0 ? -1 - index : MIN (index, 2 * size - 1 - index);
}

static void
transform (Block block, const Grid *grid, Point corner)
{
  FOR_XY (u, v, 8, 8) {
    block[v][u] = 0;
    FOR_XY (x, y, 8, 8)
      block[v][u] += basis (u, x) * basis (v, y) *
          GRID_AT (grid, reflect (corner.x + x, grid->width),
              reflect (corner.y + y, grid->height));
  }
}

static void
overlap (const Grid *grid, Point corner, Block block)
{
  FOR_XY (x, y, 8, 8) {
    const Point p = { corner.x + x, corner.y + y };
    const gdouble window = (1 + MIN (x, 7 - x)) * (1 + MIN (y, 7 - y)) / 25.0;
    FOR_XY (u, v, p.x >= 0 && p.x < grid->width ? 8 : 0,
        p.y >= 0 && p.y < grid->height ? 8 : 0)
      GRID_AT (grid, p.x, p.y) += window * basis (u, x) * basis (v, y) *
          block[v][u];
  }
}

static gdouble
neighbours (Block block, gint u, gint v)
{
  return (block[v][ABS (u - 1)] + block[v][7 - ABS (6 - u)] +
             block[ABS (v - 1)][u] + block[7 - ABS (6 - v)][u]) /
      4;
}

static void
find_gains (Block gains, Block now, Block before, Block variance,
    gdouble uncertainty, gdouble drift)
{
  Block innovation;
  gdouble overall = -1.35;

  FOR_XY (u, v, 8, 8) {
    innovation[v][u] = pow (now[v][u] - before[v][u], 2) / variance[v][u] /
        (1 + uncertainty);
    overall += fmin (innovation[v][u], 30) / 64;
  }
  overall = fmax (overall, 0);
  FOR_XY (u, v, 8, 8) {
    const gdouble change = fmax (innovation[v][u] +
            1.6 * neighbours (innovation, u, v) - 6.5 / (1 + overall),
        0);
    const gdouble error_variance = uncertainty + drift + 2.6 * overall +
        (0.03 + (u + v <= 1) * 0.08 * change) * change;
    gains[v][u] = error_variance / (1 + error_variance);
  }
}

/* Adds one block to `average` and `output`, and returns its uncertainty. */
static gdouble
filter_block (const Step *step, const Grid *warped, Point index,
    const Grid *average, const Grid *output)
{
  const Point corner = { 4 * index.x - 4, 4 * index.y - 4 };
  const Past *past = step->past;
  Block now;
  Block before = { 0 };
  Block variance;
  Block gains;
  Block power;
  gdouble uncertainty = 0;

  transform (now, &step->current, corner);
  FOR_XY (u, v, 8, 8) {
    variance[v][u] = variance_at (step, now[0][0] / 8) *
        step->noise->spectrum[u + v];
    gains[v][u] = 1;
  }
  if (warped->values) {
    const gdouble across = at (&past->across, index.x / 4, index.y / 4);
    const gdouble down = at (&past->down, index.x / 4, index.y / 4);
    const Point from = { (gint) (index.x + 0.5 + across / 4),
      (gint) (index.y + 0.5 + down / 4) };
    transform (before, warped, corner);
    find_gains (gains, now, before, variance,
        at (&past->uncertainty, from.x, from.y),
        0.003 + fmin (0.1 * (fabs (across) + fabs (down)), 0.05));
  }
  FOR_XY (u, v, 8, 8) {
    now[v][u] = before[v][u] + gains[v][u] * (now[v][u] - before[v][u]);
    power[v][u] = now[v][u] * now[v][u] / variance[v][u];
    uncertainty += gains[v][u] / 64;
  }
  overlap (average, corner, now);

  power[0][0] = (power[0][1] + power[1][0]) / 2;
  FOR_XY (u, v, 8, 8) {
    const gdouble signal =
        pow (power[v][u] + 3.3 * neighbours (power, u, v), 2);
    now[v][u] *= u + v ? signal / (signal + pow (14.5 * gains[v][u], 2)) : 1;
  }
  overlap (output, corner, now);
  return uncertainty;
}

void
reference_denoise (Past *past, Grid *frame, const ClfNoise *noise, gdouble peak)
{
  const gint width = (frame->width + 7) / 8 * 8;
  const gint height = (frame->height + 7) / 8 * 8;
  g_auto (Grid) current = grid_new (width, height);
  const Step step = { past, current, noise, peak };

  FOR_XY (x, y, width, height)
    GRID_AT (&current, x, y) = GRID_AT (frame,
        reference_mirror (x, frame->width),
        reference_mirror (y, frame->height));
  if (past->frames == 0) {
    past->across =
        grid_new ((frame->width + 15) / 16, (frame->height + 15) / 16);
    past->down = grid_new (past->across.width, past->across.height);
  }

  g_auto (Grid) warped = find_motion (&step) ? warp (past) : (Grid){ 0 };
  g_auto (Grid) output = grid_new (frame->width, frame->height);
  const Grid average = grid_new (width, height);
  const Grid uncertainty = grid_new (width / 4 + 1, height / 4 + 1);
  FOR_XY (x, y, uncertainty.width, uncertainty.height)
    GRID_AT (&uncertainty, x, y) =
        filter_block (&step, &warped, (Point){ x, y }, &average, &output);
  FOR_XY (x, y, frame->width, frame->height)
    GRID_AT (frame, x, y) = CLAMP (GRID_AT (&output, x, y), 0, peak);
  replace (&past->average, average);
  replace (&past->uncertainty, uncertainty);
  past->frames++;
}

void
past_clear (Past *past)
{
  grid_clear (&past->average);
  grid_clear (&past->thumbnail);
  grid_clear (&past->uncertainty);
  grid_clear (&past->across);
  grid_clear (&past->down);
}
