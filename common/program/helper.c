/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The helper takes the build level and the request as arguments. It writes a
 * greeting to its standard output at once, and a REPLY_TYPE when it is done. */

#include "program/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER_NAME "clfilters-precompile"

/* The greeting's length keeps the reply aligned. */
#define GREETING "clfilters helper"
#define GREETING_SIZE (sizeof (GREETING) - 1)

/* The members are an error's domain, code and message, and the binaries. */
#define REPLY_TYPE "(sisa{say})"

/* An error quotes at most this many bytes of what the driver has printed. */
#define MAX_QUOTED 1000

/* In a build directory and in a static application, the helper lies beside the
 * file that holds this code. */
static gchar *
find_helper (void)
{
  static const gchar anchor;
  const gchar *chosen = secure_getenv ("CLFILTERS_HELPER");
  Dl_info library;

  if (chosen)
    return g_strdup (chosen);
  if (dladdr (&anchor, &library)) {
    /* A program's own name is whatever it was started as. */
    g_autofree gchar *file = g_path_is_absolute (library.dli_fname)
        ? g_strdup (library.dli_fname)
        : g_file_read_link ("/proc/self/exe", NULL);
    g_autofree gchar *directory = g_path_get_dirname (file ? file : "/");
    g_autofree gchar *path = g_build_filename (directory, HELPER_NAME, NULL);
    if (g_file_test (path, G_FILE_TEST_IS_EXECUTABLE))
      return g_steal_pointer (&path);
  }
  return g_build_filename (CLF_LIBEXECDIR, HELPER_NAME, NULL);
}

gint64
clf_helper_get_mtime (void)
{
  g_autofree gchar *path = find_helper ();
  GStatBuf status;

  return g_stat (path, &status) == 0 ? status.st_mtime : 0;
}

/* Returns FALSE if the deadline comes before the end of the file. */
static gboolean
read_until (gint fd, gint64 deadline, GByteArray *output)
{
  GPollFD pipe = { fd, G_IO_IN };
  guint8 chunk[16384];

  for (gint64 left; (left = deadline - g_get_monotonic_time ()) > 0;) {
    if (g_poll (&pipe, 1, (gint) (left / G_TIME_SPAN_MILLISECOND) + 1) <= 0)
      continue;

    const gssize size = TEMP_FAILURE_RETRY (read (fd, chunk, sizeof (chunk)));
    if (size <= 0)
      return TRUE;
    g_byte_array_append (output, chunk, size);
  }
  return FALSE;
}

/* Returns NULL and sets no error if the reply is not whole. */
static GVariant *
parse_reply (GBytes *output, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_from_bytes (output, GREETING_SIZE,
      g_bytes_get_size (output) - GREETING_SIZE);
  g_autoptr (GVariant) reply =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (REPLY_TYPE),
          bytes, FALSE));
  g_autoptr (GVariant) binaries = NULL;
  const gchar *domain;
  const gchar *message;
  gint code;

  if (!g_variant_is_normal_form (reply))
    return NULL;
  g_variant_get (reply, "(&si&s@a{say})", &domain, &code, &message, &binaries);
  if (!*domain)
    return g_steal_pointer (&binaries);
  g_set_error_literal (error, g_quark_from_string (domain), code, message);
  return NULL;
}

/* Returns whether the signal means that something else has stopped the helper,
 * such as a user, the kernel or a resource limit. */
static gboolean
is_from_outside (gint signal)
{
  return signal != 0 && signal != SIGSEGV && signal != SIGBUS &&
      signal != SIGILL && signal != SIGFPE && signal != SIGABRT &&
      signal != SIGTRAP && signal != SIGALRM;
}

static void
explain_silence (gboolean in_time, gint signal, GError **error)
{
  if (!in_time || signal == SIGALRM)
    g_set_error_literal (error, CLF_ERROR, CLF_ERROR_DRIVER,
        "the driver did not finish in time");
  else if (is_from_outside (signal))
    g_set_error (error, CLF_ERROR, CLF_ERROR_OPENCL,
        "Could not build a kernel: " HELPER_NAME " was stopped (%s)%s",
        g_strsignal (signal),
        signal == SIGKILL ? ", perhaps for lack of memory" : "");
  else
    g_set_error (error, CLF_ERROR, CLF_ERROR_DRIVER, "the driver crashed (%s)",
        signal ? g_strsignal (signal) : "it ended the process");
}

/* The helper's standard error goes to the file `log`. */
static GVariant *
run_helper (gchar **argv, gint log, guint deadline_seconds,
    gboolean *interrupted, GError **error)
{
  GPid pid;
  gint fd;
  gint status = 0;

  /* GSubprocess would start a thread and a SIGCHLD handler in the application.
   * GLib only uses posix_spawn() in place of fork() if it need not close any
   * descriptors, so the helper closes them itself. */
  if (!g_spawn_async_with_pipes_and_fds (NULL, (const gchar *const *) argv,
          NULL,
          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
              G_SPAWN_CLOEXEC_PIPES,
          NULL, NULL, -1, -1, log, NULL, NULL, 0, &pid, NULL, &fd, NULL, error))
    return NULL;

  GByteArray *array = g_byte_array_new ();
  const gboolean in_time = read_until (fd,
      g_get_monotonic_time () + deadline_seconds * G_TIME_SPAN_SECOND, array);
  g_autoptr (GBytes) output = g_byte_array_free_to_bytes (array);
  if (!in_time)
    kill (pid, SIGKILL);
  close (fd);
  TEMP_FAILURE_RETRY (waitpid (pid, &status, 0));

  const gint signal = in_time && WIFSIGNALED (status) ? WTERMSIG (status) : 0;
  const gboolean has_greeted = g_bytes_get_size (output) >= GREETING_SIZE &&
      memcmp (g_bytes_get_data (output, NULL), GREETING, GREETING_SIZE) == 0;
  if (!has_greeted && !is_from_outside (signal)) {
    g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
        "%s does not answer", argv[0]);
    return NULL;
  }

  GVariant *binaries = in_time && !signal ? parse_reply (output, error) : NULL;
  *interrupted = !binaries && !*error;
  if (*interrupted)
    explain_silence (in_time, signal, error);
  return binaries;
}

/* Appends the end of the file `log` to the error's message. */
static void
quote_log (gint log, GError *error)
{
  gchar tail[MAX_QUOTED];
  const off_t end = lseek (log, 0, SEEK_END);
  const gssize size =
      pread (log, tail, sizeof (tail), MAX (end - MAX_QUOTED, 0));

  if (size <= 0)
    return;

  g_autofree gchar *text = g_utf8_make_valid (tail, size);
  g_autofree gchar *message = error->message;
  error->message =
      g_strconcat (message, "\nThe driver printed: ", g_strstrip (text), NULL);
}

GVariant *
clf_helper_prove (GBytes *request, ClfBuildLevel level, guint deadline_seconds,
    gboolean *interrupted, GError **error)
{
  g_autofree gchar *path = find_helper ();
  g_autofree gchar *level_text = g_strdup_printf ("%d", level);
  g_autofree gchar *request_text =
      g_base64_encode (g_bytes_get_data (request, NULL),
          g_bytes_get_size (request));
  gchar *argv[] = { path, level_text, request_text, NULL };
  /* A pipe would end the helper if it printed after the application has gone,
   * and a file on disk could not tell of a full disk. */
  const gint log = memfd_create (HELPER_NAME, MFD_CLOEXEC);
  GError *failure = NULL;

  *interrupted = FALSE;
  if (log < 0) {
    g_set_error (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
        "Could not start %s: %s", path, g_strerror (errno));
    return NULL;
  }

  GVariant *binaries =
      run_helper (argv, log, deadline_seconds, interrupted, &failure);
  if (g_error_matches (failure, CLF_ERROR, CLF_ERROR_DRIVER))
    quote_log (log, failure);
  if (failure)
    g_propagate_error (error, failure);
  close (log);
  return binaries;
}

void
clf_helper_serve (gchar **argv, ClfProveFunc prove)
{
  guint64 level;
  gsize size;

  if (g_strv_length (argv) != 3 ||
      !g_ascii_string_to_unsigned (argv[1], 10, 0, CLF_N_BUILD_LEVELS - 1,
          &level, NULL)) {
    g_printerr ("This program is started by libclfilters.\n");
    _exit (1);
  }

  closefrom (STDERR_FILENO + 1);

  /* Ctrl-C is meant for the application, and would end the build here. The
   * alarm ends a hung driver after the application has gone. */
  setpgid (0, 0);
  alarm (CLF_HELPER_DEADLINE);

  /* What a driver prints must stay out of the reply. */
  FILE *output = fdopen (fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
  if (!output || dup2 (STDERR_FILENO, STDOUT_FILENO) < 0 ||
      fputs (GREETING, output) < 0 || fflush (output) != 0)
    _exit (1);

  guchar *request = g_base64_decode (argv[2], &size);
  GError *error = NULL;
  GVariant *binaries = prove (g_bytes_new_take (request, size), level, &error);
  GVariant *reply = binaries
      ? g_variant_new ("(sis@a{say})", "", 0, "", binaries)
      : g_variant_new (REPLY_TYPE, g_quark_to_string (error->domain),
            error->code, g_utf8_make_valid (error->message, -1), NULL);

  /* _exit() skips the driver's shutdown, which only takes time. */
  _exit (fwrite (g_variant_get_data (reply), g_variant_get_size (reply), 1,
             output) != 1 ||
      fflush (output) != 0);
}
