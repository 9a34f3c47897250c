/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives proofs a frame whose noise is known exactly. */

#include <math.h>

#include "filters/noise/noise.h"
#include "proof/proof.h"

#define SIDE CLF_NOISE_BLOCK

/* Rounding the samples leaves an error of up to about 1%. */
#define TOLERANCE 0.04

gdouble
clf_noise_test_sigma (const ClfFrame *frame)
{
  return clf_test_frame_peak (frame) / 32;
}

/* Every DCT coefficient of the block's noise is `sigma` or its negative, so the
 * right estimate does not depend on how many blocks there are. */
static void
add_to_block (const ClfFrame *frame, guint index, guint left, guint top,
    gdouble sigma, GRand *rand)
{
  const ClfPlane *plane = &frame->planes[index];
  gdouble basis[SIDE][SIDE];
  gdouble rows[SIDE][SIDE] = { 0 };

  for (guint i = 0; i < SIDE * SIDE; i++) {
    const guint frequency = i / SIDE;
    basis[frequency][i % SIDE] = sqrt ((frequency ? 2.0 : 1.0) / SIDE) *
        cos ((i % SIDE + 0.5) * frequency * G_PI / SIDE);
  }
  for (guint i = 0; i < SIDE * SIDE; i++) {
    const gdouble coefficient = g_rand_boolean (rand) ? sigma : -sigma;
    for (guint x = 0; x < SIDE; x++)
      rows[i / SIDE][x] += coefficient * basis[i % SIDE][x];
  }
  for (guint y = top; y < MIN (top + SIDE, plane->height); y++) {
    for (guint x = left; x < MIN (left + SIDE, plane->width); x++) {
      gdouble value = clf_test_frame_get (frame, index, x, y);
      for (guint v = 0; v < SIDE; v++)
        value += rows[v][x - left] * basis[v][y - top];
      clf_test_frame_set (frame, index, x, y, value);
    }
  }
}

void
clf_noise_add_to_test_frame (ClfProof *proof, gboolean has_texture)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes; i++) {
    for (guint y = 0; y < src->planes[i].height; y += SIDE) {
      for (guint x = 0; x < src->planes[i].width; x += SIDE) {
        /* A small plane has no flat blocks to spare, and gets no texture. */
        const gboolean rough = has_texture && x >= 8 * SIDE && y >= 6 * SIDE &&
            x / SIDE % 2;
        add_to_block (src, i, x, y,
            (rough ? 2 : 1) * clf_noise_test_sigma (src), proof->rand);
      }
    }
  }
}

gdouble
clf_noise_expect (ClfProof *proof, const ClfPlane *plane)
{
  const gdouble sigma = clf_noise_test_sigma (&proof->src);
  ClfNoise noise = { 0 };

  if (!proof->error &&
      clf_noise_read (proof->stream, clf_noise_set (plane), &noise,
          &proof->error))
    clf_proof_expect (proof, "the noise's sigma", noise.sigma, sigma,
        sigma * TOLERANCE);
  return noise.sigma;
}
