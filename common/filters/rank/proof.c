/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds the rank filters' programs to their reference, on a test frame. */

#include "filters/rank/proof.h"

#include "filters/filters.h"
#include "filters/rank/reference.h"
#include "filters/refine/refine.h"
#include "proof/proof.h"

/* A GPU of the embedded profile may round a float difference towards zero. */
#define TOLERANCE 2e-7

/* Between them, these windows have each shape, border and treatment of holes.
 * The cross is wide enough for the kernels' unrolled loops. */
enum { PLAIN_BOX, FILLING_DISK, SPARSE_BOX, KEEPING_CROSS, N_WINDOWS };

/* Draws the source, and gives the windows that suit it. */
static void
prepare (ClfProof *proof, ClfWindow windows[N_WINDOWS])
{
  const gdouble peak = clf_frame_peak (&proof->src);
  const ClfValidRange valid = { TRUE, peak / 8, peak * 7 / 8 };

  clf_test_frame_draw (&proof->src, &valid, proof->rand);
  windows[PLAIN_BOX] = (ClfWindow){ 3, 2 };
  windows[FILLING_DISK] = (ClfWindow){ 4, 3, CLF_SHAPE_DISK, CLF_BORDER_MIRROR,
    .valid = valid, .fill_holes = TRUE };
  windows[SPARSE_BOX] =
      (ClfWindow){ 1, 1, .valid = valid, .fill_holes = TRUE, .min_valid = 0.7 };
  /* Users can give only gray planes a valid range, and min_valid relies on
   * that.
   */
  for (guint i = 0; i < proof->src.n_planes; i++)
    windows[SPARSE_BOX].valid.enabled &= proof->src.planes[i].role ==
        CLF_ROLE_GRAY;
  windows[KEEPING_CROSS] = (ClfWindow){ 15, 2, CLF_SHAPE_CROSS,
    CLF_BORDER_CONSTANT, clf_frame_neutral_chroma (&proof->src),
    .valid = valid };
}

void
clf_prove_median (ClfProof *proof)
{
  const gdouble threshold = clf_frame_peak (&proof->src) / 64;
  ClfWindow windows[N_WINDOWS];

  prepare (proof, windows);

  const ClfMedianParams cases[] = {
    { windows[PLAIN_BOX], 50 },
    { windows[FILLING_DISK], 75 },
    /* This box is wide enough for every unrolled part of a GPU's loop. */
    { { 16, 1 }, 50 },
    /* A CPU has separate code for a circle, and for a box with holes. */
    { { 3, 3, CLF_SHAPE_DISK }, 50 },
    { { 2, 2, .valid = windows[FILLING_DISK].valid }, 50 },
    { windows[KEEPING_CROSS], 25, threshold },
    { windows[SPARSE_BOX], 50 },
    { { 1, 1, .border = CLF_BORDER_MIRROR }, 50, threshold, .isolated = TRUE },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases) &&
       clf_proof_run (proof, &clf_median_filter, &cases[i]);
       i++) {
    clf_median_reference (&proof->src, &proof->expected, &cases[i]);
    clf_proof_expect_frame (proof, &proof->dst, TOLERANCE);
  }
}

static void
expect_minmax (ClfProof *proof, const ClfFrame *actual, ClfMinmaxParams params)
{
  clf_minmax_reference (&proof->src, &proof->expected, &params);
  clf_proof_expect_frame (proof, actual, TOLERANCE);
}

void
clf_prove_minmax (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  ClfWindow windows[N_WINDOWS];

  prepare (proof, windows);

  /* A hat takes both a minimum and a maximum, and then a difference. */
  const ClfMinmaxParams cases[] = {
    { windows[PLAIN_BOX], CLF_MINMAX_MIN },
    { windows[PLAIN_BOX], CLF_MINMAX_TOPHAT },
    { windows[KEEPING_CROSS], CLF_MINMAX_MAX },
    { windows[KEEPING_CROSS], CLF_MINMAX_BLACKHAT },
    { windows[FILLING_DISK], CLF_MINMAX_RANGE },
    { windows[SPARSE_BOX], CLF_MINMAX_MIN },
    { windows[FILLING_DISK], CLF_MINMAX_SNAP, clf_frame_peak (src) / 4 },
  };
  const guint count = G_N_ELEMENTS (cases) -
      !clf_may_be_depth (&src->format, src->planes, src->n_planes);
  for (guint i = 0;
       i < count && clf_proof_run (proof, &clf_minmax_filter, &cases[i]); i++)
    expect_minmax (proof, &proof->dst, cases[i]);
}

void
clf_prove_extrema (ClfProof *proof)
{
  ClfWindow windows[N_WINDOWS];

  prepare (proof, windows);
  for (guint i = PLAIN_BOX; i <= SPARSE_BOX &&
       clf_proof_run (proof, &clf_extrema_filter, &windows[i]);
       i++) {
    expect_minmax (proof, &proof->dst,
        (ClfMinmaxParams){ windows[i], CLF_MINMAX_MAX });
    expect_minmax (proof, &proof->second_dst,
        (ClfMinmaxParams){ windows[i], CLF_MINMAX_MIN });
  }
}
