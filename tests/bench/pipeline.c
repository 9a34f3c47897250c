/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Times whole pipelines. Each argument names a measurement. The default is
 * those from host to host. These need an argument of their own:
 *
 *   start:ELEMENT               the first frame of a new process
 *   decode CLIP                 seven streams in CUDA memory
 *   cameras CLIP COUNT FILTERS  live streams in CUDA memory */

#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hardware.h"
#include "intercept.h"
#include "rig.h"
#include "streams.h"

#define CHAIN "medianfilter ! bilateral radius=2 sigma-range=20 ! histeq"
#define SINK "fakesink name=sink signal-handoffs=true "
#define LIVE_SOURCE \
  "videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=%d,height=%d ! " \
  "imagefreeze is-live=true num-buffers=%d ! video/x-raw,framerate=30/1"
#define BYTES_4K 12441600
#define N_STREAMS 32

typedef struct {
  guint frames;
  gdouble first, last, worst_gap;
} Arrivals;

static void
touch (GstBuffer *buffer, GstMapFlags flags)
{
  GstMapInfo map;

  g_assert_true (gst_buffer_map (buffer, &map, flags));
  gst_buffer_unmap (buffer, &map);
}

static void
arrive (GstElement *sink, GstBuffer *buffer, GstPad *pad, Arrivals *arrivals)
{
  touch (buffer, GST_MAP_READ);

  const gdouble time = now ();
  if (arrivals->frames++ == 0)
    arrivals->first = arrivals->last = time;
  arrivals->worst_gap = fmax (arrivals->worst_gap, time - arrivals->last);
  arrivals->last = time;
}

static void
watch (GstElement *bin, Arrivals *arrivals)
{
  g_signal_connect (element_named (bin, "sink"), "handoff", G_CALLBACK (arrive),
      arrivals);
}

static Arrivals
play (GstElement *pipeline)
{
  Arrivals arrivals = { 0 };

  watch (pipeline, &arrivals);
  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
  gst_object_unref (pipeline);
  return arrivals;
}

/* This stands for a camera, which fills the offered pool without a copy. */
static GstBuffer *
next_input (Rig *rig, GstBuffer *frame, gboolean pooled)
{
  if (!pooled)
    return gst_buffer_ref (frame);

  const GQuark filled = g_quark_from_static_string ("filled");
  GstBuffer *buffer =
      gst_harness_create_buffer (rig->harness, gst_buffer_get_size (frame));
  GstMapInfo map;
  g_assert_true (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  if (!gst_mini_object_get_qdata (GST_MINI_OBJECT (buffer), filled))
    gst_buffer_extract (frame, 0, map.data, map.size);
  gst_mini_object_set_qdata (GST_MINI_OBJECT (buffer), filled, frame, NULL);
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

static void
push_for (Rig *rig, GstBuffer *frame, gboolean pooled, gdouble seconds)
{
  for (const gdouble end = now () + seconds; now () < end;)
    g_assert_cmpint (gst_harness_push (rig->harness,
                         next_input (rig, frame, pooled)),
        ==, GST_FLOW_OK);

  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  gst_pad_peer_query (rig->harness->srcpad, drain);
}

/* Keeps the chain's kernels built for whatever follows. */
static Rig *
warm_up (guint width, guint height)
{
  Rig *rig = rig_new (CHAIN " ! " SINK "async=false", "NV12", width, height);
  g_autoptr (GstBuffer) frame = video_random (rig->caps, 1);

  for (gint builds = -1; builds != intercept_usage ().builds;) {
    builds = intercept_usage ().builds;
    push_for (rig, frame, TRUE, 1.5);
  }
  return rig;
}

static void
measure_rate (const gchar *name, gboolean pooled, gdouble bus_seconds)
{
  const Usage idle = intercept_usage ();
  Arrivals arrivals = { 0 };
  g_autoptr (Rig) rig =
      rig_new (CHAIN " ! queue ! " SINK "async=false", "NV12", 3840, 2160);
  g_autoptr (GstBuffer) frame = video_random (rig->caps, 1);

  watch (rig->harness->element, &arrivals);
  push_for (rig, frame, pooled, 0.5);
  const Usage before = intercept_usage ();
  arrivals = (Arrivals){ 0 };
  push_for (rig, frame, pooled, 1.5);

  const gdouble rate = (arrivals.frames - 1) / (arrivals.last - arrivals.first);
  const Usage after = intercept_usage ();
  g_print ("4K NV12, %s\t%.0f frames/s, %.0f%% of the bus's %.0f\n", name, rate,
      100 * rate * bus_seconds, 1 / bus_seconds);
  g_print ("  device memory\t%.1f frames, %d allocations in %u frames\n",
      (gdouble) (after.device_bytes - idle.device_bytes) / BYTES_4K,
      after.allocations - before.allocations, arrivals.frames);
}

static void
measure_file (void)
{
  g_autoptr (GstCaps) caps = video_caps ("NV12", 3840, 2160);
  g_autoptr (GstBuffer) frame = video_random (caps, 1);
  g_autofree gpointer data = g_malloc (BYTES_4K);
  g_autofree gchar *path = NULL;
  FILE *file = fdopen (g_file_open_tmp (NULL, &path, NULL), "w");

  gst_buffer_extract (frame, 0, data, BYTES_4K);
  for (guint i = 0; i < 60; i++)
    g_assert_cmpuint (fwrite (data, BYTES_4K, 1, file), ==, 1);
  g_assert_cmpint (fclose (file), ==, 0);
  for (guint filtered = 0; filtered < 2; filtered++) {
    GstElement *pipeline =
        pipeline_new ("filesrc name=file ! rawvideoparse format=nv12 "
                      "width=3840 height=2160 ! %s ! queue ! " SINK,
            filtered ? CHAIN : "identity");
    g_object_set (element_named (pipeline, "file"), "location", path,
        "blocksize", BYTES_4K, NULL);
    const Arrivals arrivals = play (pipeline);
    g_print ("4K NV12, from a file, %s\t%.0f frames/s\n",
        filtered ? "filtered" : "unfiltered",
        (arrivals.frames - 1) / (arrivals.last - arrivals.first));
  }
  g_unlink (path);
}

static void
measure_throughput (ClfDevice *device)
{
  g_autoptr (Rig) warm = warm_up (3840, 2160);
  const BusTimes bus = hardware_bus (device, BYTES_4K);

  measure_rate ("offered pool", TRUE, bus.both_ways);
  measure_rate ("pageable", FALSE, bus.pageable_up);
  measure_file ();
}

static gint
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

static void
measure_latency (ClfDevice *device)
{
  g_autoptr (Rig) warm = warm_up (1920, 1080);
  g_autoptr (Rig) rig = rig_new (CHAIN, "NV12", 1920, 1080);
  g_autoptr (GstBuffer) frame = video_random (rig->caps, 1);
  gdouble times[200];

  for (guint pooled = 0; pooled < 2; pooled++) {
    for (guint i = 0; i < G_N_ELEMENTS (times); i++) {
      GstBuffer *in = next_input (rig, frame, (gboolean) pooled);
      const gdouble start = now ();
      g_autoptr (GstBuffer) out = gst_harness_push_and_pull (rig->harness, in);
      touch (out, GST_MAP_READ);
      times[i] = now () - start;
    }
    qsort (times, G_N_ELEMENTS (times), sizeof (*times), compare_times);
    g_print ("1080p latency, %s\t%.2f ms median, %.2f ms 95th percentile\n",
        pooled ? "offered pool" : "pageable", 1e3 * times[100],
        1e3 * times[190]);
  }
}

/* The sinks drop what is 20 ms late, as video sinks do. */
static void
run_live (guint count, const gchar *chain)
{
  const guint frames = 150;
  GstElement *pipelines[N_STREAMS];
  Arrivals arrivals[N_STREAMS] = { 0 };
  guint shown = 0;

  for (guint i = 0; i < count; i++) {
    pipelines[i] = pipeline_new (LIVE_SOURCE
        " ! %s ! " SINK "sync=true qos=true max-lateness=20000000",
        1920, 1080, frames, chain);
    watch (pipelines[i], &arrivals[i]);
    gst_element_set_state (pipelines[i], GST_STATE_PLAYING);
    g_usleep (G_USEC_PER_SEC / 30 + G_USEC_PER_SEC / 30 / count);
  }
  g_usleep (G_USEC_PER_SEC / 2);
  const gdouble before = processor_seconds ();
  g_usleep (3 * (gulong) G_USEC_PER_SEC);
  const gdouble load = (processor_seconds () - before) / 3;

  /* No pipeline stops before all have ended, as freeing pinned memory stalls a
   * GPU. */
  g_usleep (2 * (gulong) G_USEC_PER_SEC);
  for (guint i = 0; i < count; i++) {
    g_assert_cmpstr (pipeline_run (pipelines[i]), ==, "");
    gst_object_unref (pipelines[i]);
    shown += arrivals[i].frames;
  }
  g_print ("%u live 1080p30 %s\t%u of %u frames dropped, %.1f%% of a core\n",
      count, count > 1 ? "streams" : "stream", count * frames - shown,
      count * frames, 100 * load);
}

static void
measure_live (ClfDevice *device)
{
  g_autoptr (Rig) warm = warm_up (1920, 1080);

  run_live (1,
      device->info.is_gpu ? CHAIN
                          : "medianfilter ! bilateral radius=2 ! histeq");
  if (device->info.is_gpu)
    run_live (N_STREAMS, CHAIN);
}

static GstPadProbeReturn
next_radius (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  guint *frame = data;

  g_object_set (GST_PAD_PARENT (pad), "radius", 1 + (*frame)++ / 10, NULL);
  return GST_PAD_PROBE_OK;
}

static void
measure_sweep (ClfDevice *device)
{
  static const gchar *const names[] = { "medianfilter", "minmaxfilter",
    "bilateral" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    GstElement *pipeline = pipeline_new (LIVE_SOURCE
        " ! %s name=filter ! " SINK,
        1280, 720, 150, names[i]);
    guint frame = 0;

    gst_pad_add_probe (element_named (pipeline, "filter")->sinkpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, next_radius, &frame, NULL);
    const Arrivals arrivals = play (pipeline);
    g_print ("720p30, %s radius 1 to 15\t%.0f ms worst gap, %.0f ms to stop\n",
        names[i], 1e3 * arrivals.worst_gap, 1e3 * (now () - arrivals.last));
  }
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name;
    void (*measure) (ClfDevice *device);
  } measurements[] = { { "throughput", measure_throughput },
    { "latency", measure_latency }, { "live", measure_live },
    { "neighbours", measure_neighbours }, { "sweep", measure_sweep } };
  const gdouble launched = now ();
  g_autoptr (GError) error = NULL;

  gst_init (NULL, NULL);
  if (argc == 2 && g_str_has_prefix (argv[1], "start:")) {
    const Arrivals arrivals = play (pipeline_new (LIVE_SOURCE " ! %s ! " SINK,
        1920, 1080, 1, argv[1] + strlen ("start:")));
    g_print ("%s\t%.2f s to the first frame\n", argv[1],
        arrivals.first - launched);
    return EXIT_SUCCESS;
  }

  g_autoptr (ClfDevice) device = clf_device_open (NULL, &error);
  g_assert_no_error (error);
  g_print ("Device\t%s\n", clf_device_get_name (device));
  if (argc == 3 && g_str_equal (argv[1], "decode"))
    measure_decoding (argv[2]);
  if (argc == 5 && g_str_equal (argv[1], "cameras"))
    measure_cameras (argv[2], strtoul (argv[3], NULL, 10), argv[4]);
  for (guint i = 0; i < G_N_ELEMENTS (measurements); i++) {
    if (argc == 1 ||
        g_strv_contains ((const gchar *const *) argv, measurements[i].name))
      measurements[i].measure (device);
  }
  return EXIT_SUCCESS;
}
