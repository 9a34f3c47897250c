/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/window-reference.h"

#include <math.h>

ClfField
clf_field_read (const ClfFrame *frame, guint index)
{
  ClfField field = { frame };

  for (guint i = 0; i < frame->n_planes; i++)
    field.grids[i] = clf_grid_read (frame, i, index);
  return field;
}

void
clf_field_clear (ClfField *field)
{
  for (guint i = 0; i < CLF_MAX_PLANES; i++)
    clf_grid_clear (&field->grids[i]);
}

gdouble
clf_frame_neutral_chroma (const ClfFrame *frame)
{
  return frame->format.type == CLF_SAMPLE_F32
      ? 0.5
      : (clf_frame_peak (frame) + 1) / 2;
}

static gboolean
is_in_shape (ClfShape shape, gint rx, gint ry, ClfTap tap)
{
  if (shape == CLF_SHAPE_CROSS)
    return tap.dx == 0 || tap.dy == 0;
  return shape == CLF_SHAPE_BOX ||
      pow (tap.dx / (rx + 0.5), 2) + pow (tap.dy / (ry + 0.5), 2) <= 1;
}

static gdouble
border_constant (const ClfWindow *params, const ClfFrame *frame, guint plane)
{
  if (frame->planes[plane].role == CLF_ROLE_CHROMA)
    return clf_frame_neutral_chroma (frame);
  if (frame->format.type == CLF_SAMPLE_F32)
    return (gfloat) params->border_value;
  return round (CLAMP (params->border_value, 0, clf_frame_peak (frame)));
}

ClfPlaneWindow
clf_plane_window_new (const ClfField *field, guint plane,
    const ClfWindow *params)
{
  const ClfPlane *layout = &field->frame->planes[plane];
  const gint rx =
      (gint) ceil (ldexp (params->radius_x, -(gint) layout->log2_sub_x));
  const gint ry =
      (gint) ceil (ldexp (params->radius_y, -(gint) layout->log2_sub_y));
  const gsize area = (gsize) (2 * rx + 1) * (2 * ry + 1);
  ClfPlaneWindow window = { field, plane, params, g_new (ClfTap, area),
    .constant = border_constant (params, field->frame, plane),
    .values = g_new (gdouble, area) };

  for (gint dy = -ry; dy <= ry; dy++) {
    for (gint dx = -rx; dx <= rx; dx++) {
      if (is_in_shape (params->shape, rx, ry, (ClfTap){ dx, dy }))
        window.taps[window.n_taps++] = (ClfTap){ dx, dy };
    }
  }
  return window;
}

void
clf_plane_window_clear (ClfPlaneWindow *window)
{
  g_clear_pointer (&window->taps, g_free);
  g_clear_pointer (&window->values, g_free);
}

static inline gdouble
sample_or_border (const ClfPlaneWindow *window, const ClfGrid *grid, gint x,
    gint y)
{
  if (x >= 0 && y >= 0 && x < grid->width && y < grid->height)
    return CLF_GRID_AT (grid, x, y);
  if (window->params->border == CLF_BORDER_CONSTANT)
    return window->constant;
  if (window->params->border == CLF_BORDER_MIRROR)
    return CLF_GRID_AT (grid, clf_mirror_index (x, grid->width),
        clf_mirror_index (y, grid->height));
  return CLF_GRID_AT (grid, CLAMP (x, 0, grid->width - 1),
      CLAMP (y, 0, grid->height - 1));
}

gdouble
clf_plane_window_get (const ClfPlaneWindow *window, guint plane, gint x, gint y)
{
  const gdouble value =
      sample_or_border (window, &window->field->grids[plane], x, y);

  return clf_is_valid (&window->params->valid, value) ? value : NAN;
}

guint
clf_plane_window_gather (const ClfPlaneWindow *window, gint x, gint y)
{
  const ClfGrid *grid = &window->field->grids[window->plane];
  guint count = 0;

  for (guint i = 0; i < window->n_taps; i++) {
    window->values[count] = sample_or_border (window, grid,
        x + window->taps[i].dx, y + window->taps[i].dy);
    count += clf_is_valid (&window->params->valid, window->values[count]);
  }
  return count;
}

gboolean
clf_window_filters (const ClfWindow *params, const ClfPlane *plane)
{
  return plane->role != CLF_ROLE_COPY &&
      !(plane->role == CLF_ROLE_CHROMA && params->luma_only);
}

ClfField
clf_field_filter (const ClfField *field, const ClfWindow *params,
    ClfSampleFunc filter, gconstpointer filter_params)
{
  ClfField result = { field->frame };

  for (guint i = 0; i < field->frame->n_planes; i++) {
    const ClfGrid *grid = &field->grids[i];
    const gboolean is_filtered =
        clf_window_filters (params, &field->frame->planes[i]);
    g_auto (ClfPlaneWindow) window = clf_plane_window_new (field, i, params);

    result.grids[i] = clf_grid_new (grid->width, grid->height);
    for (gint y = 0; y < grid->height; y++) {
      for (gint x = 0; x < grid->width; x++) {
        const gdouble value =
            is_filtered ? filter (&window, x, y, filter_params) : NAN;
        CLF_GRID_AT (&result.grids[i], x, y) =
            isnan (value) ? CLF_GRID_AT (grid, x, y) : value;
      }
    }
  }
  return result;
}

static gboolean
is_sparse (const ClfPlaneWindow *window, gint x, gint y)
{
  return (gdouble) clf_plane_window_gather (window, x, y) / window->n_taps <
      window->params->min_valid;
}

/* Returns the value of a sample that `min_valid` turns into a hole. */
static gdouble
new_hole (const ClfPlaneWindow *window)
{
  const ClfFrame *frame = window->field->frame;

  if (!clf_is_valid (&window->params->valid, 0))
    return 0;
  return frame->format.type == CLF_SAMPLE_F32 ? NAN : clf_frame_peak (frame);
}

/* Changes `result` where `holes_only` or `min_valid` overrules the filter. */
static void
refine (const ClfField *input, guint plane, const ClfWindow *params,
    ClfGrid *result)
{
  g_auto (ClfPlaneWindow) window = clf_plane_window_new (input, plane, params);

  for (gint y = 0; y < result->height; y++) {
    for (gint x = 0; x < result->width; x++) {
      const gdouble original = CLF_GRID_AT (&input->grids[plane], x, y);
      const gboolean is_valid = clf_is_valid (&params->valid, original);

      if (is_valid && params->holes_only)
        CLF_GRID_AT (result, x, y) = original;
      else if (params->min_valid > 0 && is_sparse (&window, x, y))
        CLF_GRID_AT (result, x, y) = is_valid ? new_hole (&window) : original;
    }
  }
}

void
clf_window_reference (const ClfFrame *src, const ClfFrame *dst,
    const ClfWindow *window, ClfFieldFunc filter, gconstpointer params)
{
  ClfWindow filling = *window;

  filling.fill_holes |= window->holes_only;
  for (guint index = 0; index < (src->interlaced ? 2 : 1); index++) {
    g_auto (ClfField) input = clf_field_read (src, index);
    g_auto (ClfField) result = filter (&input, &filling, params);

    for (guint i = 0; i < src->n_planes; i++) {
      if (clf_window_filters (window, &src->planes[i]))
        refine (&input, i, window, &result.grids[i]);
      clf_grid_write (&result.grids[i], dst, i, index);
    }
  }
}
