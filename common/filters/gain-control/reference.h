/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the gain control in plain C, as docs/equalising.md states it. */

#pragma once

#include "filters/gain-control/gain-control.h"

typedef struct {
  ClfLevels levels;
  gint black, white;
  gboolean is_clahe, is_pq, keeps_lit;
  gdouble history_weight, clip_limit;
  gdouble bin_bias; /* added to the bin curve of a narrow scene */
} ClfGainSettings;

typedef struct {
  gint64 n_pixels;
  gint quantiles[CLF_QUANTILES]; /* in 256ths of a level */
  gboolean smooths; /* Only then does the next frame follow a shift. */
  gint shift;
  gdouble narrowness;
  gdouble share[CLF_MAX_LEVELS], stretch[CLF_MAX_LEVELS];
  gdouble lit; /* 0 to 1: how far a part of the scene is */
  gdouble shadow_curve[CLF_MAX_LEVELS];
  gdouble bin_curve[CLF_MAX_LEVELS];
  gint edges[CLF_TILE_EDGES]; /* the first level of each of CLAHE's bins */
} ClfGainResult;

/* `counts` has the pixels of each level. `past` is the previous frame's result,
 * or NULL. Free the new one with g_free(). */
ClfGainResult *clf_gain_reference (const ClfGainSettings *settings,
    const gdouble *counts, const ClfGainResult *past);

static inline gdouble
clf_blend (gdouble from, gdouble to, gdouble weight)
{
  return from + (to - from) * weight;
}

/* Goes from 0 to 1 as `value` goes `from` one end `to` the other. */
static inline gdouble
clf_ramp (gdouble value, gdouble from, gdouble to)
{
  return CLAMP ((value - from) / (to - from), 0, 1);
}
