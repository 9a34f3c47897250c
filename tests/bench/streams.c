/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "streams.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "intercept.h"
#include "rig.h"

#define DECODER "multifilesrc loop=true ! h264parse ! nvh264dec"
#define STILL(width, height) \
  "videotestsrc pattern=snow num-buffers=1 ! " \
  "video/x-raw,format=NV12,width=" #width ",height=" #height " ! imagefreeze"
#define PERIOD (1.0 / 30)

/* This is GST_MAP_CUDA. With it, the sink gets each frame as an encoder would.
 */
#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)

gdouble
now (void)
{
  return (gdouble) g_get_monotonic_time () / G_USEC_PER_SEC;
}

gdouble
processor_seconds (void)
{
  struct rusage usage;

  getrusage (RUSAGE_SELF, &usage);
  return (gdouble) (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
      (gdouble) (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* A stream runs on one thread, from its source to its sink. */
typedef struct {
  gboolean live;
  gdouble phase; /* This is when in each period a live frame is due. */
  gdouble due;
  atomic_uint frames, dropped;
  _Atomic gdouble worst_delay;
} Stream;

/* The streams are in one pipeline, so that they share a CUDA context. */
typedef struct {
  GstElement *pipeline;
  guint count;
  Stream *streams;
} Streams;

/* A camera drops the frames that came while the last one was in the filters. */
static GstPadProbeReturn
wait_until_due (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stream *stream = data;
  const gdouble next =
      (ceil (now () / PERIOD - stream->phase) + stream->phase) * PERIOD;

  if (stream->due > 0)
    stream->dropped += (guint) lround ((next - stream->due) / PERIOD) - 1;
  stream->due = next;
  g_usleep ((gulong) (fmax (next - now (), 0) * G_USEC_PER_SEC) + 1);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
arrive (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stream *stream = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  const gboolean is_cuda =
      gst_memory_is_type (gst_buffer_peek_memory (buffer, 0),
          "gst.cuda.memory");
  GstMapInfo map;

  g_assert_true (gst_buffer_map (buffer, &map,
      GST_MAP_READ | (is_cuda ? MAP_CUDA : 0)));
  gst_buffer_unmap (buffer, &map);
  if (stream->live)
    stream->worst_delay = fmax (stream->worst_delay, now () - stream->due);
  stream->frames++;
  return GST_PAD_PROBE_OK;
}

static void
set_clip (const GValue *source, gpointer clip)
{
  g_object_set (g_value_get_object (source), "location", clip, NULL);
}

/* Returns once every stream has had frames and no kernel is being built. */
static Streams
start (guint count, const gchar *source, const gchar *clip,
    const gchar *filters, gboolean live)
{
  g_autoptr (GString) launch = g_string_new (NULL);

  for (guint i = 0; i < count; i++)
    g_string_append_printf (launch,
        "%s ! identity name=in%u ! %s ! fakesink name=out%u async=false ",
        source, i, filters, i);

  const Streams all = { pipeline_new ("%s", launch->str), count,
    g_new0 (Stream, count) };
  g_autoptr (GstIterator) files =
      gst_bin_iterate_all_by_element_factory_name (GST_BIN (all.pipeline),
          "multifilesrc");
  gst_iterator_foreach (files, set_clip, (gpointer) clip);
  for (guint i = 0; i < count; i++) {
    g_autofree gchar *in = g_strdup_printf ("in%u", i);
    g_autofree gchar *out = g_strdup_printf ("out%u", i);

    all.streams[i].live = live;
    all.streams[i].phase = (gdouble) i / count;
    if (live)
      gst_pad_add_probe (element_named (all.pipeline, in)->srcpads->data,
          GST_PAD_PROBE_TYPE_BUFFER, wait_until_due, &all.streams[i], NULL);
    gst_pad_add_probe (element_named (all.pipeline, out)->sinkpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, arrive, &all.streams[i], NULL);
  }

  gst_element_set_state (all.pipeline, GST_STATE_PLAYING);
  for (guint i = 0; i < count; i++) {
    while (all.streams[i].frames < 2) {
      g_assert_cmpstr (bus_error (GST_ELEMENT_BUS (all.pipeline)), ==, "");
      g_usleep (1000);
    }
  }
  for (gint builds = -1; builds != intercept_usage ().builds;) {
    builds = intercept_usage ().builds;
    g_usleep (G_USEC_PER_SEC / 3);
  }
  return all;
}

static void
stop (Streams *all)
{
  g_assert_cmpstr (bus_error (GST_ELEMENT_BUS (all->pipeline)), ==, "");
  pipeline_stop (all->pipeline);
  gst_object_unref (all->pipeline);
  g_free (all->streams);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Streams, stop)

typedef struct {
  guint frames, dropped;
  gdouble rate, cores, worst_delay;
} Tally;

static Tally
observe (const Streams *all, gdouble seconds)
{
  const gdouble begin = now ();
  const gdouble spent = processor_seconds ();
  Tally tally = { 0 };

  for (guint i = 0; i < all->count; i++) {
    all->streams[i].frames = all->streams[i].dropped = 0;
    all->streams[i].worst_delay = 0;
  }
  g_usleep ((gulong) (seconds * G_USEC_PER_SEC));
  for (guint i = 0; i < all->count; i++) {
    tally.frames += all->streams[i].frames;
    tally.dropped += all->streams[i].dropped;
    tally.worst_delay = fmax (tally.worst_delay, all->streams[i].worst_delay);
  }
  tally.rate = tally.frames / (now () - begin);
  tally.cores = (processor_seconds () - spent) / (now () - begin);
  return tally;
}

static void
print_live (const Tally *tally)
{
  g_print ("\t%u of %u frames dropped, %.1f ms worst delay, %.1f cores\n",
      tally->dropped, tally->frames + tally->dropped, 1e3 * tally->worst_delay,
      tally->cores);
}

static gdouble
rate_of_small_frames (guint count, const gchar *filter)
{
  g_auto (Streams) all = start (count, STILL (320, 240), NULL, filter, FALSE);

  return observe (&all, 0.5).rate;
}

void
measure_neighbours (ClfDevice *device)
{
  static const gchar *const heavy[] = {
    "bilateral radius=31 sigma-range=20 iterations=32",
    "medianfilter radius=127 shape=disk"
  };

  /* The first is a few long kernels, and the second many short ones. */
  static const gchar *const small[] = { "medianfilter radius=100",
    "cameradenoise" };

  if (!device->info.is_gpu)
    return;
  for (guint i = 0; i < G_N_ELEMENTS (heavy); i++) {
    g_auto (Streams) light =
        start (8, STILL (1280, 720), NULL, "cameradenoise ! histeq", TRUE);
    g_auto (Streams)
        load = start (1, STILL (3840, 2160), NULL, heavy[i], FALSE);
    const Tally tally = observe (&light, 1.5);

    g_print ("8 live 720p30 streams beside 4K %s", heavy[i]);
    print_live (&tally);
  }
  for (guint i = 0; i < G_N_ELEMENTS (small); i++) {
    const gdouble alone = rate_of_small_frames (1, small[i]);
    g_print ("320x240, %s\t%.0f frames/s in one stream, %.0f in eight\n",
        small[i], alone, rate_of_small_frames (8, small[i]));
  }
}

static Tally
decode (const gchar *clip, const gchar *filters)
{
  g_auto (Streams) all = start (7, DECODER, clip, filters, FALSE);

  return observe (&all, 1.5);
}

void
measure_decoding (const gchar *clip)
{
  static const gchar *const chains[] = { CUDA_CAPS,
    "medianfilter ! histeq ! " CUDA_CAPS };
  const Tally alone = decode (clip, chains[0]);
  const Tally filtered = decode (clip, chains[1]);

  g_print ("7 streams decoded\t%.0f frames/s, %.0f us of CPU time a frame\n",
      alone.rate, 1e6 * alone.cores / alone.rate);
  g_print (
      "  and filtered\t%.0f frames/s (%.0f%%), %.0f us of CPU time a frame "
      "(%.2f times)\n",
      filtered.rate, 100 * filtered.rate / alone.rate,
      1e6 * filtered.cores / filtered.rate,
      filtered.cores / filtered.rate / (alone.cores / alone.rate));
}

void
measure_cameras (const gchar *clip, guint count, const gchar *filters)
{
  g_autofree gchar *chain = g_strconcat (filters, " ! " CUDA_CAPS, NULL);
  g_auto (Streams) all = start (count, DECODER, clip, chain, TRUE);
  const Tally tally = observe (&all, 3);

  g_print ("%u live streams decoded, %s", count, filters);
  print_live (&tally);
}
