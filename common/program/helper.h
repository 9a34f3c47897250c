/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds and proves programs in a child process, clfilters-precompile.
 *
 * A compiler that crashes or hangs there cannot harm the application. Nor can
 * it hold up the application's launches, as PoCL and NVIDIA's driver do while
 * they compile, or be running when the application calls exit(). */

#pragma once

#include "program/compile.h"

/* The helper has this many seconds for a build and its proof. */
#define CLF_HELPER_DEADLINE 120

/* Builds the programs that `request` needs and proves them. Returns a variant
 * of type a{say}, which maps their disk cache keys to their binaries. A request
 * that this process cannot serve is a G_SPAWN_ERROR. */
typedef GVariant *(*ClfProveFunc) (GBytes *request, ClfBuildLevel level,
    GError **error);

/* Has the helper call its ClfProveFunc, and waits for the result. A helper that
 * is missing or broken is a G_SPAWN_ERROR too. A crash or a missed deadline is
 * a CLF_ERROR_DRIVER, and a signal from outside is a CLF_ERROR_OPENCL. Those
 * three set `*interrupted`. */
GVariant *clf_helper_prove (GBytes *request, ClfBuildLevel level,
    guint deadline_seconds, gboolean *interrupted, GError **error);

/* Returns the helper's modification time, or 0 if there is no helper. */
gint64 clf_helper_get_mtime (void);

/* This is the helper's main(). It does not return. */
G_NORETURN void clf_helper_serve (gchar **argv, ClfProveFunc prove);
