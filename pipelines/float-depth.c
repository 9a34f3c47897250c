/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Uses the library without GStreamer. It cleans a float depth plane with a 9x9
 * median, then finds the nearest and furthest valid depth in each 31x19 window.
 */

#include <clfilters.h>
#include <math.h>
#include <stdlib.h>

#define WIDTH 640
#define HEIGHT 480

typedef gfloat Depths[HEIGHT][WIDTH];

static ClfFrame
depth_frame (ClfBuffer *buffer, gpointer data)
{
  return (ClfFrame){
    .buffer = buffer,
    .data = data,
    .size = sizeof (Depths),
    .format = { .type = CLF_SAMPLE_F32 },
    .n_planes = 1,
    .planes = { { .width = WIDTH, .height = HEIGHT } },
  };
}

static gboolean
filter (Depths depths, Depths nearest, Depths furthest, GError **error)
{
  g_autoptr (ClfDevice) device = clf_device_open ("auto", error);
  if (!device)
    return FALSE;

  g_autoptr (ClfStream) stream = clf_stream_new (device);
  g_autoptr (ClfBuffer) on_device = clf_buffer_new (device, sizeof (Depths));
  const ClfFrame raw = depth_frame (NULL, depths);
  const ClfFrame cleaned = depth_frame (on_device, NULL);
  const ClfFrame min = depth_frame (NULL, nearest);
  const ClfFrame max = depth_frame (NULL, furthest);
  const ClfValidRange valid = { .enabled = TRUE, .min = 0.1, .max = 100 };
  const ClfMedianParams median = {
    .window = { .radius_x = 4, .radius_y = 4, .valid = valid }, .percentile = 50
  };
  const ClfWindow window = {
    .radius_x = 15, .radius_y = 9, .valid = valid, .fill_holes = TRUE
  };

  return clf_median (stream, &raw, &cleaned, &median, error) &&
      clf_extrema (stream, &cleaned, &min, &max, &window, error);
}

int
main (void)
{
  static Depths depths;
  static Depths nearest;
  static Depths furthest;
  g_autoptr (GError) error = NULL;

  /* The scene is a step from 2 m to 5 m, with holes of two kinds and a false
   * reading. */
  for (guint y = 0; y < HEIGHT; y++) {
    for (guint x = 0; x < WIDTH; x++)
      depths[y][x] = x < 320 ? 2 : 5;
  }
  depths[240][318] = 0;
  depths[241][320] = NAN;
  depths[238][322] = 60;

  if (!filter (depths, nearest, furthest, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  g_print ("At the step, depth runs from %g m to %g m\n", nearest[240][320],
      furthest[240][320]);
  return EXIT_SUCCESS;
}
