/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "elements/gstclfelements.h"

/* Loading the plugin does not touch OpenCL, so the elements can be inspected
 * without a device. They fail when they start. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (medianfilter, plugin) &&
      GST_ELEMENT_REGISTER (minmaxfilter, plugin) &&
      GST_ELEMENT_REGISTER (bilateral, plugin) &&
      GST_ELEMENT_REGISTER (histeq, plugin) &&
      GST_ELEMENT_REGISTER (cameradenoise, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clfilters,
    "Median, min/max, bilateral, equalising and denoising filters on OpenCL",
    plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE)
