/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Planes that a filter passes on or blanks. */

#pragma once

#include "runtime/job.h"

/* Rows of whole pixels: one plane, or several that are interleaved. */
typedef struct {
  guint planes; /* one bit each */
  guint samples; /* in a row */
} ClfCluster;

ClfCluster clf_cluster (const ClfJob *job, guint plane);

/* Where the pixels start that `plane` is a part of. */
ClfRows clf_cluster_rows (const ClfJob *job, const ClfImage *image,
    guint plane);

/* Copies the source's `planes` to `dst`, and all that is interleaved with
 * them: so copy first, then filter. */
void clf_copy_planes (const ClfJob *job, const ClfImage *dst, guint planes);

/* Sets the destination's `planes` to `value`, in sample units. */
void clf_fill_planes (const ClfJob *job, guint planes, gdouble value);
