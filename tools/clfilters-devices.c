/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the OpenCL devices, says which one the elements would take, and checks
 * that the filters give right answers on them. */

#include <locale.h>
#include <stdlib.h>

#include "clfilters.h"

static void
print_line (const gchar *line, gpointer unused)
{
  g_print ("  %s\n", line);
}

static gboolean
check_device (const ClfDeviceDescription *description)
{
  g_autofree gchar *index = g_strdup_printf ("%u", description->index);
  g_autoptr (GError) error = NULL;

  g_print ("\nDevice %s: %s\n  Driver: %s\n", index, description->name,
      description->driver);
  if (description->problem) {
    g_print ("  Not checked: %s\n", description->problem);
    return TRUE;
  }

  g_autoptr (ClfDevice) device = clf_device_open (index, &error);
  const gboolean ok = device &&
      clf_device_check (device, print_line, NULL, &error);
  print_line (ok ? "All results are right." : error->message, NULL);
  return ok;
}

/* Checks `only`, or every device if that is NULL. */
static gboolean
check_devices (const GPtrArray *devices, const ClfDevice *only)
{
  g_autofree gchar *system = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  const guint version = clf_version ();
  gboolean ok = TRUE;

  g_print ("\ngst-clfilters %u.%u.%u on %s\n", version / 10000,
      version / 100 % 100, version % 100, system ? system : "Linux");
  for (guint i = 0; i < devices->len; i++) {
    if (!only || clf_device_get_index (only) == i)
      ok &= check_device (devices->pdata[i]);
  }
  return ok;
}

static int
fail (const GError *error)
{
  g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}

int
main (int argc, char **argv)
{
  gboolean check = FALSE;
  const GOptionEntry entries[] = {
    { "check", 0, 0, G_OPTION_ARG_NONE, &check,
        "Test every filter on DEVICE, or on all devices, and print a report" },
    { 0 },
  };
  g_autoptr (GOptionContext) options = g_option_context_new ("[DEVICE]");
  g_autoptr (GError) error = NULL;

  (void) setlocale (LC_ALL, "");
  g_option_context_set_summary (options,
      "Lists the OpenCL devices, and opens the one that device=DEVICE "
      "selects.");
  g_option_context_add_main_entries (options, entries, NULL);
  if (!g_option_context_parse (options, &argc, &argv, &error))
    return fail (error);

  const gchar *selector = argc > 1 ? argv[1] : "auto";
  g_autoptr (GPtrArray) devices = clf_device_enumerate (&error);
  g_autofree gchar *list = devices ? clf_device_list (&error) : NULL;
  g_autoptr (ClfDevice) device = list ? clf_device_open (selector, &error)
                                      : NULL;
  if (!device)
    return fail (error);

  g_print ("%s\n\ndevice=%s selects %u: %s\n", list, selector,
      clf_device_get_index (device), clf_device_get_name (device));
  return !check || check_devices (devices, argc > 1 ? device : NULL)
      ? EXIT_SUCCESS
      : EXIT_FAILURE;
}
