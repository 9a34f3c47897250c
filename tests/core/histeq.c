/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every kernel variant of equalising against the reference. */

#include <math.h>

#include "check.h"

static void
choose_histeq (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const gdouble limits[] = { 0, 0, 1, 2, 3.5, 40 };
  static const guint tiles[] = { 1, 2, 3, 8, 8, CLF_MAX_TILES };
  ClfHisteqParams params = {
    .method = g_rand_boolean (rand),
    .mapping = g_rand_boolean (rand),
    .clip_limit = PICK (rand, limits),
    .tiles_x = PICK (rand, tiles),
    .tiles_y = PICK (rand, tiles),
    .input_weight = one_in (rand, 4) ? 0.3 : 0,
    .valid = choose_valid_range (probe, rand),
  };

  params.valid.enabled &= probe->format.type != CLF_SAMPLE_F32;
  if (one_in (rand, 3))
    params.region = (ClfRegion){ g_rand_int_range (rand, 0, 40),
      g_rand_int_range (rand, 0, 20), g_rand_int_range (rand, 0, 90),
      g_rand_int_range (rand, 0, 50) };
  setup->filter = (Filter){ FILTER_HISTEQ, .histeq = params };
}

static void
test_random (Trial *trial)
{
  check_rounds (trial, choose_histeq, 6);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/histeq/random", "cpu,gpu-general,gpu-small",
      test_random);
  return g_test_run ();
}
