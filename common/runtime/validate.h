/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checking frames and parameters, once, at the library's boundary. */

#pragma once

#include "clfilters.h"

/* Sets a CLF_ERROR_INVALID and is FALSE. */
#define clf_invalid(error, ...) \
  (g_set_error (error, CLF_ERROR, CLF_ERROR_INVALID, __VA_ARGS__), FALSE)

/* Copies `frame` to `checked` with the defaults filled in, and `size` cut down
 * to the bytes that the planes reach. `name` goes into the error. */
gboolean clf_frame_check (const ClfFrame *frame, const gchar *name,
    ClfFrame *checked, GError **error);

/* Whether two checked frames can be a filter's source and destination. */
gboolean clf_frame_check_pair (const ClfFrame *src, const ClfFrame *dst,
    GError **error);

gboolean clf_check_range (const gchar *name, gdouble value, gdouble min,
    gdouble max, GError **error);
gboolean clf_check_valid_range (const ClfValidRange *valid,
    const ClfFrame *frame, GError **error);
gboolean clf_check_window (const ClfWindow *window, guint max_radius,
    const ClfFrame *frame, GError **error);

/* The offset at which the pixels start that a plane is interleaved in. */
gsize clf_pixel_start (const ClfFormat *format, const ClfPlane *planes,
    guint n_planes, guint index);

static inline guint
clf_sample_bytes (const ClfFormat *format)
{
  return 1U << format->type;
}

/* These are for checked integer formats. */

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

/* Cuts `size` into equal parts of at most `limit`, each a multiple of `unit`.
 */
static inline guint
clf_even_part (guint size, guint limit, guint unit)
{
  return (guint) clf_round_up (clf_div_up (size, clf_div_up (size, limit)),
      unit);
}
