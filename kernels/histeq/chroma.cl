/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program scales a YUV frame's chroma after its luma has been equalised.
 * Each chroma sample is multiplied by the gain of the mean luma that it covers.
 * Where the colour would leave the gamut, that luma is dimmed; see colour.cl.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP          the number of work-items in a work-group
 *   LUMA_STEP, CHROMA_STEP
 *                  the number of samples from one pixel to the next
 *   SUB_X, SUB_Y   the number of luma samples that a chroma sample covers */

#include "histeq/args.h"
#include "histeq/colour.cl"

/* A work-item takes a run of this many chroma samples at a time. `real` and
 * `whole` hold a number for each of them. */
#if CPU_SHAPE
#define RUN 8
typedef float8 real;
typedef int8 whole;
#define CONVERT(v, type) __builtin_convertvector(v, type)
#define ELEMENT(v, i) ((KEEP_AS_VECTOR int *) &(v))[i]
#define ANY(v) any (v)
/* The samples are stored one by one. Without this, the compiler would also
 * convert them one by one. */
#define KEEP_AS_VECTOR volatile
#else
#define RUN 1
typedef float real;
typedef int whole;
#define CONVERT(v, type) ((type) (v))
#define ELEMENT(v, i) (v)
#define ANY(v) (v)
#define KEEP_AS_VECTOR
#endif

DEFINE_SCALE_COLOUR (scale_colour, real)

/* This says where the samples of a run are: `gap` pixels apart from pixel `x`
 * on, with `step` samples to a pixel. Unless the run `is_inside` the plane,
 * those beyond its `last` pixel repeat that one. */
typedef struct {
  int x, gap, last, step;
  bool is_inside;
} Columns;

INLINE size_t
element_offset (Columns at, int i)
{
  const size_t x = at.is_inside ? (size_t) at.x + i * at.gap
                                : (size_t) min (at.x + i * at.gap, at.last);

  return x * at.step * SAMPLE_BYTES;
}

#if CPU_SHAPE
/* Sets `values` to every `pitch`th sample, with one load that reaches up to the
 * next such sample. Without volatile, the compiler splits that load up. */
#define LOAD_RUN(values, address, pitch) \
  do { \
    typedef sample Run \
        __attribute__ ((ext_vector_type (RUN * (pitch)), aligned (1))); \
    const Run run = *(const volatile global Run *) (address); \
    values = \
        CONVERT (__builtin_shufflevector (run, run, 0, pitch, 2 * pitch, \
                     3 * pitch, 4 * pitch, 5 * pitch, 6 * pitch, 7 * pitch), \
            whole); \
  } while (0)
#endif

INLINE real
load_run (const global uchar *row, Columns at)
{
  whole stored;

#if CPU_SHAPE
  if (at.is_inside && at.gap * at.step == CHROMA_STEP)
    LOAD_RUN (stored, row + element_offset (at, 0), CHROMA_STEP);
  else if (at.is_inside)
    LOAD_RUN (stored, row + element_offset (at, 0), SUB_X * LUMA_STEP);
  else
#endif
  {
    UNROLL
    for (int i = 0; i < RUN; i++)
      ELEMENT (stored, i) = load_sample (row + element_offset (at, i), 0);
  }
  return CONVERT ((SWAP (stored) & (int) SAMPLE_MASK) >> SHIFT, real);
}

INLINE void
store_run (global uchar *row, Columns at, real values, float max_code)
{
  values = LESSER (values, max_code);

  const whole bits = CONVERT (GREATER (values, 0.0f) + 0.5f, whole) << SHIFT;
  KEEP_AS_VECTOR whole stored = SWAP (bits);
  UNROLL
  for (int i = 0; i < RUN; i++) {
    if (at.is_inside || at.x + i * at.gap <= at.last)
      store_sample (row + element_offset (at, i), 0, ELEMENT (stored, i));
  }
}

/* Returns how far the brightest primary is above luma. The matrix is unknown,
 * so each primary has the larger of its BT.601 and BT.709 weights. */
INLINE real
excess_of (real u, real v)
{
  const real red_or_blue = GREATER (1.575f * v, 1.856f * u);

  return GREATER (red_or_blue, -0.344f * u - 0.714f * v);
}

INLINE void
scale_run (const global uchar *restrict src, global uchar *restrict dst, int x,
    int y, bool is_inside, const ClfChromaArgs *a)
{
  const Columns chroma = { x, 1, a->chroma.width - 1, CHROMA_STEP, is_inside };
  const real u = load_run (ROW (src, a->chroma.src[0], y), chroma) - a->neutral;
  const real v = load_run (ROW (src, a->chroma.src[1], y), chroma) - a->neutral;
  real from = 0;
  real to = 0;

#define FOR_COVERED_LUMA(i) \
  UNROLL \
  for (int i = 0; i < SUB_X * SUB_Y; i++)
#define LUMA_ROW(i) (y * SUB_Y + (i) / SUB_X)
#define LUMA_COLUMNS(i) \
  ((Columns){ x * SUB_X + (i) % SUB_X, SUB_X, a->luma.width - 1, LUMA_STEP, \
      is_inside })

  real luma[SUB_X * SUB_Y];
  FOR_COVERED_LUMA (i)
  {
    const int row = min (LUMA_ROW (i), a->luma.height - 1);
    from += load_run (ROW (src, a->luma.src[0], row), LUMA_COLUMNS (i));
    to += luma[i] = load_run (ROW (dst, a->luma.dst[0], row), LUMA_COLUMNS (i));
  }

  const float per_pixel = 1.0f / (SUB_X * SUB_Y);
  const float range = a->white - a->black;
  real gain;
  const real dimming = scale_colour (from * per_pixel - a->black,
      to * per_pixel - a->black, excess_of (u, v) * (range / a->chroma_range),
      range, &gain);
  if (ANY (dimming < 1.0f)) {
    FOR_COVERED_LUMA (i)
    {
      if (LUMA_ROW (i) < a->luma.height)
        store_run (ROW (dst, a->luma.dst[0], LUMA_ROW (i)), LUMA_COLUMNS (i),
            a->black + (luma[i] - a->black) * dimming, a->luma.max_code);
    }
  }

  /* Noise can make a colour that has a primary below black. Its U and V stop at
   * their legal range together, so that the hue holds. */
  const real larger = GREATER (fabs (u), fabs (v));
  const real most = GREATER (larger, 0.5f * a->chroma_range) /
      GREATER (larger, 1.0f);
  gain = LESSER (gain, most);
  store_run (ROW (dst, a->chroma.dst[0], y), chroma, a->neutral + u * gain,
      a->chroma.max_code);
  store_run (ROW (dst, a->chroma.dst[1], y), chroma, a->neutral + v * gain,
      a->chroma.max_code);
}

/* A GPU's work-item takes one chroma sample, and a CPU's a row of them. */
KERNEL (GROUP, 1)
void
scale_chroma (const global uchar *restrict src, global uchar *restrict dst,
    ClfChromaArgs a)
{
  const int y = get_group_id (1);
  int x = get_global_id (0);

#if CPU_SHAPE
  for (; x + RUN < min (a.chroma.width, a.luma.width / SUB_X); x += RUN)
    scale_run (src, dst, x, y, true, &a);
  for (; x < a.chroma.width; x += RUN)
#else
  if (x < a.chroma.width)
#endif
    scale_run (src, dst, x, y, false, &a);
}
