/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Small windows, by a selection network made for the window and the rank. */

#pragma once

#include "filters/rank/pass.h"

/* Whether the window is small enough. */
gboolean clf_select_suits (const ClfPass *pass);

/* Returns FALSE, having launched nothing, if the window is too large or its
 * kernel is still being built. */
gboolean clf_select_by_network (const ClfPass *pass);
