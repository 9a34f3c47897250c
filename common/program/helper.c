/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/helper.h"

#include <dlfcn.h>
#include <gio/gio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PRECOMPILER "clfilters-precompile"

/* A socket, since writing to a pipe can raise SIGPIPE. */
static gint helper = -1;

/* In a build directory it lies beside the library. */
static gchar *
find_precompiler (void)
{
  Dl_info library;

  if (dladdr (&helper, &library)) {
    /* A program's own name is whatever it was started as. */
    g_autofree gchar *file = g_path_is_absolute (library.dli_fname)
        ? g_strdup (library.dli_fname)
        : g_file_read_link ("/proc/self/exe", NULL);
    g_autofree gchar *directory = g_path_get_dirname (file ? file : "/");
    g_autofree gchar *path = g_build_filename (directory, PRECOMPILER, NULL);
    if (g_file_test (path, G_FILE_TEST_IS_EXECUTABLE))
      return g_steal_pointer (&path);
  }
  return g_build_filename (CLF_LIBEXECDIR, PRECOMPILER, NULL);
}

static gboolean
start_helper (void)
{
  g_autofree gchar *path = find_precompiler ();
  g_autoptr (GSubprocessLauncher)
      launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE |
          G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autoptr (GError) error = NULL;
  gint ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return FALSE;
  helper = ends[0];
  g_subprocess_launcher_take_stdin_fd (launcher, ends[1]);

  g_autoptr (GSubprocess)
      process = g_subprocess_launcher_spawn (launcher, &error, path, NULL);
  if (!process)
    g_debug ("Building in this process instead: %s", error->message);
  return process != NULL;
}

static gboolean
send_all (gconstpointer data, gsize size)
{
  return TEMP_FAILURE_RETRY (send (helper, data, size, MSG_NOSIGNAL)) ==
      (gssize) size;
}

void
clf_helper_build (const ClfDevice *device, const gchar *text, gsize args_size)
{
  const ClfHelperRequest request = { device->info.index, args_size,
    strlen (text) };
  gchar done;

  if ((helper < 0 && !start_helper ()) ||
      !send_all (&request, sizeof (request)) ||
      !send_all (text, request.text_size) ||
      TEMP_FAILURE_RETRY (read (helper, &done, 1)) != 1)
    clf_helper_dismiss ();
}

void
clf_helper_dismiss (void)
{
  if (helper >= 0)
    close (helper);
  helper = -1;
}
