/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks and then times each case that standard input lists, one to a line:
 *
 *   medianfilter radius=2 | format=NV12 size=1920x1080 content=flat
 *
 * Left of the bar is an element with its properties. To its right, `content` is
 * photo, smooth (the photo without noise), narrow, flat or random, and
 * `holes=true` punches holes in it. `variant` takes the flags of
 * impose_flags(), and `through=element` times the element instead of the
 * library. The output names the device, and then has a line of tab-separated
 * values for each case. */

#include <gst/check/gstharness.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "description.h"
#include "hardware.h"
#include "photo.h"
#include "runtime/stream.h"
#include "variants.h"
#include "video.h"

#define CHECKED_SAMPLES 2000
#define CHECKED_TAPS 2e7

static gchar *photo_path, *dump_directory;
static gdouble noise = 10, budget = 0.3;
static gboolean with_limits, unchecked;

typedef struct {
  ClfFrame picture;
  ClfField field;
  gchar *name;
} Input;

/* The holes are blobs and speckle, as a depth camera leaves them. */
static void
punch_holes (const ClfFrame *picture, GRand *rand)
{
  for (guint y = 0; y < picture->planes[0].height; y++) {
    for (guint x = 0; x < picture->planes[0].width; x++) {
      if (sin (x / 40.0) * sin (y / 30.0) > 0.8 || g_rand_double (rand) < 0.02)
        clf_frame_set (picture, 0, x, y, 0);
    }
  }
}

/* A thermal camera's scene spans a few hundred of 65,536 levels. */
static void
narrow_range (const ClfFrame *picture)
{
  const gdouble peak = clf_frame_peak (picture);
  const gdouble gain = peak > 255 || peak <= 1 ? 1 / 200.0 : 1 / 16.0;

  for (guint i = 0; i < picture->n_planes; i++) {
    for (guint y = 0; y < picture->planes[i].height; y++) {
      for (guint x = 0; x < picture->planes[i].width; x++)
        clf_frame_set (picture, i, x, y,
            0.1 * peak + gain * clf_frame_get (picture, i, x, y));
    }
  }
}

static void
draw_content (const ClfFrame *picture, const gchar *content, gboolean holes)
{
  const gboolean smooth = g_str_equal (content, "smooth");
  const gboolean narrow = g_str_equal (content, "narrow");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  if (g_str_equal (content, "flat")) {
    picture_fill (picture, PATTERN_FLAT, rand);
  } else if (g_str_equal (content, "random")) {
    picture_fill (picture, PATTERN_RANDOM, rand);
  } else if (smooth || narrow || g_str_equal (content, "photo")) {
    g_auto (ClfFrame) photo = photo_load (photo_path, picture->planes[0].width,
        picture->planes[0].height);
    photo_render (&photo, 0, 0, picture, smooth ? 0 : noise, rand);
  } else {
    g_error ("Unknown content: %s", content);
  }
  if (narrow)
    narrow_range (picture);
  if (holes)
    punch_holes (picture, rand);
}

static void
load_input (Input *input, const gchar *line)
{
  const gchar *format = description_text (line, "format", "GRAY8");
  const gchar *size = description_text (line, "size", "3840x2160");
  const gchar *content = description_text (line, "content", "photo");
  const gboolean holes =
      g_str_equal (description_text (line, "holes", ""), "true");
  g_autofree gchar *name = g_strdup_printf ("%s-%s-%s%s.raw", format, size,
      content, holes ? "-holes" : "");
  gchar *end;
  const guint width = strtoul (size, &end, 10);
  const guint height = *end ? strtoul (end + 1, NULL, 10) : 0;

  if (g_strcmp0 (name, input->name) == 0)
    return;
  if (!layout_find (format) || width < 1 || height < 1)
    g_error ("Unknown format or size in: %s", line);
  picture_clear (&input->picture);
  input->picture =
      picture_new (layout_find (format), width, height, (Packing){ 0 });

  g_autofree gchar *path =
      dump_directory ? g_build_filename (dump_directory, name, NULL) : NULL;
  g_autoptr (GMappedFile) dumped = path ? g_mapped_file_new (path, FALSE, NULL)
                                        : NULL;
  if (dumped && g_mapped_file_get_length (dumped) == input->picture.size)
    memcpy (input->picture.data, g_mapped_file_get_contents (dumped),
        input->picture.size);
  else
    draw_content (&input->picture, content, holes);
  if (path && !dumped)
    g_assert_true (g_file_set_contents (path, input->picture.data,
        (gssize) input->picture.size, NULL));

  clf_field_clear (&input->field);
  if (!unchecked)
    input->field = clf_field_read (&input->picture, 0);
  g_free (input->name);
  input->name = g_steal_pointer (&name);
}

/* A quarter of the samples lie at the edges. */
static gboolean
samples_agree (const Filter *filter, const Input *input, const ClfFrame *output)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);

  const gdouble taps = (2.0 * filter->window.radius_x + 1) *
      (2.0 * filter->window.radius_y + 1);
  for (guint i = 0; i < CHECKED_SAMPLES && i * taps < CHECKED_TAPS; i++) {
    const guint plane = g_rand_int (rand) % output->n_planes;
    const ClfGrid *grid = &input->field.grids[plane];
    const gint x = i % 8 == 0 ? (gint) (i / 8 % 2) * (grid->width - 1)
                              : g_rand_int_range (rand, 0, grid->width);
    const gint y = i % 8 == 1 ? (gint) (i / 8 % 2) * (grid->height - 1)
                              : g_rand_int_range (rand, 0, grid->height);
    const gdouble error = clf_frame_get (output, plane, x, y) -
        reference_sample (filter, &input->field, plane, x, y);

    if (isnan (error) || fabs (error) > filter_tolerance (filter, output))
      return FALSE;
  }
  return TRUE;
}

static gboolean
measures_noise (const Filter *filter)
{
  return filter->kind == FILTER_DENOISE ||
      (filter->kind == FILTER_BILATERAL && filter->bilateral.sigma_range == 0);
}

static const gchar *
check (const Filter *filter, const Input *input, gpointer data)
{
  ClfFrame output = input->picture;

  output.data = data;
  if (unchecked || measures_noise (filter) ||
      (filter->kind == FILTER_BILATERAL && filter->bilateral.iterations > 1))
    return "unchecked";
  if (filter->kind <= FILTER_BILATERAL &&
      (filter->kind != FILTER_MINMAX ||
          filter->minmax.mode < CLF_MINMAX_OPEN) &&
      (filter->kind != FILTER_MEDIAN || !filter->median.isolated) &&
      !filter->window.holes_only && filter->window.min_valid == 0)
    return samples_agree (filter, input, &output) ? "right" : "WRONG";

  g_auto (ClfFrame) expected = input->picture;
  expected.data = g_malloc (expected.size);
  reference_run (filter, &input->picture, &expected);
  g_autofree gchar *difference = pictures_differ (&output, &expected,
      filter_tolerance (filter, &input->picture));
  return difference ? "WRONG" : "right";
}

typedef struct {
  Filter filter;
  ClfStream *stream;
  ClfFrame src, dst, min;
  ClfBuffer *next; /* This takes turns with the source, if it is there. */
  GstHarness *harness;
  GstBuffer *input, *output;
} Case;

static void
call_library (gpointer data)
{
  Case *c = data;
  GError *error = NULL;

  if (c->next) {
    ClfBuffer *last = c->src.buffer;
    c->src.buffer = c->next;
    c->next = last;
  }
  if (c->min.buffer)
    clf_extrema (c->stream, &c->src, &c->min, &c->dst, &c->filter.window,
        &error);
  else
    filter_run (&c->filter, c->stream, &c->src, &c->dst, &error);
  g_assert_no_error (error);
}

/* A repeated frame would save the noise model and the denoiser work. This one
 * has moved, and has noise of its own. */
static ClfBuffer *
make_next_frame (ClfDevice *device, const ClfFrame *first)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  ClfBuffer *buffer = clf_buffer_new (device, first->size);
  ClfFrame next = *first;

  next.data = clf_buffer_map (buffer, TRUE, NULL);
  for (guint i = 0; i < next.n_planes; i++) {
    const ClfPlane *plane = &next.planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++)
        clf_frame_set (&next, i, x, y,
            clf_frame_get (first, i, (x + 3) % plane->width, y) +
                noise * clf_frame_peak (first) / 255 * random_gaussian (rand));
    }
  }
  clf_buffer_unmap (buffer, TRUE);
  g_assert_true (clf_buffer_upload (buffer, NULL));
  return buffer;
}

static gdouble
time_library (ClfDevice *device, const gchar *line, const Input *input,
    const gchar **verdict)
{
  g_autoptr (ClfStream) stream = clf_stream_new (device);
  g_autoptr (ClfBuffer) src = clf_buffer_new (device, input->picture.size);
  g_autoptr (ClfBuffer) dst = clf_buffer_new (device, input->picture.size);
  g_autoptr (ClfBuffer) min = g_str_has_prefix (line, "extrema")
      ? clf_buffer_new (device, input->picture.size)
      : NULL;
  Case c = { description_filter (line), stream, input->picture, input->picture,
    input->picture };

  if (!impose_flags (stream, description_text (line, "variant", "")))
    g_error ("Unknown variant in: %s", line);
  /* A warning means that a slower kernel would be timed. */
  g_log_set_fatal_mask ("clfilters", G_LOG_LEVEL_WARNING);
  g_autoptr (ClfBuffer) next = measures_noise (&c.filter)
      ? make_next_frame (device, &input->picture)
      : NULL;
  c.next = next;
  c.src.buffer = src;
  c.dst.buffer = dst;
  c.min.buffer = min;
  memcpy (clf_buffer_map (src, TRUE, NULL), input->picture.data,
      input->picture.size);
  clf_buffer_unmap (src, TRUE);
  g_assert_true (clf_buffer_upload (src, NULL));

  call_library (&c);
  if (budget == 0)
    return 0;
  *verdict = check (&c.filter, input, clf_buffer_map (dst, FALSE, NULL));
  c.filter.minmax.mode = min ? CLF_MINMAX_MIN : c.filter.minmax.mode;
  if (min && g_str_equal (*verdict, "right"))
    *verdict = check (&c.filter, input, clf_buffer_map (min, FALSE, NULL));
  return time_queued (stream->queues.compute, call_library, &c, budget);
}

/* Takes a frame from system memory to a result that the CPU has mapped. */
static void
call_element (gpointer data)
{
  Case *c = data;
  GstMapInfo map;

  gst_clear_buffer (&c->output);
  c->output = gst_harness_push_and_pull (c->harness, gst_buffer_ref (c->input));
  g_assert_true (gst_buffer_map (c->output, &map, GST_MAP_READ));
  gst_buffer_unmap (c->output, &map);
}

/* GStreamer pads rows to four bytes, and a picture does not. This converts
 * between the two where the format has only one block of rows. */
static void
copy_rows (guint8 *to, gsize to_size, const guint8 *from, gsize from_size,
    guint height)
{
  const guint rows = to_size == from_size ? 1 : height;

  for (gsize y = 0; y < rows; y++)
    memcpy (to + y * to_size / rows, from + y * from_size / rows,
        MIN (to_size, from_size) / rows);
}

static gdouble
time_element (ClfDevice *device, const gchar *line, const Input *input,
    const gchar **verdict)
{
  const ClfFrame *picture = &input->picture;
  g_autofree gchar *element = g_strndup (line, strcspn (line, "|"));
  const guint height = picture->planes[0].height;
  g_autoptr (GstCaps)
      caps = video_caps (description_text (line, "format", "GRAY8"),
          picture->planes[0].width, height);
  const gsize size = video_info (caps).size;
  guint8 *padded = g_malloc0 (size);
  g_autofree guint8 *output = g_malloc (picture->size);
  Case c = { .harness = gst_harness_new_parse (element),
    .input = gst_buffer_new_wrapped (padded, size) };
  GstMapInfo map;

  copy_rows (padded, size, picture->data, picture->size, height);
  gst_harness_set_src_caps (c.harness, gst_caps_ref (caps));
  call_element (&c);
  if (!g_str_has_prefix (line, "videomedian") &&
      gst_buffer_map (c.output, &map, GST_MAP_READ)) {
    c.filter = description_filter (line);
    copy_rows (output, picture->size, map.data, size, height);
    *verdict = check (&c.filter, input, output);
    gst_buffer_unmap (c.output, &map);
  }

  const gdouble seconds = time_queued (NULL, call_element, &c, budget);
  gst_buffer_unref (c.input);
  gst_buffer_unref (c.output);
  gst_harness_teardown (c.harness);
  return seconds;
}

static gboolean
run_case (ClfDevice *device, const gchar *line, Input *input)
{
  const gboolean through_element =
      g_str_equal (description_text (line, "through", ""), "element");
  const gchar *verdict = "unchecked";
  const gchar *bound = "";
  gdouble floor = 0;

  load_input (input, line);
  const gdouble seconds = (through_element
          ? time_element
          : time_library) (device, line, input, &verdict);
  if (with_limits && device->info.is_gpu) {
    const Filter filter = description_filter (line);
    floor = hardware_floor (device, &filter, &input->picture,
        1 + g_str_has_prefix (line, "extrema"), &bound);
  }
  g_print ("%s\t%.1f\t%s\t%.1f\t%s\n", line, seconds * 1e6, verdict,
      floor * 1e6, bound);
  return !g_str_equal (verdict, "WRONG");
}

int
main (int argc, char **argv)
{
  const GOptionEntry options[] = {
    { "photo", 0, 0, G_OPTION_ARG_FILENAME, &photo_path,
        "The picture to filter", "FILE" },
    { "noise", 0, 0, G_OPTION_ARG_DOUBLE, &noise,
        "Noise to add, on an 8-bit scale", "SIGMA" },
    { "frames", 0, 0, G_OPTION_ARG_FILENAME, &dump_directory,
        "Keep the input frames here", "DIRECTORY" },
    { "seconds", 0, 0, G_OPTION_ARG_DOUBLE, &budget,
        "Time for each case; 0 only builds", "SECONDS" },
    { "limits", 0, 0, G_OPTION_ARG_NONE, &with_limits,
        "Measure the hardware's limit too", NULL },
    { "unchecked", 0, 0, G_OPTION_ARG_NONE, &unchecked,
        "Do not run the reference, which takes hours on some settings", NULL },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new ("< CASES");
  g_autofree gchar *debug =
      g_strjoin (",", "specialised", g_getenv ("CLFILTERS_DEBUG"), NULL);
  g_autoptr (GError) error = NULL;
  static Input input;
  gboolean right = TRUE;
  gchar line[512];

  g_setenv ("CLFILTERS_DEBUG", debug, TRUE);
  gst_init (NULL, NULL);
  g_option_context_add_main_entries (context, options, NULL);
  g_autoptr (ClfDevice)
      device = g_option_context_parse (context, &argc, &argv, &error)
      ? clf_device_open (NULL, &error)
      : NULL;
  if (!device || !photo_path) {
    g_printerr ("%s\n", error ? error->message : "--photo is needed");
    return EXIT_FAILURE;
  }

  g_print ("%s\t%s\t%u\n", clf_device_get_name (device),
      device->info.is_gpu ? "gpu" : "cpu", device->info.compute_units);
  while (fgets (line, sizeof (line), stdin))
    right &= run_case (device, g_strstrip (line), &input);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
