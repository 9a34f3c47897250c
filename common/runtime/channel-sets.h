/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Groups the planes that a filter treats as one pixel: gray or luma is alone,
 * the two chroma planes go together, and so do R, G and B. */

#pragma once

#include "runtime/job.h"

typedef struct {
  guint planes; /* one bit each */
  guint count;
  const ClfPlane *first; /* of the source */
} ClfChannelSet;

/* Splits `planes` into sets, and returns how many. */
guint clf_channel_sets (const ClfJob *job, guint planes, ClfChannelSet *sets);

/* Returns a set's kernel arguments. `valid` may be NULL. Infinities are never
 * valid. */
ClfChannels clf_channels (const ClfJob *job, const ClfChannelSet *set,
    const ClfImage *src, const ClfImage *dst, const ClfValidRange *valid);
