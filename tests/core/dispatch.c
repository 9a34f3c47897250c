/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Walks the table that says which algorithm serves which window. Each row must
 * run its program, say so once in the debug log, and give the right result. */

#include "check.h"
#include "description.h"
#include "filters/rank/dispatch.h"

#define GPU_NETWORK "rank/gpu/network.cl"
#define CPU_NETWORK "rank/cpu/network.cl"
#define RADIX "rank/gpu/median_radix.cl"
#define SEPARABLE "rank/gpu/minmax_separable.cl"
#define COVER "rank/gpu/minmax_cover.cl"

typedef struct {
  const gchar *row, *file, *variant, *description;
} Case;

/* clang-format off */
static const Case cases[] = {
  { "network for the lowest rank", GPU_NETWORK, "gpu-paired", "medianfilter percentile=0" },
  { "network on pairs", GPU_NETWORK, "gpu-paired", "medianfilter" },
  { "network", GPU_NETWORK, "gpu-portable", "medianfilter format=GRAY16_LE" },
  { "network that balances holes", GPU_NETWORK, "gpu-portable", "medianfilter format=F32" },
  { "network that counts holes", GPU_NETWORK, "gpu-paired", "medianfilter percentile=75 valid-min=90" },
  { "small network, counting holes", GPU_NETWORK, "gpu-portable", "medianfilter percentile=25 valid-min=90" },
  { "network for a cross", GPU_NETWORK, "gpu-portable", "medianfilter shape=cross" },
  { "network for a cross with holes", GPU_NETWORK, "gpu-paired", "medianfilter shape=cross valid-min=90" },
  { "radix selection for a cross", RADIX, "gpu-portable", "medianfilter shape=cross radius=17" },
  { "radix selection", RADIX, "gpu-portable", "medianfilter radius=8 format=GRAY16_LE" },
  { "vector network", CPU_NETWORK, "cpu", "medianfilter" },
  { "vector network with holes", CPU_NETWORK, "cpu", "medianfilter valid-min=90" },
  { "column histograms", "rank/cpu/column_histograms.cl", "cpu", "medianfilter radius=8" },
  { "column histograms", "rank/cpu/column_histograms.cl", "cpu", "medianfilter radius=9 percentile=0 valid-min=90" },
  { "search of sorted tiles", "rank/cpu/sorted_search.cl", "cpu", "medianfilter radius=8 shape=disk" },
  { "search of sorted tiles", "rank/cpu/sorted_search.cl", "cpu", "medianfilter radius=9 format=GRAY16_LE" },
  { "sliding histograms", "rank/sliding/slide.cl", "gpu-portable", "medianfilter radius=15" },
  { "sliding histograms", "rank/sliding/slide.cl", "gpu-general", "medianfilter" },
  { "one pass for each extreme", CPU_NETWORK, "cpu", "minmaxfilter mode=range radius=2" },
  { "one pass for each extreme", COVER, "gpu-general", "minmaxfilter mode=range" },
  { "network for a box's extreme", GPU_NETWORK, "gpu-paired", "minmaxfilter" },
  { "separable box", SEPARABLE, "gpu-paired", "minmaxfilter radius=3" },
  { "network for an extreme", GPU_NETWORK, "gpu-portable", "minmaxfilter mode=max shape=cross" },
  { "row and column", SEPARABLE, "gpu-portable", "minmaxfilter shape=cross radius=17" },
  { "cover of separable boxes", COVER, "gpu-portable", "minmaxfilter shape=disk radius=17" },
  { "cover of boxes", COVER, "gpu-general", "minmaxfilter shape=disk radius=17" },
  { "vector network for an extreme", CPU_NETWORK, "cpu", "minmaxfilter" },
  { "streamed rows", "rank/cpu/minmax.cl", "cpu", "minmaxfilter radius=3" },
};
/* clang-format on */

typedef struct {
  gchar *ending;
  guint count;
} Mentions;

static void
count_mention (const gchar *domain, GLogLevelFlags level, const gchar *message,
    gpointer data)
{
  Mentions *mentions = data;

  mentions->count += g_str_has_suffix (message, mentions->ending);
}

static void
check_case (Trial *trial, const Case *c)
{
  const Setup setup = {
    layout_find (description_text (c->description, "format", "GRAY8")),
    .filter = description_filter (c->description),
  };
  g_autofree gchar *ending = g_strconcat (": ", c->row, NULL);
  Mentions mentions = { ending };
  const guint handler = g_log_set_handler ("clfilters", G_LOG_LEVEL_DEBUG,
      count_mention, &mentions);

  g_test_message ("%s: %s", c->row, c->description);
  for (guint frame = 0; frame < 3; frame++) {
    check_size (trial, &setup, 144, 40);
    g_assert_true (clf_stream_launched (trial->stream, c->file));
  }
  g_log_remove_handler ("clfilters", handler);
  g_assert_cmpuint (mentions.count, ==, 1);
}

static void
test_rows (Trial *trial)
{
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    if (g_str_equal (cases[i].variant, trial->variant->name))
      check_case (trial, &cases[i]);
  }
}

#define VARIANTS "cpu,gpu-general,gpu-portable,gpu-paired"

static void
test_no_row_is_left_out (void)
{
  g_auto (GStrv) variants = g_strsplit (VARIANTS, ",", -1);

  for (guint row = 0; clf_dispatch_row_name (row); row++) {
    guint found = 0;
    for (const Case *c = cases; c < cases + G_N_ELEMENTS (cases); c++)
      found += g_str_equal (c->row, clf_dispatch_row_name (row)) &&
          g_strv_contains ((const gchar *const *) variants, c->variant);
    if (found == 0)
      g_test_fail_printf ("No case for \"%s\"", clf_dispatch_row_name (row));
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/dispatch/no-row-is-left-out", test_no_row_is_left_out);
  add_variant_tests ("/dispatch/rows", VARIANTS, test_rows);
  return g_test_run ();
}
