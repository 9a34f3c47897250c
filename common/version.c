/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "clfilters.h"

/* The build passes the project's version, which the header has to repeat. */
G_STATIC_ASSERT (CLF_VERSION == CLF_PROJECT_VERSION);

guint
clf_version (void)
{
  return CLF_VERSION;
}
