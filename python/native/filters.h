/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns settings into the library's parameters, as the elements do. */

#pragma once

#include "settings.h"

/* `frames` are the input and the output, or for FILTER_EXTREMA the input, the
 * minimum and the maximum. This does not need the GIL. */
gboolean filter_run (Filter filter, ClfStream *stream, const ClfFrame *frames,
    const Settings *settings, GError **error);
