/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Denoises a few frames with holes, and compares them with the reference. */

#include "filters/denoise/holes-reference.h"
#include "filters/denoise/holes.h"
#include "filters/filters.h"
#include "filters/noise-level/proof.h"
#include "proof/proof.h"

static void
check_plane (ClfProof *proof, guint index, ClfTrackReference *tracks,
    const ClfDenoiseParams *params)
{
  /* The output is rounded to a code, and the gain has 16 bits. */
  const gdouble tolerance = 0.6 + clf_frame_peak (&proof->src) / 8192;
  ClfNoiseLevel level;

  /* The device's own level, which has been checked, puts each sample in the
   * same band of brightness as the kernel does. */
  if (proof->error ||
      !clf_noise_level_read (proof->stream, 0, index, &level, &proof->error))
    return;

  g_auto (ClfGrid) expected = clf_grid_read (&proof->src, index, 0);
  clf_track_reference_update (&expected, tracks, &level, params);
  for (gint y = 0; y < expected.height; y++) {
    for (gint x = 0; x < expected.width; x++)
      clf_proof_expect_sample (proof, index, x, y,
          CLF_GRID_AT (&expected, x, y), tolerance);
  }
}

void
clf_denoise_prove_holes (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  const gdouble peak = clf_frame_peak (src);
  gsize samples = 1; /* in the largest plane */

  for (guint i = 0; i < src->n_planes; i++) {
    if (src->planes[i].role != CLF_ROLE_GRAY)
      return;
    samples =
        MAX (samples, (gsize) src->planes[i].width * src->planes[i].height);
  }

  g_autofree ClfNoiseReference *noise =
      g_new0 (ClfNoiseReference, CLF_MAX_PLANES);
  g_autofree ClfTrackReference *tracks =
      g_new0 (ClfTrackReference, CLF_MAX_PLANES * samples);
  ClfDenoiseParams params = { .strength = 1, .valid = { TRUE, 1, peak } };

  clf_stream_reset (proof->stream);
  /* One more frame follows the scene's, and has a stated sigma. */
  for (guint frame = 0; frame <= CLF_NOISE_LEVEL_FRAMES; frame++) {
    params.sigma = frame == CLF_NOISE_LEVEL_FRAMES ? peak / 64 : 0;
    clf_noise_level_draw (proof, frame, &params.valid);
    clf_proof_run (proof, &clf_denoise_filter, &params);
    if (params.sigma == 0)
      clf_noise_level_expect (proof, noise, &params.valid);
    for (guint i = 0; i < src->n_planes; i++)
      check_plane (proof, i, tracks + i * samples, &params);
  }
  clf_stream_reset (proof->stream);
}
