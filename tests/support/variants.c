/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "variants.h"

#include <math.h>

#include "runtime/stream.h"

static const Variant all_variants[] = {
  { "default", "general" },
  { "cpu-general", "cpu-shape,general" },
  { "cpu", "cpu-shape,specialised" },
  { "gpu-general", "gpu-shape,general" },
  { "gpu-portable", "gpu-shape,specialised,portable,few-registers" },
  { "gpu-paired", "gpu-shape,specialised,paired,many-registers" },
  { "gpu-waiting", "gpu-shape,general,waiting" },
  { "gpu-small-waiting", "gpu-shape,general,small,waiting" },
  { "gpu-small-general", "gpu-shape,general,small,short-launches" },
  { "gpu-small",
      "gpu-shape,specialised,paired,many-registers,small,short-launches" },
  /* With "gpu-paired", these cover each generation of NVIDIA's that has kernels
   * of its own. */
  { "sm80", "gpu-shape,specialised,sm=80" },
  { "sm70", "gpu-shape,specialised,sm=70" },
  { "sm61", "gpu-shape,specialised,sm=61" },
  { "sm50", "gpu-shape,specialised,sm=50" },
};

typedef struct {
  const Variant *variant;
  void (*test) (Trial *trial);
} Entry;

/* These flags imitate another device or reach a rare path, which helps no user.
 */
static gboolean
impose_test_flag (ClfCapabilities *capabilities, const gchar *flag)
{
  if (g_str_equal (flag, "waiting"))
    capabilities->groups_can_wait = TRUE;
  else if (g_str_equal (flag, "paired"))
    capabilities->paired_depth = 16;
  else if (g_str_equal (flag, "no-fma"))
    capabilities->fma = FALSE;
  else if (g_str_equal (flag, "short-launches"))
    capabilities->taps_per_launch = 1 << 16;
  else if (g_str_equal (flag, "many-registers"))
    capabilities->many_registers = TRUE;
  else if (g_str_equal (flag, "few-registers"))
    capabilities->many_registers = FALSE;
  else if (g_str_equal (flag, "force-inline"))
    capabilities->force_inline = TRUE;
  else
    return FALSE;
  return TRUE;
}

gboolean
impose_flags (ClfStream *stream, const gchar *flags)
{
  g_auto (GStrv) list = g_strsplit (flags ? flags : "", ",", -1);
  gboolean all_known = TRUE;

  for (gchar **flag = list; *flag; flag++)
    all_known &= impose_test_flag (&stream->capabilities, *flag) ||
        clf_capabilities_impose (&stream->capabilities, *flag);
  return all_known;
}

ClfDevice *
test_device (void)
{
  static ClfDevice *device;
  g_autoptr (GError) error = NULL;

  if (!device) {
    device = clf_device_open (NULL, &error);
    g_assert_no_error (error);
    g_test_message ("Device: %s", clf_device_get_name (device));
  }
  return device;
}

static gdouble
number_from_environment (const gchar *name, gdouble otherwise)
{
  const gchar *text = g_getenv (name);

  return text ? g_ascii_strtod (text, NULL) : otherwise;
}

guint
scaled_rounds (guint rounds)
{
  return (guint) ceil (rounds *
      number_from_environment ("CLFILTERS_TEST_EFFORT", 1));
}

/* These tests check the results themselves, so they save the time of the helper
 * and its proofs. A broken kernel then cannot hide behind a fallback, either.
 */
static ClfProgram *
load_unproven (ClfStream *stream, const ClfSource *source, gboolean specialised)
{
  static ClfProgramCache cache;
  ClfProgram *program = NULL;

  if (clf_program_cache_find (&cache, source, &program))
    return program;

  /* No user gets a GPU's kernels from a CPU's compiler, so its optimiser would
   * prove nothing about them, and it takes most of the build's time. */
  const gboolean imitates_gpu = stream->device->capabilities.cpu_shape &&
      !stream->capabilities.cpu_shape;
  g_autofree gchar *text = clf_source_to_text (source);
  program = clf_program_compile (&stream->device->compiler, source->kind->file,
      text, source->kind->args_size,
      imitates_gpu ? CLF_BUILD_UNOPTIMISED : CLF_BUILD_NORMAL, &stream->error);
  if (program)
    clf_program_cache_add (&cache, source, program);
  return program;
}

static void
run_entry (gconstpointer data)
{
  const Entry *entry = data;
  g_autoptr (ClfStream) stream = clf_stream_new (test_device ());
  g_autoptr (GRand)
      rand = g_rand_new_with_seed (g_str_hash (g_test_get_path ()) +
          (guint) number_from_environment ("CLFILTERS_TEST_SEED", 0));

  g_assert_true (impose_flags (stream, entry->variant->flags));
  if (!g_getenv ("CLFILTERS_TEST_PROOFS"))
    stream->load = load_unproven;
  if (stream->capabilities.cpu_shape &&
      !test_device ()->capabilities.cpu_shape) {
    g_test_skip ("This driver does not get the CPU shape");
    return;
  }
  if (g_str_has_prefix (entry->variant->name, "sm") &&
      stream->capabilities.sm == test_device ()->capabilities.sm) {
    g_test_skip ("This takes an NVIDIA GPU of a later architecture");
    return;
  }
  if (test_device ()->info.family == CLF_DRIVER_INTEL &&
      test_device ()->info.is_cpu && !stream->capabilities.cpu_shape &&
      stream->capabilities.specialise != CLF_SPECIALISE_NEVER) {
    g_test_skip ("Intel's CPU compiler crashes on some GPU-shaped networks, "
                 "and its users get the CPU shape");
    return;
  }
  if (test_device ()->info.family == CLF_DRIVER_RUSTICL &&
      stream->capabilities.groups_can_wait) {
    g_test_skip ("llvmpipe ends loops after 65,535 turns, so it cannot wait");
    return;
  }
  if (test_device ()->info.family == CLF_DRIVER_RUSTICL &&
      stream->capabilities.many_registers && scaled_rounds (10) < 10) {
    g_test_skip ("llvmpipe takes minutes to build these, so they need an "
                 "effort of 1");
    return;
  }
  entry->test (&(Trial){ entry->variant, stream, rand,
      stream->capabilities.specialise != CLF_SPECIALISE_NEVER });
}

void
add_variant_tests (const gchar *path, const gchar *variants,
    void (*test) (Trial *trial))
{
  g_auto (GStrv) wanted = g_strsplit (variants, ",", -1);
  guint added = 0;

  for (guint i = 0; i < G_N_ELEMENTS (all_variants); i++) {
    const Entry entry = { &all_variants[i], test };
    g_autofree gchar *name = g_strconcat (path, "/", entry.variant->name, NULL);

    if (g_strv_contains ((const gchar *const *) wanted, entry.variant->name)) {
      g_test_add_data_func_full (name, g_memdup2 (&entry, sizeof (entry)),
          run_entry, g_free);
      added++;
    }
  }
  if (added != g_strv_length (wanted))
    g_error ("%s names an unknown variant in \"%s\"", path, variants);
}
