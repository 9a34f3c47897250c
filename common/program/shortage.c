/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/shortage.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#define FULL_DISK "a disk is full"
#define NO_MEMORY "the compiler is out of memory"

/* A compiler's files for one program take about this much. */
#define MIN_FREE_BYTES (1 << 20)

/* Compilers have no status code for a shortage, and most just end the process.
 * These are what they, LLVM or the C library print. */
static const struct {
  const gchar *printed, *cause;
} signs[] = {
  { "no space left on device", FULL_DISK },
  { "disk quota exceeded", FULL_DISK },
  { "bad_alloc", NO_MEMORY },
  { "out of memory", NO_MEMORY },
  { "not enough memory", NO_MEMORY },
  { "cannot allocate memory", NO_MEMORY },
  { "failed to map segment", NO_MEMORY },
};

void
clf_name_shortage (GError *error)
{
  if (!g_error_matches (error, CLF_ERROR, CLF_ERROR_DRIVER))
    return;

  g_autofree gchar *text = g_ascii_strdown (error->message, -1);
  for (guint i = 0; i < G_N_ELEMENTS (signs); i++) {
    if (strstr (text, signs[i].printed)) {
      error->code = CLF_ERROR_OPENCL;
      g_prefix_error (&error,
          "Could not build a kernel, because %s: ", signs[i].cause);
      return;
    }
  }
}

static gboolean
is_full (const gchar *directory)
{
  struct statvfs disk;

  /* A file system without a fixed size reports totals of 0. */
  return directory && statvfs (directory, &disk) == 0 &&
      !(disk.f_flag & ST_RDONLY) &&
      ((disk.f_blocks > 0 &&
           (guint64) disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES) ||
          (disk.f_files > 0 && disk.f_favail == 0));
}

/* The helper has inherited this process's limits. */
static gboolean
is_limited (gint resource)
{
  struct rlimit limit;

  return getrlimit (resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void
clf_name_likely_shortage (GError *error, gboolean crashed)
{
  const gchar *directories[] = { g_getenv ("POCL_CACHE_DIR"),
    g_get_user_cache_dir (), g_get_tmp_dir () };

  if (!g_error_matches (error, CLF_ERROR, CLF_ERROR_DRIVER))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (directories); i++) {
    if (is_full (directories[i])) {
      error->code = CLF_ERROR_OPENCL;
      g_prefix_error (&error,
          "Could not build a kernel, probably because the disk of %s is full: ",
          directories[i]);
      return;
    }
  }
  if (crashed && (is_limited (RLIMIT_AS) || is_limited (RLIMIT_DATA))) {
    error->code = CLF_ERROR_OPENCL;
    g_prefix_error (&error,
        "Could not build a kernel, probably because of this process's memory "
        "limit (ulimit -v or -d): ");
  }
}
