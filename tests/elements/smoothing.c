/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks what histeq's smoothing does when the scene, the stream or a setting
 * changes. */

#include <math.h>

#include "rig.h"

#define WIDTH 64
#define HEIGHT 32

static Rig *
smoothing_rig (const gchar *method, const gchar *format, const gchar *mode)
{
  g_autofree gchar *chain = g_strdup_printf (
      "histeq name=eq smoothing=1 clip-limit=0 tiles-x=1 method=%s", method);
  Rig *rig = rig_new (chain, NULL, 0, 0);
  GstCaps *caps = video_caps (format, WIDTH, HEIGHT);

  gst_caps_set_simple (caps, "interlace-mode", G_TYPE_STRING, mode, NULL);
  rig_set_caps (rig, caps);
  return rig;
}

/* Filters a ramp from `darkest` up. All its rows are alike, so a field has the
 * frame's histogram. */
static ClfFrame
filter_ramp (Rig *rig, const gchar *format, guint darkest, gboolean interlaced)
{
  g_auto (ClfFrame)
      ramp = picture_new (layout_find (format), WIDTH, HEIGHT, (Packing){ 0 });

  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    clf_frame_set (&ramp, 0, i % WIDTH, i / WIDTH, darkest + i % WIDTH);

  g_autoptr (GstBuffer) in = video_from_picture (&ramp);
  if (interlaced)
    GST_BUFFER_FLAG_SET (in, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);
  return video_to_picture (out, rig->caps);
}

/* A stream that goes back and forth has to look like a progressive one. */
static void
test_mixed_interlacing (gconstpointer method)
{
  g_autoptr (Rig) mixed = smoothing_rig (method, "GRAY8", "mixed");
  g_autoptr (Rig) progressive = smoothing_rig (method, "GRAY8", "progressive");

  for (guint frame = 0; frame < 60; frame++) {
    const guint darkest = 20 + 2 * frame;
    g_auto (ClfFrame)
        actual = filter_ramp (mixed, "GRAY8", darkest, frame / 12 % 2 == 1);
    g_auto (ClfFrame)
        expected = filter_ramp (progressive, "GRAY8", darkest, FALSE);
    g_autofree gchar *difference = pictures_differ (&actual, &expected, 0);

    g_assert_cmpstr (difference, ==, NULL);
  }
}

static void
test_new_valid_range (gconstpointer method)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE" };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (Rig) rig = smoothing_rig (method, formats[i], "progressive");
    g_auto (ClfFrame) before = filter_ramp (rig, formats[i], 100, FALSE);

    g_object_set (rig_element (rig, "eq"), "valid-min", 90, "valid-max", 170,
        NULL);
    g_auto (ClfFrame) after = filter_ramp (rig, formats[i], 100, FALSE);
    for (guint x = 0; x < WIDTH; x++)
      g_assert_cmpfloat_with_epsilon (clf_frame_get (&after, 0, x, 0), 130,
          40.5);

    /* The picture has to fill the new range, and not be cut off by it. */
    g_assert_cmpfloat_with_epsilon (clf_frame_get (&after, 0, WIDTH / 4, 0),
        115, 15);
    g_assert_cmpfloat_with_epsilon (clf_frame_get (&after, 0, WIDTH * 3 / 4, 0),
        145, 15);
  }
}

/* Filters a noisy scene whose first `rows` are raised by `offset`, and returns
 * the mean of the last row in 8-bit levels. The first pixel is stuck. */
static gdouble
filter_scene (Rig *rig, const gchar *format, guint rows, gint offset)
{
  g_auto (ClfFrame)
      scene = picture_new (layout_find (format), WIDTH, HEIGHT, (Packing){ 0 });
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  gdouble sum = 0;

  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    clf_frame_set (&scene, 0, i % WIDTH, i / WIDTH,
        120 + 20 * sin (i % WIDTH / 3.0) + 2 * random_gaussian (rand) +
            (i < rows * WIDTH ? offset : 0));
  clf_frame_set (&scene, 0, 0, 0, 16383);

  g_auto (ClfFrame) out = rig_filter_picture (rig, &scene);
  for (guint x = 0; x < WIDTH; x++)
    sum += clf_frame_get (&out, 0, x, HEIGHT - 1);
  return sum / WIDTH * 255 / clf_frame_peak (&out);
}

/* The brightness must hold through a shift of the whole scene, a small object
 * that comes into view, and a frame that is black. */
static void
test_steady_brightness (gconstpointer method)
{
  static const gchar *const formats[] = { "GRAY8", "GRAY16_LE" };
  static const gint changes[][2] = { { HEIGHT, -30 }, { HEIGHT, 4 },
    { HEIGHT, 60 }, { 1, 90 }, { HEIGHT / 3, 15 }, { HEIGHT / 8, -90 },
    { HEIGHT / 8, 90 }, { HEIGHT, -1000 } };

  for (guint i = 0; i < G_N_ELEMENTS (formats) * G_N_ELEMENTS (changes); i++) {
    const gchar *format = formats[i % 2];
    const gint *change = changes[i / 2];
    g_autoptr (Rig) rig = smoothing_rig (method, format, "progressive");
    const gdouble before = filter_scene (rig, format, 0, 0);
    const gdouble during = filter_scene (rig, format, change[0], change[1]);

    if (change[1] > -1000)
      g_assert_cmpfloat_with_epsilon (during, before,
          change[0] == HEIGHT ? 0.5 : 6);
    g_assert_cmpfloat_with_epsilon (filter_scene (rig, format, 0, 0), before,
        6);
  }
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_data_func ("/smoothing/mixed/global", "global",
      test_mixed_interlacing);
  g_test_add_data_func ("/smoothing/mixed/clahe", "clahe",
      test_mixed_interlacing);
  g_test_add_data_func ("/smoothing/valid-range/global", "global",
      test_new_valid_range);
  g_test_add_data_func ("/smoothing/valid-range/clahe", "clahe",
      test_new_valid_range);
  g_test_add_data_func ("/smoothing/steady/global", "global",
      test_steady_brightness);
  g_test_add_data_func ("/smoothing/steady/clahe", "clahe",
      test_steady_brightness);
  return g_test_run ();
}
