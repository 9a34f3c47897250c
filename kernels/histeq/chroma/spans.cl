/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales a span of chroma samples on a GPU, if the rows are aligned. The span
 * covers 16 bytes of each luma row, and each plane's part takes one load. */

#pragma once

#include "histeq/chroma/gain.cl"

#if SPAN > 1
#define LUMA_LANE (LANES & 3)
#define U_LANE (LANES >> 2 & 3)
#define V_LANE (LANES >> 4)

/* Packed chroma lies among the luma, and paired chroma has one plane. */
#define IS_PACKED (LUMA_STEP > 1)
#define IS_PAIRED (CHROMA_STEP > 1)

#define CHROMA_BYTES (SPAN * CHROMA_STEP * SAMPLE_BYTES)
#if CHROMA_BYTES == 4
typedef uint ChromaBits;
#elif CHROMA_BYTES == 8
typedef uint2 ChromaBits;
#elif CHROMA_BYTES == 16
typedef uint4 ChromaBits;
#else
typedef uint8 ChromaBits;
#endif

typedef union {
  uint4 luma;
  ChromaBits chroma;
  uint words[8];
} Part;

#define PER_WORD (4 / SAMPLE_BYTES)

INLINE uint
code_in_part (const Part *part, int i)
{
  const sample stored = part->words[i / PER_WORD] >>
      (i % PER_WORD * 8 * SAMPLE_BYTES);

  return (SWAP (stored) & SAMPLE_MASK) >> SHIFT;
}

INLINE void
set_in_part (Part *part, int i, float value)
{
  const sample bits = (int) (value + 0.5f) << SHIFT;
  const int shift = i % PER_WORD * 8 * SAMPLE_BYTES;

  part->words[i / PER_WORD] = bitselect (part->words[i / PER_WORD],
      (uint) (sample) SWAP (bits) << shift, (uint) (sample) ~0u << shift);
}

#define LUMA_AT(memory, rows, row) \
  (*(global uint4 *) (ROW (memory, rows, row) + \
      (x * SUB_X * LUMA_STEP - LUMA_LANE) * SAMPLE_BYTES))
#define CHROMA_AT(memory, rows, lane) \
  (*(global ChromaBits *) (ROW (memory, rows, y) + \
      (x * CHROMA_STEP - (lane)) * SAMPLE_BYTES))

/* All the luma that the span covers has to lie in the frame. */
INLINE void
scale_span (const global uchar *restrict src, global uchar *restrict dst, int x,
    int y, const ClfChromaArgs *a)
{
  Part old_luma[SUB_Y], luma[SUB_Y], u, v;
  Part new_u = { 0 };
  Part new_v = { 0 };
  Part *u_part = IS_PACKED ? &luma[0] : &new_u;
  Part *v_part = IS_PAIRED ? u_part : &new_v;
  bool is_dimmed = false;

  UNROLL
  for (int row = 0; row < SUB_Y; row++) {
    old_luma[row].luma = LUMA_AT (src, a->luma.src[0], y * SUB_Y + row);
    luma[row].luma = LUMA_AT (dst, a->luma.dst[0], y * SUB_Y + row);
  }
  u.chroma = CHROMA_AT (src, a->chroma.src[0], U_LANE);
  v.chroma = IS_PAIRED ? u.chroma : CHROMA_AT (src, a->chroma.src[1], V_LANE);

  UNROLL
  for (int at = 0; at < SPAN; at++) {
#define LUMA_SAMPLE(i) ((at * SUB_X + (i) % SUB_X) * LUMA_STEP + LUMA_LANE)
#define LUMA_CODE(rows, i) code_in_part (&(rows)[(i) / SUB_X], LUMA_SAMPLE (i))
    /* Conversions are slow on a GPU, so the sums are taken before them. */
    uint old_sum = 0;
    uint new_sum = 0;
    FOR_COVERED_LUMA (i) {
      old_sum += LUMA_CODE (old_luma, i);
      new_sum += LUMA_CODE (luma, i);
    }

    Colour colour = { code_in_part (&u, at * CHROMA_STEP + U_LANE),
      code_in_part (&v, at * CHROMA_STEP + V_LANE), old_sum, new_sum };
    const float dimming = follow_luma (&colour, a);
    if (dimming < 1.0f) {
      is_dimmed = true;
      FOR_COVERED_LUMA (i)
        set_in_part (&luma[i / SUB_X], LUMA_SAMPLE (i),
            dim_luma (LUMA_CODE (luma, i), dimming, a));
    }
    set_in_part (u_part, at * CHROMA_STEP + U_LANE, colour.u);
    set_in_part (v_part, at * CHROMA_STEP + V_LANE, colour.v);
  }

  UNROLL
  for (int row = 0; row < SUB_Y; row++) {
    if (is_dimmed || IS_PACKED)
      LUMA_AT (dst, a->luma.dst[0], y * SUB_Y + row) = luma[row].luma;
  }
  if (!IS_PACKED)
    CHROMA_AT (dst, a->chroma.dst[0], U_LANE) = new_u.chroma;
  if (!IS_PAIRED)
    CHROMA_AT (dst, a->chroma.dst[1], V_LANE) = new_v.chroma;
}
#endif
