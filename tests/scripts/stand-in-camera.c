/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A plugin with a v4l2src that needs no camera. It offers the caps in
 * $CAMERA_CAPS in their order, and repeats the file frame.jpg or frame.yuy2.
 * After $CAMERA_FRAMES frames, if that is set, it freezes. */

#include <gst/base/gstpushsrc.h>

#define FRAME_DURATION (GST_SECOND / 25)

G_DECLARE_FINAL_TYPE (StandInCamera, stand_in_camera, STAND_IN, CAMERA,
    GstPushSrc)

struct _StandInCamera {
  GstPushSrc parent;
  guint64 frames;
};

G_DEFINE_TYPE (StandInCamera, stand_in_camera, GST_TYPE_PUSH_SRC)

static GstFlowReturn
create (GstPushSrc *source, GstBuffer **frame)
{
  StandInCamera *camera = STAND_IN_CAMERA (source);
  g_autoptr (GstCaps)
      caps = gst_pad_get_current_caps (GST_BASE_SRC_PAD (source));
  const gboolean jpeg =
      gst_structure_has_name (gst_caps_get_structure (caps, 0), "image/jpeg");
  const gchar *limit = g_getenv ("CAMERA_FRAMES");
  gchar *bytes;
  gsize size;

  if (!g_file_get_contents (jpeg ? "frame.jpg" : "frame.yuy2", &bytes, &size,
          NULL))
    return GST_FLOW_ERROR;
  *frame = gst_buffer_new_wrapped (bytes, size);
  GST_BUFFER_PTS (*frame) = camera->frames * FRAME_DURATION;
  GST_BUFFER_DURATION (*frame) = FRAME_DURATION;
  if (limit && camera->frames >= g_ascii_strtoull (limit, NULL, 10))
    GST_BUFFER_PTS (*frame) += 3600 * GST_SECOND;
  camera->frames++;
  return GST_FLOW_OK;
}

/* The base class holds each frame back until this time. */
static void
get_times (GstBaseSrc *source, GstBuffer *frame, GstClockTime *start,
    GstClockTime *end)
{
  *start = GST_BUFFER_PTS (frame);
  *end = *start + FRAME_DURATION;
}

static void
ignore_device (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
}

static void
stand_in_camera_init (StandInCamera *camera)
{
  gst_base_src_set_live (GST_BASE_SRC (camera), TRUE);
  gst_base_src_set_format (GST_BASE_SRC (camera), GST_FORMAT_TIME);
}

static GstCaps *
get_caps (GstBaseSrc *source, GstCaps *filter)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (g_getenv ("CAMERA_CAPS"));

  return filter
      ? gst_caps_intersect_full (filter, caps, GST_CAPS_INTERSECT_FIRST)
      : g_steal_pointer (&caps);
}

static void
stand_in_camera_class_init (StandInCameraClass *class)
{
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC,
      GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

  G_OBJECT_CLASS (class)->set_property = ignore_device;
  g_object_class_install_property (G_OBJECT_CLASS (class), 1,
      g_param_spec_string ("device", NULL, NULL, NULL, G_PARAM_WRITABLE));
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (class), &pad);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (class),
      "Stand-in camera", "Source/Video", "Repeats a frame", "gst-clfilters");
  GST_BASE_SRC_CLASS (class)->get_caps = get_caps;
  GST_BASE_SRC_CLASS (class)->get_times = get_times;
  GST_PUSH_SRC_CLASS (class)->create = create;
}

static gboolean
register_camera (GstPlugin *plugin)
{
  return gst_element_register (plugin, "v4l2src", GST_RANK_NONE,
      stand_in_camera_get_type ());
}

/* Under the real plugin's name, it takes that plugin's place. */
#define PACKAGE "gst-clfilters"
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, video4linux2,
    "A stand-in camera", register_camera, "0", "LGPL", PACKAGE, PACKAGE)
