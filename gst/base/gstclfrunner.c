/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfrunner.h"

#include "cuda/gstclfcuda.h"

#define GST_CAT_DEFAULT gst_clf_filter_debug
GST_DEBUG_CATEGORY_EXTERN (GST_CAT_DEFAULT);

struct GstClfRunner {
  ClfDevice *device;
  gboolean is_on_cpu;
  GstClfAllocator *allocator;
  ClfStream *stream;

  /* The first frame of a layout may wait for builds. Other threads leave the
   * stream alone until it is through, and take the lock afterwards. */
  GMutex lock;
  gboolean has_kernels;

  /* Only the streaming thread uses these. */
  GstElement *owner;
  GQueue warnings;
  GstClfLayout input_layout;
  ClfBuffer *copy; /* This holds an input that cannot be used where it is. */
  gsize copy_size;
  GstClfCudaInput *cuda_input;
  GstBuffer *busy_input; /* See hold_input(). */
};

/* Warnings are posted once the lock is free, because a synchronous bus handler
 * may read a property. */
static void
keep_warning (const gchar *message, gpointer warnings)
{
  g_queue_push_tail (warnings, g_strdup (message));
}

static void
post_warnings (GstClfRunner *self)
{
  while (!g_queue_is_empty (&self->warnings)) {
    g_autofree gchar *message = g_queue_pop_head (&self->warnings);
    GST_ELEMENT_WARNING (self->owner, LIBRARY, FAILED, ("%s", message), (NULL));
  }
}

static void
log_line (const gchar *line, gpointer owner)
{
  GST_INFO_OBJECT (owner, "%s", line);
}

static gboolean
is_cpu (const ClfDevice *device)
{
  g_autoptr (GPtrArray) devices = clf_device_enumerate (NULL);
  const guint index = clf_device_get_index (device);

  return devices && index < devices->len &&
      ((const ClfDeviceDescription *) devices->pdata[index])->kind ==
      CLF_DEVICE_CPU;
}

GstClfRunner *
gst_clf_runner_new (ClfDevice *device, GstElement *owner)
{
  GstClfRunner *self = g_atomic_rc_box_new0 (GstClfRunner);

  self->device = clf_device_ref (device);
  self->is_on_cpu = is_cpu (device);
  self->allocator = gst_clf_allocator_new (device, owner);
  self->stream = clf_stream_new (device);
  self->owner = owner;
  clf_stream_set_warning_func (self->stream, keep_warning, &self->warnings);
  clf_stream_set_log_func (self->stream, log_line, owner);
  g_mutex_init (&self->lock);
  return self;
}

GstClfRunner *
gst_clf_runner_ref (GstClfRunner *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_runner (gpointer data)
{
  GstClfRunner *self = data;

  clf_stream_free (self->stream);
  g_clear_pointer (&self->copy, clf_buffer_free);
  g_clear_pointer (&self->cuda_input, gst_clf_cuda_input_free);
  gst_clear_buffer (&self->busy_input);
  gst_object_unref (self->allocator);
  clf_device_unref (self->device);
  g_mutex_clear (&self->lock);
}

void
gst_clf_runner_unref (GstClfRunner *self)
{
  g_atomic_rc_box_release_full (self, clear_runner);
}

ClfDevice *
gst_clf_runner_get_device (const GstClfRunner *self)
{
  return self->device;
}

GstClfAllocator *
gst_clf_runner_get_allocator (const GstClfRunner *self)
{
  return self->allocator;
}

void
gst_clf_runner_set_flushing (GstClfRunner *self, gboolean flushing)
{
  clf_stream_set_flushing (self->stream, flushing);
}

gboolean
gst_clf_runner_read_noise (GstClfRunner *self, gdouble *sigma)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->has_kernels && clf_stream_read_noise (self->stream, sigma, NULL);
}

void
gst_clf_runner_reset (GstClfRunner *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  clf_stream_reset (self->stream);
}

static void
set_has_kernels (GstClfRunner *self, gboolean has_kernels)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_kernels = has_kernels;
}

/* Points `frame` at the buffer's memory, if that belongs to the device. */
static gboolean
attach (const GstClfRunner *self, ClfFrame *frame, GstBuffer *buffer)
{
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

  frame->buffer = gst_buffer_n_memory (buffer) == 1
      ? gst_clf_memory_peek (memory, self->device)
      : NULL;
  for (guint i = 0; frame->buffer && i < frame->n_planes; i++)
    frame->planes[i].offset += memory->offset;
  return frame->buffer != NULL;
}

static gboolean
refuse_unmappable (const gchar *which, GError **error)
{
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
      "Could not map the %s frame", which);
  return FALSE;
}

/* Points `src` at a copy of `in`. gst_buffer_map() would join several memories
 * too, but in a new allocation for each frame, which aborts the process when it
 * fails. */
static gboolean
copy_input (GstClfRunner *self, ClfFrame *src, GstBuffer *in, GError **error)
{
  if (self->copy_size != src->size) {
    g_clear_pointer (&self->copy, clf_buffer_free);
    self->copy = clf_buffer_new (self->device, src->size);
    self->copy_size = src->size;
  }

  gpointer data = clf_buffer_map (self->copy, TRUE, error);
  if (!data)
    return FALSE;
  const gsize copied = gst_buffer_extract (in, 0, data, src->size);
  clf_buffer_unmap (self->copy, TRUE);
  src->buffer = self->copy;
  return copied == src->size || refuse_unmappable ("input", error);
}

/* A camera's or a decoder's memory may be mapped without a cache, and nothing
 * tells whether it is. Kernels on a CPU would read each sample through that
 * mapping many times. For a GPU, the CPU reads a frame at most once anyway. */
static gboolean
may_be_slow_to_read (const GstClfRunner *self, GstMemory *memory)
{
  return self->is_on_cpu &&
      !gst_memory_is_type (memory, GST_ALLOCATOR_SYSMEM) &&
      !GST_IS_CLF_ALLOCATOR (memory->allocator);
}

/* Points `src` at the samples of `in`. If that sets its `data`, the caller has
 * to unmap `map`. */
static gboolean
open_input (GstClfRunner *self, ClfFrame *src, GstBuffer *in, GstMapInfo *map,
    GError **error)
{
  GstMemory *memory = gst_buffer_peek_memory (in, 0);

  if (attach (self, src, in))
    return TRUE;
  if (gst_buffer_n_memory (in) > 1 || may_be_slow_to_read (self, memory))
    return copy_input (self, src, in, error);
  if (!gst_clf_cuda_open_input (&self->cuda_input, memory, self->device,
          src->size, &src->buffer, error))
    return FALSE;
  if (src->buffer)
    return TRUE;
  if (!gst_buffer_map (in, map, GST_MAP_READ))
    return refuse_unmappable ("input", error);
  src->data = map->data;
  return TRUE;
}

/* Does the same for the output. That may come from the pool of a device that
 * the element has left, and then CUDA memory has to be mapped. */
static gboolean
open_output (const GstClfRunner *self, ClfFrame *dst, GstBuffer *out,
    GstMapInfo *map, GError **error)
{
  GstMemory *memory = gst_buffer_peek_memory (out, 0);

  if (GST_IS_CLF_ALLOCATOR (memory->allocator)) {
    if (!gst_clf_memory_peek (memory, self->device))
      gst_buffer_replace_all_memory (out,
          gst_allocator_alloc (GST_ALLOCATOR (self->allocator), memory->size,
              NULL));
    gst_clf_memory_mark_result (gst_buffer_peek_memory (out, 0));
    return attach (self, dst, out);
  }
  if (!gst_clf_cuda_open_output (memory, self->device, dst->size, &dst->buffer,
          error))
    return FALSE;
  if (dst->buffer)
    return TRUE;
  if (!gst_buffer_map (out, map, GST_MAP_WRITE))
    return refuse_unmappable ("output", error);
  dst->data = map->data;
  gst_clf_allocator_count_download (self->allocator);
  return TRUE;
}

/* Filters into a frame that nobody sees, so that leaving a neutral setting does
 * not have to wait for a compiler. */
static gboolean
build_kernels (GstClfRunner *self, const GstClfCall *call, const ClfFrame *src,
    GError **error)
{
  ClfFrame unseen = gst_clf_layout_to_frame (call->layout, src->interlaced);
  g_autoptr (ClfBuffer)
      buffer = unseen.buffer = clf_buffer_new (self->device, unseen.size);

  return call->apply (self->stream, src, &unseen, call->params, error);
}

/* The download is left to whoever maps the result. NVIDIA's driver overlaps it
 * with uploads only if it is not queued in advance. */
static gboolean
write_output (GstClfRunner *self, const GstClfCall *call, const ClfFrame *src,
    GError **error)
{
  const GstClfLayout layout =
      gst_clf_layout_of_buffer (call->layout, call->out);
  ClfFrame dst = gst_clf_layout_to_frame (&layout, src->interlaced);
  GstMapInfo map = GST_MAP_INFO_INIT;

  if (!open_output (self, &dst, call->out, &map, error))
    return FALSE;

  const gboolean ok = call->neutral
      ? clf_copy (self->stream, src, &dst, error)
      : call->apply (self->stream, src, &dst, call->params, error);
  if (dst.data)
    gst_buffer_unmap (call->out, &map);
  return ok &&
      gst_clf_cuda_close_output (gst_buffer_peek_memory (call->out, 0), error);
}

/* A filter that reuses a buffer has to wait for the kernels that read it. If
 * that filter has another thread, as before a tee, it may be feeding faster
 * branches too. So its buffer stays out of the pool until the next frame's
 * throttle. */
static void
hold_input (GstClfRunner *self, const GstClfCall *call)
{
  const GQuark quark = g_quark_from_static_string ("GstClfWriter");
  const GThread *writer =
      gst_mini_object_get_qdata (GST_MINI_OBJECT (call->in), quark);

  gst_buffer_replace (&self->busy_input,
      writer && writer != g_thread_self () ? call->in : NULL);
  gst_mini_object_set_qdata (GST_MINI_OBJECT (call->out), quark,
      g_thread_self (), NULL);
}

static gboolean
submit (GstClfRunner *self, const GstClfCall *call, const ClfFrame *src,
    GError **error)
{
  g_autoptr (GMutexLocker)
      locker = self->has_kernels ? g_mutex_locker_new (&self->lock) : NULL;

  if (call->neutral && !self->has_kernels &&
      !build_kernels (self, call, src, error))
    return FALSE;
  if (call->neutral)
    clf_stream_reset (self->stream);
  if (call->out == call->in)
    return TRUE;
  if (!write_output (self, call, src, error) ||
      !clf_stream_throttle (self->stream, error))
    return FALSE;
  hold_input (self, call);
  return TRUE;
}

gboolean
gst_clf_runner_run (GstClfRunner *self, const GstClfCall *call,
    gboolean *uploaded, GError **error)
{
  const GstClfLayout layout = gst_clf_layout_of_buffer (call->layout, call->in);
  ClfFrame src = gst_clf_layout_to_frame (&layout,
      gst_clf_layout_is_interlaced (&layout, call->in));
  GstMapInfo map = GST_MAP_INFO_INIT;

  if (!gst_clf_layout_check_buffer (call->layout, call->in, error))
    return FALSE;
  if (self->has_kernels &&
      !gst_clf_layout_is_equal (&layout, &self->input_layout))
    set_has_kernels (self, FALSE);
  self->input_layout = layout;

  const gboolean needs_samples = call->out != call->in || !self->has_kernels;
  if (needs_samples && !open_input (self, &src, call->in, &map, error))
    return FALSE;
  *uploaded = call->out != call->in &&
      !(src.buffer && clf_buffer_is_on_device (src.buffer, self->device));

  const gboolean ok = submit (self, call, &src, error);
  if (src.data)
    gst_buffer_unmap (call->in, &map);
  if (ok)
    set_has_kernels (self, TRUE);
  post_warnings (self);
  return ok;
}
