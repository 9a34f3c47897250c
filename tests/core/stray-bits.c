/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that the bits outside a sample's depth do not change any filter's
 * result. */

#include <math.h>

#include "variants.h"

/* The second has unused bits at both ends. */
static const ClfFormat swapped = { CLF_SAMPLE_U16, 14, .swapped = TRUE };
static const ClfFormat shifted = { CLF_SAMPLE_U16, 10, 3 };

static void
check_filter (Trial *trial, const Filter *filter, ClfFormat format)
{
  const Layout *found = layout_find ("GRAY16_LE");
  g_auto (ClfFrame) src = picture_new (found, 77, 40, (Packing){ 6 });
  g_auto (ClfFrame) clean = picture_new (found, 77, 40, (Packing){ 0 });
  g_auto (ClfFrame) dirty = picture_new (found, 77, 40, (Packing){ 0 });

  src.format = clean.format = dirty.format = format;
  picture_fill (&src, PATTERN_SMOOTH, trial->rand);
  clf_stream_reset (trial->stream);
  g_assert_true (filter_run (filter, trial->stream, &src, &clean, NULL));

  const guint16 used = (guint) clf_frame_peak (&src) << src.format.shift;
  const guint16 stored = src.format.swapped ? GUINT16_SWAP_LE_BE (used) : used;
  for (gsize i = 0; i < src.size / 2; i++)
    ((guint16 *) src.data)[i] |= g_rand_int (trial->rand) & ~stored;
  clf_stream_reset (trial->stream);
  g_assert_true (filter_run (filter, trial->stream, &src, &dirty, NULL));
  g_assert_cmpmem (dirty.data, dirty.size, clean.data, clean.size);
}

static void
test_stray_bits (Trial *trial)
{
  const ClfValidRange valid = { TRUE, 3000, 12000 };
  const Filter filters[] = {
    { FILTER_BILATERAL, .bilateral = { { 2, 2, .valid = valid }, 2, 300 } },
    { FILTER_BILATERAL, .bilateral = { { 2, 2 }, 2 } },
    { FILTER_HISTEQ, .histeq = { .valid = valid } },
    { FILTER_HISTEQ, .histeq = { CLF_HISTEQ_CLAHE, .valid = valid } },
    { FILTER_DENOISE },
    { FILTER_FIXED_PATTERN },
  };

  for (guint i = 0; i < G_N_ELEMENTS (filters); i++)
    check_filter (trial, &filters[i], swapped);
}

/* A threshold and a hole both make a filter store the input's own sample. */
static void
test_ranks (Trial *trial)
{
  const ClfValidRange valid = { TRUE, 200, INFINITY };
  const Filter filters[] = {
    { FILTER_MEDIAN, .median = { { 1, 1 }, 50 } },
    { FILTER_MEDIAN, .median = { { 7, 7, .valid = valid }, 75, 10 } },
    { FILTER_MINMAX, .minmax = { { 3, 3, .valid = valid }, CLF_MINMAX_RANGE } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (filters); i++)
    check_filter (trial, &filters[i], shifted);
  if (!trial->builds_per_window)
    check_filter (trial, &filters[1], swapped);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/stray-bits", "cpu-general,gpu-general", test_stray_bits);
  add_variant_tests ("/stray-bits/ranks",
      "cpu-general,cpu,gpu-general,gpu-paired", test_ranks);
  return g_test_run ();
}
