/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device/parallel-copy.h"

#include <string.h>

#define MAX_PARTS 8

/* For a smaller part, waking a thread costs more than it saves. */
#define MIN_PART_BYTES (1 << 20)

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

/* Returns NULL if the threads cannot start, as under a memory limit. */
static gpointer
create_pool (gpointer unused)
{
  g_autoptr (GError) error = NULL;
  GThreadPool *pool =
      g_thread_pool_new (copy_part, NULL, MAX_PARTS - 1, TRUE, &error);

  return error ? NULL : pool;
}

void
clf_parallel_copy (gpointer to, gconstpointer from, gsize size)
{
  static GOnce once = G_ONCE_INIT;
  const gsize wanted = CLAMP (size / MIN_PART_BYTES, 1, MAX_PARTS);
  GThreadPool *pool = wanted > 1 ? g_once (&once, create_pool, NULL) : NULL;
  g_autoptr (GAsyncQueue) done = g_async_queue_new ();
  const gsize count = pool ? MIN (g_get_num_processors (), wanted) : 1;
  Part parts[MAX_PARTS];

  for (gsize i = 0; i < count; i++) {
    const gsize start = size * i / count;
    parts[i] = (Part){ (guint8 *) to + start, (const guint8 *) from + start,
      size * (i + 1) / count - start, g_async_queue_ref (done) };
    if (i + 1 < count)
      g_thread_pool_push (pool, &parts[i], NULL);
    else
      copy_part (&parts[i], NULL);
  }
  for (gsize i = 0; i < count; i++)
    g_async_queue_pop (done);
}
