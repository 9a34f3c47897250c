/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks every kernel variant of the bilateral filter against the reference. */

#include <math.h>

#include "check.h"

static void
choose_bilateral (Setup *setup, const ClfFrame *probe, GRand *rand)
{
  static const guint limits[] = { 2, 2, 5, 9, CLF_MAX_BILATERAL_RADIUS };
  static const gdouble ranges[] = { 0.002, 0.03, 0.1, 5 };
  const ClfWindow window = choose_window (probe, 1, PICK (rand, limits), rand);
  const gdouble reach = MAX (window.radius_x, window.radius_y);

  setup->filter = (Filter){ FILTER_BILATERAL,
    .bilateral = { window, reach * g_rand_double_range (rand, 0.4, 2),
        PICK (rand, ranges) * picture_peak (probe) } };
}

static void
test_random (Trial *trial)
{
  check_rounds (trial, choose_bilateral, 3);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/bilateral/random",
      "cpu,gpu-general,gpu-portable,gpu-small", test_random);
  return g_test_run ();
}
