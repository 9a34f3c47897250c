/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An entry is a file that holds a checksum and then the binary. Drivers crash
 * on damaged binaries, so none reaches them unchecked. A failure is a text file
 * whose name ends in FAILURE_SUFFIX. */

#include "program/disk-cache.h"

#include <glib/gstdio.h>
#include <string.h>
#include <utime.h>

#include "program/compile.h"

#define CHECKSUM_LENGTH 64
#define FAILURE_SUFFIX ".failed"

/* A cause may go away while the driver's version stays, as when a missing
 * linker is installed. An unattended machine then recovers by itself. */
#define FAILURE_SECONDS (G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND)

static gchar *
cache_path (const gchar *name)
{
  return g_build_filename (g_get_user_cache_dir (), "gst-clfilters", name,
      NULL);
}

static gchar *
checksum (const gchar *label, gconstpointer data, gsize size)
{
  return g_compute_hmac_for_data (G_CHECKSUM_SHA256, (const guchar *) label,
      strlen (label), data, size);
}

gchar *
clf_disk_cache_key (const gchar *driver, const gchar *source_text)
{
  return checksum (driver, source_text, strlen (source_text));
}

static GBytes *
read_binary (const gchar *key)
{
  g_autofree gchar *path = cache_path (key);
  g_autofree gchar *contents = NULL;
  gsize size;

  if (!g_file_get_contents (path, &contents, &size, NULL) ||
      size <= CHECKSUM_LENGTH)
    return NULL;

  size -= CHECKSUM_LENGTH;
  g_autofree gchar *sum = checksum (key, contents + CHECKSUM_LENGTH, size);
  if (memcmp (sum, contents, CHECKSUM_LENGTH) != 0)
    return NULL;
  return g_bytes_new (contents + CHECKSUM_LENGTH, size);
}

GBytes *
clf_disk_cache_load (const gchar *key)
{
  g_autofree gchar *path = cache_path (key);
  GBytes *binary = read_binary (key);

  /* The modification time says when the entry was last used. */
  if (binary)
    g_utime (path, NULL);
  return binary;
}

typedef struct {
  gchar *path;
  GStatBuf status;
} File;

static gint
newest_first (gconstpointer a, gconstpointer b)
{
  const time_t first = ((const File *) a)->status.st_mtime;
  const time_t second = ((const File *) b)->status.st_mtime;

  return (first < second) - (first > second);
}

static void
prune (const gchar *directory)
{
  g_autoptr (GDir) listing = g_dir_open (directory, 0, NULL);
  g_autoptr (GArray) files = g_array_new (FALSE, FALSE, sizeof (File));
  gint64 total = 0;

  for (const gchar *name; listing && (name = g_dir_read_name (listing));) {
    File file = { cache_path (name) };
    g_stat (file.path, &file.status);
    g_array_append_val (files, file);
  }
  g_array_sort (files, newest_first);
  for (guint i = 0; i < files->len; i++) {
    const File *file = &g_array_index (files, File, i);
    total += file->status.st_size;
    if (total > CLF_MAX_DISK_CACHE_BYTES)
      g_unlink (file->path);
    g_free (file->path);
  }
}

static void
write_file (const gchar *name, const gchar *contents, gsize size)
{
  g_autofree gchar *directory = cache_path (NULL);
  g_autofree gchar *path = cache_path (name);

  g_mkdir_with_parents (directory, 0700);
  if (g_file_set_contents_full (path, contents, (gssize) size,
          G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
    prune (directory);
}

void
clf_disk_cache_store (const gchar *key, GBytes *binary)
{
  gsize size;
  const gchar *data = g_bytes_get_data (binary, &size);
  g_autofree gchar *sum = checksum (key, data, size);
  g_autoptr (GString)
      contents = g_string_append_len (g_string_new (sum), data, (gssize) size);

  write_file (key, contents->str, contents->len);
}

gchar *
clf_disk_cache_load_failure (const gchar *key)
{
  g_autofree gchar *name = g_strconcat (key, FAILURE_SUFFIX, NULL);
  g_autofree gchar *path = cache_path (name);
  g_autofree gchar *reason = NULL;
  GStatBuf status;

  /* The clock may have been set back. */
  if (g_stat (path, &status) != 0 ||
      ABS (time (NULL) - status.st_mtime) >= FAILURE_SECONDS ||
      !g_file_get_contents (path, &reason, NULL, NULL))
    return NULL;
  return g_utf8_make_valid (reason, -1);
}

void
clf_disk_cache_store_failure (const gchar *key, const gchar *reason)
{
  g_autofree gchar *name = g_strconcat (key, FAILURE_SUFFIX, NULL);

  write_file (name, reason, strlen (reason));
}

void
clf_disk_cache_forget_failures (void)
{
  g_autofree gchar *directory = cache_path (NULL);
  g_autoptr (GDir) listing = g_dir_open (directory, 0, NULL);

  for (const gchar *name; listing && (name = g_dir_read_name (listing));) {
    g_autofree gchar *path = cache_path (name);
    g_autoptr (GBytes) binary = read_binary (name);

    if (g_str_has_suffix (name, FAILURE_SUFFIX) ||
        (binary && clf_binary_level (binary) != CLF_BUILD_NORMAL))
      g_unlink (path);
  }
}
