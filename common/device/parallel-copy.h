/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Does a memcpy() on several cores, because one core is slower than the bus. */
void clf_parallel_copy (gpointer to, gconstpointer from, gsize size);
