/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings frames in CUDA memory in reach of the filters. */

#include "gstclfcudamemory.h"

struct GstClfCudaInput {
  GstCudaContext *context;
  gsize size;
  gboolean is_on_device; /* The context is on the filter's GPU. */
  /* The bridges take turns, so that a copy overlaps the last frame's kernels.
   */
  GstClfCudaBridge *bridges[2];
  guint frames;
};

static GstClfCudaInput *
input_new (GstCudaContext *context, const ClfDevice *device, gsize size)
{
  GstClfCudaInput *self = g_new0 (GstClfCudaInput, 1);

  self->context = gst_object_ref (context);
  self->size = size;
  self->is_on_device = clf_device_can_import (device, CLF_HANDLE_OPAQUE_FD) &&
      gst_clf_cuda_ordinal_of_device (device) ==
          gst_clf_cuda_ordinal_of_context (context);
  return self;
}

void
gst_clf_cuda_input_free (GstClfCudaInput *input)
{
  for (guint i = 0; i < G_N_ELEMENTS (input->bridges); i++)
    g_clear_pointer (&input->bridges[i], gst_clf_cuda_bridge_free);
  gst_object_unref (input->context);
  g_free (input);
}

static ClfBuffer *
load (GstClfCudaInput *self, GstMemory *memory, ClfDevice *device,
    GError **error)
{
  GstClfCudaBridge **bridge = &self->bridges[self->frames++ % 2];
  GstMapInfo map;

  if (!*bridge)
    *bridge =
        gst_clf_cuda_bridge_new (self->context, device, self->size, error);
  if (!*bridge)
    return NULL;
  if (!gst_memory_map (memory, &map, GST_MAP_READ | GST_MAP_CUDA)) {
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
        "Could not map the input frame for CUDA");
    return NULL;
  }

  const gboolean ok =
      gst_clf_cuda_bridge_load (*bridge, memory, map.data, error);
  gst_memory_unmap (memory, &map);
  return ok ? gst_clf_cuda_bridge_get_buffer (*bridge) : NULL;
}

gboolean
gst_clf_cuda_open_input (GstClfCudaInput **input, GstMemory *memory,
    ClfDevice *device, gsize size, ClfBuffer **buffer, GError **error)
{
  *buffer = NULL;
  if (!gst_is_cuda_memory (memory) || !gst_clf_cuda_driver ())
    return TRUE;
  /* Somebody may have cut bytes off the start of a result. */
  if (memory->offset == 0)
    *buffer = gst_clf_cuda_memory_peek (memory, device);
  if (*buffer)
    return TRUE;

  GstCudaContext *context = GST_CUDA_MEMORY_CAST (memory)->context;
  if (*input && ((*input)->context != context || (*input)->size != size))
    g_clear_pointer (input, gst_clf_cuda_input_free);
  if (!*input)
    *input = input_new (context, device, size);
  if (!(*input)->is_on_device)
    return TRUE;
  *buffer = load (*input, memory, device, error);
  return *buffer != NULL;
}
