/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a pass by the algorithm that suits its window and the device. */

#pragma once

#include "filters/pass/pass.h"

/* Finds the rank that the pass's percentile gives. */
void clf_dispatch_rank (const ClfPass *pass);

/* Finds the minimum, the maximum or both, as `pass->args.pick` says. */
void clf_dispatch_extreme (const ClfPass *pass);

/* Returns the name that the debug log gives to a row of the table, or NULL
 * after the last one. */
const gchar *clf_dispatch_row_name (guint index);
