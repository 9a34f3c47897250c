/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a device's most recently used programs loaded. It is thread-safe. */

#pragma once

#include "program/compile.h"
#include "program/source.h"

#define CLF_MAX_CACHED_PROGRAMS 64

/* A zeroed cache is empty. */
typedef struct {
  GMutex lock;
  GQueue entries; /* most recently used first */
} ClfProgramCache;

void clf_program_cache_clear (ClfProgramCache *cache);

/* Returns whether `source` is known. If so, `*program` gets a reference, or
 * NULL if the build is known to fail. */
gboolean clf_program_cache_find (ClfProgramCache *cache,
    const ClfSource *source, ClfProgram **program);

/* A NULL `program` records that the build fails. */
void clf_program_cache_add (ClfProgramCache *cache, const ClfSource *source,
    ClfProgram *program);
