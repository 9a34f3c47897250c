/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives proofs a frame whose noise is known. */

#include <math.h>

#include "filters/noise/noise.h"
#include "proof/proof.h"

/* A test frame has room for only a few probes. */
#define TOLERANCE 0.35

gdouble
clf_noise_test_sigma (const ClfFrame *frame)
{
  return clf_test_frame_peak (frame) / 32;
}

void
clf_noise_add_to_test_frame (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes; i++) {
    for (guint y = 0; y < src->planes[i].height; y++) {
      for (guint x = 0; x < src->planes[i].width; x++) {
        /* The sum of three is near enough to a Gaussian, and has no outliers.
         */
        gdouble noise = 0;
        for (guint n = 0; n < 3; n++)
          noise += g_rand_double_range (proof->rand, -1, 1);
        clf_test_frame_set (src, i, x, y,
            clf_test_frame_get (src, i, x, y) +
                noise * clf_noise_test_sigma (src));
      }
    }
  }
}

void
clf_noise_expect (ClfProof *proof)
{
  const gdouble sigma = clf_noise_test_sigma (&proof->src);
  gdouble measured = 0;

  if (!proof->error &&
      clf_stream_read_noise (proof->stream, &measured, &proof->error))
    clf_proof_expect (proof, "the noise's sigma", measured, sigma,
        sigma * TOLERANCE);
}
