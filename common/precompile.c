/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clfilters-precompile DEVICE ARGS_SIZE <SOURCE: see clf_precompile(). */

#include <stdlib.h>

#include "compile.h"

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (ClfDevice) device = NULL;
  g_autofree gchar *text = NULL;
  cl_program program = NULL;

  if (argc != 3) {
    g_printerr ("This is a helper that libclfilters runs by itself.\n");
    return EXIT_FAILURE;
  }
  if (g_file_get_contents ("/dev/stdin", &text, NULL, &error))
    device = clf_device_open (argv[1], &error);
  if (device)
    program = clf_compile_fully (device, text, g_ascii_strtoull (argv[2], NULL, 10), &error);
  if (!program) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  clReleaseProgram (program);
  return EXIT_SUCCESS;
}
