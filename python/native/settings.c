/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "settings.h"

#include <math.h>

#define WINDOWS \
  (FILTER_MEDIAN | FILTER_MINMAX | FILTER_EXTREMA | FILTER_BILATERAL)
#define WITH_HOLES (WINDOWS | FILTER_HISTEQ | FILTER_DENOISE)
#define ALL (WITH_HOLES | FILTER_FIXED_PATTERN)

typedef enum { INTEGER, REAL, FLAG, CHOICE, NAME } Kind;

typedef struct {
  const gchar *name;
  gsize offset;
  guint filters;
  Kind kind;
  /* The library checks the ranges. These limits only stop what it would take
   * for something else, such as a negative number that is one of its markers.
   */
  gdouble min, max;
  /* A CHOICE is stored as its place in this list, and a NAME as its text. */
  const gchar *const *choices;
} Keyword;

#define MEMBER(name) G_STRINGIFY (name), offsetof (Settings, name)
#define ONE_OF(...) .choices = ((const gchar *const[]){ __VA_ARGS__, NULL })

static const Keyword keywords[] = {
  { MEMBER (radius), WINDOWS & ~FILTER_BILATERAL, INTEGER, 0, G_MAXINT },
  { MEMBER (radius), FILTER_BILATERAL, INTEGER, -1, G_MAXINT },
  { MEMBER (radius_x), WINDOWS, INTEGER, -1, G_MAXINT },
  { MEMBER (radius_y), WINDOWS, INTEGER, -1, G_MAXINT },
  { MEMBER (layout), ALL, NAME,
      ONE_OF ("gray", "rgb", "bgr", "rgba", "bgra", "argb", "abgr", "bggr",
          "gbrg", "grbg", "rggb") },
  { MEMBER (bits), ALL, INTEGER, 1, G_MAXINT },
  { MEMBER (valid_min), WITH_HOLES, REAL, -INFINITY, INFINITY },
  { MEMBER (valid_max), WITH_HOLES, REAL, -INFINITY, INFINITY },
  { MEMBER (shape), WINDOWS, CHOICE, ONE_OF ("box", "cross", "disk") },
  { MEMBER (border), WINDOWS, CHOICE,
      ONE_OF ("replicate", "mirror", "constant") },
  { MEMBER (border_value), WINDOWS, REAL, -INFINITY, INFINITY },
  { MEMBER (fill_holes), WINDOWS, FLAG },
  { MEMBER (holes_only), WINDOWS, FLAG },
  { MEMBER (min_valid), WINDOWS, REAL, 0, INFINITY },
  { MEMBER (percentile), FILTER_MEDIAN, REAL, 0, INFINITY },
  { MEMBER (threshold), FILTER_MEDIAN | FILTER_MINMAX, REAL, 0, INFINITY },
  { MEMBER (isolated), FILTER_MEDIAN, FLAG },
  { MEMBER (mode), FILTER_MINMAX, CHOICE,
      ONE_OF ("min", "max", "range", "open", "close", "tophat", "blackhat",
          "snap") },
  { MEMBER (sigma_space), FILTER_BILATERAL, REAL, 0, INFINITY },
  { MEMBER (sigma_range), FILTER_BILATERAL, REAL, 0, INFINITY },
  { MEMBER (iterations), FILTER_BILATERAL, INTEGER, 1, G_MAXINT },
  { MEMBER (method), FILTER_HISTEQ, CHOICE, ONE_OF ("global", "clahe") },
  { MEMBER (mapping), FILTER_HISTEQ, CHOICE, ONE_OF ("stretch", "cdf") },
  { MEMBER (chroma), FILTER_HISTEQ, CHOICE, ONE_OF ("keep", "scale") },
  { MEMBER (clip_limit), FILTER_HISTEQ, REAL, -1, INFINITY },
  { MEMBER (tiles_x), FILTER_HISTEQ, INTEGER, 1, G_MAXINT },
  { MEMBER (tiles_y), FILTER_HISTEQ, INTEGER, 1, G_MAXINT },
  { MEMBER (linearity), FILTER_HISTEQ, REAL, 0, INFINITY },
  { MEMBER (keep_lit), FILTER_HISTEQ, REAL, 0, 1 },
  { MEMBER (hdr), FILTER_HISTEQ, CHOICE, ONE_OF ("none", "pq", "hlg") },
  { MEMBER (roi_x), FILTER_HISTEQ, INTEGER, 0, CLF_MAX_SIZE },
  { MEMBER (roi_y), FILTER_HISTEQ, INTEGER, 0, CLF_MAX_SIZE },
  { MEMBER (roi_width), FILTER_HISTEQ, INTEGER, 0, CLF_MAX_SIZE },
  { MEMBER (roi_height), FILTER_HISTEQ, INTEGER, 0, CLF_MAX_SIZE },
  { MEMBER (strength), FILTER_HISTEQ, REAL, 0, 1 },
  { MEMBER (strength), FILTER_DENOISE, REAL, 0, INFINITY },
  { MEMBER (chroma_strength), FILTER_DENOISE, REAL, -1, INFINITY },
  { MEMBER (sigma), FILTER_DENOISE, REAL, 0, INFINITY },
  { MEMBER (quality), FILTER_DENOISE, CHOICE, ONE_OF ("auto", "fast", "best") },
  { MEMBER (stripes), FILTER_FIXED_PATTERN, FLAG },
  { MEMBER (defects), FILTER_FIXED_PATTERN, FLAG },
};

static const Keyword *
find_keyword (Filter filter, PyObject *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (keywords); i++) {
    if ((keywords[i].filters & filter) && PyUnicode_Check (name) &&
        PyUnicode_CompareWithASCIIString (name, keywords[i].name) == 0)
      return &keywords[i];
  }

  g_autoptr (GString) known = g_string_new (NULL);
  for (guint i = 0; i < G_N_ELEMENTS (keywords); i++) {
    if (keywords[i].filters & filter)
      g_string_append_printf (known, "%s%s", known->len ? ", " : "",
          keywords[i].name);
  }
  PyErr_Format (PyExc_TypeError, "This filter has no setting %R. It has %s",
      name, known->str);
  return NULL;
}

static gboolean
refuse (PyObject *exception, const Keyword *keyword, PyObject *value,
    const gchar *wanted)
{
  PyErr_Clear ();
  PyErr_Format (exception, "%s is %R, but must be %s", keyword->name, value,
      wanted);
  return FALSE;
}

static gboolean
read_number (const Keyword *keyword, PyObject *value, gpointer member)
{
  if (keyword->kind == INTEGER && !PyIndex_Check (value))
    return refuse (PyExc_TypeError, keyword, value, "an integer");

  const gdouble number = PyFloat_AsDouble (value);
  if (PyErr_Occurred ())
    return refuse (PyExc_TypeError, keyword, value, "a number");
  if (isnan (number))
    return refuse (PyExc_ValueError, keyword, value, "a number");
  if (number < keyword->min || number > keyword->max) {
    g_autofree gchar *limit = number < keyword->min
        ? g_strdup_printf ("at least %.0f", keyword->min)
        : g_strdup_printf ("at most %.0f", keyword->max);
    return refuse (PyExc_ValueError, keyword, value, limit);
  }

  if (keyword->kind == INTEGER)
    *(gint *) member = (gint) number;
  else
    *(gdouble *) member = number;
  return TRUE;
}

static gboolean
read_flag (const Keyword *keyword, PyObject *value, gboolean *member)
{
  /* The text "false" would count as true. */
  *member = PyNumber_Check (value) ? PyObject_IsTrue (value) : -1;
  return *member >= 0 ||
      refuse (PyExc_TypeError, keyword, value, "True or False");
}

static gboolean
read_choice (const Keyword *keyword, PyObject *value, gpointer member)
{
  const gchar *text = PyUnicode_Check (value) ? PyUnicode_AsUTF8 (value) : NULL;

  for (gint i = 0; text && keyword->choices[i]; i++) {
    if (g_ascii_strcasecmp (text, keyword->choices[i]) != 0)
      continue;
    if (keyword->kind == CHOICE)
      *(gint *) member = i;
    else
      *(const gchar **) member = keyword->choices[i];
    return TRUE;
  }

  g_autofree gchar *list = g_strjoinv (", ", (gchar **) keyword->choices);
  g_autofree gchar *wanted = g_strconcat ("one of ", list, NULL);
  return refuse (text ? PyExc_ValueError : PyExc_TypeError, keyword, value,
      wanted);
}

static gboolean
read_value (const Keyword *keyword, PyObject *value, Settings *settings)
{
  gpointer member = G_STRUCT_MEMBER_P (settings, keyword->offset);

  if (keyword->choices)
    return read_choice (keyword, value, member);
  if (keyword->kind == FLAG)
    return read_flag (keyword, value, member);
  return read_number (keyword, value, member);
}

gboolean
settings_read (Filter filter, PyObject *given, Settings *settings)
{
  PyObject *name;
  PyObject *value;

  /* The zeros that are left stand for the library's own defaults. */
  *settings = (Settings){
    .valid_min = -INFINITY,
    .valid_max = INFINITY,
    .radius = filter == FILTER_BILATERAL ? -1 : 1,
    .radius_x = -1,
    .radius_y = -1,
    .percentile = 50,
    .sigma_space = 2,
    .clip_limit = -1,
    .strength = 1,
    .chroma_strength = -1,
    .stripes = TRUE,
    .defects = TRUE,
  };
  for (Py_ssize_t place = 0; PyDict_Next (given, &place, &name, &value);) {
    const Keyword *keyword = find_keyword (filter, name);
    if (!keyword || !read_value (keyword, value, settings))
      return FALSE;
  }
  return TRUE;
}
