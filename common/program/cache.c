/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/cache.h"

typedef struct {
  ClfSource source;
  ClfProgram *program;
} Entry;

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->program, clf_program_unref);
  g_free (entry);
}

void
clf_program_cache_clear (ClfProgramCache *cache)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  g_queue_clear_full (&cache->entries, entry_free);
}

gboolean
clf_program_cache_find (ClfProgramCache *cache, const ClfSource *source,
    ClfProgram **program)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);

  for (GList *link = cache->entries.head; link; link = link->next) {
    const Entry *entry = link->data;
    if (clf_source_equal (&entry->source, source)) {
      g_queue_unlink (&cache->entries, link);
      g_queue_push_head_link (&cache->entries, link);
      *program = entry->program ? clf_program_ref (entry->program) : NULL;
      return TRUE;
    }
  }
  return FALSE;
}

void
clf_program_cache_add (ClfProgramCache *cache, const ClfSource *source,
    ClfProgram *program)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  const Entry entry = { *source, program ? clf_program_ref (program) : NULL };

  if (cache->entries.length == CLF_MAX_CACHED_PROGRAMS)
    entry_free (g_queue_pop_tail (&cache->entries));
  g_queue_push_head (&cache->entries, g_memdup2 (&entry, sizeof (entry)));
}
