/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The other end of helper.h. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "program/compile.h"
#include "program/helper.h"

int
main (void)
{
  g_autoptr (ClfDevice) device = NULL;
  ClfHelperRequest request;

  while (fread (&request, sizeof (request), 1, stdin) == 1) {
    g_autofree gchar *index =
        g_strdup_printf ("%" G_GSIZE_FORMAT, request.device_index);
    g_autofree gchar *text = g_malloc0 (request.text_size + 1);
    g_autoptr (ClfDevice) previous = device;

    device = clf_device_open (index, NULL);
    if (!device || fread (text, request.text_size, 1, stdin) != 1)
      return EXIT_FAILURE;

    cl_program program =
        clf_compile_fully (device, text, request.args_size, NULL);
    if (program)
      clReleaseProgram (program);
    if (write (STDIN_FILENO, "", 1) != 1)
      return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
