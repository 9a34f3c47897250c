/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Protects a recording from the next run, and from a power cut. */

#include "recording.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

gchar *
recording_claim_name (const gchar *path)
{
  const gchar *extension = strrchr (path, '.');
  gchar *name = g_strdup (path);
  GStatBuf file;

  /* A pipe or a device holds nothing that could be lost. */
  if (g_stat (path, &file) == 0 && !S_ISREG (file.st_mode))
    return name;

  for (guint number = 2;; number++) {
    const gint fd = g_open (name, O_WRONLY | O_CREAT | O_EXCL, 0666);

    if (fd >= 0)
      close (fd);
    /* The sink reports any other error when it opens the file. */
    if (fd >= 0 || errno != EEXIST)
      return name;
    g_free (name);
    name = g_strdup_printf ("%.*s-%u%s", (gint) (extension - path), path,
        number, extension);
  }
}

gint
recording_open_to_sync (const gchar *path)
{
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return -1;

  g_autofree gchar *parent = g_path_get_dirname (path);
  const gint directory = g_open (parent, O_RDONLY, 0);
  if (directory >= 0) {
    fsync (directory);
    close (directory);
  }
  return g_open (path, O_WRONLY | O_CLOEXEC, 0);
}
