/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lists the elements, for the plugin to register. */

#pragma once

#include <gst/gst.h>

#define GST_CLF_FOR_EACH_ELEMENT(X) \
  X (medianfilter) \
  X (minmaxfilter) \
  X (bilateral) \
  X (histeq) \
  X (cameradenoise) \
  X (fixedpattern)

#define GST_CLF_DECLARE_ELEMENT(name) GST_ELEMENT_REGISTER_DECLARE (name);
GST_CLF_FOR_EACH_ELEMENT (GST_CLF_DECLARE_ELEMENT)
