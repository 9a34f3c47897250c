/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Pans across a known scene with known noise, and checks how much is left. */

#include <math.h>

#include "filters/denoise/denoise.h"
#include "filters/denoise/holes.h"
#include "filters/filters.h"
#include "filters/noise/noise.h"
#include "proof/proof.h"

#define FRAMES 4

/* This is in pixels a frame. It is too fast for the fine search alone, and a
 * whole number of samples at any subsampling. */
#define SPEED 8

/* A right build leaves less than these shares of the noise's sigma. The second
 * needs the motion to be right. */
#define MOST_LEFT 0.55
#define MOST_LEFT_AT_LAST 0.31

static gdouble
scene (const ClfFrame *frame, const ClfPlane *plane, guint x, guint y,
    guint pan)
{
  const gdouble across = x + ldexp (pan, -(gint) plane->log2_sub_x);

  return clf_test_frame_peak (frame) *
      (0.5 + 0.15 * sin (across / 4.3) + 0.15 * sin (y / 3.7 + across / 19));
}

static void
draw (ClfProof *proof, guint pan)
{
  const ClfFrame *src = &proof->src;

  for (guint i = 0; i < src->n_planes; i++) {
    const ClfPlane *plane = &src->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++)
        clf_test_frame_set (src, i, x, y, scene (src, plane, x, y, pan));
    }
  }
  clf_noise_add_to_test_frame (proof);
}

/* Checks that no sample is far from the scene. Returns the RMS distance, in
 * sigmas of the noise. */
static gdouble
check_plane (ClfProof *proof, guint index, guint pan)
{
  const ClfPlane *plane = &proof->dst.planes[index];
  const gdouble sigma = clf_noise_test_sigma (&proof->src);
  gdouble squares = 0;

  for (guint y = 0; y < plane->height; y++) {
    for (guint x = 0; x < plane->width; x++) {
      const gdouble clean = scene (&proof->src, plane, x, y, pan);
      squares += pow (clf_test_frame_get (&proof->dst, index, x, y) - clean, 2);
      clf_proof_expect_sample (proof, index, x, y, clean, 4 * sigma);
    }
  }
  return sqrt (squares / plane->width / plane->height) / sigma;
}

static void
prove_quality (ClfProof *proof, ClfDenoiseQuality quality)
{
  const ClfFrame *src = &proof->src;
  /* The motion is searched in the first plane, if that is an ordinary one. */
  const ClfPlane *first = &src->planes[0];
  const gboolean is_ordinary = first->role != CLF_ROLE_COPY &&
      first->log2_sub_x == 0 && first->log2_sub_y == 0;
  const ClfDenoiseParams params = { 1, clf_noise_test_sigma (src),
    .quality = quality };

  for (guint frame = 0; frame < FRAMES; frame++) {
    const guint pan = is_ordinary ? frame * SPEED : 0;

    draw (proof, pan);
    clf_proof_run (proof, &clf_denoise_filter, &params);
    for (guint i = 0; i < src->n_planes; i++) {
      if (src->planes[i].role == CLF_ROLE_COPY)
        continue;

      const gdouble left = check_plane (proof, i, pan);
      const gboolean is_last = i == 0 && is_ordinary && frame == FRAMES - 1;

      clf_proof_expect (proof, "the share of the noise that is left", left, 0,
          is_last ? MOST_LEFT_AT_LAST : MOST_LEFT);
    }
  }
}

/* The noise model sees a still scene, which it cannot mistake. */
static void
prove_measuring (ClfProof *proof)
{
  for (guint frame = 0; frame < 3; frame++) {
    draw (proof, 0);
    clf_proof_run (proof, &clf_denoise_filter,
        &(const ClfDenoiseParams){ 1, .quality = CLF_DENOISE_FAST });
  }
  clf_noise_expect (proof);
}

void
clf_denoise_prove (ClfProof *proof)
{
  prove_measuring (proof);
  prove_quality (proof, CLF_DENOISE_BEST);
  prove_quality (proof, CLF_DENOISE_FAST);
  clf_denoise_prove_holes (proof);
}
