/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A film is a sequence of frames on their way through the denoiser. */

#pragma once

#include "photo.h"
#include "variants.h"

typedef struct {
  Trial *trial;
  ClfDenoiseParams params;
  ClfFrame clean, noisy, out;
} Film;

/* This resets the trial's stream. */
Film film_new (Trial *trial, const gchar *layout, guint width, guint height);
void film_clear (Film *film);

/* Denoises `noisy` into `out`. */
void film_denoise (Film *film);

/* Does the same after it has filled `clean` and `noisy` by photo_render(). */
void film_shoot (Film *film, const ClfFrame *photo, guint left, guint top,
    gdouble sigma);

/* Returns noise with a sigma of 1, whose grains are `size` samples wide. */
ClfGrid grid_of_grain (GRand *rand, gint width, gint height, gint size);

gdouble picture_psnr (const ClfFrame *a, const ClfFrame *b, guint plane);

/* Returns the same for the first `width` columns. */
gdouble picture_psnr_left (const ClfFrame *a, const ClfFrame *b, guint plane,
    guint width);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Film, film_clear)
