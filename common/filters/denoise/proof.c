/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pans across a noisy scene, and compares the result with the denoiser's
 * definition. The weights are in both, so no refit can make this fail. */

#include <math.h>

#include "filters/denoise/denoise.h"
#include "filters/denoise/holes.h"
#include "filters/denoise/reference/reference.h"
#include "filters/filters.h"
#include "proof/proof.h"

/* The third frame is the first to use all that is kept from earlier ones. */
#define FRAMES 3

/* This is in pixels a frame. It is too fast for the fine search alone. */
#define SPEED 8.5

/* This is the noise's sigma, as a share of the range. */
#define SIGMA (1 / 32.0)

/* The kernels round otherwise than the definition, and may use half floats.
 * They may be this far from it, in 8-bit codes: on average, and at any sample.
 */
#define MEAN_TOLERANCE 0.2
#define SAMPLE_TOLERANCE 4

/* This share of the vectors must be the definition's. */
#define LEAST_AGREEMENT 0.75

static void
draw (ClfProof *proof, gdouble pan)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes; i++) {
    const ClfPlane *plane = &src->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++) {
        const gdouble across = x + ldexp (pan, -(gint) plane->log2_sub_x);
        gdouble value = 0.5 + 0.15 * sin (across / 4.3 + i * 0.2) +
            0.15 * sin (y / 3.7 + across / 19);

        /* The sum of three is near enough to a Gaussian. */
        for (guint n = 0; n < 3; n++)
          value += g_rand_double_range (proof->rand, -SIGMA, SIGMA);
        clf_frame_set (src, i, x, y, value * clf_frame_peak (src));
      }
    }
  }
}

static void
compare_plane (ClfProof *proof, guint index)
{
  const ClfPlane *plane = &proof->dst.planes[index];
  const gdouble code = clf_frame_peak (&proof->src) / 255;
  gdouble sum = 0;

  for (guint y = 0; y < plane->height; y++) {
    for (guint x = 0; x < plane->width; x++) {
      const gdouble expected = clf_frame_get (&proof->second_dst, index, x, y);
      sum += fabs (clf_frame_get (&proof->dst, index, x, y) - expected);
      clf_proof_expect_sample (proof, index, x, y, expected,
          SAMPLE_TOLERANCE * code);
    }
  }
  clf_proof_expect (proof, "the mean distance from the denoiser's definition",
      sum / plane->width / plane->height, 0, MEAN_TOLERANCE * code);
}

static void
prove_quality (ClfProof *proof, ClfDenoiseQuality quality, guint frames)
{
  const ClfDenoiseParams params = {
    .strength = 1, .chroma_strength = 1, .quality = quality
  };
  g_autoptr (ClfDenoiseReference) reference = clf_denoise_reference_new ();

  for (guint frame = 0; frame < frames; frame++) {
    draw (proof, frame * SPEED);
    if (!clf_proof_run (proof, &clf_denoise_filter, &params))
      return;

    g_autofree gfloat *vectors =
        clf_denoise_read_motion (proof->stream, &proof->error);
    clf_proof_expect (proof, "the share of the motion that is right",
        clf_denoise_reference_run (reference, &proof->src, &proof->second_dst,
            &params, vectors),
        1, 1 - LEAST_AGREEMENT);
    for (guint i = 0; i < proof->src.n_planes; i++) {
      if (proof->src.planes[i].role != CLF_ROLE_COPY)
        compare_plane (proof, i);
    }
  }
}

void
clf_denoise_prove (ClfProof *proof)
{
  prove_quality (proof, CLF_DENOISE_FAST, FRAMES);
  prove_quality (proof, CLF_DENOISE_BEST, 2);
  clf_denoise_prove_holes (proof);
}
