/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the OpenCL devices, and says which one the elements would take. */

#include <locale.h>
#include <stdlib.h>

#include "clfilters.h"

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) options = g_option_context_new ("[DEVICE]");
  g_autoptr (GError) error = NULL;

  (void) setlocale (LC_ALL, "");
  g_option_context_set_summary (options,
      "Lists the OpenCL devices, and opens the one that device=DEVICE "
      "selects.");

  g_autofree gchar *list =
      g_option_context_parse (options, &argc, &argv, &error)
      ? clf_device_list (&error)
      : NULL;
  const gchar *selector = argc > 1 ? argv[1] : "auto";
  g_autoptr (ClfDevice) device = list ? clf_device_open (selector, &error)
                                      : NULL;
  if (!device) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  g_print ("%s\n\ndevice=%s selects %u: %s\n", list, selector,
      clf_device_get_index (device), clf_device_get_name (device));
  return EXIT_SUCCESS;
}
