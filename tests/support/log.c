/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "log.h"

#include <stdatomic.h>

static atomic_uint specialised;

static void
read_line (const gchar *domain, GLogLevelFlags level, const gchar *line,
    gpointer unused)
{
  specialised += g_pattern_match_simple ("Running * (specialised)", line);
  g_log_default_handler (domain, level, line, NULL);
}

void
log_watch (void)
{
  g_log_set_handler ("clfilters", G_LOG_LEVEL_DEBUG, read_line, NULL);
}

guint
log_count_specialised (void)
{
  return specialised;
}
