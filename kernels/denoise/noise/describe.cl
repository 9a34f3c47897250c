/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the first step of the noise estimate. It measures each tile of the
 * frame, of the past and of the step between them, in the bands of the DCT. A
 * network turns that into a summary: a proposal for the noise, a weight that
 * says how sure it is, and features for decide.cl. */

#pragma once

#include "denoise/dct.cl"
#include "denoise/motion_compensate.cl"
#include "denoise/noise/layer.cl"
#include "denoise/spectrum.cl"

#define POWERS (CLF_MEASURES * CLF_BANDS)
/* On a GPU, each cell's work-items store sums of their own. */
#define COPIES (CPU_SHAPE ? 1 : 4)
/* The padding puts those of neighbouring cells in different banks. */
#define COPY_PITCH (CLF_MEASURES * 64 + (CPU_SHAPE ? 16 : 8))

typedef struct {
  float spectra[COPIES * COPY_PITCH];
  float diagonals[CLF_MEASURES * 16];
  float peaks[32], log_steps[32], log_slopes[32];
  float powers[CLF_UNITS], logs[CLF_UNITS];
  float inputs[CLF_DESCRIBE_INPUTS], hidden[CLF_UNITS], out[CLF_UNITS];
} Describing;

/* These are means over a tile's cells. */
typedef struct {
  float own_brightness, brightness, change, past_variance;
  float2 vector;
  float spread; /* of the vectors */
} CellMeans;

INLINE CellMeans
average_cells (global uchar *memory, int x, int y, const ClfDenoiseArgs *a)
{
  const global ClfCell *guide = (global ClfCell *) AT (memory, a->guide);
  CellMeans means = { 0 };
  float2 vectors[4];

  UNROLL
  for (int i = 0; i < 4; i++) {
    const int2 at = 2 * (int2) (x, y) + (int2) (i % 2, i / 2);
    const global ClfCell *cell = cells_of (memory, a->channel, a) +
        at.y * a->across + at.x;
    const global ClfCell *lit =
        is_colour (a) ? guide + guide_cell (at.x, at.y, a) : cell;

    vectors[i] = cell_vector (memory, at.x, at.y, a);
    means.own_brightness += cell->brightness / 4;
    means.brightness += lit->brightness / 4;
    means.change += cell->change / 4;
    means.past_variance += cell->past_variance / 4;
    means.vector += vectors[i] / 4;
  }
  UNROLL
  for (int i = 0; i < 4; i++) {
    const float2 apart = fabs (vectors[i] - means.vector);
    means.spread += (apart.x + apart.y) / 4;
  }
  return means;
}

/* `rows` has one cell of the past and of the frame. */
INLINE void
measure_samples (local Describing *d, int cell, const twin *rows)
{
  slice peaks = 0;
  twin logs = 0;

  FOR_ROWS (i) {
    const twin differences = (twin) (rows[i].hi, rows[i].hi) -
        (twin) (rows[i].lo, rows[i ? i - 1 : 1].hi);
    const twin squares = differences * differences * (1 / (UNIT * UNIT));

    peaks = AT_LEAST (squares.lo, peaks);
    logs += TWIN_BITS (squares + CLF_LEAST_SQUARE) * 0x1p-23f - CLF_LOG_BIAS;
  }
  STORE_LOCAL (d->peaks + 8 * cell, peaks);
  STORE_LOCAL (d->log_steps + 8 * cell, logs.lo);
  STORE_LOCAL (d->log_slopes + 8 * cell, logs.hi);
}

/* Sums each measure of each coefficient over the tile's cells. */
ALWAYS_INLINE void
measure_spectra (local Describing *d, global uchar *memory, int x, float mean,
    const ClfDenoiseArgs *a, Exchange exchange)
{
  const Plane now = own_plane (memory, a->current, a);
  const Plane past = own_plane (memory, a->past, a);
  /* A first frame counts as a step from a flat picture. */
  const float has_past = a->past_frames > 0;
  strip sums[CLF_MEASURES][STRIPS] = { 0 };

  FOR_OWN_CELLS (cell) {
    const int corner = cell_corner (x, a->row, cell, a);
    twin rows[8];
    strip before[STRIPS], after[STRIPS];

    prefetch_next_row (now, 2 * x + cell % 2, 2 * a->row + 1 + cell / 2);
    prefetch_next_row (past, 2 * x + cell % 2, 2 * a->row + 1 + cell / 2);
    FOR_ROWS (i) {
      rows[i] = load_twin (past.samples + corner + i * past.width,
                    now.samples + corner + i * now.width) -
          (mean * UNIT + ZERO);
    }
    measure_samples (d, cell, rows);
    forward_dct (rows, exchange);
    split_twins (before, after, rows);
    FOR_STRIPS (i) {
      const strip seen = before[i] * has_past;
      const strip step = after[i] - seen;

      sums[CLF_STEP_POWER][i] += step * step;
      sums[CLF_FRAME_POWER][i] += after[i] * after[i];
      sums[CLF_PAST_POWER][i] += seen * seen;
      sums[CLF_STEP_MAGNITUDE][i] += fabs (step);
      sums[CLF_FRAME_MAGNITUDE][i] += fabs (after[i]);
    }
  }
  UNROLL
  for (int m = 0; m < CLF_MEASURES; m++) {
    FOR_STRIPS (i)
      STORE_STRIP (d->spectra + get_local_id (0) / 8 * COPY_PITCH + 64 * m, i,
          sums[m][i]);
  }
  TILE_SYNC ();
#if COPIES > 1
  FOR_OWN_ITEMS (i, CLF_MEASURES * 64)
    d->spectra[i] += d->spectra[i + COPY_PITCH] +
        d->spectra[i + 2 * COPY_PITCH] + d->spectra[i + 3 * COPY_PITCH];
  TILE_SYNC ();
#endif
}

/* Sums each spectrum along its diagonals, into 16 frequencies. */
ALWAYS_INLINE void
sum_by_frequency (local Describing *d)
{
  FOR_OWN_UNITS (first, CLF_MEASURES * 16) {
    const local float *spectrum = d->spectra + first / 16 * 64 + first % 16;
    const units frequency = LANES + first % 16;
    units sum = 0;

    FOR_ROWS (row)
      sum += fabs (frequency - (row + 3.5f)) < 4.0f
          ? LOAD_UNITS (spectrum + 7 * row)
          : 0.0f;
    STORE_UNITS (d->diagonals + first, sum);
  }
  TILE_SYNC ();
}

ALWAYS_INLINE void
measure_bands (local Describing *d)
{
  for (int m = get_local_id (0); m < CLF_MEASURES; m += TILE_ITEMS) {
    const local float *f = d->diagonals + 16 * m;
    const float sums[CLF_BANDS] = { f[0], f[1], f[2] + f[3], f[4] + f[5] + f[6],
      f[7] + f[8] + f[9], f[10] + f[11] + f[12] + f[13] + f[14] };

    UNROLL
    for (int band = 0; band < CLF_BANDS; band++) {
      const float mean = sums[band] * (1 / (4 * UNIT * CLF_BAND_SIZE (band)));
      const float power = CLF_LEAST_POWER +
          mean * (m >= CLF_STEP_MAGNITUDE ? mean : 1 / UNIT);

      d->powers[m * CLF_BANDS + band] = power;
      d->logs[m * CLF_BANDS + band] = rough_log2 (power);
    }
  }
  TILE_SYNC ();
}

/* Notes what the bound needs to know of a tile; see bound.cl. `logs` has the
 * mean log2 of the squared steps, and of the squared slopes. */
INLINE void
note_evidence (global ClfTile *tile, const local Describing *d, float speed,
    float2 logs, const ClfDenoiseArgs *a)
{
  const float step = mean_power (d->powers + CLF_STEP_POWER * CLF_BANDS);
  const float power = mean_power (d->powers + CLF_FRAME_POWER * CLF_BANDS);
  const float middle = d->powers[CLF_FRAME_POWER * CLF_BANDS + 3];
  const float finest = d->powers[CLF_FRAME_POWER * CLF_BANDS + 5];
  const float roughness = rough_exp2 (logs.y + CLF_LOG_SHORTFALL - 1);
  const float white = CLF_WHITE_SHARE * min (finest, roughness);
  const float most = rough_exp2 (logs.x + CLF_LOG_SHORTFALL + CLF_STEP_TAILS);
  const bool is_explained = a->past_frames && step < CLF_EXPLAINED_STEP * power;
  const bool is_at_rest = a->past_frames && speed < 1;

  tile->white = power > CLF_BLANK_POWER
      ? min (white, finest * native_divide (finest, middle))
      : 0;
  tile->step = a->past_frames ? min (step, most) : step;
  tile->followed_step = is_explained || is_at_rest ? step : min (step, white);
  tile->is_explained = is_explained;
}

/* Powers are relative to the step's, so the network works at any scale. */
INLINE void
gather_inputs (local Describing *d, global ClfTile *tile,
    const global ClfTile *last, const CellMeans *cells, const ClfDenoiseArgs *a)
{
  const int magnitudes = CLF_STEP_MAGNITUDE * CLF_BANDS;
  const float origin = MEAN_OF_BANDS (d->logs);
  local float *scalars = d->inputs + POWERS;
  local float *last_noise = scalars + 10;

  FOR_OWN_ITEMS (i, POWERS)
    d->inputs[i] = i < magnitudes
        ? octaves (d->logs[i] - origin)
        : d->logs[i] - d->logs[i - magnitudes] + CLF_GAUSSIAN_EXCESS;
  if (IS_FIRST_ITEM) {
    const float peak = highest_in_tile (d->peaks);
    const float2 logs =
        (float2) (sum_over_tile (d->log_steps), sum_over_tile (d->log_slopes)) /
        256;
    const float speed = fabs (cells->vector.x) + fabs (cells->vector.y);

    scalars[0] =
        octaves (rough_log2 (cells->change + CLF_LEAST_POWER) - origin);
    scalars[1] = octaves (rough_log2 (peak + CLF_LEAST_POWER) - origin);
    scalars[2] = octaves (level (16 * cells->past_variance));
    scalars[3] = octaves (level (speed));
    scalars[4] = octaves (level (cells->spread));
    scalars[5] = octaves (AT_MOST (origin, 0.0f));
    scalars[6] = octaves (logs.x - origin);
    scalars[7] = octaves (logs.y - origin);
    scalars[8] = a->past_frames == 0;
    scalars[9] = is_colour (a);
    tile->peak = peak;
    note_evidence (tile, d, speed, logs, a);
  }
  FOR_OWN_ITEMS (band, CLF_BANDS) {
    const float noise = a->past_frames
        ? rough_log2 (native_recip (last->per_noise[band]))
        : origin;
    tile->last_noise[band] = noise;
    last_noise[band] = octaves (noise - origin);
  }
  FOR_OWN_ITEMS (i, CLF_MEMORY)
    last_noise[CLF_BANDS + i] = a->past_frames ? last->memory[i] : 0;
}

INLINE void
store_summary (global ClfTile *tile, const local Describing *d,
    float brightness, const ClfDenoiseArgs *a)
{
  global float *summary = tile->summary;
  const float weight = a->sigma > 0
      ? CLF_STATED_WEIGHT
      : rough_exp2 (10 * soft_sign (d->out[CLF_WEIGHT] / 4));

  FOR_OWN_ITEMS (i, CLF_FEATURES)
    summary[i] = AT_LEAST (d->out[i], 0.0f);
  FOR_OWN_ITEMS (band, CLF_BANDS)
    summary[CLF_PROPOSAL + band] = weight *
        (a->sigma > 0 ? rough_log2 (stated_power (a))
                      : d->logs[band] + 2 * d->out[CLF_PROPOSAL + band]);
  if (IS_FIRST_ITEM) {
    summary[CLF_WEIGHT] = weight;
    tile->drift = fabs (brightness - summary[CLF_BRIGHTNESS]);
    summary[CLF_BRIGHTNESS] = brightness;
  }
}

INLINE void
store_spectrum (global float *to, const local Describing *d)
{
  FOR_OWN_ITEMS (k, 64)
    to[k] = native_divide (d->spectra[k] / (4 * UNIT * UNIT) + CLF_LEAST_POWER,
        d->powers[CLF_BAND_OF (k / 8 + k % 8)]);
}

KERNEL (TILE_ITEMS, 1)
void
describe_tiles (global uchar *restrict memory,
    const global float *restrict weights, ClfDenoisePair pair)
{
  DECLARE_EXCHANGE;
  local Describing d __attribute__ ((aligned (64)));
  const ClfDenoiseArgs a = frame_args (memory, &pair);
  global ClfTile *tiles = tiles_of (memory, a.channel, &a);
  const int stride = sampling_stride (&a);

  FOR_OWN_TILES (x, a) {
    const int index = a.row * (a.across / 2) + x;
    const CellMeans cells = average_cells (memory, x, a.row, &a);
    const int2 from = (int2) (x, a.row) + nearest (cells.vector / 16);
    global ClfTile *tile = tiles + index;

    measure_spectra (&d, memory, x, cells.own_brightness, &a, exchange);
    sum_by_frequency (&d);
    measure_bands (&d);
    gather_inputs (&d, tile, tiles + tile_near (from.x, from.y, &a), &cells,
        &a);
    apply_layer (d.hidden, d.inputs, CLF_DESCRIBE_INPUTS,
        LAYER (weights, CLF_DESCRIBE_1), true);
    apply_layer (d.out, d.hidden, CLF_UNITS, LAYER (weights, CLF_DESCRIBE_2),
        false);
    store_summary (tile, &d, cells.brightness, &a);
    if (index % stride == 0)
      store_spectrum (spectra_of (memory, &a) + index / stride * 64, &d);
  }
}
