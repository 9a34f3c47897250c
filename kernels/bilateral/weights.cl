/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The bilateral filter's arithmetic, for both shapes.
 *
 * Samples are scaled so that a tap's weight is exp2 (spatial - difference^2).
 * A hole is scaled to a value so remote that its weight vanishes. Every variant
 * adds the taps column by column, so that they round alike. */

#define HOLE 1e15f
#define MAX_SCALED 1e14f
/* Below this the valid samples are too far from a hole to be weighed. */
#define MIN_WEIGHT 1e-12f

#ifdef RX
#define AREA ((2 * RX + 1) * (2 * RY + 1))
#else
#define HOLES ((CHANNELS == 1 || IS_FLOAT) && a->has_holes)
#define RX (a->window.rx)
#define RY (a->window.ry)
#define SHAPE (a->window.shape)
#endif

#if CPU_SHAPE
typedef float16 real;
#define ANY(mask) any (mask)
#define AS_REAL as_float16
#define AS_BITS as_int16
#else
typedef float real;
#define ANY(mask) (mask)
#define AS_REAL as_float
#define AS_BITS as_int
#endif

/* 2^x for x <= 0: to 2e-3 for bytes, and to 4e-6 for deeper samples. */
INLINE real
polynomial_exp2 (real x)
{
  x = x > -120.0f ? x : -120.0f;
  const real whole = x + 0x1.8p23f;
  const real f = x - (whole - 0x1.8p23f);
#if SAMPLE_BYTES == 1
  const real power = MUL_ADD (f, 0.23985936f, 0.70294179f);
#else
  real power = MUL_ADD (f, 0.00958285f, 0.05590643f);
  power = MUL_ADD (power, f, 0.24024099f);
  power = MUL_ADD (power, f, 0.69312419f);
#endif
  return AS_REAL (AS_BITS (MUL_ADD (power, f, 1.0f)) + (AS_BITS (whole) << 23));
}

INLINE real
hardware_exp2 (real x)
{
#if NVIDIA
  /* Their native_exp2() spends three more instructions on denormals. */
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  return native_exp2 (x);
#endif
}

typedef struct {
  real channel[CHANNELS];
} Pixel;

/* Where the samples around a work-item's first output come from. */
typedef struct Source Source;
INLINE Pixel fetch (const Source *source, int dx, int dy,
    const ClfBilateralArgs *a);

INLINE float
range_scale (const global ClfNoise *noise, const ClfBilateralArgs *a)
{
  const float sigma = a->sigma_range *
      (a->noise_set < 0 ? 1.0f : noise[a->noise_set].sigma);

  /* The root of log2 (e) / 2. */
  return 0.8493218f / fmax (sigma, IS_FLOAT ? 1e-30f : 1e-2f);
}

INLINE real
to_scaled (real value, float scale, const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  real scaled = value * scale;

  if (IS_FLOAT)
    scaled = clamp (scaled, -MAX_SCALED, MAX_SCALED);
  if (HOLES)
    scaled = value >= planes->valid_min && value <= planes->valid_max ? scaled
                                                                      : HOLE;
  return scaled;
}

/* A hole borrows its centre from the nearest valid sample, and from the
 * highest of those that are equally near: the background, in a depth map. */
OUTLINE real
nearest_valid (const Source *source, int row, const ClfBilateralArgs *a)
{
  real nearest = HOLE;
  real least = HOLE;

#pragma unroll 1
  for (int dx = -RX; dx <= RX; dx++) {
    const int reach = window_reach (SHAPE, abs (dx), RY, RX);
    for (int dy = -reach; dy <= reach; dy++) {
      const real value = fetch (source, dx, row + dy, a).channel[0];
      const real distance = value < HOLE ? (real) (dx * dx + dy * dy)
                                         : 2 * HOLE;
      nearest = distance < least || (distance == least && value > nearest)
          ? value
          : nearest;
      least = distance < least ? distance : least;
    }
  }
  return nearest;
}

/* One output on its way. */
typedef struct {
  Pixel centre;
  Pixel shift; /* the weighted differences from the centre */
  real weight;
} Sum;

INLINE Sum
start_sum (const Source *source, int row, const ClfBilateralArgs *a)
{
  Sum sum = { fetch (source, 0, row, a) };

  if (HOLES && CHANNELS == 1 && a->fill_holes &&
      ANY (sum.centre.channel[0] == HOLE))
    sum.centre.channel[0] = nearest_valid (source, row, a);
  return sum;
}

/* A tap and its centre weigh each other alike. Taking the difference from the
 * same end for both, by `reversed`, lets a compiler see that. */
INLINE void
add_tap (Sum *sum, Pixel tap, float spatial, const bool reversed,
    const bool by_polynomial)
{
  real exponent = spatial;

  UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    tap.channel[c] = reversed ? sum->centre.channel[c] - tap.channel[c]
                              : tap.channel[c] - sum->centre.channel[c];
    exponent = MUL_ADD (-tap.channel[c], tap.channel[c], exponent);
  }
  const real weight = by_polynomial ? polynomial_exp2 (exponent)
                                    : hardware_exp2 (exponent);
  sum->weight += weight;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum->shift.channel[c] = MUL_ADD (reversed ? -weight : weight,
        tap.channel[c], sum->shift.channel[c]);
}

/* Channel `c` in sample units; `original`, its input, matters only to holes. */
INLINE real
output_value (real original, const Sum *sum, int c, float unscale,
    const ClfBilateralArgs *a)
{
  const ClfChannels *planes = &a->planes;
  const real step =
      sum->weight > MIN_WEIGHT ? native_recip (sum->weight) * unscale : 0.0f;
  const real centre = sum->centre.channel[c];
  if (!HOLES)
    return MUL_ADD (sum->shift.channel[c], step, centre * unscale);

  const real start = original >= planes->valid_min &&
          original <= planes->valid_max
      ? original
      : centre * unscale;
  const real value = clamp (MUL_ADD (sum->shift.channel[c], step, start),
      planes->valid_min, planes->valid_max);
  return centre == HOLE ? original : value;
}
