/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the filters, so that the helper can find one by its index. */

#pragma once

#include "runtime/job.h"

extern const ClfFilter clf_copy_filter, clf_median_filter, clf_minmax_filter,
    clf_extrema_filter, clf_bilateral_filter, clf_histeq_filter,
    clf_denoise_filter;

extern const ClfFilter *const clf_filters[];
