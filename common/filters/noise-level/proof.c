/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Draws a noisy scene, and compares the device's noise level with the
 * reference's. */

#include "filters/noise-level/proof.h"

#include <math.h>

#include "proof/proof.h"

/* The kernels decide as the reference does, so only the last steps round. */
#define TOLERANCE 1e-4

/* This is a ramp, whose noise grows with it. From the top down it is bare, has
 * a still pattern, and has a pattern that moves. The left of the still pattern
 * has no noise. The result is a share of the peak. */
static gdouble
scene (const ClfPlane *plane, guint x, guint y, guint number, GRand *rand)
{
  const gdouble ramp = (gdouble) x / plane->width;
  const guint part = 6 * y / plane->height;
  const gdouble shift = part == 5 ? 0.7 * number : 0;
  const gdouble pattern = part >= 2 ? sin (0.9 * (x + shift)) + sin (0.8 * y)
                                    : 0;
  const gdouble noise = part >= 2 && part < 5 && ramp < 0.25
      ? 0
      : g_rand_double (rand) - g_rand_double (rand);

  return 0.3 + 0.4 * ramp + 0.04 * pattern + (0.04 + 0.05 * ramp) * noise;
}

void
clf_noise_level_draw (ClfProof *proof, guint number, const ClfValidRange *valid)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes; i++) {
    const ClfPlane *plane = &src->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++) {
        const gboolean is_hole = valid->enabled && 2 * x > plane->width &&
            g_rand_double (proof->rand) < 0.03;

        clf_frame_set (src, i, x, y,
            is_hole ? valid->min - 1
                    : clf_frame_peak (src) *
                    scene (plane, x, y, number, proof->rand));
      }
    }
  }
}

static void
compare_maps (ClfProof *proof, const ClfLevelMap *actual,
    const ClfLevelMap *expected)
{
  gdouble extent = fabsf (expected->starts[0]);

  for (guint band = 0; band < CLF_NOISE_BANDS; band++)
    extent += expected->widths[band];
  for (guint band = 0; band < CLF_NOISE_BANDS; band++) {
    clf_proof_expect (proof, "the start of a band of brightness",
        actual->starts[band], expected->starts[band], TOLERANCE * extent);
    clf_proof_expect (proof, "the width of a band of brightness",
        actual->widths[band], expected->widths[band], TOLERANCE * extent);
    clf_proof_expect (proof, "the gain of a band of brightness",
        actual->gains[band], expected->gains[band],
        TOLERANCE * CLF_NOISE_MAX_SLOPE);
  }
}

void
clf_noise_level_compare (ClfProof *proof, const ClfNoiseLevel *actual,
    const ClfNoiseLevel *expected)
{
  for (guint band = 0; band < CLF_NOISE_BANDS; band++)
    clf_proof_expect (proof, "the noise's sigma in a band of brightness",
        actual->sigmas[band], expected->sigmas[band],
        TOLERANCE * fmaxf (expected->sigmas[band], expected->sigma));
  clf_proof_expect (proof, "the noise's sigma", actual->sigma, expected->sigma,
      TOLERANCE * expected->sigma);
  clf_proof_expect (proof, "the noise's share of the detail",
      actual->noise_share, expected->noise_share, TOLERANCE);
  clf_proof_expect (proof, "the flag for a repeated frame", actual->is_repeated,
      expected->is_repeated, 0);
  compare_maps (proof, &actual->bend, &expected->bend);
  compare_maps (proof, &actual->unbend, &expected->unbend);
}

void
clf_noise_level_expect (ClfProof *proof, ClfNoiseReference *references,
    const ClfValidRange *valid)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes && !proof->error; i++) {
    ClfNoiseLevel level;

    if (src->planes[i].role == CLF_ROLE_COPY)
      continue;
    clf_noise_reference_update (&references[i], src, i, valid);
    if (clf_noise_level_read (proof->stream, 0, i, &level, &proof->error))
      clf_noise_level_compare (proof, &level, &references[i].level);
  }
}
