/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the orthonormal DCT of an 8x8 block. */

#include "filters/denoise/reference/steps.h"

#include <math.h>

/* Row k is the wave of frequency k. */
static gpointer
make_basis (gpointer unused)
{
  static gfloat basis[64];

  for (gint k = 0; k < 8; k++) {
    for (gint n = 0; n < 8; n++)
      basis[8 * k + n] =
          (gfloat) (cos ((n + 0.5) * k * G_PI / 8) / (k ? 2 : sqrt (8)));
  }
  return basis;
}

/* Transforms the rows of `in` into the columns of `out`. */
static void
transform_rows (const gfloat *in, gsize pitch, gboolean inverse, gfloat *out)
{
  static GOnce once = G_ONCE_INIT;
  const gfloat *basis = g_once (&once, make_basis, NULL);

  for (gsize row = 0; row < 8; row++) {
    for (gsize k = 0; k < 8; k++) {
      gfloat sum = 0;
      for (gsize n = 0; n < 8; n++)
        sum += in[row * pitch + n] * basis[inverse ? 8 * n + k : 8 * k + n];
      out[8 * k + row] = sum;
    }
  }
}

void
clf_reference_dct (const ClfPicture *picture, gint left, gint top,
    gfloat *coefficients)
{
  gfloat halfway[64];

  transform_rows (&CLF_AT (picture, left, top), picture->width, FALSE, halfway);
  transform_rows (halfway, 8, FALSE, coefficients);
}

void
clf_reference_inverse_dct (const gfloat *coefficients, gfloat *block)
{
  gfloat halfway[64];

  transform_rows (coefficients, 8, TRUE, halfway);
  transform_rows (halfway, 8, TRUE, block);
}
