/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales a run of chroma samples in a frame of any layout. */

#pragma once

#include "histeq/chroma/gain.cl"

#if CPU_SHAPE
typedef int8 whole;
#define CONVERT(v, type) __builtin_convertvector(v, type)
#define ELEMENT(v, i) ((KEEP_AS_VECTOR int *) &(v))[i]
#define ANY(v) any (v)
/* The samples are stored one by one. Without this, the compiler would also
 * convert them one by one. */
#define KEEP_AS_VECTOR volatile
#else
typedef int whole;
#define CONVERT(v, type) ((type) (v))
#define ELEMENT(v, i) (v)
#define ANY(v) (v)
#define KEEP_AS_VECTOR
#endif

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
store_run (global uchar *row, Columns at, real values)
{
  const whole bits = CONVERT (values + 0.5f, whole) << SHIFT;
  KEEP_AS_VECTOR whole stored = SWAP (bits);
  UNROLL
  for (int i = 0; i < RUN; i++) {
    if (at.is_inside || at.x + i * at.gap <= at.last)
      store_sample (row + element_offset (at, i), 0, ELEMENT (stored, i));
  }
}

INLINE void
scale_run (const global uchar *restrict src, global uchar *restrict dst, int x,
    int y, bool is_inside, const ClfChromaArgs *a)
{
  const Columns chroma = { x, 1, a->chroma.width - 1, CHROMA_STEP, is_inside };
  Colour colour = { load_run (ROW (src, a->chroma.src[0], y), chroma),
    load_run (ROW (src, a->chroma.src[1], y), chroma) };

#define LUMA_ROW(i) (y * SUB_Y + (i) / SUB_X)
#define LUMA_COLUMNS(i) \
  ((Columns){ x * SUB_X + (i) % SUB_X, SUB_X, a->luma.width - 1, LUMA_STEP, \
      is_inside })

  real luma[SUB_X * SUB_Y];
  FOR_COVERED_LUMA (i) {
    const int row = min (LUMA_ROW (i), a->luma.height - 1);
    colour.old_sum +=
        load_run (ROW (src, a->luma.src[0], row), LUMA_COLUMNS (i));
    colour.new_sum += luma[i] =
        load_run (ROW (dst, a->luma.dst[0], row), LUMA_COLUMNS (i));
  }

  const real dimming = follow_luma (&colour, a);
  if (ANY (dimming < 1.0f)) {
    FOR_COVERED_LUMA (i) {
      if (LUMA_ROW (i) < a->luma.height)
        store_run (ROW (dst, a->luma.dst[0], LUMA_ROW (i)), LUMA_COLUMNS (i),
            dim_luma (luma[i], dimming, a));
    }
  }
  store_run (ROW (dst, a->chroma.dst[0], y), chroma, colour.u);
  store_run (ROW (dst, a->chroma.dst[1], y), chroma, colour.v);
}
