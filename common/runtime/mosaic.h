/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recognises a Bayer mosaic, which the C API takes as four gray planes. */

#pragma once

#include "runtime/validate.h"

/* Returns whether the planes are a mosaic's sites in reading order: 0 and 1
 * share its even rows, and 2 and 3 its odd ones. */
static inline gboolean
clf_planes_form_mosaic (const ClfFormat *format, const ClfPlane *sites,
    guint n_planes)
{
  gboolean fits = n_planes == 4;

  for (guint i = 0; i < 4 && fits; i++) {
    const ClfPlane *left = &sites[i & 2];

    fits = sites[i].role == CLF_ROLE_GRAY && sites[i].step == 2 &&
        sites[i].offset ==
            left->offset + (gsize) (i & 1) * clf_sample_bytes (format) &&
        sites[i].stride == left->stride && sites[i].height == left->height &&
        sites[i].width == sites[i & 1].width;
  }
  return fits && sites[0].width - sites[1].width <= 1 && sites[2].height > 0 &&
      sites[0].height - sites[2].height <= 1;
}
