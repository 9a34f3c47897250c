/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Parses a filter that is written as for gst-launch, so that one line of text
 * can set up both an element and its reference. */

#pragma once

#include "filter.h"

/* Returns the interned value of `key` in "name key=value ...", or `otherwise`.
 */
const gchar *description_text (const gchar *description, const gchar *key,
    const gchar *otherwise);

/* Ignores keys that are not the element's properties. */
Filter description_filter (const gchar *description);
