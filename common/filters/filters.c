/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/filters.h"

const ClfFilter *const clf_filters[] = {
  &clf_copy_filter,
  &clf_median_filter,
  &clf_minmax_filter,
  &clf_extrema_filter,
  &clf_bilateral_filter,
  &clf_histeq_filter,
  &clf_denoise_filter,
};
