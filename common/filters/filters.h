/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the filters, for the helper and for the device check. */

#pragma once

#include "runtime/job.h"

/* Calls X (NAME, the element's name, whether it takes floats) for each filter.
 * Each has a ClfFilter clf_NAME_filter and a public function clf_NAME(). */
#define CLF_FOR_EACH_ELEMENT_FILTER(X) \
  X (median, "medianfilter", TRUE) \
  X (minmax, "minmaxfilter", TRUE) \
  X (bilateral, "bilateral", TRUE) \
  X (histeq, "histeq", TRUE) \
  X (denoise, "cameradenoise", FALSE) \
  X (fixed_pattern, "fixedpattern", FALSE)

#define CLF_DECLARE_FILTER(name, ...) \
  extern const ClfFilter clf_##name##_filter;
CLF_FOR_EACH_ELEMENT_FILTER (CLF_DECLARE_FILTER)

/* These two have no element. */
extern const ClfFilter clf_copy_filter, clf_extrema_filter;
