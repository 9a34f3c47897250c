/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "frame.h"

#include <string.h>

/* The library takes red, green and blue in that order, wherever they lie. */
static void
split_into_colours (ClfFrame *frame, const gchar *layout, gsize sample_bytes)
{
  const ClfPlane pixels = frame->planes[0];

  frame->n_planes = strlen (layout);
  for (guint i = 0; i < frame->n_planes; i++) {
    frame->planes[i] = pixels;
    frame->planes[i].offset += (strchr (layout, "rgba"[i]) - layout) *
        sample_bytes;
    frame->planes[i].step = frame->n_planes;
    frame->planes[i].role = i < 3 ? CLF_ROLE_RGB : CLF_ROLE_COPY;
  }
}

/* Each site of the 2x2 Bayer pattern becomes a plane. */
static void
split_into_sites (ClfFrame *frame, const gchar *layout, gsize sample_bytes)
{
  const ClfPlane mosaic = frame->planes[0];

  frame->format.green_first = layout[0] == 'g';
  frame->n_planes = 0;
  for (guint y = 0; y < MIN (2, mosaic.height); y++) {
    for (guint x = 0; x < MIN (2, mosaic.width); x++) {
      frame->planes[frame->n_planes++] = (ClfPlane){
        .offset = mosaic.offset + y * mosaic.stride + x * sample_bytes,
        .stride = 2 * mosaic.stride,
        .width = (mosaic.width + 1 - x) / 2,
        .height = (mosaic.height + 1 - y) / 2,
        .step = MIN (2, mosaic.width),
      };
    }
  }
}

gboolean
frame_describe (ClfFrame *frame, const Geometry *geometry,
    const Settings *settings, const Py_buffer *view)
{
  static const gchar *const usual_layouts[] = {
    [1] = "gray", [3] = "rgb", [4] = "rgba"
  };
  const gchar *layout = settings->layout ? settings->layout
                                         : usual_layouts[geometry->channels];
  const gboolean is_gray = g_str_equal (layout, "gray");
  const gboolean is_mosaic = strchr (layout, 'g') != strrchr (layout, 'g');
  const gssize channels = is_gray || is_mosaic ? 1 : (gssize) strlen (layout);

  if (channels != geometry->channels) {
    PyErr_Format (PyExc_ValueError,
        "The layout '%s' has %zd channel%s, but the image has %zd", layout,
        channels, channels == 1 ? "" : "s", geometry->channels);
    return FALSE;
  }

  const gssize bytes = geometry->sample_bytes;
  const gssize row_bytes = geometry->width * channels * bytes;
  const gssize stride = view && geometry->height > 1 ? view->strides[0]
                                                     : row_bytes;
  const gssize last_row = stride * MAX (geometry->height - 1, 0);
  /* The first row of a flipped view is the last in memory. */
  const gssize first_row = MAX (-last_row, 0);

  *frame = (ClfFrame){
    .data = view ? (guint8 *) view->buf - first_row : NULL,
    .size = ABS (last_row) + row_bytes,
    .format.type = bytes == 1 ? CLF_SAMPLE_U8
        : bytes == 2          ? CLF_SAMPLE_U16
                              : CLF_SAMPLE_F32,
    .format.depth = settings->bits,
    .format.swapped = geometry->swapped,
    .n_planes = 1,
    .planes[0] = { first_row, stride, MIN (geometry->width, G_MAXINT),
        MIN (geometry->height, G_MAXINT) },
  };
  /* An empty mosaic stays one plane, whose size the library then refuses. */
  if (is_mosaic && geometry->width > 0 && geometry->height > 0)
    split_into_sites (frame, layout, bytes);
  else if (channels > 1)
    split_into_colours (frame, layout, bytes);
  return TRUE;
}
