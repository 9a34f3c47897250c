/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the kernels that remove a fixed pattern against their reference. */

#include <string.h>

#include "check.h"
#include "filters/fixed-pattern/proof.h"
#include "filters/fixed-pattern/reference.h"

/* Most frames come from one flawed sensor, so that its pixels gather scores. */
static void
check_film (Trial *trial, const gchar *name, guint width, guint height)
{
  static const Packing packings[] = { { 0 }, { 4, 4 }, { 16, 0, TRUE } };
  GRand *rand = trial->rand;
  const Layout *layout = layout_find (name);
  g_auto (ClfFrame)
      src = picture_new (layout, width, height, PICK (rand, packings));
  g_auto (ClfFrame) dst = picture_new (layout, width, height, (Packing){ 16 });
  g_auto (ClfFrame)
      expected = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfPatternReference) history = { 0 };
  const guint32 sensor = g_rand_int (rand);

  src.interlaced = dst.interlaced = expected.interlaced = one_in (rand, 5);
  clf_stream_reset (trial->stream);
  for (guint frame = 0; frame < (TINY ? 2 : 6); frame++) {
    const ClfFixedPatternParams params = { one_in (rand, 8), one_in (rand, 8) };

    if (frame == 3)
      picture_fill (&src, g_rand_int_range (rand, 0, N_PATTERNS), rand);
    else
      clf_fixed_pattern_draw (&src, sensor + (frame == 5), rand);
    g_assert_true (clf_fixed_pattern (trial->stream, &src, &dst, &params,
        NULL));
    clf_pattern_reference (&history, &src, &expected, &params);

    g_autofree gchar *difference = pictures_differ (&dst, &expected, 0);
    if (difference)
      g_error ("%s %ux%u, frame %u: %s", name, width, height, frame,
          difference);
    g_assert_true (picture_filler_is_intact (&dst));
  }
}

static void
test_reference (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "bayer14le", "BGR",
    "GRAY16_BE" };
  /* Each layout needs a build, and small work-groups change only tiles. */
  const guint n_layouts =
      strstr (trial->variant->name, "small") ? 1 : G_N_ELEMENTS (layouts);
  /* Each is the most that the width and the height can be. */
  static const gint sizes[][2] = { { 200, 140 }, { 48, 48 }, { 1200, 48 },
    { 70, 400 }, { 16, 18 } };

  for (guint round = 0; round < (TINY ? 2 : scaled_rounds (10)); round++) {
    const gint *most = sizes[TINY ? 1 : round % G_N_ELEMENTS (sizes)];

    check_film (trial, layouts[round % n_layouts],
        g_rand_int_range (trial->rand, most[0] * 3 / 4, most[0]),
        g_rand_int_range (trial->rand, most[1] * 3 / 4, most[1]));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/fixed-pattern/reference",
      "cpu-general,gpu-general,gpu-small-general", test_reference);
  return g_test_run ();
}
