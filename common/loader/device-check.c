/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs the proofs of every filter on one device, for a report. */

#include "filters/filters.h"
#include "program/builder.h"

#define SIDE 64
#define AREA ((gsize) SIDE * SIDE)

typedef struct {
  const gchar *name;
  gboolean takes_floats;
  /* Runs the filter with its default parameters. */
  gboolean (*run) (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
      GError **error);
} Filter;

#define DEFINE_RUN(name, ...) \
  static gboolean run_##name (ClfStream *stream, const ClfFrame *src, \
      const ClfFrame *dst, GError **error) \
  { \
    return clf_##name (stream, src, dst, NULL, error); \
  }
CLF_FOR_EACH_ELEMENT_FILTER (DEFINE_RUN)

#define LIST_FILTER(name, element, takes_floats) \
  { element, takes_floats, run_##name },
static const Filter filters[] = { CLF_FOR_EACH_ELEMENT_FILTER (LIST_FILTER) };

/* These have each sample type, and both planar and interleaved components. */
static const struct {
  const gchar *name;
  ClfFrame frame;
} layouts[] = {
  { "NV12",
      { .n_planes = 3,
          .planes = { { 0, SIDE, SIDE, SIDE, 1, CLF_ROLE_LUMA },
              { AREA, SIDE, SIDE / 2, SIDE / 2, 2, CLF_ROLE_CHROMA, 1, 1 },
              { AREA + 1, SIDE, SIDE / 2, SIDE / 2, 2, CLF_ROLE_CHROMA, 1,
                  1 } } } },
  { "GRAY16",
      { .format = { CLF_SAMPLE_U16 },
          .n_planes = 1,
          .planes = { { 0, 0, SIDE, SIDE } } } },
  { "float",
      { .format = { CLF_SAMPLE_F32 },
          .n_planes = 1,
          .planes = { { 0, 0, SIDE, SIDE } } } },
};

static void
append_message (const gchar *message, gpointer text)
{
  g_string_append_printf (text, "\n    %s", message);
}

/* Returns the report's line in `line`. */
static gboolean
check (ClfDevice *device, const Filter *filter, guint layout, GString *line)
{
  g_autoptr (ClfStream) stream = clf_stream_new (device);
  g_autoptr (GString) messages = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autofree gfloat *memory = g_new0 (gfloat, 2 * AREA);
  ClfFrame src = layouts[layout].frame;
  ClfProgramCache cache = { 0 };
  const gint64 start = g_get_monotonic_time ();

  src.data = memory;
  src.size = AREA * sizeof (gfloat);
  ClfFrame dst = src;
  dst.data = memory + AREA;

  /* With nothing cached, an ordinary call has to prove all its programs. */
  stream->cache = &cache;
  stream->ignores_disk_cache = TRUE;
  clf_capabilities_impose (&stream->capabilities, "specialised");
  clf_stream_set_warning_func (stream, append_message, messages);
  const gboolean ok = filter->run (stream, &src, &dst, &error);
  clf_program_cache_clear (&cache);

  const gchar *verdict = messages->len ? "right, but slow" : "right";
  if (!ok)
    append_message (error->message, messages);
  g_string_printf (line, "%-14s %-7s %s (%.1f s)%s", filter->name,
      layouts[layout].name, ok ? verdict : "FAILED",
      (gdouble) (g_get_monotonic_time () - start) / G_TIME_SPAN_SECOND,
      messages->str);
  return ok;
}

gboolean
clf_device_check (ClfDevice *device, ClfMessageFunc func, gpointer user_data,
    GError **error)
{
  if (!clf_check_given (device, "device", error) ||
      !clf_check_given (func, "report function", error))
    return FALSE;

  g_autofree gchar *capabilities =
      clf_capabilities_describe (&device->capabilities);
  g_autoptr (GString) line = g_string_new (NULL);
  guint failures = 0;

  clf_builder_forget_failures ();
  func (capabilities, user_data);
  for (const Filter *filter = filters;
       filter < filters + G_N_ELEMENTS (filters); filter++) {
    for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
      if (!filter->takes_floats &&
          layouts[i].frame.format.type == CLF_SAMPLE_F32)
        continue;
      failures += !check (device, filter, i, line);
      func (line->str, user_data);
    }
  }
  if (failures)
    g_set_error (error, CLF_ERROR, CLF_ERROR_DRIVER, "%u checks failed on %s",
        failures, device->identity);
  return failures == 0;
}
