/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of a box or a cross on a GPU, in separable passes. */

#pragma once

#include "filters/rank/pass.h"

/* Returns FALSE, having launched nothing, while the kernels are being built, or
 * if both extremes are wanted of a window that takes several passes.
 * Takes the PING and PONG scratch images, though PONG may be the destination of
 * a box. */
gboolean clf_boxes_launch (const ClfPass *pass);
