/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gets a proven binary for a program: from the disk cache, or else from the
 * helper, at the first build level that passes its proof. If none does, the
 * disk cache remembers that.
 *
 * Builds run on threads that never call the driver and that nobody joins. They
 * belong to the process, so they go on when a stream stops and serve the next.
 */

#pragma once

#include "program/helper.h"
#include "program/source.h"

typedef struct {
  ClfSource source;
  const gchar *driver; /* interned; as clf_disk_cache_key() takes it */
  GBytes *request; /* for the ClfProveFunc */
  /* A proof covers several programs, and any of them can fail it. So a failure
   * only counts against `source` in orders that have the same hash. */
  guint proof_hash;
  ClfBuildLevel last_level; /* the plainest build to try */
  guint deadline_seconds;
  gboolean ignores_cache;
} ClfBuildOrder;

typedef struct {
  GBytes *binary;
  GError *error; /* if there is no binary */
  gchar *first_failure; /* why the normal build was refused, if that is known */
  gboolean from_cache;
  gdouble seconds;
} ClfBuildResult;

void clf_build_result_clear (ClfBuildResult *result);

/* Waits for the result. It is a CLF_ERROR_CANCELLED if `*cancelled` is or
 * becomes true; call clf_builder_wake() after setting that. */
void clf_builder_wait (const ClfBuildOrder *order, const gint *cancelled,
    ClfBuildResult *result);
void clf_builder_wake (void);

/* Returns FALSE until the result is there. Only one such build runs at a time,
 * and none is queued, so a setting that has passed is never built. */
gboolean clf_builder_poll (const ClfBuildOrder *order, ClfBuildResult *result);

/* Builds on the calling thread, for when the helper cannot. */
void clf_builder_run_here (const ClfBuildOrder *order, ClfProveFunc prove,
    ClfBuildResult *result);

/* Makes the next orders try the normal build again wherever it has failed. */
void clf_builder_forget_failures (void);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ClfBuildResult, clf_build_result_clear)
