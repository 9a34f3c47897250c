/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Under a cap on the address space, a large frame either comes out right or
 * gives an element error. The process never aborts. */

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rig.h"

#define WIDTH 4096
#define HEIGHT 2048
#define FRAME_BYTES ((gsize) WIDTH * HEIGHT)
#define LEVEL 77

typedef struct {
  const gchar *name, *chain;
  guint memories; /* The input comes in this many parts. */
} Case;

/* Lets the address space grow by `room` bytes, or RLIM_INFINITY. */
static void
cap_memory (rlim_t room)
{
  g_autofree gchar *statm = NULL;
  struct rlimit limit;

  g_assert_cmpint (getrlimit (RLIMIT_AS, &limit), ==, 0);
  limit.rlim_cur = limit.rlim_max;
  if (room != RLIM_INFINITY) {
    g_assert_true (g_file_get_contents ("/proc/self/statm", &statm, NULL,
        NULL));
    limit.rlim_cur = strtoull (statm, NULL, 10) * sysconf (_SC_PAGESIZE) + room;
  }
  g_assert_cmpint (setrlimit (RLIMIT_AS, &limit), ==, 0);
}

/* All the cases leave a flat frame as it is. */
static GstBuffer *
flat_frame (gsize size, guint memories)
{
  GstBuffer *buffer = gst_buffer_new ();

  for (guint i = 0; i < memories; i++)
    gst_buffer_append_memory (buffer,
        gst_allocator_alloc (NULL, size / memories, NULL));
  gst_buffer_memset (buffer, 0, LEVEL, size);
  return buffer;
}

/* Returns whether the frame came out. */
static gboolean
filter_with_room (const Case *test, GstBuffer *in, rlim_t room)
{
  g_autoptr (Rig) rig = rig_new (test->chain, "GRAY8", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) out = NULL;
  GstMapInfo map;

  cap_memory (room);
  if (rig_push (rig, in) == GST_FLOW_OK)
    out = gst_harness_pull (rig->harness);
  /* On a GPU the download can fail too, which gst_buffer_extract() ignores. */
  const gboolean came_out = out && gst_buffer_map (out, &map, GST_MAP_READ);
  cap_memory (RLIM_INFINITY);

  if (came_out) {
    g_assert_cmpuint (map.data[FRAME_BYTES - 1], ==, LEVEL);
    gst_buffer_unmap (out, &map);
  } else {
    assert_contains (bus_error (rig->bus), "memory");
  }
  return came_out;
}

static void
test_cap (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (Rig) keeps_kernels = rig_new (test->chain, "GRAY8", WIDTH, 16);
  g_autoptr (GstBuffer) small = flat_frame ((gsize) WIDTH * 16, 1);
  g_autoptr (GstBuffer) in = flat_frame (FRAME_BYTES, test->memories);
  guint errors = 0;

  gst_buffer_unref (rig_filter (keeps_kernels, small));
  /* Each step gets further, so each allocation has its turn to fail. */
  for (rlim_t room = FRAME_BYTES / 2; !filter_with_room (test, in, room);
       room += MAX (FRAME_BYTES / 2, room / 4))
    g_assert_cmpuint (++errors, <, 30);
  g_assert_cmpuint (errors, >, 0);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "medianfilter", "medianfilter", 1 },
    { "minmaxfilter", "minmaxfilter mode=open radius=20", 1 },
    { "bilateral", "bilateral radius=1 iterations=2", 1 },
    { "histeq", "histeq", 1 },
    { "cameradenoise", "cameradenoise", 1 },
    { "several-memories", "histeq", 2 },
  };

  /* Large blocks then never come from address space that is already counted. */
  mallopt (M_MMAP_THRESHOLD, 128 << 10);
  mallopt (M_ARENA_MAX, 1);
  rig_init (&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *path =
        g_strconcat ("/out-of-memory/", cases[i].name, NULL);
    g_test_add_data_func (path, &cases[i], test_cap);
  }
  return g_test_run ();
}
