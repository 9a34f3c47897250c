/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "conform.h"
#include "output.h"

/* Joins @from to @to with the elements that encode frames like @first, which is
 * about to leave @from. On failure it posts an error. */
gboolean encode_insert (GstPad *from, GstBuffer *first, const Conform *input,
    Codec codec, GstPad *to);
