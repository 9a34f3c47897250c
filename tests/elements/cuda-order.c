/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that the elements wait for the CUDA work that others have queued on a
 * frame, and that others do not get a result too soon. The earlier work is slow
 * here, so that whoever does not wait overtakes it. The tests need an NVIDIA
 * GPU. */

#include <dlfcn.h>

#include "rig.h"

#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)
#define HOLD_UP (G_USEC_PER_SEC / 5)
#define SLOW_FILTER "bilateral radius=15 sigma-range=20 iterations=16"

static gpointer
function (const gchar *library, const gchar *name)
{
  gpointer address = dlsym (dlopen (library, RTLD_LAZY), name);

  g_assert_nonnull (address);
  return address;
}

static void
hold_up (gpointer unused)
{
  g_usleep (HOLD_UP);
}

static void
push_context_of (GstBuffer *buffer)
{
  gboolean (*push) (gpointer) =
      function ("libgstcuda-1.0.so.0", "gst_cuda_context_push");
  /* This is how GstCudaMemory starts. */
  const struct {
    GstMemory parent;
    gpointer context;
  } *memory = (gpointer) gst_buffer_peek_memory (buffer, 0);

  g_assert_true (push (memory->context));
}

static void
pop_context (void)
{
  gboolean (*pop) (gpointer) =
      function ("libgstcuda-1.0.so.0", "gst_cuda_context_pop");

  g_assert_true (pop (NULL));
}

/* Queues a copy on CUDA's default stream, and returns long before it runs. */
static void
copy_late (GstBuffer *to, GstBuffer *from)
{
  gint (*call) (gpointer, GDestroyNotify, gpointer) =
      function ("libcuda.so.1", "cuLaunchHostFunc");
  gint (*copy) (gpointer, gpointer, gsize, gpointer) =
      function ("libcuda.so.1", "cuMemcpyDtoDAsync_v2");
  GstMapInfo source, target;

  g_assert_true (gst_buffer_map (from, &source, GST_MAP_READ | MAP_CUDA));
  g_assert_true (gst_buffer_map (to, &target, GST_MAP_WRITE | MAP_CUDA));
  push_context_of (from);
  g_assert_cmpint (call (NULL, hold_up, NULL), ==, 0);
  g_assert_cmpint (copy (target.data, source.data, source.size, NULL), ==, 0);
  pop_context ();
  gst_buffer_unmap (to, &target);
  gst_buffer_unmap (from, &source);
}

/* Returns the result for a random frame, in memory that GStreamer allocated. */
static GstBuffer *
copy_of_result (Rig *rig, guint32 seed)
{
  g_autoptr (GstBuffer) in = video_random (rig->caps, seed);
  g_autoptr (GstBuffer) out = rig_filter (rig, in);

  return gst_buffer_copy_deep (out);
}

static void
test_input_is_still_written (void)
{
  if (!have_cuda ())
    return;
  share_cuda_context ();

  g_autoptr (Rig) first = rig_new ("medianfilter ! " CUDA_CAPS, "NV12", 66, 34);
  g_autoptr (GstBuffer) wanted = copy_of_result (first, 1);
  g_autoptr (GstBuffer) in = copy_of_result (first, 2);
  g_autoptr (Rig) next = rig_new ("medianfilter", NULL, 0, 0);

  /* Allocating could wait for CUDA by itself, so these frames get that done. */
  rig_set_caps (next, gst_pad_get_current_caps (first->harness->sinkpad));
  for (guint i = 0; i < 2; i++)
    gst_buffer_unref (rig_filter (next, in));

  copy_late (in, wanted);
  g_autoptr (GstBuffer) out = rig_filter (next, in);
  assert_filtered ("medianfilter", first->caps, wanted, out);
}

static void
test_result_is_still_read (void)
{
  if (!have_cuda ())
    return;
  share_cuda_context ();

  g_autoptr (Rig) rig = rig_new ("medianfilter ! " CUDA_CAPS, "NV12", 66, 34);
  g_autoptr (GstBuffer) kept = copy_of_result (rig, 1);
  g_autoptr (GstBuffer) in = video_random (rig->caps, 2);
  g_autoptr (GstBuffer) later = video_random (rig->caps, 3);
  GstBuffer *out = rig_filter (rig, in);
  const GstMemory *memory = gst_buffer_peek_memory (out, 0);

  copy_late (kept, out);
  gst_buffer_unref (out);

  g_autoptr (GstBuffer) reused = rig_filter (rig, later);
  g_assert_true (gst_buffer_peek_memory (reused, 0) == memory);
  assert_filtered ("medianfilter", rig->caps, later, reused);
  assert_filtered ("medianfilter", rig->caps, in, kept);
}

/* From 1.24 on, NVIDIA's encoders map each memory once, and read all later
 * frames at that address. */
static void
test_result_is_read_without_a_map (void)
{
  if (!have_cuda ())
    return;
  share_cuda_context ();
  if (!gst_registry_check_feature_version (gst_registry_get (), "cudaupload", 1,
          24, 0)) {
    g_test_skip ("This GStreamer's encoders map every frame");
    return;
  }

  gint (*download) (gpointer, gpointer, gsize) =
      function ("libcuda.so.1", "cuMemcpyDtoH_v2");
  /* At this width, CUDA adds no padding to the rows. */
  g_autoptr (Rig) on_host = rig_new (SLOW_FILTER, "RGBA", 1024, 1024);
  g_autoptr (Rig)
      rig = rig_new (SLOW_FILTER " ! " CUDA_CAPS, "RGBA", 1024, 1024);
  GstMapInfo first = GST_MAP_INFO_INIT;

  for (guint i = 0; i < 3; i++) {
    g_autoptr (GstBuffer) in = video_random (rig->caps, i);
    g_autoptr (GstBuffer) out = rig_filter (rig, in);

    if (i == 0) {
      GstMapInfo map;

      g_assert_true (gst_buffer_map (out, &map, GST_MAP_READ | MAP_CUDA));
      first = map;
      gst_buffer_unmap (out, &map);
    }
    g_assert_true (gst_buffer_peek_memory (out, 0) == first.memory);

    g_autofree gpointer seen = g_malloc (first.size);
    push_context_of (out);
    g_assert_cmpint (download (seen, first.data, first.size), ==, 0);
    pop_context ();

    g_autoptr (GstBuffer) expected = rig_filter (on_host, in);
    g_assert_cmpint (gst_buffer_memcmp (expected, 0, seen, first.size), ==, 0);
  }
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  /* Opening a GPU for each test would take most of the time. */
  g_autoptr (Rig) keeps_device_open = rig_new ("histeq", NULL, 0, 0);

  g_test_add_func ("/order/input-is-still-written",
      test_input_is_still_written);
  g_test_add_func ("/order/result-is-still-read", test_result_is_still_read);
  g_test_add_func ("/order/result-is-read-without-a-map",
      test_result_is_read_without_a_map);
  return g_test_run ();
}
