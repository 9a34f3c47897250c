/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Describes an array as the library's planes. */

#pragma once

#include "settings.h"

/* The arrays of one call have all this in common. */
typedef struct {
  Py_ssize_t height, width, channels, sample_bytes;
  gboolean swapped;
} Geometry;

/* `view` is an array whose rows are each contiguous, or NULL for rows without
 * padding in a buffer that the caller then sets. Returns FALSE with a Python
 * exception set if the layout does not suit the number of channels. */
gboolean frame_describe (ClfFrame *frame, const Geometry *geometry,
    const Settings *settings, const Py_buffer *view);
