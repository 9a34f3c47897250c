/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The bilateral filter's arithmetic, for both shapes.
 *
 * Samples are scaled so that a tap's weight is exp2 (spatial - difference^2).
 * A hole is scaled to a value so remote that its weight vanishes. Every variant
 * adds the taps in the same order, so that they round alike. */

#define HOLE 1e15f
#define MAX_SCALED 1e14f
/* Below this the valid samples are too far from a hole to be weighed. */
#define MIN_WEIGHT 1e-12f

#ifdef RX
#define AREA ((2 * RX + 1) * (2 * RY + 1))
#if AREA <= 25
#define UNROLL_COLUMNS UNROLL
#else
#define UNROLL_COLUMNS _Pragma ("unroll 1")
#endif
#if AREA <= 25 || (SHAPE == 0 && RY <= 7)
#define UNROLL_ROWS UNROLL
#else
#define UNROLL_ROWS _Pragma ("unroll 4")
#endif
#else
#define UNROLL_COLUMNS _Pragma ("unroll 1")
#define UNROLL_ROWS _Pragma ("unroll 1")
#define RX (a->window.rx)
#define RY (a->window.ry)
#define SHAPE (a->window.shape)
#endif

#if CPU_SHAPE
typedef float16 real;
#define OUTPUTS 1
#define ANY(mask) any (mask)

/* 2^x for x <= 0: to 2e-3 for bytes, and to 4e-6 for deeper samples. */
INLINE real
weight_of (real x)
{
  x = x > -120.0f ? x : -120.0f;
  const real whole = x + 0x1.8p23f;
  const real f = x - (whole - 0x1.8p23f);
#if SAMPLE_BYTES == 1
  const real power = fma (f, 0.23985936f, 0.70294179f);
#else
  real power = fma (f, 0.00958285f, 0.05590643f);
  power = fma (power, f, 0.24024099f);
  power = fma (power, f, 0.69312419f);
#endif
  return as_float16 (as_int16 (fma (power, f, 1.0f)) + (as_int16 (whole) << 23));
}
#else
typedef float real;
#define OUTPUTS 8
#define ANY(mask) (mask)
#define weight_of native_exp2
#endif

typedef struct {
  real channel[CHANNELS];
} Pixel;

/* Where the samples around a work-item's first output come from. */
typedef struct Source Source;
INLINE Pixel fetch (const Source *source, int dx, int dy, const ClfBilateralArgs *a);

INLINE float
range_scale (const global ClfNoise *noise, const ClfBilateralArgs *a)
{
  const float sigma = a->sigma_range * (a->noise_set < 0 ? 1.0f : noise[a->noise_set].sigma);

  /* The root of log2 (e) / 2. */
  return 0.8493218f / fmax (sigma, IS_FLOAT ? 1e-30f : 1e-2f);
}

INLINE real
to_scaled (real value, float scale, const ClfChannels *planes)
{
  real scaled = value * scale;

  if (IS_FLOAT)
    scaled = clamp (scaled, -MAX_SCALED, MAX_SCALED);
  if (CHANNELS == 1 || IS_FLOAT)
    scaled = value >= planes->valid_min && value <= planes->valid_max ? scaled : HOLE;
  return scaled;
}

/* A hole borrows its centre from the nearest valid sample, and from the
 * highest of those that are equally near: the background, in a depth map. */
INLINE real
nearest_valid (const Source *source, int row, const ClfBilateralArgs *a)
{
  real nearest = HOLE;
  real least = HOLE;

#pragma unroll 1
  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
    for (int dy = -reach; dy <= reach; dy++) {
      const real value = fetch (source, dx, row + dy, a).channel[0];
      const real distance = value < HOLE ? (real) (dx * dx + dy * dy) : 2 * HOLE;
      nearest = distance < least || (distance == least && value > nearest) ? value : nearest;
      least = distance < least ? distance : least;
    }
  }
  return nearest;
}

/* Gives each output's scaled centre, and how far the filter moves it. */
INLINE void
filter_outputs (const Source *source, Pixel *centres, Pixel *shifts, const ClfBilateralArgs *a)
{
  real weights[OUTPUTS];
  Pixel window[OUTPUTS];

  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    centres[i] = fetch (source, 0, i, a);
    if (CHANNELS == 1 && a->fill_holes && ANY (centres[i].channel[0] == HOLE))
      centres[i].channel[0] = nearest_valid (source, i, a);
    weights[i] = 0;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
      shifts[i].channel[c] = 0;
  }

  UNROLL_COLUMNS
  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
    const float column = a->space_x * (dx * dx);
    float y = -reach;

    UNROLL
    for (int i = 1; i < OUTPUTS; i++)
      window[i] = fetch (source, dx, i - 1 - reach, a);

    UNROLL_ROWS
    for (int dy = -reach; dy <= reach; dy++, y += 1.0f) {
      const float spatial = fma (y * y, a->space_y, column);

      UNROLL
      for (int i = 0; i < OUTPUTS; i++) {
        real exponent = spatial;
        Pixel difference;

        window[i] = i + 1 < OUTPUTS ? window[(i + 1) % OUTPUTS] : fetch (source, dx, dy + i, a);
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
          difference.channel[c] = window[i].channel[c] - centres[i].channel[c];
          exponent = fma (-difference.channel[c], difference.channel[c], exponent);
        }
        const real weight = weight_of (exponent);
        weights[i] += weight;
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
          shifts[i].channel[c] = fma (weight, difference.channel[c], shifts[i].channel[c]);
      }
    }
  }

  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    const real share = weights[i] > MIN_WEIGHT ? native_recip (weights[i]) : 0.0f;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
      shifts[i].channel[c] *= share;
  }
}

/* In sample units; `original` is the unscaled input. */
INLINE real
output_value (real original, real centre, real shift, float unscale, const ClfChannels *planes)
{
  const real borrowed = centre == HOLE ? original : centre * unscale;
  const real start = original >= planes->valid_min && original <= planes->valid_max ? original : borrowed;
  const real value = clamp (fma (shift, unscale, start), planes->valid_min, planes->valid_max);

  return centre == HOLE ? original : value;
}
