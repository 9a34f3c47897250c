/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/validate.h"

#include <math.h>

#include "device/buffer.h"

static gboolean
check_format (ClfFormat *format, GError **error)
{
  if (!clf_check_range ("The sample type", format->type, 0, CLF_SAMPLE_F32,
          error))
    return FALSE;

  const guint bits = 8 * clf_sample_bytes (format);
  const gboolean adjustable = format->type == CLF_SAMPLE_U16;
  if (!clf_check_range ("The shift", format->shift, 0, adjustable ? 8 : 0,
          error))
    return FALSE;
  if (format->depth == 0)
    format->depth = bits - format->shift;
  format->swapped = format->swapped && bits > 8;
  format->limited_range = format->limited_range && bits < 32;
  return clf_check_range ("The depth", format->depth, adjustable ? 8 : bits,
      bits - format->shift, error);
}

/* Moves `*end` past the plane's last byte. */
static gboolean
check_plane (ClfPlane *plane, gssize sample_bytes, gsize *end, GError **error)
{
  if (plane->width < 1 || plane->height < 1 || plane->width > CLF_MAX_SIZE ||
      plane->height > CLF_MAX_SIZE)
    return clf_invalid (error,
        "The frame is %ux%u, but its size must be from 1x1 to %dx%d",
        plane->width, plane->height, CLF_MAX_SIZE, CLF_MAX_SIZE);
  if (!clf_check_range ("A plane's step", plane->step, 0, 4, error) ||
      !clf_check_range ("A plane's role", plane->role, 0, CLF_ROLE_COPY,
          error) ||
      !clf_check_range ("A plane's subsampling",
          MAX (plane->log2_sub_x, plane->log2_sub_y), 0, 2, error) ||
      !clf_check_range ("A plane's offset", (gdouble) plane->offset, 0,
          G_MAXUINT32, error) ||
      !clf_check_range ("A plane's stride", (gdouble) plane->stride,
          -G_MAXINT32 / 2.0, G_MAXINT32 / 2.0, error))
    return FALSE;

  plane->step = MAX (plane->step, 1);
  if (plane->stride == 0)
    plane->stride = sample_bytes * plane->width * plane->step;

  const gint64 row_bytes = ((gint64) (plane->width - 1) * plane->step + 1) *
      sample_bytes;
  const gint64 last_row = (gint64) plane->offset +
      (gint64) (plane->height - 1) * plane->stride;
  if (ABS (plane->stride) < row_bytes)
    return clf_invalid (error,
        "A stride of %" G_GSSIZE_FORMAT
        " bytes is too short for a row of %u pixels",
        plane->stride, plane->width);
  if (last_row < 0)
    return clf_invalid (error, "A plane's last row lies before its memory");
  *end = MAX (*end, MAX (plane->offset, (gsize) last_row) + row_bytes);
  return TRUE;
}

/* Chroma and RGB planes are filtered together, so they come as a set. */
static gboolean
check_set (const ClfFrame *frame, ClfRole role, guint expected,
    const gchar *name, GError **error)
{
  const ClfPlane *first = NULL;
  guint count = 0;

  for (guint i = 0; i < frame->n_planes; i++) {
    const ClfPlane *plane = &frame->planes[i];
    if (plane->role != role)
      continue;
    first = first ? first : plane;
    count++;
    if (plane->width != first->width || plane->height != first->height ||
        plane->step != first->step)
      return clf_invalid (error, "The %s planes differ in size or step", name);
  }
  if (count != 0 && count != expected)
    return clf_invalid (error, "A frame with %s planes needs %u of them", name,
        expected);
  return TRUE;
}

gboolean
clf_frame_check (const ClfFrame *frame, const gchar *name, ClfFrame *checked,
    GError **error)
{
  if (!frame)
    return clf_invalid (error, "The %s frame is NULL", name);

  const gsize available = frame->buffer ? clf_buffer_get_size (frame->buffer)
                                        : frame->size;

  *checked = *frame;
  checked->size = 0;
  if (!frame->buffer && !frame->data)
    return clf_invalid (error, "The %s frame has neither a buffer nor data",
        name);
  if (!check_format (&checked->format, error) ||
      !clf_check_range ("The number of planes", frame->n_planes, 1,
          CLF_MAX_PLANES, error))
    return FALSE;
  for (guint i = 0; i < frame->n_planes; i++) {
    if (!check_plane (&checked->planes[i], clf_sample_bytes (&frame->format),
            &checked->size, error))
      return FALSE;
  }
  if (checked->size > available)
    return clf_invalid (error,
        "The %s buffer holds %" G_GSIZE_FORMAT
        " bytes, but its frame needs %" G_GSIZE_FORMAT,
        name, available, checked->size);
  if (checked->size > G_MAXUINT32)
    return clf_invalid (error, "The %s frame spans more than 4 GiB", name);
  return check_set (checked, CLF_ROLE_CHROMA, 2, "chroma", error) &&
      check_set (checked, CLF_ROLE_RGB, 3, "RGB", error);
}

gsize
clf_pixel_start (const ClfFormat *format, const ClfPlane *planes,
    guint n_planes, guint index)
{
  const ClfPlane *plane = &planes[index];
  const gsize bytes = clf_sample_bytes (format);
  gsize start = plane->offset;

  for (guint i = 0; i < n_planes; i++) {
    const ClfPlane *other = &planes[i];
    /* In a narrow frame, the end of another row's pixel can be as near. */
    if (other->offset < start &&
        plane->offset - other->offset < plane->step * bytes &&
        other->stride == plane->stride && other->height == plane->height &&
        clf_pixel_start (format, planes, n_planes, i) == other->offset)
      start = other->offset;
  }
  return start;
}

static gsize
place_in_pixel (const ClfFrame *frame, guint index)
{
  return frame->planes[index].offset -
      clf_pixel_start (&frame->format, frame->planes, frame->n_planes, index);
}

gboolean
clf_frames_overlap (const ClfFrame *a, const ClfFrame *b)
{
  const guintptr a_start = (guintptr) a->data;
  const guintptr b_start = (guintptr) b->data;

  if (a->buffer || b->buffer)
    return a->buffer == b->buffer;
  return a_start < b_start + b->size && b_start < a_start + a->size;
}

gboolean
clf_frame_check_pair (const ClfFrame *src, const ClfFrame *dst, GError **error)
{
  gboolean alike = src->format.type == dst->format.type &&
      src->format.depth == dst->format.depth &&
      src->format.shift == dst->format.shift &&
      src->format.swapped == dst->format.swapped &&
      src->n_planes == dst->n_planes;

  for (guint i = 0; alike && i < src->n_planes; i++) {
    const ClfPlane *a = &src->planes[i];
    const ClfPlane *b = &dst->planes[i];
    alike = a->width == b->width && a->height == b->height &&
        a->step == b->step && a->role == b->role &&
        place_in_pixel (src, i) == place_in_pixel (dst, i);
  }
  if (!alike)
    return clf_invalid (error,
        "The frames differ in format, size or interleaving");
  if (clf_frames_overlap (src, dst))
    return clf_invalid (error, "The frames overlap: no filter works in place");
  return TRUE;
}

gboolean
clf_check_range (const gchar *name, gdouble value, gdouble min, gdouble max,
    GError **error)
{
  if (value >= min && value <= max)
    return TRUE;
  return clf_invalid (error, "%s is %.10g, but must be from %.10g to %.10g",
      name, value, min, max);
}

gboolean
clf_check_valid_range (const ClfValidRange *valid, const ClfFrame *frame,
    GError **error)
{
  if (!clf_check_given (frame, "input frame", error))
    return FALSE;
  if (!valid->enabled)
    return TRUE;

  ClfFormat format = frame->format;
  if (!check_format (&format, error))
    return FALSE;
  for (guint i = 0; i < MIN (frame->n_planes, CLF_MAX_PLANES); i++) {
    if (frame->planes[i].role != CLF_ROLE_GRAY)
      return clf_invalid (error,
          "valid-min and valid-max apply to gray and Bayer formats, not to "
          "colour");
  }

  const gboolean any = format.type == CLF_SAMPLE_F32
      ? valid->min <= valid->max
      : valid->min <= valid->max &&
          fmax (ceil (valid->min), 0) <=
              fmin (valid->max, clf_max_code (&format));
  if (!any)
    return clf_invalid (error,
        "No %u-bit sample lies between valid-min %.10g and valid-max %.10g",
        format.depth, valid->min, valid->max);
  return TRUE;
}

gboolean
clf_resolve_window (ClfWindow *window, guint default_radius, guint max_radius,
    const ClfFrame *frame, GError **error)
{
  if (window->radius_x == 0 && window->radius_y == 0)
    window->radius_x = window->radius_y = default_radius;
  if (window->radius_x == CLF_RADIUS_NONE)
    window->radius_x = 0;
  if (window->radius_y == CLF_RADIUS_NONE)
    window->radius_y = 0;
  window->fill_holes |= window->holes_only;
  return clf_check_range ("The radius",
             MAX (window->radius_x, window->radius_y), 0, max_radius, error) &&
      clf_check_range ("The shape", window->shape, 0, CLF_SHAPE_DISK, error) &&
      clf_check_range ("The border", window->border, 0, CLF_BORDER_CONSTANT,
          error) &&
      clf_check_range ("min-valid", window->min_valid, 0, 1, error) &&
      clf_check_valid_range (&window->valid, frame, error);
}

guint32
clf_sample_bits (const ClfFormat *format, gdouble value)
{
  const union {
    gfloat value;
    guint32 bits;
  } number = { (gfloat) value };

  if (format->type == CLF_SAMPLE_F32)
    return number.bits;
  return (guint32) lround (fmin (fmax (value, 0), clf_max_code (format)))
      << format->shift;
}
