/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A proof is only of use if its small frame leads a filter to the same programs
 * as the user's frame. This checks that for many layouts, without building any.
 */

#include "description.h"
#include "proof/proof.h"
#include "variants.h"

static const gchar *const filters[] = {
  "medianfilter",
  "medianfilter radius=3 shape=disk luma-only=true",
  "medianfilter radius=9 shape=cross",
  "medianfilter radius=12",
  "minmaxfilter mode=tophat",
  "minmaxfilter mode=range radius=7",
  "minmaxfilter radius=70",
  "minmaxfilter radius=20 shape=disk",
  "bilateral",
  "bilateral luma-only=true sigma-range=5",
  "histeq",
  "histeq method=clahe",
  "cameradenoise",
  "fixedpattern",
};

typedef struct {
  GHashTable *sources;
  const ClfFilter *filter;
  gpointer params;
  ClfLayouts layouts;
} Record;

static ClfProgram *
record_source (ClfStream *stream, const ClfSource *source, gboolean specialised)
{
  Record *record = stream->load_data;
  const ClfJob *job = stream->job;

  /* The second field of a frame has a proof of its own. */
  if (job->field > 0)
    return NULL;
  if (!record->filter) {
    record->filter = job->filter;
    record->params = g_memdup2 (job->params, job->filter->params_size);
    clf_layouts_of_job (&record->layouts, job);
  }
  g_hash_table_add (record->sources, clf_source_describe (source));
  return NULL;
}

static Record
record_new (void)
{
  return (Record){ g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
      NULL) };
}

static void
record_clear (Record *record)
{
  g_hash_table_unref (record->sources);
  g_free (record->params);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Record, record_clear)

static Packing
random_packing (GRand *rand)
{
  static const guint paddings[] = { 0, 0, 0, 1, 2, 4, 8, 12, 16, 40 };

  return (Packing){ PICK (rand, paddings), PICK (rand, paddings),
    one_in (rand, 8) };
}

static void
check_layout (Trial *trial, const Layout *layout, const gchar *description)
{
  GRand *rand = trial->rand;
  const Filter filter = description_filter (description);
  const guint width = g_rand_int_range (rand, 1, one_in (rand, 3) ? 5 : 60)
      << g_rand_int_range (rand, 0, 6);
  const guint height = g_rand_int_range (rand, 1, 8);
  g_auto (ClfFrame)
      src = picture_new (layout, width, height, random_packing (rand));
  g_auto (ClfFrame)
      dst = picture_new (layout, width, height, random_packing (rand));
  g_auto (Record) user = record_new ();
  g_auto (Record) proof = record_new ();

  src.interlaced = dst.interlaced = one_in (rand, 4);
  trial->stream->load = record_source;
  trial->stream->load_data = &user;
  /* Some filters do not take some layouts. */
  if (!filter_run (&filter, trial->stream, &src, &dst, NULL) || !user.filter)
    return;

  const ClfFrame small[] = { clf_test_frame_new (&user.layouts.frames[0], 192,
                                 9),
    clf_test_frame_new (&user.layouts.frames[1], 192, 9) };
  g_autoptr (GError) error = NULL;
  trial->stream->load_data = &proof;
  clf_job_run_once (trial->stream, user.filter, &small[0], &small[1], NULL,
      user.params, &error);
  g_assert_no_error (error);
  g_free (small[0].data);
  g_free (small[1].data);

  g_autofree gpointer *wanted =
      g_hash_table_get_keys_as_array (user.sources, NULL);
  for (gpointer *source = wanted; *source; source++) {
    if (!g_hash_table_contains (proof.sources, *source))
      g_test_fail_printf ("%s on %s %ux%u: the proof lacks %s", description,
          layout_name (layout), width, height, (gchar *) *source);
  }
}

static void
test_same_programs (Trial *trial)
{
  for (guint round = 0; round < scaled_rounds (4); round++) {
    for (guint i = 0; layout_at (i); i++) {
      for (guint j = 0; j < G_N_ELEMENTS (filters); j++)
        check_layout (trial, layout_at (i), filters[j]);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/test-frames/same-programs", "cpu,gpu-paired,gpu-small",
      test_same_programs);
  return g_test_run ();
}
