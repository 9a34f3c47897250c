/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales a YUV frame's chroma along with its equalised luma. */

#pragma once

#include "runtime/channel-sets.h"

/* Returns the planes, as bits, of which scaling will write every sample. They
 * need no copy. */
guint clf_histeq_scaled_planes (const ClfJob *job, const ClfChannelSet *luma,
    const ClfHisteqParams *params);

/* Treats the chroma that belongs to `luma` as `params` say, if the frame has
 * any. The destination already has the new luma, and a copy of the rest. */
void clf_histeq_follow_luma (const ClfJob *job, const ClfChannelSet *luma,
    const ClfHisteqParams *params);
