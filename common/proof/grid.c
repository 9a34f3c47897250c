/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "proof/grid.h"

#include "runtime/job.h"

/* The library only runs on little-endian devices, and a sample that is not
 * swapped has their byte order. */
static guint8 *
sample_byte (const ClfFrame *frame, guint index, guint x, guint y, guint byte)
{
  const ClfPlane *plane = &frame->planes[index];
  const gsize bytes = clf_sample_bytes (&frame->format);

  return (guint8 *) frame->data + plane->offset + y * plane->stride +
      x * bytes * plane->step +
      (frame->format.swapped ? bytes - 1 - byte : byte);
}

typedef union {
  guint32 bits;
  gfloat value;
} Sample;

gdouble
clf_frame_get (const ClfFrame *frame, guint plane, guint x, guint y)
{
  Sample sample = { 0 };

  for (guint byte = 0; byte < clf_sample_bytes (&frame->format); byte++)
    sample.bits |= (guint32) *sample_byte (frame, plane, x, y, byte)
        << 8 * byte;
  if (frame->format.type == CLF_SAMPLE_F32)
    return sample.value;
  return sample.bits >> frame->format.shift;
}

void
clf_frame_set (const ClfFrame *frame, guint plane, guint x, guint y,
    gdouble value)
{
  const guint32 bits = clf_sample_bits (&frame->format, value);

  for (guint byte = 0; byte < clf_sample_bytes (&frame->format); byte++)
    *sample_byte (frame, plane, x, y, byte) = bits >> 8 * byte;
}

gdouble
clf_frame_peak (const ClfFrame *frame)
{
  return frame->format.type == CLF_SAMPLE_F32 ? 1
                                              : clf_max_code (&frame->format);
}

ClfGrid
clf_grid_new (gint width, gint height)
{
  return (ClfGrid){ width, height,
    g_new0 (gdouble, (gsize) width * height + 1) };
}

ClfGrid
clf_grid_read (const ClfFrame *frame, guint plane, guint field)
{
  const guint fields = frame->interlaced ? 2 : 1;
  const ClfPlane *source = &frame->planes[plane];
  const ClfGrid grid = clf_grid_new ((gint) source->width,
      (gint) ((source->height + fields - 1 - field) / fields));

  for (gint y = 0; y < grid.height; y++) {
    for (gint x = 0; x < grid.width; x++)
      CLF_GRID_AT (&grid, x, y) =
          clf_frame_get (frame, plane, x, y * fields + field);
  }
  return grid;
}

void
clf_grid_write (const ClfGrid *grid, const ClfFrame *frame, guint plane,
    guint field)
{
  const guint fields = frame->interlaced ? 2 : 1;

  for (gint y = 0; y < grid->height; y++) {
    for (gint x = 0; x < grid->width; x++)
      clf_frame_set (frame, plane, x, y * fields + field,
          CLF_GRID_AT (grid, x, y));
  }
}

void
clf_grid_clear (ClfGrid *grid)
{
  g_clear_pointer (&grid->values, g_free);
}

gint
clf_mirror_index (gint index, gint size)
{
  while (size > 1 && (index < 0 || index >= size))
    index = index < 0 ? -index : 2 * (size - 1) - index;
  return size > 1 ? index : 0;
}
