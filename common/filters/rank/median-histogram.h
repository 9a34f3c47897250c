/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Any rank of any window, by sliding histograms. */

#pragma once

#include "filters/rank/pass.h"

/* These kernels serve any setting, so this waits for them. */
void clf_histograms_require (const ClfJob *job);

void clf_select_by_histograms (const ClfPass *pass);
