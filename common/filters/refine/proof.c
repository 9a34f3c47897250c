/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Draws frames in which it is plain which samples may change. */

#include <math.h>

#include "filters/refine/refine.h"
#include "proof/proof.h"

/* Marks lie this far apart, so that no window sees two. */
#define SPACING 8

static gboolean
is_mark (guint x, guint y)
{
  return x % SPACING == SPACING / 2 && y % SPACING == SPACING / 2;
}

/* In the upper rows the marks are holes. In the lower ones all else is. */
void
clf_prove_refinement (ClfProof *proof, const ClfFilter *filter,
    ClfWindow *params)
{
  const ClfFrame *src = &proof->src;
  const gboolean is_float = src->format.type == CLF_SAMPLE_F32;
  const gdouble value = is_float ? 0.5 : 1;
  const guint split = 2 * SPACING;

  for (guint i = 0; i < src->n_planes; i++) {
    for (guint y = 0; y < src->planes[i].height; y++) {
      for (guint x = 0; x < src->planes[i].width; x++)
        clf_frame_set (src, i, x, y, (y < split) != is_mark (x, y) ? value : 0);
    }
  }
  *params = (ClfWindow){ 1, 1, .valid = { TRUE, value, value },
    .fill_holes = TRUE, .min_valid = 0.5 };
  clf_proof_run (proof, filter, params);
  for (guint i = 0; i < src->n_planes; i++) {
    if (src->planes[i].role != CLF_ROLE_GRAY &&
        (!is_float || src->planes[i].role == CLF_ROLE_COPY))
      continue;
    for (guint y = 0; y < src->planes[i].height; y++) {
      for (guint x = 0; x < src->planes[i].width; x++)
        clf_proof_expect_sample (proof, i, x, y, y < split ? value : 0, 1e-6);
    }
  }
}

/* The marks are hot pixels, and a line runs between them. The planes' marks lie
 * in different places, or in a mosaic they would be a star. */
void
clf_prove_isolated (ClfProof *proof, const ClfFilter *median)
{
  const ClfFrame *src = &proof->src;
  const gdouble peak = clf_frame_peak (src);

  for (guint i = 0; i < src->n_planes; i++) {
    for (guint y = 0; y < src->planes[i].height; y++) {
      for (guint x = 0; x < src->planes[i].width; x++)
        clf_frame_set (src, i, x, y,
            y % SPACING == 0 || is_mark (x + 2 * i, y) ? peak : 0);
    }
  }
  clf_proof_run (proof, median,
      &(const ClfMedianParams){
          { 1, 1, .border = CLF_BORDER_MIRROR }, 50, peak / 2, TRUE });
  for (guint i = 0; i < src->n_planes; i++) {
    if (src->planes[i].role == CLF_ROLE_COPY)
      continue;
    for (guint y = 0; y < src->planes[i].height; y++) {
      for (guint x = 0; x < src->planes[i].width; x++)
        clf_proof_expect_sample (proof, i, x, y, y % SPACING ? 0 : peak, 0);
    }
  }
}
