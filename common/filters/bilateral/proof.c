/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds the bilateral filter's programs to its reference, on a test frame. */

#include "filters/bilateral/bilateral.h"
#include "filters/bilateral/reference.h"
#include "filters/filters.h"
#include "filters/noise-level/proof.h"
#include "proof/proof.h"

static void
check_output (ClfProof *proof, const ClfBilateralParams *params,
    const ClfNoiseReference *noise)
{
  /* OpenCL leaves the precision of native_exp2() to the driver. */
  const gdouble tolerance = (proof->src.format.type != CLF_SAMPLE_F32) +
      clf_frame_peak (&proof->src) / 8192;

  clf_bilateral_reference (&proof->src, &proof->expected, params, noise);
  clf_proof_expect_frame (proof, &proof->dst, tolerance);
}

static void
prove_automatic (ClfProof *proof)
{
  const ClfBilateralParams params = { { 1, 1 }, 2 };
  g_autofree ClfNoiseReference *noise =
      g_new0 (ClfNoiseReference, proof->src.n_planes);

  clf_stream_reset (proof->stream);
  for (guint frame = 0; frame < CLF_NOISE_LEVEL_FRAMES; frame++) {
    clf_noise_level_draw (proof, frame, &params.window.valid);
    clf_proof_run (proof, &clf_bilateral_filter, &params);
    clf_noise_level_expect (proof, noise, &params.window.valid);
  }
  check_output (proof, &params, noise);
}

void
clf_bilateral_prove (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  const gdouble peak = clf_frame_peak (src);
  ClfValidRange valid = { TRUE, peak / 8, peak * 7 / 8 };

  for (guint i = 0; i < src->n_planes; i++)
    valid.enabled &= src->planes[i].role == CLF_ROLE_GRAY;

  const ClfBilateralParams cases[] = {
    { { 2, 2, CLF_SHAPE_DISK, CLF_BORDER_MIRROR, .valid = valid,
          .fill_holes = TRUE },
        2, peak / 8 },
    { { 1, 1, .valid = valid, .fill_holes = TRUE, .min_valid = 0.7 }, 2,
        peak / 8 },
  };

  prove_automatic (proof);
  clf_test_frame_draw (src, &valid, proof->rand);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    if (clf_proof_run (proof, &clf_bilateral_filter, &cases[i]))
      check_output (proof, &cases[i], NULL);
  }
}
