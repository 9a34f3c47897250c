/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Planes as the kernels that compute with samples take them: gray or luma
 * alone, the two chroma planes together, and R, G and B together. */

#pragma once

#include "runtime/job.h"

typedef struct {
  guint planes; /* one bit each */
  guint count;
  const ClfPlane *first; /* of the source */
} ClfChannelSet;

/* Splits `planes` into sets, and returns how many. */
guint clf_channel_sets (const ClfJob *job, guint planes, ClfChannelSet *sets);

/* `valid` may be NULL. Infinities are never valid. */
ClfChannels clf_channels (const ClfJob *job, const ClfChannelSet *set,
    const ClfImage *src, const ClfImage *dst, const ClfValidRange *valid);
