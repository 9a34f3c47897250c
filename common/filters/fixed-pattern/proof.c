/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Filters a few frames of a flawed sensor, and compares them with the
 * reference. */

#include "filters/fixed-pattern/proof.h"

#include "filters/filters.h"
#include "filters/fixed-pattern/reference.h"

static void
draw_column (const ClfFrame *frame, guint plane, guint x, GRand *sensor,
    GRand *rand)
{
  const ClfPlane *size = &frame->planes[plane];
  const gdouble peak = clf_frame_peak (frame);
  const gdouble stripe = g_rand_double_range (sensor, -0.03, 0.03);
  const gboolean is_stuck = g_rand_int_range (sensor, 0, 40) == 0;

  for (guint y = 0; y < size->height; y++) {
    const gdouble scene = 0.2 + 0.2 * (x + y) / (size->width + size->height) +
        (x > size->width / 2 + y / 16 ? 0.3 : 0);
    const gint flaw = g_rand_int_range (sensor, 0, 60);
    gdouble value = scene + stripe + g_rand_double_range (rand, -0.01, 0.01);

    /* Some pixels are hot, dead or a little warm, and the bottom is clipped. */
    value += flaw == 0 ? 1 : flaw == 1 ? -1 : flaw < 5 ? 0.03 * flaw : 0;
    if ((is_stuck && y > size->height / 3) || y > size->height * 15 / 16)
      value = 1;
    clf_frame_set (frame, plane, x, y, value * peak);
  }
}

void
clf_fixed_pattern_draw (const ClfFrame *frame, guint32 seed, GRand *rand)
{
  for (guint i = 0; i < frame->n_planes; i++) {
    /* The sites of a mosaic that share their columns get the same flaws. */
    g_autoptr (GRand) sensor = g_rand_new ();

    for (guint x = 0; x < frame->planes[i].width; x++) {
      g_rand_set_seed (sensor, seed + 2 * x + i % 2);
      draw_column (frame, i, x, sensor, rand);
    }
  }
}

void
clf_fixed_pattern_prove (ClfProof *proof)
{
  const ClfFixedPatternParams params = { 0 };
  g_auto (ClfPatternReference) history = { 0 };

  /* A frame that is too small to filter is copied, even if it has one plane. */
  clf_copy_filter.prove (proof);
  clf_stream_reset (proof->stream);
  /* The flaws move in the third frame, and have no score there. */
  for (guint frame = 0; frame < 3; frame++) {
    clf_fixed_pattern_draw (&proof->src, frame / 2 * 1000, proof->rand);
    clf_proof_run (proof, &clf_fixed_pattern_filter, &params);
    clf_pattern_reference (&history, &proof->src, &proof->expected, &params);
    clf_proof_expect_frame (proof, &proof->dst, 0);
  }
}
