/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks frames and parameters, once, at the library's boundary. */

#pragma once

#include "opencl/status.h"

/* Copies `frame` to `checked` with the defaults filled in, and `size` cut down
 * to the bytes that the planes reach. `name` goes into the error. */
gboolean clf_frame_check (const ClfFrame *frame, const gchar *name,
    ClfFrame *checked, GError **error);

/* Checks that two checked frames can be a filter's source and destination. */
gboolean clf_frame_check_pair (const ClfFrame *src, const ClfFrame *dst,
    GError **error);

gboolean clf_frames_overlap (const ClfFrame *a, const ClfFrame *b);

gboolean clf_check_range (const gchar *name, gdouble value, gdouble min,
    gdouble max, GError **error);
gboolean clf_check_valid_range (const ClfValidRange *valid,
    const ClfFrame *frame, GError **error);

/* Checks `*window` against `frame`, and replaces its zero and CLF_RADIUS_NONE
 * radii with the numbers that they stand for. */
gboolean clf_resolve_window (ClfWindow *window, guint default_radius,
    guint max_radius, const ClfFrame *frame, GError **error);

/* Returns the offset of the first pixel that plane `index` is a part of. That
 * is before the plane's own offset if it is interleaved with others. */
gsize clf_pixel_start (const ClfFormat *format, const ClfPlane *planes,
    guint n_planes, guint index);

/* Returns a value in sample units as a sample's bits, in the host's byte order.
 */
guint32 clf_sample_bits (const ClfFormat *format, gdouble value);

static inline guint
clf_sample_bytes (const ClfFormat *format)
{
  return 1U << format->type;
}

/* The next four take a checked integer format. */

static inline guint
clf_max_code (const ClfFormat *format)
{
  return (guint) (((guint64) 1 << format->depth) - 1);
}

static inline guint
clf_black_code (const ClfFormat *format)
{
  return format->limited_range ? 16U << (format->depth - 8) : 0;
}

static inline guint
clf_white_code (const ClfFormat *format)
{
  return format->limited_range ? 235U << (format->depth - 8)
                               : clf_max_code (format);
}

static inline guint
clf_neutral_code (const ClfFormat *format)
{
  return 1U << (format->depth - 1);
}

static inline guint
clf_div_up (gsize value, gsize divisor)
{
  return (guint) ((value + divisor - 1) / divisor);
}

static inline gsize
clf_round_up (gsize value, gsize multiple)
{
  return (value + multiple - 1) / multiple * multiple;
}

/* Cuts `size` into equal parts of about `limit` at most. Returns the size of a
 * part, rounded up to a multiple of `unit`. */
static inline guint
clf_even_part (guint size, guint limit, guint unit)
{
  return (guint) clf_round_up (clf_div_up (size, clf_div_up (size, limit)),
      unit);
}
