/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/builder.h"

#include "program/disk-cache.h"
#include "program/shortage.h"

/* This bounds the results that nobody has collected, and the spare binaries. */
#define MAX_KEPT 32

typedef struct {
  ClfBuildOrder order;
  gboolean in_background, done;
  ClfBuildResult result;
} Build;

static GMutex lock;
static GCond changed;
static GQueue builds; /* newest first */
static gboolean background_is_busy;

/* One proof covers several programs. The others' binaries wait here, in case
 * the disk cache cannot be written. */
static GHashTable *spare_binaries;

void
clf_build_result_clear (ClfBuildResult *result)
{
  g_clear_pointer (&result->binary, g_bytes_unref);
  g_clear_error (&result->error);
  g_clear_pointer (&result->first_failure, g_free);
}

static GBytes *
find_spare (const gchar *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GBytes *binary = spare_binaries ? g_hash_table_lookup (spare_binaries, key)
                                  : NULL;

  return binary ? g_bytes_ref (binary) : NULL;
}

/* Returns the binary for `key`, and keeps them all as spares. */
static GBytes *
unpack (GVariant *binaries, const gchar *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GBytes *wanted = NULL;
  GVariantIter iter;
  const gchar *other_key;
  GVariant *value;

  if (!spare_binaries)
    spare_binaries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
        (GDestroyNotify) g_bytes_unref);
  if (g_hash_table_size (spare_binaries) > MAX_KEPT)
    g_hash_table_remove_all (spare_binaries);

  g_variant_iter_init (&iter, binaries);
  while (g_variant_iter_loop (&iter, "{&s@ay}", &other_key, &value)) {
    GBytes *binary = g_variant_get_data_as_bytes (value);
    g_hash_table_insert (spare_binaries, g_strdup (other_key), binary);
    if (g_str_equal (other_key, key))
      wanted = g_bytes_ref (binary);
  }
  return wanted;
}

/* Tries each level in turn, with `prove` or else in the helper. */
static void
build_and_prove (const ClfBuildOrder *order, const gchar *key,
    ClfProveFunc prove, ClfBuildResult *result)
{
  gboolean interrupted = FALSE;
  gboolean has_retried = FALSE;

  for (ClfBuildLevel level = CLF_BUILD_NORMAL; level <= order->last_level;) {
    g_clear_error (&result->error);
    g_autoptr (GVariant) binaries = prove
        ? prove (order->request, level, &result->error)
        : clf_helper_prove (order->request, level, order->deadline_seconds,
              &interrupted, &result->error);

    /* A busy machine or a stray signal can do that once to a sound driver. */
    if (interrupted && !has_retried) {
      has_retried = TRUE;
      continue;
    }
    if (binaries && !(result->binary = unpack (binaries, key)))
      g_set_error (&result->error, CLF_ERROR, CLF_ERROR_OPENCL,
          "Could not prove %s: the test frame does not use it",
          order->source.kind->file);
    clf_name_shortage (result->error);
    /* A plainer build does not help against a lack of memory, for example. */
    if (!g_error_matches (result->error, CLF_ERROR, CLF_ERROR_DRIVER))
      return;
    if (!result->first_failure)
      result->first_failure = g_strdup (result->error->message);
    level++;
  }
  clf_name_likely_shortage (result->error, interrupted);
}

/* Does the same in the helper, unless that is known to fail. */
static void
build_unless_failed (const ClfBuildOrder *order, const gchar *key,
    ClfBuildResult *result)
{
  /* The helper holds all kernels and proofs, so a new one may succeed. */
  g_autofree gchar *failure_key = g_strdup_printf ("%s-%x-%" G_GINT64_FORMAT,
      key, order->proof_hash, clf_helper_get_mtime ());
  g_autofree gchar *reason =
      order->ignores_cache ? NULL : clf_disk_cache_load_failure (failure_key);

  if (reason) {
    g_set_error (&result->error, CLF_ERROR, CLF_ERROR_DRIVER,
        "%s\nThis failure is remembered from an earlier build, for a day or "
        "until \"clfilters-devices --check\" is run.",
        reason);
    return;
  }
  build_and_prove (order, key, NULL, result);
  if (g_error_matches (result->error, CLF_ERROR, CLF_ERROR_DRIVER) &&
      !clf_error_is_out_of_resources (result->error))
    clf_disk_cache_store_failure (failure_key, result->error->message);
}

void
clf_builder_run_here (const ClfBuildOrder *order, ClfProveFunc prove,
    ClfBuildResult *result)
{
  const gint64 start = g_get_monotonic_time ();
  g_autofree gchar *text = clf_source_to_text (&order->source);
  g_autofree gchar *key = clf_disk_cache_key (order->driver, text);

  if (!order->ignores_cache && !(result->binary = find_spare (key)))
    result->binary = clf_disk_cache_load (key);
  result->from_cache = result->binary != NULL;
  if (!result->binary && prove)
    build_and_prove (order, key, prove, result);
  else if (!result->binary)
    build_unless_failed (order, key, result);
  result->seconds = (gdouble) (g_get_monotonic_time () - start) /
      G_TIME_SPAN_SECOND;
}

void
clf_builder_forget_failures (void)
{
  clf_disk_cache_forget_failures ();

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_clear_pointer (&spare_binaries, g_hash_table_unref);
}

static void
build_clear (gpointer data)
{
  Build *build = data;

  g_bytes_unref (build->order.request);
  clf_build_result_clear (&build->result);
}

static void
build_unref (Build *build)
{
  g_atomic_rc_box_release_full (build, build_clear);
}

static gpointer
run_thread (gpointer data)
{
  Build *build = data;

  clf_builder_run_here (&build->order, NULL, &build->result);

  g_mutex_lock (&lock);
  build->done = TRUE;
  background_is_busy &= !build->in_background;
  g_cond_broadcast (&changed);
  g_mutex_unlock (&lock);
  build_unref (build);
  return NULL;
}

/* The rest of the static functions need the lock. */

static Build *
find (const ClfBuildOrder *order)
{
  for (const GList *link = builds.head; link; link = link->next) {
    Build *build = link->data;
    if (build->order.driver == order->driver &&
        clf_source_equal (&build->order.source, &order->source))
      return build;
  }
  return NULL;
}

static Build *
start (const ClfBuildOrder *order, gboolean in_background)
{
  Build *build = g_atomic_rc_box_new0 (Build);
  g_autoptr (GError) error = NULL;

  build->order = *order;
  build->in_background = in_background;
  g_bytes_ref (order->request);
  if (builds.length == MAX_KEPT)
    build_unref (g_queue_pop_tail (&builds));
  g_queue_push_head (&builds, build);

  g_autoptr (GThread) thread = g_thread_try_new ("clfilters-build", run_thread,
      g_atomic_rc_box_acquire (build), &error);
  if (thread) {
    background_is_busy |= in_background;
  } else {
    g_set_error (&build->result.error, CLF_ERROR, CLF_ERROR_OPENCL,
        "Could not build a kernel: %s", error->message);
    build->done = TRUE;
    build_unref (build);
  }
  return build;
}

/* A failure may pass, so the next order starts a new build. */
static void
collect (Build *build, ClfBuildResult *result)
{
  *result = build->result;
  result->binary = result->binary ? g_bytes_ref (result->binary) : NULL;
  result->error = result->error ? g_error_copy (result->error) : NULL;
  result->first_failure = g_strdup (result->first_failure);
  if (g_queue_remove (&builds, build))
    build_unref (build);
}

void
clf_builder_wait (const ClfBuildOrder *order, const gint *cancelled,
    ClfBuildResult *result)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Build *build = find (order);

  build = g_atomic_rc_box_acquire (build ? build : start (order, FALSE));
  while (!build->done && !g_atomic_int_get (cancelled))
    g_cond_wait (&changed, &lock);
  if (build->done)
    collect (build, result);
  else
    g_set_error_literal (&result->error, CLF_ERROR, CLF_ERROR_CANCELLED,
        "The stream is flushing");
  build_unref (build);
}

void
clf_builder_wake (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  g_cond_broadcast (&changed);
}

gboolean
clf_builder_poll (const ClfBuildOrder *order, ClfBuildResult *result)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Build *build = find (order);

  if (!build && !background_is_busy)
    build = start (order, TRUE);
  if (!build || !build->done)
    return FALSE;
  collect (build, result);
  return TRUE;
}
