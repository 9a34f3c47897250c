/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE (medianfilter);
GST_ELEMENT_REGISTER_DECLARE (minmaxfilter);
GST_ELEMENT_REGISTER_DECLARE (bilateral);
GST_ELEMENT_REGISTER_DECLARE (histeq);
GST_ELEMENT_REGISTER_DECLARE (cameradenoise);
