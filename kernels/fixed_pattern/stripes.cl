/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the survey into a shift for each column, as reference-stripes.c defines
 * it. Every work-group measures the whole picture's stripes for itself, which
 * saves a launch. */

#pragma once

#include "lib/scan.cl"
#include "fixed_pattern/args.h"

#define UNIT CLF_STRIPE_UNIT
#define FULL CLF_STRIPE_FULL_WEIGHT
/* Row 0 of the histograms is for the noise, and the others for the lags. */
#define HISTOGRAMS (1 + CLF_STRIPE_LAGS)

/* A work-group keeps its columns, and enough on each side for a mosaic. The fit
 * reads weights, a weight reads edges, and an edge reads rises. */
#define WEIGHT_HALO (2 * CLF_STRIPE_REACH)
#define EDGE_HALO (WEIGHT_HALO + 2 * CLF_STRIPE_EDGE_REACH)
#define HALO (EDGE_HALO + 2 * CLF_STRIPE_EDGE_REACH)

#define FOR_EACH_COLUMN(i, count, halo) \
  for (int i = (int) get_local_id (0) - (halo); i < (count) + (halo); \
       i += GROUP)

INLINE int
bin_of (int value)
{
  const int octave = max (29 - (int) clz (value), 0);

  return min (4 * octave + (value >> octave), CLF_STRIPE_BINS - 1);
}

/* Returns how many columns it has counted in each histogram. */
INLINE int
count_bends (const global ClfColumn *columns, const ClfPatternArgs *a,
    int n_lags, local uint *bins)
{
  const int margin = n_lags * PERIOD;
  const int span = a->width - 2 * margin;
  const int count = min (span, CLF_STRIPE_SAMPLES);

  FOR_EACH_COLUMN (i, count, 0)
  {
    const global ClfColumn *centre = columns + margin + i * span / count;
    int bend = 0;

    count_one (&bins[bin_of (centre->noise)]);
    UNROLL
    for (int lag = 1; lag <= CLF_STRIPE_LAGS; lag++) {
      /* The lags that do not fit repeat the last link, and are not used. */
      const int reach = min (lag, n_lags) * PERIOD;

      bend += centre[reach - PERIOD].rise - centre[-reach].rise;
      count_one (&bins[lag * CLF_STRIPE_BINS + bin_of (abs (bend))]);
    }
  }
  return count;
}

INLINE int
trimmed_mean (const local uint *bins, int n_values)
{
  int last = CLF_STRIPE_BINS;
  int sum = 0;
  int count = 0;

  UNROLL_ON_GPU
  for (int bin = 0; bin < CLF_STRIPE_BINS; bin++) {
    const int here = bin <= last ? bins[bin] : 0;

    sum += here * CLF_STRIPE_BIN_MIDDLE (bin);
    count += here;
    last = count > n_values / 2 ? min (last, bin + CLF_STRIPE_TRIM) : last;
  }
  return sum / count;
}

typedef struct {
  int sigma, share, roughness;
} Stripes;

INLINE Stripes
judge_stripes (const local int *bends, int n_lags, int height)
{
  const int first = bends[1];
  int least = first;
  int most = first;

  for (int lag = 2; lag <= n_lags; lag++) {
    least = min (least, bends[lag]);
    most = max (most, bends[lag]);
  }

  const int unless_scene = first -
      4 * max ((bends[2] + bends[3]) / 2 - first - first / 3, 0);
  const int unless_fence = 4 * least - first;
  const int unless_noise = 2 * first - CLF_STRIPE_NOISE_BEND (bends[0], height);
  const int believed = min (min (unless_scene, unless_fence), unless_noise);

  return (Stripes){ first / 2,
    first < UNIT ? 0 : clamp (believed, 0, first) * UNIT / first,
    max (most - first - first / 4, 0) / 8 };
}

INLINE int
edge_at (const local short *rise)
{
  /* These are 64 / sqrt (1 / left + 1 / right), for 1, 2 and 4 columns. */
  const int gains[3][3] = { { 45, 52, 57 }, { 52, 64, 74 }, { 57, 74, 91 } };
  const int left[] = { 0, 2 * rise[-PERIOD],
    3 * rise[-PERIOD] + 2 * rise[-2 * PERIOD] + rise[-3 * PERIOD] };
  const int right[] = { 0, 2 * rise[PERIOD],
    3 * rise[PERIOD] + 2 * rise[2 * PERIOD] + rise[3 * PERIOD] };
  int edge = 0;

  UNROLL
  for (int i = 0; i < 9; i++) {
    const int step = (4 * rise[0] + left[i / 3] + right[i % 3]) *
        gains[i / 3][i % 3] / 256;

    edge = abs (step) > abs (edge) ? step : edge;
  }
  return edge;
}

INLINE int
weight_at (const local short *edge, int rise, ClfColumn column, Stripes stripes)
{
  bool is_peak = abs (edge[0]) > CLF_STRIPE_EDGE;

  UNROLL
  for (int link = -CLF_STRIPE_EDGE_REACH; link <= CLF_STRIPE_EDGE_REACH; link++)
    is_peak &= edge[0] > 0 ? edge[link * PERIOD] <= edge[0]
                           : edge[link * PERIOD] >= edge[0];
  if (is_peak || abs (rise) > CLF_STRIPE_EDGE * 3 / 2)
    return 0;

  const int scene = max (column.disagreement - column.noise, 0) / 5 +
      stripes.roughness;
  const int r = min (scene * UNIT / stripes.sigma, CLF_STRIPE_MAX_RISE);
  return FULL * 2 * UNIT * UNIT / (2 * UNIT * UNIT + 2 * UNIT * r + r * r);
}

INLINE int
fit_shift (const local short *rise, const local short *link_weight,
    Stripes stripes)
{
  int total = FULL, heights = 0, places = 0, rises = 0, distances = 1;

  UNROLL
  for (int side = -1; side <= 1; side += 2) {
    uint kept = FULL;
    int height = 0;

    UNROLL
    for (int distance = 1; distance <= CLF_STRIPE_REACH; distance++) {
      const int link = (side > 0 ? distance - 1 : -distance) * PERIOD;

      kept = kept * link_weight[link] / FULL;
      height += side * rise[link];

      const int weight = kept * (CLF_STRIPE_REACH + 1 - distance) /
          CLF_STRIPE_REACH;
      total += weight;
      heights += weight * height;
      places += weight * distance * side;
      rises += weight * distance * rise[link];
      distances += weight * distance;
    }
  }

  const int slope = 16 * rises / distances;
  const int above = (slope * places / 16 - heights) / total;
  const int fine = stripes.sigma *
      clamp (above, -CLF_STRIPE_MAX_OFFSET, CLF_STRIPE_MAX_OFFSET) / UNIT *
      stripes.share / UNIT;
  const int size = (abs (fine) + CLF_PATTERN_FINE / 2) / CLF_PATTERN_FINE;
  return (fine < 0 ? -1 : 1) * min (size, CLF_MAX_SHIFT);
}

/* `threshold` gets the least by which a defective pixel stands out. */
KERNEL (GROUP, 1)
void
fit_stripes (const global ClfColumn *restrict columns,
    global short *restrict shifts, global int *restrict threshold,
    ClfPatternArgs a)
{
  local uint bins[HISTOGRAMS * CLF_STRIPE_BINS];
  local int bends[HISTOGRAMS];
  local short tiles[3][FIT_COLUMNS + 2 * HALO];
  local short *rises = tiles[0] + HALO;
  local short *edges = tiles[1] + HALO;
  local short *weights = tiles[2] + HALO;
  const int n_links = a.width - PERIOD;
  const int n_lags = CLF_STRIPE_COUNT_LAGS (n_links, PERIOD);
  const int first = get_group_id (0) * FIT_COLUMNS;
  const int count = min (a.width - first, FIT_COLUMNS);

  FOR_EACH_COLUMN (i, HISTOGRAMS * CLF_STRIPE_BINS, 0)
  bins[i] = 0;
  GROUP_SYNC ();
  const int n_values = count_bends (columns, &a, n_lags, bins);
  GROUP_SYNC ();
  FOR_EACH_COLUMN (i, HISTOGRAMS, 0)
  bends[i] = trimmed_mean (bins + i * CLF_STRIPE_BINS, n_values);
  GROUP_SYNC ();
  if (get_global_id (0) == 0)
    *threshold = CLF_DEFECT_SIGMAS * bends[0] / CLF_PATTERN_FINE +
        CLF_DEFECT_CODES;

  const Stripes stripes = judge_stripes (bends, n_lags, a.height);
  const bool fits = a.removes_stripes && stripes.share > 0;
  /* Without stripes, the next three loops have no turn. */
  const int fitted = fits ? count : -2 * HALO;
  FOR_EACH_COLUMN (i, fitted, HALO)
  rises[i] = (uint) (first + i) < (uint) n_links
      ? clamp (columns[first + i].rise * UNIT / stripes.sigma,
            -CLF_STRIPE_MAX_RISE, CLF_STRIPE_MAX_RISE)
      : 0;
  GROUP_SYNC ();
  FOR_EACH_COLUMN (i, fitted, EDGE_HALO)
  edges[i] = edge_at (rises + i);
  GROUP_SYNC ();
  FOR_EACH_COLUMN (i, fitted, WEIGHT_HALO)
  weights[i] = (uint) (first + i) < (uint) n_links
      ? weight_at (edges + i, rises[i], columns[first + i], stripes)
      : 0;
  GROUP_SYNC ();
  FOR_EACH_COLUMN (i, count, 0)
  {
    int shift = fits ? fit_shift (rises + i, weights + i, stripes) : 0;

    if (a.repairs_defects && columns[first + i].stuck_code != CLF_NOT_STUCK)
      shift = CLF_SHIFT_STUCK;
    shifts[first + i] = shift;
  }
}
