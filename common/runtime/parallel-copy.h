/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* memcpy() on several cores, as one cannot fill a bus. */
void clf_parallel_copy (gpointer to, gconstpointer from, gsize size);
