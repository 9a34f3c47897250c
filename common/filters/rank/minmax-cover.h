/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The minimum or maximum of any window on a GPU, from those of small boxes. */

#pragma once

#include "filters/rank/pass.h"

/* These kernels serve any window, so this waits for them. */
const ClfProgram *clf_bricks_require (const ClfJob *job);

/* The box that suits a window as its brick; it may be a single sample. */
ClfWindowArgs clf_bricks_choose (const ClfWindowArgs *window);

/* The pass's source holds the extremes of `brick`, and may be its destination.
 */
void clf_bricks_launch (const ClfPass *pass, const ClfWindowArgs *brick);
