/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The CPU kernels go along a row in vectors and in tiles. This checks each way
 * in which a row can end in a vector, and rows that are longer than a tile. */

#include "check.h"

/* In pixels, these exceed two vectors of bytes, and a tile of RGB or floats. */
#define LAST_SHORT_ROW 135
#define LONG_ROW 5501

static void
test_row_ends (Trial *trial)
{
  Setup setups[] = {
    { layout_find ("GRAY8"),
        .filter = { FILTER_MEDIAN, .median = { { 1, 1 }, 50 } } },
    { layout_find ("BGR"),
        .filter = { FILTER_MEDIAN, .median = { { 1, 1 }, 50, 6 } } },
    { layout_find ("F32"),
        .filter = { FILTER_MINMAX, .minmax = { { 3, 3 }, CLF_MINMAX_RANGE } } },
    { layout_find ("BGR"),
        .filter = { FILTER_BILATERAL, .bilateral = { { 2, 1 }, 2, 30 } } },
  };

  for (Setup *setup = setups; setup < setups + G_N_ELEMENTS (setups); setup++) {
    for (guint width = 1; width <= LAST_SHORT_ROW; width++) {
      setup->filter.window.border =
          g_rand_int_range (trial->rand, 0, CLF_BORDER_CONSTANT + 1);
      check_size (trial, setup, width, g_rand_int_range (trial->rand, 1, 20));
    }
    check_size (trial, setup, LONG_ROW, 19);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/row-ends", "cpu", test_row_ends);
  return g_test_run ();
}
