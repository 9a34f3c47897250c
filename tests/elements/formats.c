/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks negotiation, every format and property, and the ways in which users'
 * frames are stored. */

#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#include "log.h"
#include "rig.h"
#include "variants.h"

static const gchar *const all_elements[] = { "medianfilter", "minmaxfilter",
  "bilateral", "histeq", "cameradenoise", "fixedpattern" };

static gboolean
in_slow_suite (void)
{
  return g_getenv ("CLFILTERS_TEST_EVERY_FORMAT") || scaled_rounds (1) > 1;
}

/* Each depth, byte order and packing has programs of its own, which take
 * seconds to build. So only the slow suite takes more than two formats, and
 * most of the deep ones go through its cheapest filter alone, unless the effort
 * is high. */
static gboolean
is_worth_building (const gchar *chain, const gchar *format)
{
  static const gchar *const usual[] = { "GRAY8", "NV12", NULL };
  static const gchar *const deep[] = { "GRAY16_LE", "P010_10LE", NULL };
  g_autoptr (GstCaps) caps = video_caps (format, 4, 4);

  if (g_strv_contains (usual, format) || scaled_rounds (1) > 1)
    return TRUE;
  return in_slow_suite () &&
      (video_info (caps).finfo->bits == 8 || g_strv_contains (deep, format) ||
          g_str_has_prefix (chain, "minmaxfilter"));
}

static void
test_every_format (gconstpointer chain)
{
  g_autoptr (Rig) probe = rig_new (chain, NULL, 0, 0);
  g_autoptr (GstCaps)
      all = gst_caps_normalize (gst_pad_peer_query_caps (probe->harness->srcpad,
          NULL));

  /* The window filters take 36 Bayer formats as well. */
  g_assert_cmpuint (gst_caps_get_size (all), >=,
      g_str_equal (chain, "histeq") ? 58 : 58 + 36);
  for (guint i = 0; i < gst_caps_get_size (all); i++) {
    static const guint sizes[][2] = { { 37, 21 }, { 1, 1 }, { 2, 3 },
      { 64, 8 } };
    const gchar *format =
        gst_structure_get_string (gst_caps_get_structure (all, i), "format");
    if (!is_worth_building (chain, format))
      continue;
    g_test_message ("%s", format);

    g_autoptr (Rig) rig = rig_new (chain, NULL, 0, 0);
    const guint specialised = log_count_specialised ();

    for (guint size = 0; size < G_N_ELEMENTS (sizes); size++) {
      rig_set_caps (rig, video_caps (format, sizes[size][0], sizes[size][1]));
      rig_check (rig, i);
    }
    /* Every kind of device has specialised kernels for small medians. */
    if (rig_waits_for_specialised () && g_str_equal (chain, "medianfilter"))
      g_assert_cmpuint (log_count_specialised (), >, specialised);
  }
}

static void
test_properties (void)
{
  static const gchar *const cases[][2] = {
    { "NV12",
        "medianfilter radius-x=3 radius-y=1 percentile=20 luma-only=true" },
    { "NV12", "medianfilter radius=2 shape=cross border=mirror threshold=60" },
    { "NV12",
        "medianfilter radius=100 shape=disk border=constant border-value=77" },
    { "GRAY8", "medianfilter percentile=0" },
    { "GRAY8", "medianfilter valid-min=60 valid-max=200 fill-holes=true" },
    { "GRAY8", "medianfilter valid-min=99 holes-only=true min-valid=0.5" },
    { "rggb", "medianfilter threshold=9 isolated=true" },
    { "rggb", "minmaxfilter mode=max valid-max=200 min-valid=0.7" },
    { "GRAY8", "minmaxfilter mode=snap radius=4 threshold=80 valid-min=30" },
    { "NV12", "minmaxfilter radius=255 mode=range" },
    { "NV12", "minmaxfilter mode=open ! minmaxfilter radius=2 mode=close" },
    { "NV12", "minmaxfilter mode=tophat ! minmaxfilter mode=blackhat" },
    { "NV12", "bilateral sigma-space=1.2 sigma-range=50" },
    { "GRAY8", "histeq mapping=cdf roi-x=3 roi-y=2 roi-width=20 roi-height=9" },
    { "GRAY8", "histeq clip-limit=1.5 strength=0.4 valid-min=9" },
    { "GRAY8", "histeq method=clahe clip-limit=0" },
    { "NV12", "histeq method=clahe tiles-x=3 tiles-y=2" },
    { "NV12", "histeq linearity=0.3 chroma=scale" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new (cases[i][1], cases[i][0], 37, 21);
    rig_check (rig, i);
  }
}

static void
assert_same_samples (const GstCaps *caps, GstBuffer *a, GstBuffer *b)
{
  assert_filtered ("", caps, a, b);
}

static void
test_iterations (void)
{
  g_autoptr (Rig)
      one = rig_new ("bilateral sigma-range=40 iterations=3", "NV12", 37, 21);
  g_autoptr (Rig) three = rig_new ("bilateral sigma-range=40 ! bilateral "
                                   "sigma-range=40 ! bilateral sigma-range=40",
      "NV12", 37, 21);
  g_autoptr (GstBuffer) in = video_random (one->caps, 1);
  g_autoptr (GstBuffer) expected = rig_filter (three, in);
  g_autoptr (GstBuffer) out = rig_filter (one, in);

  assert_same_samples (one->caps, expected, out);
}

static void
test_interlaced (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter ! histeq", NULL, 0, 0);
  g_autoptr (GstCaps) progressive = video_caps ("I420", 36, 24);
  g_autoptr (GstCaps) interleaved = gst_caps_copy (progressive);
  GstCaps *mixed = gst_caps_copy (progressive);

  gst_caps_set_simple (interleaved, "interlace-mode", G_TYPE_STRING,
      "interleaved", NULL);
  rig_set_caps (rig, gst_caps_ref (interleaved));
  rig_check (rig, 1);

  gst_caps_set_simple (mixed, "interlace-mode", G_TYPE_STRING, "mixed", NULL);
  rig_set_caps (rig, mixed);
  for (guint flagged = 0; flagged < 2; flagged++) {
    g_autoptr (GstBuffer) in = video_random (mixed, 2);
    GST_BUFFER_FLAG_SET (in, flagged ? GST_VIDEO_BUFFER_FLAG_INTERLACED : 0);
    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    assert_filtered (rig->chain, flagged ? interleaved : progressive, in, out);
  }
}

static void
test_full_range (void)
{
  g_autoptr (Rig) rig = rig_new ("histeq", NULL, 0, 0);
  GstCaps *caps = video_caps ("I420", 36, 24);

  gst_caps_set_simple (caps, "colorimetry", G_TYPE_STRING, "1:4:0:0", NULL);
  rig_set_caps (rig, caps);
  rig_check (rig, 1);
}

typedef struct {
  const gchar *name, *format;
  guint width, height;
  guint stride; /* Every plane has this stride. */
  guint stored_rows;
  gboolean separate, without_meta;
} Storage;

static GstBuffer *
store (const Storage *storage, const GstCaps *caps, GstBuffer *samples)
{
  GstVideoInfo info = video_info (caps);
  GstVideoInfo stored = info;
  GstBuffer *buffer = gst_buffer_new ();
  GstVideoFrame from;
  GstVideoFrame to;

  stored.size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&info); plane++) {
    const gsize size = (gsize) storage->stride *
        GST_VIDEO_SUB_SCALE (info.finfo->h_sub[plane],
            (gint) storage->stored_rows);
    stored.stride[plane] = (gint) storage->stride;
    stored.offset[plane] = stored.size;
    stored.size += size;
    gst_buffer_append_memory (buffer, gst_allocator_alloc (NULL, size, NULL));
  }
  if (!storage->separate)
    gst_buffer_replace_all_memory (buffer, gst_buffer_get_all_memory (buffer));
  gst_buffer_memset (buffer, 0, 0xee, stored.size);
  if (!storage->without_meta)
    gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (&info),
        info.width, storage->stored_rows, GST_VIDEO_INFO_N_PLANES (&info),
        stored.offset, stored.stride);

  g_assert_true (gst_video_frame_map (&from, &info, samples, GST_MAP_READ));
  g_assert_true (gst_video_frame_map (&to, &stored, buffer, GST_MAP_WRITE));
  to.info.height = info.height;
  g_assert_true (gst_video_frame_copy (&to, &from));
  gst_video_frame_unmap (&from);
  gst_video_frame_unmap (&to);
  return buffer;
}

static const Storage storages[] = {
  { "1080-rows-in-1088", "NV12", 1920, 1080, 1920, 1088 },
  { "wide-stride", "I420", 37, 21, 4099, 21 },
  { "odd-width-unpadded", "RGB", 37, 21, 111, 21 },
  { "unpadded-without-meta", "GRAY8", 37, 21, 37, 21, .without_meta = TRUE },
  { "separate-memories", "I420", 37, 21, 64, 22, .separate = TRUE },
  { "bayer/padded-rows", "rggb", 38, 22, 64, 22, .without_meta = TRUE },
  { "bayer/unpadded-rows", "rggb", 38, 22, 38, 22, .without_meta = TRUE },
  { "bayer/added-rows", "rggb", 38, 22, 40, 32, .without_meta = TRUE },
  { "bayer/both-with-meta", "rggb", 38, 22, 64, 32 },
  { "bayer/libcamera", "rggb16le", 2028, 22, 4064, 22, .without_meta = TRUE },
};

/* Samples at odd addresses need another program of every filter. */
static const Storage odd_stride = { "odd-stride", "GRAY16_LE", 37, 21, 77, 21 };

static void
test_storage (gconstpointer data)
{
  static const gchar *const chains[] = { "medianfilter", "minmaxfilter",
    "bilateral", "histeq", "cameradenoise", "fixedpattern",
    "medianfilter radius=0" };
  const Storage *storage = data;

  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    /* histeq takes no mosaics. */
    if (g_str_has_prefix (storage->name, "bayer") &&
        g_str_equal (chains[i], "histeq"))
      continue;

    g_autoptr (Rig) rig =
        rig_new (chains[i], storage->format, storage->width, storage->height);
    g_autoptr (GstBuffer) clean = video_random (rig->caps, i);
    g_autoptr (GstBuffer) stored = store (storage, rig->caps, clean);
    g_autoptr (GstBuffer) expected = rig_filter (rig, clean);

    rig_flush (rig);
    g_autoptr (GstBuffer) out = rig_filter (rig, stored);
    g_assert_null (gst_buffer_get_video_meta (out));
    assert_same_samples (rig->caps, expected, out);
  }
}

/* This stands in for the allocator of a camera or a decoder. All its memory is
 * the one frame below. */
typedef GstAllocator CameraAllocator;
typedef GstAllocatorClass CameraAllocatorClass;

GType camera_allocator_get_type (void);
G_DEFINE_TYPE (CameraAllocator, camera_allocator, GST_TYPE_ALLOCATOR)

static _Alignas(64) guint8 camera_frame[64 * 48];
static gboolean kernels_saw_camera_frame;

static gpointer
map_camera_memory (GstMemory *memory, gsize size, GstMapFlags flags)
{
  return camera_frame;
}

static void
unmap_camera_memory (GstMemory *memory)
{
}

static void
free_camera_memory (GstAllocator *allocator, GstMemory *memory)
{
  g_free (memory);
}

static void
camera_allocator_class_init (CameraAllocatorClass *klass)
{
  klass->free = free_camera_memory;
}

static void
camera_allocator_init (CameraAllocator *self)
{
  self->mem_type = "CameraMemory";
  self->mem_map = map_camera_memory;
  self->mem_unmap = unmap_camera_memory;
}

static GstBuffer *
camera_buffer_new (void)
{
  g_autoptr (GstAllocator) allocator =
      gst_object_ref_sink (g_object_new (camera_allocator_get_type (), NULL));
  GstMemory *memory = g_new0 (GstMemory, 1);
  GstBuffer *buffer = gst_buffer_new ();

  gst_memory_init (memory, GST_MEMORY_FLAG_READONLY, allocator, NULL,
      sizeof (camera_frame), 0, 0, sizeof (camera_frame));
  gst_buffer_append_memory (buffer, memory);
  return buffer;
}

/* The library calls this in place of the driver's function. */
cl_mem
clCreateBuffer (cl_context context, cl_mem_flags flags, size_t size, void *data,
    cl_int *status)
{
  __typeof__ (&clCreateBuffer) real = dlsym (RTLD_NEXT, "clCreateBuffer");

  if (data == camera_frame)
    kernels_saw_camera_frame = TRUE;
  return real (context, flags, size, data, status);
}

/* A CPU's kernels get a copy of a camera's memory, which may be uncached. They
 * read the same bytes in place if those come as system memory. */
static void
test_camera_memory (void)
{
  g_autoptr (ClfDevice) cpu = clf_device_open ("cpu", NULL);

  if (!cpu) {
    g_test_skip ("There is no CPU device");
    return;
  }

  g_autoptr (Rig) rig = rig_new ("medianfilter device=cpu", "GRAY8", 64, 48);
  g_autoptr (GstBuffer) from_camera = camera_buffer_new ();
  g_autoptr (GstBuffer)
      in_system_memory = gst_buffer_new_wrapped_full (0, camera_frame,
          sizeof (camera_frame), 0, sizeof (camera_frame), NULL, NULL);

  for (guint frame = 0; frame < 4; frame++) {
    GstBuffer *in = frame < 3 ? from_camera : in_system_memory;
    g_autoptr (GstBuffer) samples = video_random (rig->caps, frame);

    gst_buffer_extract (samples, 0, camera_frame, sizeof (camera_frame));
    g_autoptr (GstBuffer) out = rig_filter (rig, in);
    /* The camera has its memory back, and writes the next frame there. */
    memset (camera_frame, 0, sizeof (camera_frame));
    assert_filtered ("medianfilter", rig->caps, samples, out);
    g_assert_cmpint (kernels_saw_camera_frame, ==, in == in_system_memory);
  }
}

static GstBuffer *
without_padding (const GstCaps *caps, GstBuffer *padded)
{
  const GstVideoInfo info = video_info (caps);
  GstBuffer *tight = gst_buffer_new ();

  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&info); plane++) {
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gint bytes = 0;

    gst_video_format_info_component (info.finfo, plane, components);
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++)
      bytes = MAX (bytes,
          GST_VIDEO_INFO_COMP_WIDTH (&info, components[i]) *
              GST_VIDEO_INFO_COMP_PSTRIDE (&info, components[i]));
    for (gint y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT (&info, components[0]); y++)
      gst_buffer_copy_into (tight, padded, GST_BUFFER_COPY_MEMORY,
          info.offset[plane] + (gsize) y * info.stride[plane], bytes);
  }
  return tight;
}

/* In such frames, rows and planes lie as close together as interleaved
 * components do, and must not be taken for them. */
static void
test_narrow_unpadded (void)
{
  g_autoptr (Rig)
      rig = rig_new ("minmaxfilter mode=range radius-y=0", NULL, 0, 0);
  g_autoptr (GstCaps) all =
      gst_caps_normalize (gst_pad_peer_query_caps (rig->harness->srcpad, NULL));

  for (guint i = 0; i < gst_caps_get_size (all); i++) {
    const gchar *format =
        gst_structure_get_string (gst_caps_get_structure (all, i), "format");

    for (guint size = 0; size < 9 && is_worth_building (rig->chain, format);
         size++) {
      rig_set_caps (rig, video_caps (format, 1 + size % 3, 1U << size / 3));
      g_autoptr (GstBuffer) clean = video_random (rig->caps, i);
      g_autoptr (GstBuffer) tight = without_padding (rig->caps, clean);
      g_autoptr (GstBuffer) out = rig_filter (rig, tight);
      assert_filtered (rig->chain, rig->caps, clean, out);
    }
  }
}

static void
test_largest_sides (void)
{
  g_autoptr (Rig) rig = rig_new ("medianfilter ! minmaxfilter ! histeq",
      "GRAY8", CLF_MAX_SIZE, 3);

  rig_check (rig, 1);
  rig_set_caps (rig, video_caps ("GRAY8", 3, CLF_MAX_SIZE));
  rig_check (rig, 2);
}

/* The caps state the limit, so a scaler in front keeps to it. */
static void
test_caps_state_the_limit (void)
{
  g_autoptr (GstElement)
      pipeline = pipeline_new ("videotestsrc num-buffers=1 ! "
                               "video/x-raw,format=GRAY8,width=16385,height=2 "
                               "! videoscale ! medianfilter ! fakesink");

  g_assert_cmpstr (pipeline_run (pipeline), ==, "");
}

static void
test_short_buffer (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (all_elements); i++) {
    g_autoptr (Rig) rig = rig_new (all_elements[i], "NV12", 64, 48);
    g_autoptr (GstBuffer) in = video_random (rig->caps, 1);

    gst_buffer_set_size (in, 64 * 72 - 1);
    g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_ERROR);
    assert_contains (bus_error (rig->bus),
        "holds 4607 bytes, but its frame needs 4608");
  }
}

/* The frame has 24 rows of 36 bytes, and no meta. */
static void
test_bayer_sizes (void)
{
  static const struct {
    gsize size;
    const gchar *error;
  } cases[] = {
    /* The spare bytes are too few to pad the rows. */
    { 955, NULL },
    /* These could be padded rows or not, with some bytes behind them. */
    { 956, "stride of the Bayer rows is unknown" },
    { 961, "stride of the Bayer rows is unknown" },
    { 4096, "stride of the Bayer rows is unknown" },
    /* These could be 24 rows of 48 bytes, or 32 rows of 36. */
    { 1152, "stride of the Bayer rows is unknown" },
    /* These are 24 whole rows, but of 35 bytes. */
    { 840, "holds 840 bytes, but its frame needs 864" },
  };
  static const gchar *const chains[] = { "medianfilter",
    "medianfilter radius=0" };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    for (guint c = 0; c < G_N_ELEMENTS (chains); c++) {
      g_autoptr (Rig) rig = rig_new (chains[c], "rggb", 36, 24);
      g_autoptr (GstBuffer) clean = video_random (rig->caps, i);
      g_autoptr (GstBuffer) in = gst_buffer_append (gst_buffer_copy (clean),
          gst_buffer_new_wrapped (g_malloc0 (4096), 4096));

      gst_buffer_set_size (in, (gssize) cases[i].size);
      if (cases[i].error) {
        g_assert_cmpint (rig_push (rig, in), ==, GST_FLOW_ERROR);
        assert_contains (bus_error (rig->bus), cases[i].error);
      } else {
        g_autoptr (GstBuffer) out = rig_filter (rig, in);
        assert_filtered (rig->chain, rig->caps, clean, out);
      }
    }
  }
}

static void
test_refusals (void)
{
  static const gchar *const cases[][2] = {
    { "format=NV12 ! medianfilter valid-min=1", "gray and Bayer formats" },
    { "format=RGB ! histeq valid-max=9", "gray and Bayer formats" },
    { "format=GRAY8 ! bilateral valid-min=300",
        "No 8-bit sample lies between" },
    { "format=GRAY8 ! histeq device=nonesuch", "The devices are:\n0: " },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstElement) pipeline =
        pipeline_new ("videotestsrc num-buffers=1 ! video/x-raw,%s ! fakesink",
            cases[i][0]);
    assert_contains (pipeline_run (pipeline), cases[i][1]);
  }
}

static void
test_unsupported_modes (void)
{
  static const gchar *const modes[][2] = { { "interlace-mode", "fields" },
    { "multiview-mode", "separated" } };

  for (guint i = 0; i < G_N_ELEMENTS (modes); i++) {
    g_autoptr (Rig) rig = rig_new ("medianfilter", NULL, 0, 0);
    g_autoptr (GstCaps) caps = video_caps ("GRAY8", 64, 48);
    g_autofree gchar *mode = g_strjoin ("=", modes[i][0], modes[i][1], NULL);

    gst_caps_set_simple (caps, modes[i][0], G_TYPE_STRING, modes[i][1], "views",
        G_TYPE_INT, 2, NULL);
    gst_harness_push_event (rig->harness, gst_event_new_caps (caps));
    assert_contains (bus_error (rig->bus), mode);
  }
}

static void
test_caps_pass_through (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (all_elements); i++) {
    g_autoptr (Rig) rig = rig_new (all_elements[i], NULL, 0, 0);
    g_autoptr (GstCaps) wanted = video_caps ("YUY2", 64, 48);

    gst_harness_set_sink_caps (rig->harness, gst_caps_ref (wanted));
    g_autoptr (GstCaps)
        offered = gst_pad_peer_query_caps (rig->harness->srcpad, NULL);
    g_autoptr (GstCaps) in_cuda = gst_caps_copy (wanted);
    gst_caps_set_features_simple (in_cuda,
        gst_caps_features_from_string ("memory:CUDAMemory"));
    g_autoptr (GstCaps) in_both =
        gst_caps_merge (gst_caps_copy (wanted), gst_caps_ref (in_cuda));

    /* elements/cuda.c checks which devices offer the second kind. */
    g_assert_true (gst_caps_is_equal (offered, wanted) ||
        gst_caps_is_equal (offered, in_both));
  }
}

int
main (int argc, char **argv)
{
  rig_init (&argc, &argv);
  g_test_add_data_func ("/every-format/medianfilter", "medianfilter",
      test_every_format);
  /* mode=range would not do, as it sets chroma to neutral without reading it.
   */
  g_test_add_data_func ("/every-format/minmaxfilter",
      "minmaxfilter mode=max radius=2", test_every_format);
  g_test_add_data_func ("/every-format/bilateral",
      "bilateral radius=2 sigma-range=200", test_every_format);
  g_test_add_data_func ("/every-format/histeq", "histeq", test_every_format);
  g_test_add_func ("/formats/interlaced", test_interlaced);
  g_test_add_func ("/formats/full-range", test_full_range);
  g_test_add_func ("/formats/largest-sides", test_largest_sides);
  g_test_add_func ("/formats/size-limit", test_caps_state_the_limit);
  g_test_add_func ("/formats/caps-pass-through", test_caps_pass_through);
  g_test_add_func ("/properties/reach-the-filters", test_properties);
  g_test_add_func ("/properties/iterations", test_iterations);
  for (guint i = 0; i < G_N_ELEMENTS (storages); i++) {
    g_autofree gchar *path = g_strconcat ("/storage/", storages[i].name, NULL);
    g_test_add_data_func (path, &storages[i], test_storage);
  }
  if (in_slow_suite ())
    g_test_add_data_func ("/every-format/odd-stride", &odd_stride,
        test_storage);
  g_test_add_func ("/storage/camera-memory", test_camera_memory);
  g_test_add_func ("/every-format/narrow-unpadded", test_narrow_unpadded);
  g_test_add_func ("/errors/short-buffer", test_short_buffer);
  g_test_add_func ("/errors/bayer-sizes", test_bayer_sizes);
  g_test_add_func ("/errors/unsupported-modes", test_unsupported_modes);
  g_test_add_func ("/errors/refusals", test_refusals);
  return rig_run_tests ();
}
