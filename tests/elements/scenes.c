/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the usual troubles of thermal, depth and Bayer cameras. Each case runs
 * on a synthetic frame, and on a capture if CLFILTERS_CAPTURES names a
 * directory that holds it. */

#include <gio/gio.h>
#include <math.h>
#include <string.h>

#include "rig.h"

typedef struct {
  const gchar *file, *layout;
  guint width, height;
  gdouble (*synthesise) (guint x, guint y, GRand *rand);
} Source;

/* The scene is so narrow that its samples have only three different top bytes.
 */
static gdouble
thermal (guint x, guint y, GRand *rand)
{
  return 2900 + 60 * sin (x / 13.0) * cos (y / 9.0) + 1.5 * y - 90 +
      4 * random_gaussian (rand);
}

static gdouble
depth (guint x, guint y, GRand *rand)
{
  const gboolean hole = x % 97 < 14 || g_rand_double (rand) < 0.1;

  return hole
      ? 0
      : 4000 + 2500 * (x / 80 % 2) + 2.0 * y + 5 * random_gaussian (rand);
}

static gdouble
chart (guint x, guint y, GRand *rand)
{
  return 20 + (x / 160 * 7 + y / 120 * 3 + x % 2 * 5 + y % 2 * 2) % 11 * 9 +
      2 * random_gaussian (rand);
}

static const Source thermal_source = {
  "thermal_night_160x120_gray16le_100f.raw", "GRAY16_LE", 160, 120, thermal
};
static const Source depth_source = { "depth_bin1_640x480_gray16.png",
  "GRAY16_LE", 640, 480, depth };
static const Source chart_source = { "bayer_chart_1920x1080_rggb8.raw", "GRAY8",
  1920, 1080, chart };

static GBytes *
read_capture (const gchar *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  GBytes *bytes = NULL;

  if (!g_str_has_suffix (path, ".png"))
    return g_file_load_bytes (file, NULL, NULL, NULL);

  g_autoptr (GSubprocess)
      ffmpeg = g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "ffmpeg",
          "-v", "quiet", "-i", path, "-f", "rawvideo", "-pix_fmt", "gray16le",
          "-", NULL);
  if (ffmpeg)
    g_subprocess_communicate (ffmpeg, NULL, NULL, &bytes, NULL, NULL);
  return bytes;
}

/* If the capture is missing, this skips the test and leaves `data` NULL. */
static ClfFrame
load (const Source *source)
{
  ClfFrame picture = picture_new (layout_find (source->layout), source->width,
      source->height, (Packing){ 0 });
  const gchar *directory = g_getenv ("CLFILTERS_CAPTURES");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  if (g_str_has_suffix (g_test_get_path (), "/synthetic")) {
    for (guint i = 0; i < source->width * source->height; i++)
      clf_frame_set (&picture, 0, i % source->width, i / source->width,
          source->synthesise (i % source->width, i / source->width, rand));
    return picture;
  }

  g_autofree gchar *path =
      directory ? g_build_filename (directory, source->file, NULL) : NULL;
  g_autoptr (GBytes) bytes = path ? read_capture (path) : NULL;
  if (bytes && g_bytes_get_size (bytes) >= picture.size) {
    memcpy (picture.data, g_bytes_get_data (bytes, NULL), picture.size);
  } else {
    g_test_skip ("The capture is not there");
    picture_clear (&picture);
  }
  return picture;
}

static void
assert_well_spread (const ClfFrame *shown)
{
  const guint pixels = shown->planes[0].width * shown->planes[0].height;
  guint counts[256] = { 0 };
  guint used = 0;
  guint low = 0;
  guint high = 0;

  for (guint i = 0; i < pixels; i++)
    counts[((const guint8 *) shown->data)[i]]++;
  for (guint level = 0, below = 0; level < 256; below += counts[level++]) {
    used += counts[level] > 0;
    low = below <= pixels / 100 ? level : low;
    high = below <= pixels - pixels / 100 ? level : high;
  }
  g_test_message ("98%% of the pixels span %u to %u, in %u levels", low, high,
      used);
  g_assert_cmpuint (high - low, >, 150);
  g_assert_cmpuint (used, >, 50);
}

static void
test_thermal_is_visible (void)
{
  static const gchar *const chains[] = { "histeq ! videoconvert",
    "histeq method=clahe ! videoconvert" };
  g_auto (ClfFrame) frame = load (&thermal_source);

  for (guint i = 0; frame.data && i < 4; i++) {
    g_autoptr (Rig) rig = rig_new (chains[i % 2], NULL, 0, 0);
    g_autoptr (GstCaps) bytes = video_caps ("GRAY8", 160, 120);

    if (i == 2) {
      clf_frame_set (&frame, 0, 5, 5, 0);
      clf_frame_set (&frame, 0, 90, 70, 65535);
    }
    gst_harness_set_sink_caps (rig->harness, gst_caps_ref (bytes));
    rig_set_caps (rig, video_caps ("GRAY16_LE", 160, 120));
    gst_caps_replace (&rig->caps, bytes);
    g_auto (ClfFrame) shown = rig_filter_picture (rig, &frame);
    assert_well_spread (&shown);
  }
}

static gdouble
background_brightness (Rig *rig, const ClfFrame *frame)
{
  g_auto (ClfFrame) out = rig_filter_picture (rig, frame);
  gdouble sum = 0;

  for (guint i = 0; i < 80 * 120; i++)
    sum += clf_frame_get (&out, 0, i % 80, i / 80);
  return sum / (80 * 120) / 257;
}

static void
test_hot_object (void)
{
  static const gchar *const chains[] = { "histeq", "histeq method=clahe" };

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autofree gchar *smoothed = g_strconcat (chains[i], " smoothing=1", NULL);
    g_autoptr (Rig) abrupt = rig_new (chains[i], "GRAY16_LE", 160, 120);
    g_autoptr (Rig) smooth = rig_new (smoothed, "GRAY16_LE", 160, 120);
    g_auto (ClfFrame) frame = load (&thermal_source);
    if (!frame.data)
      return;

    const gdouble before = background_brightness (smooth, &frame);
    for (guint at = 0; at < 20 * 100; at++)
      clf_frame_set (&frame, 0, 100 + at % 20, at / 20, 4000 + at % 50);
    const gdouble after = background_brightness (abrupt, &frame);
    g_assert_cmpfloat (fabs (after - before), >, 3);

    gdouble latest = before;
    for (guint n = 1; n <= 180; n++) {
      const gdouble previous = latest;
      latest = background_brightness (smooth, &frame);
      g_assert_cmpfloat_with_epsilon (latest, previous,
          fabs (after - before) / 15);
      if (n == 30 && i == 0)
        g_assert_cmpfloat_with_epsilon (latest, after + (before - after) / G_E,
            0.5);
    }
    g_assert_cmpfloat_with_epsilon (latest, after, 2);
  }
}

/* A gray picture of 10 nits and less has a highlight in its first pixel. Only
 * the caps say that it is HDR, and they change while the stream runs. */
static void
test_hdr_caps (void)
{
  static const struct {
    const gchar *colorimetry;
    gdouble white, highlight;
  } cases[] = { { "bt2100-pq", 573, 800 }, { "bt709", 940, 940 },
    { "bt2100-hlg", 721, 800 } };
  g_autoptr (Rig) rig = rig_new ("histeq smoothing=1", NULL, 0, 0);
  g_auto (ClfFrame)
      frame = picture_new (layout_find ("P010_10LE"), 256, 64, (Packing){ 0 });

  for (guint i = 0; i < 256 * 64; i++) {
    clf_frame_set (&frame, 0, i % 256, i / 256, i ? 64 + i % 256 : 800);
    clf_frame_set (&frame, 1 + i % 2, i % 256 / 2, i / 512, 512);
  }
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    GstCaps *caps = video_caps ("P010_10LE", 256, 64);

    gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING,
        cases[i].colorimetry, NULL);
    rig_set_caps (rig, caps);
    g_auto (ClfFrame) out = rig_filter_picture (rig, &frame);
    g_assert_cmpfloat (clf_frame_get (&out, 0, 255, 9), ==, cases[i].white);
    g_assert_cmpfloat (clf_frame_get (&out, 0, 0, 0), ==, cases[i].highlight);
  }
}

static void
test_depth_holes (void)
{
  static const gchar *const filters[] = {
    "medianfilter radius=2",
    "medianfilter radius=12 shape=disk",
    "minmaxfilter radius=3",
    "minmaxfilter mode=open border=constant",
    "bilateral",
    "bilateral sigma-range=9000 iterations=2",
    "bilateral fill-holes=true",
    "histeq",
    "histeq method=clahe",
  };
  g_auto (ClfFrame) frame = load (&depth_source);
  const guint16 *in = frame.data;
  guint nearest = G_MAXUINT16;

  for (guint i = 0; in && i < 640 * 480; i++)
    nearest = in[i] ? MIN (nearest, in[i]) : nearest;
  for (guint f = 0; in && f < G_N_ELEMENTS (filters); f++) {
    g_autofree gchar *chain = g_strconcat (filters[f], " valid-min=1", NULL);
    g_autoptr (Rig) rig = rig_new (chain, "GRAY16_LE", 640, 480);
    g_auto (ClfFrame) result = rig_filter_picture (rig, &frame);
    const guint16 *out = result.data;
    const guint least = g_str_has_prefix (chain, "histeq") ? 1 : nearest;

    for (guint i = 0; i < 640 * 480; i++) {
      if (in[i] || (out[i] && strstr (chain, "fill-holes")))
        g_assert_cmpuint (out[i], >=, least);
      else
        g_assert_cmpuint (out[i], ==, 0);
    }
  }
}

static void
test_hot_pixels (void)
{
  g_auto (ClfFrame) clean = load (&chart_source);
  g_auto (ClfFrame) frame = load (&chart_source);
  g_autoptr (Rig) rig =
      rig_new ("medianfilter threshold=60 isolated=true", "rggb", 1920, 1080);
  const guint8 *before = clean.data;
  guint8 *hot = frame.data;
  guint others = 0;

  if (!hot)
    return;
  for (guint placed = 0, at = 5000; placed < 10;
       at = (at + 193157) % frame.size) {
    placed += hot[at] < 120;
    hot[at] = hot[at] < 120 ? 255 : hot[at];
  }

  g_auto (ClfFrame) result = rig_filter_picture (rig, &frame);
  const guint8 *after = result.data;
  for (gsize i = 0; i < frame.size; i++) {
    if (hot[i] != before[i])
      g_assert_cmpint (ABS (after[i] - before[i]), <, 20);
    else
      others += after[i] != before[i];
  }
  g_test_message ("Other pixels changed: %u of %u", others, (guint) frame.size);
  g_assert_cmpuint (others, <, 10);
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name;
    GTestFunc test;
  } cases[] = { { "thermal", test_thermal_is_visible },
    { "hot-object", test_hot_object }, { "depth", test_depth_holes },
    { "hot-pixels", test_hot_pixels } };

  rig_init (&argc, &argv);
  for (guint i = 0; i < 2 * G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *path = g_strdup_printf ("/scenes/%s/%s",
        cases[i / 2].name, i % 2 ? "capture" : "synthetic");
    g_test_add_func (path, cases[i / 2].test);
  }
  g_test_add_func ("/scenes/hdr", test_hdr_caps);
  return rig_run_tests ();
}
