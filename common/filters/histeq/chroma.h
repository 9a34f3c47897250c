/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Scales a YUV frame's chroma along with its equalised luma. */

#pragma once

#include "runtime/channel-sets.h"

/* Treats the chroma that belongs to `luma` as `mode` says, if the frame has
 * any. The destination already has the new luma, and a copy of the chroma. */
void clf_histeq_follow_luma (const ClfJob *job, const ClfChannelSet *luma,
    ClfChroma mode);
