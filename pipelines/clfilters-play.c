/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a recipe's elements between an input and an output. */

#include <locale.h>
#include <stdlib.h>

#include "player/player.h"

int
main (int argc, char **argv)
{
  static Input input;
  static Player player;
  g_autoptr (GError) error = NULL;

  (void) setlocale (LC_ALL, "");
  gst_init (NULL, NULL);
  input.nearest = argc > 1 && g_str_equal (argv[1], "--nearest");
  argc -= input.nearest;
  argv += input.nearest;
  g_autoptr (GstCaps)
      caps = argc == 4 || argc == 5 ? gst_caps_from_string (argv[1]) : NULL;
  if (!caps || !gst_caps_is_fixed (caps)) {
    g_printerr ("Usage: clfilters-play [--nearest] CAMERA-CAPS ELEMENTS INPUT "
                "[OUTPUT]\n");
    return EXIT_FAILURE;
  }

  if (!input_open (&input, argv[3], caps, &error) ||
      !player_open (&player, &input, argv[2], argv[4], &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  return player_run (&player) ? EXIT_SUCCESS : EXIT_FAILURE;
}
