/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A build without CUDA memory offers no caps for it, and maps all foreign
 * memory on the CPU. */

#include "gstclfcuda.h"

GstCaps *
gst_clf_cuda_template_caps (GstCaps *caps, GstPadDirection direction)
{
  return gst_caps_new_empty ();
}

GstCaps *
gst_clf_cuda_transform_caps (GstCaps *caps, GstPad *pad,
    const ClfDevice *device)
{
  return gst_caps_ref (caps);
}

gboolean
gst_clf_cuda_is_preferred (GstPad *srcpad)
{
  return FALSE;
}

gchar *
gst_clf_cuda_find_gpu (GstElement *element)
{
  return NULL;
}

GstBufferPool *
gst_clf_cuda_pool_new (GstElement *element, GstClfAllocator *allocator,
    GstQuery *query, GError **error)
{
  g_assert_not_reached ();
}

gboolean
gst_clf_cuda_open_input (GstClfCudaInput **input, GstMemory *memory,
    ClfDevice *device, gsize size, ClfBuffer **buffer, GError **error)
{
  *buffer = NULL;
  return TRUE;
}

void
gst_clf_cuda_input_free (GstClfCudaInput *input)
{
}

gboolean
gst_clf_cuda_open_output (GstMemory *memory, ClfDevice *device, gsize size,
    ClfBuffer **buffer, GError **error)
{
  *buffer = NULL;
  return TRUE;
}

gboolean
gst_clf_cuda_close_output (GstMemory *memory, GError **error)
{
  return TRUE;
}
