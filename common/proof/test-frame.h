/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the small frames that proofs run on. */

#pragma once

#include "proof/grid.h"
#include "runtime/job.h"

/* The source, the destination and perhaps a second one, without their memory.
 */
typedef struct {
  guint n_frames;
  ClfFrame frames[3];
} ClfLayouts;

void clf_layouts_of_job (ClfLayouts *layouts, const ClfJob *job);

/* Returns a frame of about `width` by `height` pixels, with host memory that
 * the caller frees. Filters choose their programs by the format, the
 * interleaving and the alignment of rows and widths, so all those are as in
 * `layout`. */
ClfFrame clf_test_frame_new (const ClfFrame *layout, guint width, guint height);

/* Draws a ramp, with noise that grows from the top to the bottom until it spans
 * the valid range. The right-hand third also has holes, if there can be any.
 * `valid` may be NULL. */
void clf_test_frame_draw (const ClfFrame *frame, const ClfValidRange *valid,
    GRand *rand);
