/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Streams wait for each other where they share a buffer, and nowhere else. A
 * gate holds one stream's queue back, so that a missing wait gives wrong bytes.
 */

#include <fcntl.h>
#include <string.h>

#include "runtime/stream.h"
#include "variants.h"

#define SIZE 4096

typedef struct {
  ClfStream *slow, *fast;
  ClfBuffer *buffers[4];
  cl_event gate;
  GThread *opener;
} Fixture;

static void
copy (ClfStream *stream, ClfBuffer *from, ClfBuffer *to)
{
  g_autoptr (GError) error = NULL;
  const ClfFrame src = { from, .n_planes = 1,
    .planes = { { .width = 64, .height = SIZE / 64 } } };
  ClfFrame dst = src;

  dst.buffer = to;
  clf_copy (stream, &src, &dst, &error);
  g_assert_no_error (error);
}

static void
fill (ClfBuffer *buffer, guint8 value)
{
  memset (clf_buffer_map (buffer, TRUE, NULL), value, SIZE);
  clf_buffer_unmap (buffer, TRUE);
  g_assert_true (clf_buffer_upload (buffer, NULL));
}

static void
assert_holds (ClfBuffer *buffer, guint8 value)
{
  guint8 expected[SIZE];

  memset (expected, value, SIZE);
  g_assert_cmpmem (clf_buffer_map (buffer, FALSE, NULL), SIZE, expected, SIZE);
  clf_buffer_unmap (buffer, FALSE);
}

/* Each buffer starts out full of its own index. */
static void
set_up (Fixture *f, gconstpointer unused)
{
  f->slow = clf_stream_new (test_device ());
  f->fast = clf_stream_new (test_device ());
  for (guint i = 0; i < G_N_ELEMENTS (f->buffers); i++)
    f->buffers[i] = clf_buffer_new (test_device (), SIZE);
  copy (f->slow, f->buffers[0], f->buffers[1]);
  copy (f->fast, f->buffers[2], f->buffers[3]);
  for (guint i = 0; i < G_N_ELEMENTS (f->buffers); i++)
    fill (f->buffers[i], i);

  f->gate = clCreateUserEvent (test_device ()->context, NULL);
  g_assert_cmpint (clEnqueueBarrierWithWaitList (f->slow->queues.compute, 1,
                       &f->gate, NULL),
      ==, CL_SUCCESS);
  copy (f->slow, f->buffers[1], f->buffers[0]);
}

static gpointer
open_gate (gpointer gate)
{
  g_usleep (G_USEC_PER_SEC / 20);
  clSetUserEventStatus (gate, CL_COMPLETE);
  return NULL;
}

static void
open_soon (Fixture *f)
{
  f->opener = g_thread_new ("gate", open_gate, f->gate);
}

static void
tear_down (Fixture *f, gconstpointer unused)
{
  g_thread_join (f->opener);
  clReleaseEvent (f->gate);
  clf_stream_free (f->slow);
  clf_stream_free (f->fast);
  for (guint i = 0; i < G_N_ELEMENTS (f->buffers); i++)
    clf_buffer_free (f->buffers[i]);
}

static void
test_read_after_write (Fixture *f, gconstpointer unused)
{
  open_soon (f);
  copy (f->fast, f->buffers[0], f->buffers[2]);
  assert_holds (f->buffers[2], 1);
}

static void
test_write_after_read (Fixture *f, gconstpointer unused)
{
  open_soon (f);
  copy (f->fast, f->buffers[2], f->buffers[1]);
  assert_holds (f->buffers[1], 2);
  assert_holds (f->buffers[0], 1);
}

static void
test_write_after_write (Fixture *f, gconstpointer unused)
{
  open_soon (f);
  copy (f->fast, f->buffers[2], f->buffers[0]);
  g_assert_true (clf_queues_finish (&f->slow->queues, NULL));
  assert_holds (f->buffers[0], 2);
}

static void
test_upload_after_read (Fixture *f, gconstpointer unused)
{
  open_soon (f);
  fill (f->buffers[1], 9);
  assert_holds (f->buffers[0], 1);
}

/* The gate stays shut until the other stream has its result. */
static void
test_independent (Fixture *f, gconstpointer unused)
{
  g_assert_true (clf_buffer_prefetch (f->buffers[0], NULL));
  fill (f->buffers[2], 9);
  copy (f->fast, f->buffers[2], f->buffers[3]);
  assert_holds (f->buffers[3], 9);
  copy (f->fast, f->buffers[1], f->buffers[3]);
  assert_holds (f->buffers[3], 1);
  open_soon (f);
  assert_holds (f->buffers[0], 1);
}

/* elements/cuda.c has the imports that succeed. */
static void
test_import_refusals (void)
{
  g_autoptr (ClfBuffer) own = clf_buffer_new (test_device (), SIZE);
  g_autoptr (GError) error = NULL;
  const gint fd = open ("/dev/null", O_RDONLY | O_CLOEXEC);

  g_assert_null (clf_buffer_import (test_device (), CLF_HANDLE_OPAQUE_FD + 100,
      fd, SIZE, &error));
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
  g_assert_cmpint (fcntl (fd, F_GETFD), ==, -1);
  g_clear_error (&error);
  g_assert_false (clf_buffer_hand_back (own, &error));
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *path;
    void (*test) (Fixture *f, gconstpointer unused);
  } tests[] = {
    { "/queues/read-after-write", test_read_after_write },
    { "/queues/write-after-read", test_write_after_read },
    { "/queues/write-after-write", test_write_after_write },
    { "/queues/upload-after-read", test_upload_after_read },
    { "/queues/independent", test_independent },
  };

  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add (tests[i].path, Fixture, NULL, set_up, tests[i].test, tear_down);
  g_test_add_func ("/queues/import-refusals", test_import_refusals);
  return g_test_run ();
}
