/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines CLF_MINMAX_SNAP in scalar C, for the proofs and the tests. */

#pragma once

#include "filters/window-reference.h"

/* This is a ClfSampleFunc, and takes ClfMinmaxParams. */
gdouble clf_snap_at (const ClfPlaneWindow *window, gint x, gint y,
    gconstpointer params);
