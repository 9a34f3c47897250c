/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets clf_stream_read_noise() ask whichever filter has measured last. */

#pragma once

#include "runtime/stream.h"

/* Waits for a filter's latest sigma, and gives it in sample units. */
typedef gboolean (*ClfNoiseReader) (ClfStream *stream, gdouble *sigma,
    GError **error);

/* A filter calls this whenever it measures the noise, or is told it. */
void clf_stream_set_noise_reader (ClfStream *stream, ClfNoiseReader reader);
