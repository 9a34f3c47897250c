/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the elements with a compiler that is slow, missing or wrong. Each test
 * runs in a process of its own, which starts with no program built. */

#include <glib/gstdio.h>

#include "child.h"
#include "log.h"
#include "rig.h"

#define GRAY "video/x-raw,format=GRAY8,width=64,height=32"

/* This is the directory that support/gated-helper works with. */
static gchar *gate;

static gboolean
gate_has (const gchar *name)
{
  g_autofree gchar *path = g_build_filename (gate, name, NULL);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static void
gate_remove (const gchar *name)
{
  g_autofree gchar *path = g_build_filename (gate, name, NULL);

  (void) g_remove (path);
}

/* Builds that start from now on wait until "closed" is removed. */
static void
close_gate (void)
{
  g_autofree gchar *path = g_build_filename (gate, "closed", NULL);

  g_assert_true (g_file_set_contents (path, "", 0, NULL));
}

static void
install_gate (void)
{
  gate = g_dir_make_tmp (NULL, NULL);
  g_setenv ("GATE", gate, TRUE);
  g_setenv ("GATED_HELPER", g_getenv ("CLFILTERS_HELPER"), TRUE);
  g_setenv ("CLFILTERS_HELPER",
      g_test_get_filename (G_TEST_DIST, "support", "gated-helper", NULL), TRUE);
}

static void
await_build (void)
{
  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;

  while (!gate_has ("reached")) {
    g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
    g_usleep (10 * G_TIME_SPAN_MILLISECOND);
  }
}

/* If anything has waited for a build behind the gate, that has timed out. */
static void
assert_nothing_waited (void)
{
  g_assert_false (gate_has ("timed-out"));
  gate_remove ("reached");
  gate_remove ("closed");
  g_rmdir (gate);
}

static void
test_stop_during_build (void)
{
  install_gate ();
  close_gate ();

  g_autoptr (GstElement)
      pipeline = pipeline_new ("videotestsrc ! " GRAY
                               " ! cameradenoise name=f ! fakesink");
  GstElement *filter = element_named (pipeline, "f");
  gdouble noise = -1;

  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (pipeline), FALSE);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_build ();
  g_object_get (filter, "noise", &noise, NULL);
  g_assert_cmpfloat (noise, ==, 0);
  g_object_set (filter, "strength", 2.0, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  g_assert_cmpstr (element_stats (filter), ==, "0/0/0");
  g_assert_cmpstr (bus_warning (GST_ELEMENT_BUS (pipeline)), ==, "");
  assert_nothing_waited ();
}

static void
test_seek_during_build (void)
{
  install_gate ();
  close_gate ();

  g_autoptr (GstElement)
      pipeline = pipeline_new ("videotestsrc name=source ! " GRAY
                               " ! minmaxfilter ! appsink name=out");
  g_autoptr (GstSample) sample = NULL;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  await_build ();
  g_assert_true (gst_element_seek_simple (element_named (pipeline, "source"),
      GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 5 * GST_SECOND));
  gate_remove ("closed");

  g_signal_emit_by_name (element_named (pipeline, "out"), "try-pull-preroll",
      RIG_TIMEOUT, &sample);
  g_assert_cmpstr (bus_warning (GST_ELEMENT_BUS (pipeline)), ==, "");
  g_assert_cmpuint (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), ==,
      5 * GST_SECOND);
  pipeline_stop (pipeline);
  assert_nothing_waited ();
}

/* After the first frame no change of a property makes a frame wait. */
static void
test_settings_wait_for_nothing (void)
{
  static const gchar *const changes[][3] = {
    { "a", "radius", "1" },
    { "a", "radius", "9" },
    { "a", "threshold", "5" },
    { "a", "luma-only", "true" },
    { "a", "shape", "disk" },
    { "b", "mode", "tophat" },
    { "b", "radius", "40" },
    { "c", "sigma-range", "0" },
    { "c", "luma-only", "true" },
    { "c", "sigma-space", "5" },
    { "d", "method", "clahe" },
    { "d", "clip-limit", "3" },
    { "d", "smoothing", "1" },
    { "d", "chroma", "scale" },
    { "e", "strength", "2" },
  };

  install_gate ();

  g_autoptr (Rig) rig = rig_new (
      "medianfilter name=a radius=0 ! minmaxfilter name=b ! bilateral name=c "
      "sigma-range=9 ! histeq name=d ! cameradenoise name=e strength=0",
      "NV12", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  gst_buffer_unref (rig_filter (rig, in));
  close_gate ();
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    gst_util_set_object_arg (G_OBJECT (rig_element (rig, changes[i][0])),
        changes[i][1], changes[i][2]);
    gst_buffer_unref (rig_filter (rig, in));
    g_assert_false (gate_has ("timed-out"));
  }
  assert_nothing_waited ();
}

static GstBusSyncReply
read_noise (GstBus *bus, GstMessage *message, gpointer filter)
{
  gdouble noise;

  g_object_get (filter, "noise", &noise, NULL);
  return GST_BUS_PASS;
}

/* The warning comes once, and its handler may read the element's properties. */
static void
test_missing_helper (void)
{
  g_setenv ("CLFILTERS_HELPER", "/nonexistent", TRUE);

  g_autoptr (Rig) rig = rig_new ("cameradenoise name=f", "GRAY8", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

  gst_bus_set_sync_handler (rig->bus, read_noise, rig_element (rig, "f"), NULL);
  gst_buffer_unref (rig_filter_warned (rig, in, "built inside this process"));
  gst_buffer_unref (rig_filter (rig, in));
  gst_bus_set_sync_handler (rig->bus, NULL, NULL, NULL);
}

static void
test_plain_build_warns (void)
{
  g_setenv ("BAD_DRIVER", "wrong-unless-plain", TRUE);
  g_setenv ("CLFILTERS_DEBUG", "general", TRUE);

  g_autoptr (Rig) rig = rig_new ("histeq", "GRAY8", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);
  g_autoptr (GstBuffer) out = rig_filter_warned (rig, in, "plainer");

  assert_filtered (rig->chain, rig->caps, in, out);
  rig_check (rig, 2);
}

static void
test_background_failure (void)
{
  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;
  const gchar *warning = "";

  child_setenv ("BAD_DRIVER", "crash", "BAD_DRIVER_SOURCE", "#define RX ",
      NULL);

  g_autoptr (Rig) rig = rig_new ("minmaxfilter", "GRAY8", 64, 32);
  for (guint seed = 0; !*warning; seed++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, seed);
    g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_OK);
    g_autoptr (GstBuffer) out = gst_harness_pull (rig->harness);
    assert_filtered (rig->chain, rig->caps, in, out);
    warning = bus_warning (rig->bus);
    g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
    g_usleep (50 * G_TIME_SPAN_MILLISECOND);
  }
  assert_contains (warning, "goes on with its general");
  for (guint seed = 0; seed < 5; seed++)
    rig_check (rig, seed);
  g_assert_cmpuint (log_count_specialised (), ==, 0);
}

static void
keep_log_line (GstDebugCategory *category, GstDebugLevel level,
    const gchar *file, const gchar *function, gint line, GObject *object,
    GstDebugMessage *message, gpointer log)
{
  if (g_str_equal (gst_debug_category_get_name (category), "clfilter"))
    g_string_append_printf (log, "%s: %s\n", GST_OBJECT_NAME (object),
        gst_debug_message_get (message));
}

static void
test_log (void)
{
  g_autoptr (GString) log = g_string_new (NULL);

  g_setenv ("CLFILTERS_DEBUG", "general", TRUE);
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (keep_log_line, log, NULL);
  gst_debug_set_threshold_from_string ("clfilter:4", TRUE);

  g_autoptr (Rig)
      rig = rig_new ("minmaxfilter name=f radius=2", "GRAY8", 64, 32);
  rig_check (rig, 1);
  assert_contains (log->str, "f: Built and proven in ");
  assert_contains (log->str,
      "f: The min/max filter takes the 5x5 box of plane 0 by: ");
  assert_contains (log->str, "f: Running rank/");

  /* Only changes are logged. */
  g_string_truncate (log, 0);
  rig_check (rig, 2);
  g_assert_cmpstr (log->str, ==, "");
  gst_debug_remove_log_function (keep_log_line);
}

/* Breaks the compiler of the device that "auto" takes, and returns that device.
 */
static ClfDevice *
break_best_device (void)
{
  ClfDevice *device = clf_device_open ("auto", NULL);

  child_setenv ("BAD_DRIVER", "reject", "BAD_DRIVER_DEVICE",
      clf_device_get_name (device), "CLFILTERS_DEBUG", "general", NULL);
  return device;
}

static void
test_moves_to_next_device (void)
{
  g_autoptr (ClfDevice) broken = break_best_device ();
  g_autoptr (Rig)
      rig = rig_new ("minmaxfilter name=a ! minmaxfilter name=b mode=max",
          "GRAY8", 64, 32);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 1);
  g_autofree gchar *name = NULL;

  g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_OK);
  g_autoptr (GstBuffer) out = gst_harness_pull (rig->harness);
  assert_filtered (rig->chain, rig->caps, in, out);
  for (guint element = 0; element < 2; element++) {
    const gchar *warning = bus_warning (rig->bus);
    assert_contains (warning, "Moving to device");
    assert_contains (warning, clf_device_get_name (broken));
  }
  g_object_get (rig_element (rig, "b"), "device-name", &name, NULL);
  g_assert_cmpstr (name, !=, clf_device_get_name (broken));

  /* Only the first frame has gone through the host between the elements. */
  for (guint seed = 2; seed <= 4; seed++)
    rig_check (rig, seed);
  g_assert_cmpstr (element_stats (rig_element (rig, "a")), ==, "4/4/1");
  g_assert_cmpstr (element_stats (rig_element (rig, "b")), ==, "4/0/4");

  /* The elements remember the move when they start again. */
  gst_element_set_state (rig->harness->element, GST_STATE_READY);
  gst_element_set_state (rig->harness->element, GST_STATE_PLAYING);
  rig_set_caps (rig, video_caps ("GRAY8", 66, 34));
  rig_check (rig, 5);
}

/* A device can be named by the property, a context or the environment. */
static void
test_named_device_stays (void)
{
  g_autoptr (ClfDevice) broken = break_best_device ();
  const gchar *name = clf_device_get_name (broken);

  for (guint how = 0; how < 3; how++) {
    g_autoptr (GstElement)
        pipeline = pipeline_new ("videotestsrc num-buffers=1 ! " GRAY
                                 " ! minmaxfilter name=f ! fakesink");
    g_autoptr (GstContext)
        context = gst_context_new ("gst.clfilters.device", TRUE);

    gst_structure_set (gst_context_writable_structure (context), "device",
        G_TYPE_STRING, name, NULL);
    if (how == 0)
      g_object_set (element_named (pipeline, "f"), "device", name, NULL);
    else if (how == 1)
      gst_element_set_context (pipeline, context);
    else
      g_setenv ("GST_CLFILTERS_DEVICE", name, TRUE);
    assert_contains (pipeline_run (pipeline), name);
  }
}

static void
test_no_device_works (void)
{
  g_autoptr (GstElement)
      pipeline = pipeline_new ("videotestsrc num-buffers=1 ! " GRAY
                               " ! minmaxfilter ! fakesink");

  g_setenv ("BAD_DRIVER", "reject", TRUE);
  assert_contains (pipeline_run (pipeline), "This compiler is broken");
}

static const struct {
  const gchar *path;
  GTestFunc test;
  guint devices;
} tests[] = {
  { "/builds/slow/stop", test_stop_during_build, 1 },
  { "/builds/slow/seek", test_seek_during_build, 1 },
  { "/builds/slow/settings", test_settings_wait_for_nothing, 1 },
  { "/builds/log", test_log, 1 },
  { "/builds/missing-helper", test_missing_helper, 1 },
  { "/builds/wrong/unless-plain", test_plain_build_warns, 1 },
  { "/builds/wrong/in-the-background", test_background_failure, 1 },
  { "/builds/wrong/on-one-device", test_moves_to_next_device, 2 },
  { "/builds/wrong/on-a-named-device", test_named_device_stays, 2 },
  { "/builds/wrong/on-every-device", test_no_device_works, 1 },
};

static void
run_in_child (void)
{
  guint i = 0;

  while (!g_str_equal (tests[i].path, g_test_get_path ()))
    i++;
  if (child_step ()) {
    tests[i].test ();
    return;
  }

  g_autoptr (GPtrArray) devices = clf_device_enumerate (NULL);
  g_unsetenv ("GST_CLFILTERS_DEVICE");
  if (devices->len < tests[i].devices)
    g_test_skip ("There is only one device");
  else
    child_run ("test", NULL);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS (tests); i++)
    add_test_with_children (tests[i].path, run_in_child);
  return g_test_run ();
}
