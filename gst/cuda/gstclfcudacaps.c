/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides where the elements offer and choose CUDA memory. */

#include "gstclfcuda.h"
#include "gstclfcudadriver.h"
#include "gstclfcudaneighbours.h"

/* GStreamer's allocator has layouts for these formats only. It also has one for
 * NV21, which is a row short at odd heights. */
#define FORMATS_1_22 \
  "NV12, P010_10LE, I420, YV12, P016_LE, I420_10LE, Y42B, I422_10LE, " \
  "I422_12LE, Y444, Y444_16LE, YUY2, UYVY, RGBA, BGRA, RGBx, BGRx, ARGB, " \
  "ABGR, RGB, BGR, RGBP, BGRP, GBR, GBRA"
#define FORMATS_1_24 \
  FORMATS_1_22 ", P012_LE, I420_12LE, Y444_10LE, Y444_12LE, GBR_10LE, " \
               "GBR_12LE, GBR_16LE"
#if GST_CHECK_VERSION(1, 26, 0)
#define OUTPUT_FORMATS FORMATS_1_24 ", VUYA"
#elif GST_CHECK_VERSION(1, 24, 0)
#define OUTPUT_FORMATS FORMATS_1_24
#else
#define OUTPUT_FORMATS FORMATS_1_22
#endif

/* Returns the raw video of `caps`, moved to CUDA memory. */
static GstCaps *
in_cuda_memory (GstCaps *caps)
{
  GstCaps *moved = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);
    if (gst_structure_has_name (structure, "video/x-raw"))
      moved = gst_caps_merge_structure_full (moved,
          gst_structure_copy (structure),
          gst_caps_features_from_string (GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  }
  return moved;
}

GstCaps *
gst_clf_cuda_template_caps (GstCaps *caps, GstPadDirection direction)
{
  g_autoptr (GstCaps) formats = gst_caps_from_string (direction == GST_PAD_SRC
          ? "video/x-raw, format = (string) { " OUTPUT_FORMATS " }"
          : "video/x-raw");
  g_autoptr (GstCaps) allowed = gst_caps_intersect (formats, caps);

  return in_cuda_memory (allowed);
}

GstCaps *
gst_clf_cuda_transform_caps (GstCaps *caps, GstPad *pad,
    const ClfDevice *device)
{
  const gboolean can_share = !device ||
      (clf_device_can_import (device, CLF_HANDLE_OPAQUE_FD) &&
          clf_device_get_uuid (device) && gst_clf_cuda_driver ());
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (can_share || !gst_clf_caps_are_cuda (caps, i))
      result = gst_caps_merge_structure (result,
          gst_structure_copy (gst_caps_get_structure (caps, i)));
  }
  if (!can_share)
    return result;
  /* NVIDIA's decoders take CUDA memory wherever it is offered. On the source
   * pad the choice is ours; see gst_clf_cuda_is_preferred(). */
  if (GST_PAD_IS_SINK (pad) &&
      gst_clf_cuda_survey_neighbours (pad).need_system_memory)
    return result;
  return gst_caps_merge (result, in_cuda_memory (result));
}

/* Returns the CUDA context that is used beyond `pad`, or NULL. */
static GstContext *
query_context (GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  GstContext *context = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &context);
  return context ? gst_context_ref (context) : NULL;
}

/* Another of these filters gets system memory, which it reads on the device. */
gboolean
gst_clf_cuda_is_preferred (GstPad *srcpad)
{
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (srcpad, NULL);
  const GstClfCudaNeighbours neighbours =
      gst_clf_cuda_survey_neighbours (srcpad);
  const gboolean is_listed_first = gst_caps_get_size (caps) > 0 &&
      gst_clf_caps_are_cuda (caps, 0);

  return !neighbours.need_system_memory &&
      (neighbours.work_with_cuda || is_listed_first);
}

gchar *
gst_clf_cuda_find_gpu (GstElement *element)
{
  g_autoptr (GstContext) context = query_context (element->sinkpads->data);
  GstCudaContext *cuda = NULL;

  if (!context)
    context = query_context (element->srcpads->data);
  if (!context)
    context = gst_element_get_context (element, GST_CUDA_CONTEXT_TYPE);
  if (!context || !gst_clf_cuda_driver () ||
      !gst_cuda_handle_set_context (element, context, -1, &cuda))
    return NULL;

  gchar *uuid = gst_clf_cuda_uuid (gst_clf_cuda_ordinal_of_context (cuda));
  gst_object_unref (cuda);
  return uuid;
}
