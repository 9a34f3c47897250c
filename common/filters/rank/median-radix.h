/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Middling windows and all crosses on a GPU, by radix selection. */

#pragma once

#include "filters/rank/pass.h"

/* Returns FALSE, having launched nothing, if the window is too large or its
 * kernels are still being built. */
gboolean clf_select_by_bitplanes (const ClfPass *pass);
