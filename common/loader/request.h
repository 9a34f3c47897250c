/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Describes a job as plain bytes, and proves its programs from those bytes,
 * which usually happens in the helper. */

#pragma once

#include "program/helper.h"
#include "runtime/job.h"

/* The request covers the job's general programs. With `specialised` it also
 * covers those that are made for the job's parameters. */
GBytes *clf_request_new (const ClfJob *job, gboolean specialised);

/* Hashes what decides which programs the request's proof runs: the filter, the
 * kernel variants and the layouts of the frames. */
guint clf_request_hash (GBytes *request);

/* This is a ClfProveFunc. It also stores the binaries in the disk cache. */
GVariant *clf_request_serve (GBytes *request, ClfBuildLevel level,
    GError **error);
