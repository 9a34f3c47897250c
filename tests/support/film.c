/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "film.h"

#include <math.h>

Film
film_new (Trial *trial, const gchar *layout, guint width, guint height)
{
  const Layout *found = layout_find (layout);
  const Packing packing = { .row_padding = 6 };

  clf_stream_reset (trial->stream);
  return (Film){ trial, .clean = picture_new (found, width, height, packing),
    .noisy = picture_new (found, width, height, packing),
    .out = picture_new (found, width, height, packing) };
}

void
film_clear (Film *film)
{
  picture_clear (&film->clean);
  picture_clear (&film->noisy);
  picture_clear (&film->out);
}

void
film_denoise (Film *film)
{
  g_autoptr (GError) error = NULL;

  clf_denoise (film->trial->stream, &film->noisy, &film->out, &film->params,
      &error);
  g_assert_no_error (error);
  g_assert_true (picture_filler_is_intact (&film->out));
}

void
film_shoot (Film *film, const ClfFrame *photo, guint left, guint top,
    gdouble sigma)
{
  photo_render (photo, left, top, &film->clean, 0, NULL);
  photo_render (photo, left, top, &film->noisy, sigma, film->trial->rand);
  film_denoise (film);
}

gdouble
picture_psnr_left (const ClfFrame *a, const ClfFrame *b, guint plane,
    guint width)
{
  const guint height = a->planes[plane].height;
  gdouble error = 1e-9;

  for (guint y = 0; y < height; y++) {
    for (guint x = 0; x < width; x++)
      error +=
          pow (clf_frame_get (a, plane, x, y) - clf_frame_get (b, plane, x, y),
              2);
  }
  return 20 * log10 (clf_frame_peak (a) / sqrt (error / width / height));
}

gdouble
picture_psnr (const ClfFrame *a, const ClfFrame *b, guint plane)
{
  return picture_psnr_left (a, b, plane, a->planes[plane].width);
}

ClfGrid
grid_of_grain (GRand *rand, gint width, gint height, gint size)
{
  g_auto (ClfGrid) white = clf_grid_new (width + size, height + size);
  ClfGrid grain = clf_grid_new (width, height);

  for (gint i = 0; i < white.width * white.height; i++)
    white.values[i] = random_gaussian (rand) / size;
  for (gint i = 0; i < width * height; i++) {
    grain.values[i] = 0;
    for (gint tap = 0; tap < size * size; tap++)
      grain.values[i] +=
          CLF_GRID_AT (&white, i % width + tap % size, i / width + tap / size);
  }
  return grain;
}
