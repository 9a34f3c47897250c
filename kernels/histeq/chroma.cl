/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program scales a YUV frame's chroma after its luma has been equalised.
 * Each chroma sample is multiplied by the gain of the mean luma that it covers.
 * Where the colour would leave the gamut, that luma is dimmed; see colour.cl.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP          the number of work-items in a work-group
 *   LUMA_STEP, CHROMA_STEP
 *                  the number of samples from one pixel to the next
 *   SUB_X, SUB_Y   the number of luma samples that a chroma sample covers
 *   SPAN           the number of chroma samples that a GPU's work-item takes
 *   LANES          if that is over 1, the lanes of Y, U and V, in two bits each
 */

#include "histeq/chroma/runs.cl"
#include "histeq/chroma/spans.cl"
#include "levels/levels.cl"

#if CPU_SHAPE
/* A work-item takes a row. */
KERNEL (GROUP, 1)
void
scale_chroma (const global uchar *restrict src, global uchar *restrict dst,
    ClfChromaArgs a)
{
  const int y = get_global_id (0);
  int x = 0;

  for (; x + RUN < min (a.chroma.width, a.luma.width / SUB_X); x += RUN)
    scale_run (src, dst, x, y, true, &a);
  for (; x < a.chroma.width; x += RUN)
    scale_run (src, dst, x, y, false, &a);
}
#else
/* A work-item takes a span. They are numbered row by row. */
KERNEL (GROUP, 1)
void
scale_chroma (const global uchar *restrict src, global uchar *restrict dst,
    ClfChromaArgs a)
{
  const uint across = DIV_UP ((uint) a.chroma.width, SPAN);
  const int y = (uint) get_global_id (0) / across;
  const int first = (uint) get_global_id (0) % across * SPAN;

  if (y >= a.chroma.height)
    return;
#if SPAN > 1
  if (first + SPAN <= min (a.chroma.width, a.luma.width / SUB_X) &&
      y < a.luma.height / SUB_Y) {
    scale_span (src, dst, first, y, &a);
    return;
  }
#endif
  NO_UNROLL
  for (int x = first; x < min (first + SPAN, a.chroma.width); x++)
    scale_run (src, dst, x, y, false, &a);
}
#endif
