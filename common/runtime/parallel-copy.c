/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/parallel-copy.h"

#include <string.h>

#define MAX_PARTS 8

typedef struct {
  guint8 *to;
  const guint8 *from;
  gsize size;
  GAsyncQueue *done;
} Part;

static void
copy_part (gpointer data, gpointer unused)
{
  const Part *part = data;
  g_autoptr (GAsyncQueue) done = part->done;

  memcpy (part->to, part->from, part->size);
  g_async_queue_push (done, data);
}

static gpointer
create_pool (gpointer unused)
{
  return g_thread_pool_new (copy_part, NULL, MAX_PARTS - 1, TRUE, NULL);
}

void
clf_parallel_copy (gpointer to, gconstpointer from, gsize size)
{
  static GOnce pool = G_ONCE_INIT;
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  const gsize count = MIN (g_get_num_processors (), MAX_PARTS);
  Part parts[MAX_PARTS];

  for (gsize i = 0; i < count; i++) {
    const gsize start = size * i / count;
    parts[i] = (Part){ (guint8 *) to + start, (const guint8 *) from + start,
      size * (i + 1) / count - start, g_async_queue_ref (done) };
    if (i + 1 < count)
      g_thread_pool_push (g_once (&pool, create_pool, NULL), &parts[i], NULL);
    else
      copy_part (&parts[i], NULL);
  }
  for (gsize i = 0; i < count; i++)
    g_async_queue_pop (done);
}
