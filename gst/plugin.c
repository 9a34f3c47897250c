/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "elements/gstclfelements.h"

/* Loading the plugin does not touch OpenCL, so the elements can be inspected
 * without a device. They fail when they start. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

#define REGISTER(name) ok &= GST_ELEMENT_REGISTER (name, plugin);
  GST_CLF_FOR_EACH_ELEMENT (REGISTER)
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clfilters,
    "Median, min/max, bilateral, equalising and denoising filters on OpenCL",
    plugin_init, VERSION, "LGPL", PACKAGE, PACKAGE)
