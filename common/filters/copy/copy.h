/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies the planes that a filter leaves alone, and fills those that it blanks.
 */

#pragma once

#include "runtime/job.h"

/* A cluster is one plane, or all the planes that are interleaved in its rows.
 */
typedef struct {
  guint planes; /* one bit each */
  guint samples; /* in a row */
} ClfCluster;

ClfCluster clf_cluster (const ClfJob *job, guint plane);

/* Returns the rows of the cluster that `plane` belongs to. */
ClfRows clf_cluster_rows (const ClfJob *job, const ClfImage *image,
    guint plane);

/* Copies the source's `planes` to `dst`, along with all that is interleaved
 * with them. A filter therefore copies first, and filters afterwards. */
void clf_copy_planes (const ClfJob *job, const ClfImage *dst, guint planes);

/* Sets the destination's `planes` to `value`, in sample units. */
void clf_fill_planes (const ClfJob *job, guint planes, gdouble value);
