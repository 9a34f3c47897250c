/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines what all window filters have in common, in scalar C: the shape, the
 * border, the holes, `holes-only` and `min-valid`. "Windows" in
 * docs/elements.md says the same in words. The parameters have no defaults left
 * to fill in, and the frames are in host memory. */

#pragma once

#include "proof/grid.h"

/* A field is a progressive frame, or half of an interlaced one. */
typedef struct {
  const ClfFrame *frame; /* It gives the format and the planes' roles. */
  ClfGrid grids[CLF_MAX_PLANES];
} ClfField;

ClfField clf_field_read (const ClfFrame *frame, guint index);
void clf_field_clear (ClfField *field);

/* A tap is one place in a window, relative to its centre. */
typedef struct {
  gint dx, dy;
} ClfTap;

/* This is a window as it applies to one plane of a field. */
typedef struct {
  const ClfField *field;
  guint plane;
  const ClfWindow *params;
  ClfTap *taps;
  guint n_taps;
  gdouble constant; /* the value of a constant border */
  gdouble *values; /* See clf_plane_window_gather(). */
} ClfPlaneWindow;

ClfPlaneWindow clf_plane_window_new (const ClfField *field, guint plane,
    const ClfWindow *params);
void clf_plane_window_clear (ClfPlaneWindow *window);

/* Returns a sample of `plane`, or of the border if (x, y) is outside it. A hole
 * is NaN. */
gdouble clf_plane_window_get (const ClfPlaneWindow *window, guint plane, gint x,
    gint y);

/* Puts the valid samples of the window around (x, y) in `window->values`, and
 * returns their number. */
guint clf_plane_window_gather (const ClfPlaneWindow *window, gint x, gint y);

/* Returns FALSE for a plane that the window's filter leaves alone. */
gboolean clf_window_filters (const ClfWindow *params, const ClfPlane *plane);

/* Returns the code of no colour. */
gdouble clf_frame_neutral_chroma (const ClfFrame *frame);

/* Returns a filter's result at (x, y), or NaN if the sample stays as it is. */
typedef gdouble (*ClfSampleFunc) (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params);

/* Returns a new field, with `filter` applied to each sample of `field`. */
ClfField clf_field_filter (const ClfField *field, const ClfWindow *window,
    ClfSampleFunc filter, gconstpointer params);

/* Returns a new field, which is a filter's whole result. */
typedef ClfField (*ClfFieldFunc) (const ClfField *field,
    const ClfWindow *window, gconstpointer params);

/* Runs `filter` on each field of `src`, and applies `holes_only` and
 * `min_valid` to its result. `dst` may be `src`. */
void clf_window_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfWindow *window, ClfFieldFunc filter, gconstpointer params);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfField, clf_field_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfPlaneWindow, clf_plane_window_clear)
