/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfmemory.h"

#include <stdatomic.h>

GST_DEBUG_CATEGORY_STATIC (gst_clf_memory_debug);
#define GST_CAT_DEFAULT gst_clf_memory_debug

struct _GstClfAllocator {
  GstAllocator parent;
  ClfDevice *device;
  GWeakRef owner;
  _Atomic guint64 downloads;
  atomic_bool failed;
};

typedef struct {
  GstMemory parent;
  ClfBuffer *buffer; /* This is NULL in a shared part of a memory. */
  atomic_bool unread_result;
} GstClfMemory;

G_DEFINE_FINAL_TYPE (GstClfAllocator, gst_clf_allocator, GST_TYPE_ALLOCATOR)

static GstClfMemory *
whole (GstMemory *memory)
{
  return (GstClfMemory *) (memory->parent ? memory->parent : memory);
}

static GstMemory *
allocate (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstClfMemory *memory = g_new0 (GstClfMemory, 1);
  const gsize maxsize = params->prefix + size + params->padding;

  GST_DEBUG_OBJECT (allocator, "allocating %" G_GSIZE_FORMAT " bytes", maxsize);
  memory->buffer =
      clf_buffer_new (GST_CLF_ALLOCATOR (allocator)->device, maxsize);
  gst_memory_init (&memory->parent, params->flags, allocator, NULL, maxsize,
      params->align, params->prefix, size);
  return &memory->parent;
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  g_clear_pointer (&((GstClfMemory *) memory)->buffer, clf_buffer_free);
  g_free (memory);
}

static GstMemory *
share (GstMemory *memory, gssize offset, gssize size)
{
  GstClfMemory *part = g_new0 (GstClfMemory, 1);

  gst_memory_init (&part->parent,
      GST_MEMORY_FLAGS (memory) | GST_MEMORY_FLAG_READONLY, memory->allocator,
      &whole (memory)->parent, memory->maxsize, memory->align,
      memory->offset + offset, size < 0 ? memory->size - offset : (gsize) size);
  return &part->parent;
}

void
gst_clf_allocator_report_failure (GstClfAllocator *self, const GError *error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&self->owner);

  GST_ERROR_OBJECT (self, "%s", error->message);
  if (owner && !atomic_exchange (&self->failed, TRUE))
    GST_ELEMENT_ERROR (owner, RESOURCE, READ, ("%s", error->message), (NULL));
}

static gpointer
map (GstMemory *memory, GstMapInfo *info, gsize maxsize)
{
  GstClfAllocator *self = GST_CLF_ALLOCATOR (memory->allocator);
  g_autoptr (GError) error = NULL;
  gpointer data = clf_buffer_map (whole (memory)->buffer,
      (info->flags & GST_MAP_WRITE) != 0, &error);

  if (!data)
    gst_clf_allocator_report_failure (self, error);
  else if (atomic_exchange (&whole (memory)->unread_result, FALSE))
    self->downloads++;
  return data;
}

static void
unmap (GstMemory *memory, GstMapInfo *info)
{
  clf_buffer_unmap (whole (memory)->buffer, (info->flags & GST_MAP_WRITE) != 0);
}

static void
gst_clf_allocator_finalize (GObject *object)
{
  GstClfAllocator *self = GST_CLF_ALLOCATOR (object);

  clf_device_unref (self->device);
  g_weak_ref_clear (&self->owner);
  G_OBJECT_CLASS (gst_clf_allocator_parent_class)->finalize (object);
}

static void
gst_clf_allocator_class_init (GstClfAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_clf_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = allocate;
  GST_ALLOCATOR_CLASS (klass)->free = free_memory;
  GST_DEBUG_CATEGORY_INIT (GST_CAT_DEFAULT, "clfmemory", 0,
      "OpenCL frame memory");
}

static void
gst_clf_allocator_init (GstClfAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR (self);

  allocator->mem_type = "ClfMemory";
  allocator->mem_map_full = map;
  allocator->mem_unmap_full = unmap;
  allocator->mem_share = share;
  /* This flag sends copies to system memory. Pinning new memory for them would
   * take longer than the copying. */
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GstClfAllocator *
gst_clf_allocator_new (ClfDevice *device, GstElement *owner)
{
  GstClfAllocator *self =
      gst_object_ref_sink (g_object_new (GST_TYPE_CLF_ALLOCATOR, NULL));

  self->device = clf_device_ref (device);
  g_weak_ref_init (&self->owner, owner);
  return self;
}

ClfDevice *
gst_clf_allocator_get_device (GstClfAllocator *allocator)
{
  return allocator->device;
}

void
gst_clf_allocator_count_download (GstClfAllocator *allocator)
{
  allocator->downloads++;
}

guint64
gst_clf_allocator_get_downloads (GstClfAllocator *allocator)
{
  return allocator->downloads;
}

gboolean
gst_clf_allocator_has_failed (GstClfAllocator *allocator)
{
  return allocator->failed;
}

ClfBuffer *
gst_clf_memory_peek (GstMemory *memory, const ClfDevice *device)
{
  if (!GST_IS_CLF_ALLOCATOR (memory->allocator) ||
      GST_CLF_ALLOCATOR (memory->allocator)->device != device)
    return NULL;
  return whole (memory)->buffer;
}

void
gst_clf_memory_mark_result (GstMemory *memory)
{
  whole (memory)->unread_result = TRUE;
}

void
gst_clf_memory_discard (GstMemory *memory)
{
  whole (memory)->unread_result = FALSE;
  clf_buffer_discard (whole (memory)->buffer);
}
