/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps proven binaries, and the reasons why builds have failed, in the user's
 * cache directory. A cache that is missing, damaged or read-only is not an
 * error: the program is just built again. */

#pragma once

#include <glib.h>

#define CLF_MAX_DISK_CACHE_BYTES (256 << 20)

/* `driver` names the device and the version of its driver. Free the key with
 * g_free(). */
gchar *clf_disk_cache_key (const gchar *driver, const gchar *source_text);

/* Returns NULL unless the entry is there and whole. */
GBytes *clf_disk_cache_load (const gchar *key);

/* Also deletes the least recently used entries, if the cache is too large. */
void clf_disk_cache_store (const gchar *key, GBytes *binary);

/* Returns the reason that was stored under `key` less than a day ago, or NULL.
 * Free it with g_free(). */
gchar *clf_disk_cache_load_failure (const gchar *key);
void clf_disk_cache_store_failure (const gchar *key, const gchar *reason);

/* Deletes all failures, and the plainer builds that have replaced failed ones.
 */
void clf_disk_cache_forget_failures (void);
