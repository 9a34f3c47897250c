/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One minimum or maximum pass, by whichever kernels suit the window. */

#pragma once

#include "filters/rank/pass.h"

/* Takes the PING and PONG scratch images for itself, and HELD too when both
 * extremes go into one destination. */
void clf_extreme_launch (const ClfPass *pass);
