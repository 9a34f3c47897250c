/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the flags and metas that come with a buffer: which ones the elements
 * obey, and which ones they pass on. */

#include "rig.h"

#define CHAIN "medianfilter ! minmaxfilter ! bilateral ! histeq ! cameradenoise"

static void
test_descriptions_pass (void)
{
  const guint flags = GST_BUFFER_FLAG_DELTA_UNIT | GST_BUFFER_FLAG_MARKER |
      GST_VIDEO_BUFFER_FLAG_TFF;
  g_autoptr (Rig) rig = rig_new (CHAIN, "NV12", 66, 34);

  for (guint frame = 0; frame < 4; frame++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, frame);
    GST_BUFFER_FLAG_SET (in, flags);
    GST_BUFFER_OFFSET (in) = 40 + frame;
    gst_buffer_add_video_region_of_interest_meta (in, "face", frame, 2, 3, 4);

    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    g_assert_cmpuint (GST_BUFFER_PTS (out), ==, frame * GST_SECOND / 30);
    g_assert_cmpuint (GST_BUFFER_DURATION (out), ==, GST_SECOND / 30);
    g_assert_cmpuint (GST_BUFFER_OFFSET (out), ==, 40 + frame);
    g_assert_cmphex (GST_BUFFER_FLAGS (out) & flags, ==, flags);
    g_assert_cmpuint (gst_buffer_get_n_meta (out,
                          GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
        ==, 1);
    g_assert_cmpuint (
        gst_buffer_get_video_region_of_interest_meta_id (out, 0)->x, ==, frame);
  }
}

static void
test_input_is_released (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter", "NV12", 66, 34);
  g_autoptr (GstBuffer) pooled = gst_buffer_new ();
  GstBuffer *in = video_random (rig->caps, 1);

  gst_buffer_add_parent_buffer_meta (in, pooled);
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (rig->harness, in);
  g_assert_nonnull (out);
  g_assert_cmpint (GST_MINI_OBJECT_REFCOUNT_VALUE (pooled), ==, 1);
}

/* The frames around a gap come out as they would without it. */
static void
test_empty_gap (void)
{
  g_autoptr (Rig) rig = rig_new (CHAIN, "NV12", 66, 34);
  g_autoptr (Rig) without = rig_new ("histeq smoothing=1", "NV12", 66, 34);
  g_autoptr (Rig) with = rig_new (without->chain, "NV12", 66, 34);
  g_autoptr (GstBuffer) gap = gst_buffer_new ();

  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  for (guint frame = 0; frame < 3; frame++) {
    g_autoptr (GstBuffer) passed = rig_filter (rig, gap);
    g_assert_cmpuint (gst_buffer_get_size (passed), ==, 0);
    g_assert_true (GST_BUFFER_FLAG_IS_SET (passed, GST_BUFFER_FLAG_GAP));
    g_assert_cmpuint (GST_BUFFER_PTS (passed), ==, frame * GST_SECOND / 15);

    g_autoptr (GstBuffer) in = video_random (rig->caps, frame);
    gst_buffer_memset (in, 0, 9, (gsize) 700 * frame);
    gst_buffer_unref (rig_filter (rig, in));
    gst_buffer_unref (rig_filter (with, gap));
    without->frames++;
    g_autoptr (GstBuffer) expected = rig_filter (without, in);
    g_autoptr (GstBuffer) out = rig_filter (with, in);
    assert_filtered ("", rig->caps, expected, out);
  }

  GST_BUFFER_FLAG_UNSET (gap, GST_BUFFER_FLAG_GAP);
  g_assert_cmpint (rig_push (rig, gap), ==, GST_FLOW_ERROR);
  assert_contains (bus_error (rig->bus), "holds 0 bytes");
}

/* videorate flags the frames that it repeats. */
static void
test_gap_with_a_frame (void)
{
  static const gchar *const chains[] = { "medianfilter radius=0",
    "medianfilter", "histeq" };

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autoptr (Rig) rig = rig_new (chains[i], "NV12", 66, 34);
    g_autoptr (GstBuffer) in = video_random (rig->caps, i);

    GST_BUFFER_FLAG_SET (in, GST_BUFFER_FLAG_GAP);
    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    assert_filtered (chains[i], rig->caps, in, out);
    g_assert_cmpint (GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_GAP), ==,
        i == 0);
  }
}

#define STORED_WIDTH 48
#define STORED_HEIGHT 32

typedef struct {
  const gchar *format;
  GstVideoRectangle crop; /* The crop meta asks for this. */
  GstVideoRectangle frame; /* This part of the stored picture comes out. */
  GstVideoRectangle rest; /* The output's crop meta, if any, asks for this. */
} Crop;

static GstBuffer *
stored_picture (const Crop *crop, const GstCaps *stored)
{
  GstVideoInfo info = video_info (stored);
  GstBuffer *buffer = video_random (stored, 1);

  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (&info),
      STORED_WIDTH, STORED_HEIGHT, GST_VIDEO_INFO_N_PLANES (&info), info.offset,
      info.stride);

  GstVideoCropMeta *meta = gst_buffer_add_video_crop_meta (buffer);
  meta->x = crop->crop.x;
  meta->y = crop->crop.y;
  meta->width = crop->crop.w;
  meta->height = crop->crop.h;
  return buffer;
}

static void
check_crop (const Crop *crop, const gchar *element)
{
  const GstVideoRectangle *frame = &crop->frame;
  g_autoptr (Rig) rig = rig_new (element, crop->format, frame->w, frame->h);
  g_autoptr (GstCaps)
      stored = video_caps (crop->format, STORED_WIDTH, STORED_HEIGHT);
  g_autoptr (GstBuffer) in = stored_picture (crop, stored);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);
  g_auto (ClfFrame) whole = video_to_picture (in, stored);
  g_auto (ClfFrame) actual = video_to_picture (out, rig->caps);
  g_auto (ClfFrame) expected = video_to_picture (out, rig->caps);
  const Filter filter = description_filter (element);

  for (guint i = 0; i < expected.n_planes; i++) {
    const ClfPlane *plane = &expected.planes[i];
    for (guint at = 0; at < plane->width * plane->height; at++) {
      const guint x = at % plane->width;
      const guint y = at / plane->width;
      clf_frame_set (&expected, i, x, y,
          clf_frame_get (&whole, i, x + (frame->x >> plane->log2_sub_x),
              y + (frame->y >> plane->log2_sub_y)));
    }
  }
  reference_run (&filter, &expected, &expected);
  g_autofree gchar *difference = pictures_differ (&actual, &expected, 0);
  g_assert_cmpstr (difference, ==, NULL);

  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (out);
  GstVideoRectangle rest = { 0 };
  if (meta)
    rest = (GstVideoRectangle){ (gint) meta->x, (gint) meta->y,
      (gint) meta->width, (gint) meta->height };
  /* A neutral element may pass the whole picture on, with both its metas. */
  g_assert_cmpmem (&rest, sizeof (rest),
      gst_buffer_get_video_meta (out) ? &crop->crop : &crop->rest,
      sizeof (rest));
}

static void
test_crop (void)
{
  static const Crop crops[] = {
    /* A decoder negotiates the cropped size. */
    { "NV12", { 6, 4, 36, 20 }, { 6, 4, 36, 20 } },
    { "NV12", { 0, 0, 36, 20 }, { 0, 0, 36, 20 } },
    { "NV12", { 11, 11, 37, 21 }, { 11, 11, 37, 21 } },
    { "I420", { 5, 3, 36, 20 }, { 5, 3, 36, 20 } },
    { "P010_10LE", { 6, 4, 36, 20 }, { 6, 4, 36, 20 } },
    { "RGB", { 5, 3, 37, 21 }, { 5, 3, 37, 21 } },
    { "YUY2", { 6, 3, 36, 20 }, { 6, 3, 36, 20 } },
    { "YUY2", { 7, 3, 36, 20 }, { 6, 3, 36, 20 } },
    /* An application may leave the cropping to its sink. */
    { "NV12", { 6, 4, 36, 20 }, { 0, 0, 48, 32 }, { 6, 4, 36, 20 } },
    { "NV12", { 20, 4, 10, 10 }, { 12, 4, 36, 20 }, { 8, 0, 10, 10 } },
    /* These reach beyond the picture. */
    { "NV12", { 40, 30, 20, 20 }, { 0, 0, 48, 32 }, { 40, 30, 8, 2 } },
    { "NV12", { G_MAXINT, 4, 36, 20 }, { 12, 4, 36, 20 } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (crops); i++) {
    g_test_message ("Crop %u", i);
    check_crop (&crops[i], "minmaxfilter");
    check_crop (&crops[i], "minmaxfilter radius=0");
  }
}

static void
test_interlaced_by_video_meta (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter", NULL, 0, 0);
  g_autoptr (GstCaps) interleaved = video_caps ("NV12", 36, 24);
  GstCaps *mixed = gst_caps_copy (interleaved);

  gst_caps_set_simple (interleaved, "interlace-mode", G_TYPE_STRING,
      "interleaved", NULL);
  gst_caps_set_simple (mixed, "interlace-mode", G_TYPE_STRING, "mixed", NULL);
  rig_set_caps (rig, mixed);

  g_autoptr (GstBuffer) in = video_random (interleaved, 1);
  gst_buffer_add_video_meta (in, GST_VIDEO_FRAME_FLAG_INTERLACED,
      GST_VIDEO_FORMAT_NV12, 36, 24);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);
  assert_filtered (rig->chain, interleaved, in, out);
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_func ("/metadata/descriptions-pass", test_descriptions_pass);
  g_test_add_func ("/metadata/input-is-released", test_input_is_released);
  g_test_add_func ("/metadata/gap/empty", test_empty_gap);
  g_test_add_func ("/metadata/gap/with-a-frame", test_gap_with_a_frame);
  g_test_add_func ("/metadata/crop", test_crop);
  g_test_add_func ("/metadata/interlaced-by-video-meta",
      test_interlaced_by_video_meta);
  return rig_run_tests ();
}
