/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These functions give tests real photographs, which GStreamer decodes. */

#pragma once

#include "picture.h"

/* Returns the first frame of a file as a GBR picture of that size. */
ClfFrame photo_load (const gchar *path, guint width, guint height);

/* Does the same for a file in tests/data. */
ClfFrame test_photo (const gchar *name, guint width, guint height);

/* Fills `picture` with the part of `photo` from `left`, `top` on, and adds
 * Gaussian noise of `sigma` on an 8-bit scale. */
void photo_render (const ClfFrame *photo, guint left, guint top,
    const ClfFrame *picture, gdouble sigma, GRand *rand);
