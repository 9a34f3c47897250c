/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that CUDA memory keeps no other element from doing its work, and that
 * frames stay on the GPU where there is no such element. */

#include <gst/app/gstappsink.h>
#include <string.h>

#include "rig.h"

#define CUDA "video/x-raw(memory:CUDAMemory)"
#define FILTER " ! minmaxfilter name=a"
#define BRANCH "tee name=t ! queue" FILTER
#define FRAMES 12

/* What is offered. A stopped element offers CUDA memory on any machine. */

typedef GstElement StandIn;
typedef GstElementClass StandInClass;

GType stand_in_get_type (void);
G_DEFINE_TYPE (StandIn, stand_in, GST_TYPE_ELEMENT)

/* Like NVIDIA's decoders, it can give both kinds of memory. */
static GstStaticPadTemplate stand_in_src = GST_STATIC_PAD_TEMPLATE ("src",
    GST_PAD_SRC, GST_PAD_ALWAYS,
    GST_STATIC_CAPS ("video/x-raw,format=NV12;" CUDA ",format=NV12"));

static void
stand_in_class_init (StandInClass *klass)
{
  gst_element_class_set_static_metadata (klass, "Decoder", "Source",
      "Stands in for a decoder", "The gst-clfilters maintainers");
  gst_element_class_add_static_pad_template (klass, &stand_in_src);
}

static void
stand_in_init (StandIn *self)
{
  gst_element_add_pad (self,
      gst_pad_new_from_static_template (&stand_in_src, "src"));
}

static gboolean
has_cuda (GstCaps *caps)
{
  g_autofree gchar *text = gst_caps_to_string (caps);

  gst_caps_unref (caps);
  return strstr (text, "CUDAMemory") != NULL;
}

static void
assert_offer (const gchar *chain, gboolean cuda)
{
  g_autoptr (GstElement)
      pipeline = pipeline_new ("standin name=decoder ! %s", chain);

  if (has_cuda (gst_pad_get_allowed_caps (element_named (pipeline, "decoder")
                                              ->srcpads->data)) != cuda)
    g_error ("%s: CUDA memory is %s", chain, cuda ? "not offered" : "offered");
}

static void
test_offers (void)
{
  static const gchar *const on_gpu[] = {
    "minmaxfilter ! videoscale",
    "queue ! identity ! tee ! capsfilter ! videorate" FILTER,
    "( queue" FILTER " )",
    BRANCH " t. ! queue ! histeq",
    "multiqueue name=q" FILTER " standin ! q. q. ! videoscale ! histeq",
    CUDA_CAPS " ! videocrop left=2" FILTER,
    "videocrop left=2 ! " CUDA_CAPS FILTER,
  };
  static const gchar *const on_host[] = {
    "videoscale" FILTER " ! video/x-raw,width=64 ! fakesink",
    "videoconvert" FILTER,
    "videobalance" FILTER,
    "videocrop left=2" FILTER,
    "videoflip" FILTER,
    "textoverlay" FILTER,
    "deinterlace" FILTER,
    "aspectratiocrop" FILTER,
    "queue ! deinterlace ! tee ! queue ! capsfilter" FILTER,
    "deinterlace ! input-selector" FILTER,
    "deinterlace ! capsfilter caps=\"video/x-raw;" CUDA "\"" FILTER,
    BRANCH " t. ! queue ! deinterlace ! histeq",
    BRANCH " t. ! queue ! filesink",
  };
  g_autoptr (GstElement) filter = gst_element_factory_make ("histeq", NULL);

  if (!have_elements ("videoscale videocrop videoflip videorate textoverlay "
                      "deinterlace"))
    return;
  if (!has_cuda (gst_pad_get_pad_template_caps (filter->sinkpads->data))) {
    g_test_skip ("The build has no CUDA memory");
    return;
  }
  for (guint i = 0; i < G_N_ELEMENTS (on_gpu); i++)
    assert_offer (on_gpu[i], TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (on_host); i++)
    assert_offer (on_host[i], FALSE);
}

/* An application may link its elements from the last to the first. */
static void
test_links_backwards (void)
{
  g_autoptr (GstElement) pipeline =
      pipeline_new ("standin name=decoder videoconvert name=convert" FILTER);
  GstElement *filter = element_named (pipeline, "a");
  g_autoptr (GstCaps) caps = gst_caps_from_string (CUDA);

  if (!has_cuda (gst_pad_get_pad_template_caps (filter->sinkpads->data))) {
    g_test_skip ("The build has no CUDA memory");
    return;
  }
  g_assert_true (gst_element_link_filtered (element_named (pipeline, "decoder"),
      element_named (pipeline, "convert"), caps));
}

/* What comes out, with a real decoder. */

typedef struct {
  const gchar *name, *needs;
  const gchar *chain; /* This starts at a parser, and ends in system memory. */
  gboolean takes_cuda, gives_cuda; /* These are of the element "a". */
} Case;

#define DECODER "nvh264dec ! "
#define HALF " ! video/x-raw,width=100,height=76"
#define DOWNLOAD " ! cudadownload ! video/x-raw"

static const Case cases[] = {
  { "nothing", "", "nvh264dec" FILTER DOWNLOAD, TRUE, TRUE },
  { "plumbing", "",
      DECODER "queue ! tee ! identity ! capsfilter" FILTER
              " ! queue ! tee" DOWNLOAD,
      TRUE, TRUE },
  { "decodebin", "", "decodebin" FILTER, TRUE },
  { "videorate", "videorate",
      DECODER "videorate" FILTER " ! video/x-raw,framerate=60/1", TRUE },
  { "asked-for", "videocrop", DECODER "videocrop left=6 ! " CUDA_CAPS FILTER,
      TRUE },
  { "videoscale", "", DECODER "videoscale" FILTER HALF },
  { "videoscale-queued", "",
      DECODER "queue ! videoscale ! tee ! queue" FILTER HALF },
  { "videoscale-decodebin", "", "decodebin ! videoscale" FILTER HALF },
  { "videoconvert", "",
      DECODER "videoconvert" FILTER " ! video/x-raw,format=Y444" },
  { "videocrop", "videocrop", DECODER "videocrop left=6" FILTER },
  { "videoflip", "videoflip", DECODER "videoflip method=clockwise" FILTER },
  { "videobalance", "videobalance", DECODER "videobalance hue=0.5" FILTER },
  { "deinterlace", "deinterlace", DECODER "deinterlace" FILTER },
  { "deinterlace-decodebin", "deinterlace",
      "decodebin ! queue ! deinterlace" FILTER },
  { "deinterlace-beside", "deinterlace",
      DECODER BRANCH " ! fakesink t. ! queue ! deinterlace" },
  { "deinterlace-after", "deinterlace",
      "nvh264dec" FILTER " ! deinterlace" DOWNLOAD, TRUE },
};

static GstElement *
play (const gchar *chain)
{
  GstElement *pipeline = pipeline_new (
      "filesrc name=file ! h264parse ! %s ! appsink name=out sync=false",
      chain);

  g_object_set (element_named (pipeline, "file"), "location",
      g_test_get_filename (G_TEST_DIST, "data", "interlaced.h264", NULL), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  return pipeline;
}

/* Returns NULL at the end. */
static GstSample *
pull (GstElement *pipeline)
{
  GstAppSink *sink = GST_APP_SINK (element_named (pipeline, "out"));
  const GstClockTime deadline = gst_util_get_timestamp () + RIG_TIMEOUT;

  for (;;) {
    GstSample *sample = gst_app_sink_try_pull_sample (sink, 10 * GST_MSECOND);

    g_assert_cmpstr (bus_error (GST_ELEMENT_BUS (pipeline)), ==, "");
    if (sample || gst_app_sink_is_eos (sink))
      return sample;
    g_assert_cmpuint (gst_util_get_timestamp (), <, deadline);
  }
}

/* Returns `chain` with system memory throughout. */
static gchar *
in_system_memory (const gchar *chain)
{
  GString *text = g_string_new (chain);

  g_string_replace (text, "decodebin", "nvh264dec", 0);
  g_string_replace (text, "nvh264dec", "nvh264dec ! video/x-raw", 0);
  g_string_replace (text, CUDA_CAPS, "identity", 0);
  g_string_replace (text, DOWNLOAD, " ! video/x-raw", 0);
  return g_string_free (text, FALSE);
}

static void
test_case (gconstpointer data)
{
  const Case *test = data;

  if (!have_cuda () || !have_elements ("h264parse nvh264dec") ||
      !have_elements (test->needs))
    return;
  share_cuda_context ();

  /* This makes it the choice of decodebin. */
  g_autoptr (GstPluginFeature)
      decoder = gst_registry_lookup_feature (gst_registry_get (), "nvh264dec");
  gst_plugin_feature_set_rank (decoder, 2 * GST_RANK_PRIMARY);

  g_autofree gchar *plain = in_system_memory (test->chain);
  g_autoptr (GstElement) reference = play (plain);
  g_autoptr (GstElement) pipeline = play (test->chain);
  guint frames = 0;
  for (;; frames++) {
    g_autoptr (GstSample) expected = pull (reference);
    g_autoptr (GstSample) actual = pull (pipeline);

    g_assert_cmpint (!actual, ==, !expected);
    if (!actual)
      break;

    const GstCaps *caps = gst_sample_get_caps (actual);
    g_assert_true (gst_caps_is_equal (caps, gst_sample_get_caps (expected)));
    assert_filtered ("", caps, gst_sample_get_buffer (expected),
        gst_sample_get_buffer (actual));
  }
  /* Deinterlacing makes a frame of each field. */
  g_assert_cmpuint (frames, >=,
      strstr (test->chain, "deinterlace") ? 2 * FRAMES - 2 : FRAMES);

  GstElement *filter = element_named (pipeline, "a");
  g_test_message ("%u frames, stats %s", frames, element_stats (filter));
  g_assert_cmpint (has_cuda (gst_pad_get_current_caps (filter->sinkpads->data)),
      ==, test->takes_cuda);
  g_assert_cmpint (has_cuda (gst_pad_get_current_caps (filter->srcpads->data)),
      ==, test->gives_cuda);
  pipeline_stop (reference);
  pipeline_stop (pipeline);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  /* Opening a GPU for each test would take most of the time. */
  g_autoptr (Rig) keeps_device_open = rig_new ("histeq", NULL, 0, 0);

  gst_element_register (NULL, "standin", GST_RANK_NONE, stand_in_get_type ());
  g_test_add_func ("/offers/chains", test_offers);
  g_test_add_func ("/offers/links-backwards", test_links_backwards);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *path = g_strconcat ("/decoded/", cases[i].name, NULL);
    g_test_add_data_func (path, &cases[i], test_case);
  }
  return g_test_run ();
}
