/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks how equalising treats real light: HDR's highlights, a lit subject in a
 * dark room, and light that changes suddenly. */

#include <math.h>

#include "equalise.h"

#define WIDTH (TINY ? 32U : 496U)
#define HEIGHT (TINY ? 12U : 160U)

#define FOR_EACH_PIXEL(x, y) \
  for (guint y = 0; y < HEIGHT; y++) \
    for (guint x = 0; x < WIDTH; x++)

static ClfFrame
new_picture (Trial *trial, const gchar *layout)
{
  const ClfFrame picture =
      picture_new (layout_find (layout), WIDTH, HEIGHT, (Packing){ 0 });

  picture_fill (&picture, PATTERN_FLAT, trial->rand);
  return picture;
}

static gdouble
black_of (const ClfFrame *picture)
{
  return picture->format.limited_range ? clf_black_code (&picture->format) : 0;
}

static gdouble
range_of (const ClfFrame *picture)
{
  return picture->format.limited_range
      ? clf_white_code (&picture->format) - black_of (picture)
      : clf_frame_peak (picture);
}

/* A shade is 0 at black and 1 at white. RGB is gray. */
static void
set_shade (const ClfFrame *picture, guint x, guint y, gdouble shade)
{
  for (guint i = 0; i < (picture->planes[0].role == CLF_ROLE_RGB ? 3 : 1); i++)
    clf_frame_set (picture, i, x, y,
        black_of (picture) + shade * range_of (picture));
}

static gdouble
get_shade (const ClfFrame *picture, guint x, guint y)
{
  return (clf_frame_get (picture, 0, x, y) - black_of (picture)) /
      range_of (picture);
}

/* Returns the signal for this many nits by BT.2100, on a display of 1,000. */
static gdouble
hdr_signal (ClfHdr hdr, gdouble nits)
{
  const gdouble power = pow (nits / 1e4, 2610 / 16384.0);
  const gdouble scene = pow (nits / 1e3, 1 / 1.2);

  if (hdr == CLF_HDR_PQ)
    return pow ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power),
        78.84375);
  return scene < 1 / 12.0
      ? sqrt (3 * scene)
      : 0.17883277 * log (12 * scene - 0.28466892) + 0.55991073;
}

/* The scene reaches 20 nits, and its last rows have highlights from 250 up. */
static void
test_hdr (Trial *trial)
{
  static const gchar *const layouts[] = { "P010_10LE", "GRAY8", "BGR",
    "GRAY16_LE", "F32" };
  const guint scene_rows = HEIGHT - 4;

  for (guint i = 0; i < 4 * G_N_ELEMENTS (layouts); i++) {
    const ClfHisteqParams params = { i % 2, .clip_limit = i % 2 * 40,
      .tiles_x = 1, .tiles_y = 2, .hdr = CLF_HDR_PQ + i / 2 % 2 };
    g_auto (ClfFrame) src = new_picture (trial, layouts[i / 4]);
    gdouble brightest = 0;

    FOR_EACH_PIXEL (x, y)
      set_shade (&src, x, y,
          hdr_signal (params.hdr,
              y < scene_rows ? 20.0 * x / WIDTH : 250 + 700.0 * x / WIDTH));
    g_auto (ClfFrame) dst = equalise (trial, &src, params);
    FOR_EACH_PIXEL (x, y) {
      if (y < scene_rows)
        brightest = fmax (brightest, get_shade (&dst, x, y));
      else
        g_assert_cmpfloat (get_shade (&dst, x, y), ==, get_shade (&src, x, y));
    }

    /* It may end one of CLAHE's bins below reference white. */
    g_assert_cmpfloat (brightest, <, hdr_signal (params.hdr, 203) + 0.5 / 255);
    g_assert_cmpfloat (brightest, >, hdr_signal (params.hdr, 203) - 0.01);
    assert_as_reference (trial, &src, params);
  }
}

/* Returns how far a pixel is from the middle of a face, whose outline is at 1.
 * The face is near the frame's left edge. */
static gdouble
from_face (guint x, guint y)
{
  return hypot (((gdouble) x / WIDTH - 0.145) / 0.12,
      ((gdouble) y / HEIGHT - 0.5) / 0.4);
}

static gboolean
is_eye (guint x, guint y)
{
  return from_face (x, y) < 0.06;
}

/* The face is textured, and the room is plain so that a halo shows. */
static ClfFrame
lit_face (Trial *trial, const gchar *layout, gdouble room, gdouble face)
{
  const ClfFrame picture = new_picture (trial, layout);

  FOR_EACH_PIXEL (x, y) {
    const gdouble skin = face * (1 + 0.2 * sin (x / 2.0) * cos (y / 3.0));
    set_shade (&picture, x, y,
        from_face (x, y) > 1 || is_eye (x, y) ? room : skin);
  }
  return picture;
}

static ClfHisteqParams
low_light (ClfHisteqMethod method)
{
  return (ClfHisteqParams){ method, .clip_limit = 5, .tiles_x = 1, .tiles_y = 1,
    .linearity = 0.4, .keep_lit = 1 };
}

static void
assert_face_is_kept (const ClfFrame *src, const ClfFrame *dst, gdouble room)
{
  const gdouble lifted = get_shade (dst, WIDTH - 1, 0);
  gdouble before = 0;
  gdouble after = 0;

  g_assert_cmpfloat (lifted, >, 3 * room);
  FOR_EACH_PIXEL (x, y) {
    const gdouble shade = get_shade (dst, x, y);

    if (from_face (x, y) > 1) {
      g_assert_cmpfloat_with_epsilon (shade, lifted, 0.01);
    } else if (is_eye (x, y)) {
      g_assert_cmpfloat (shade, <, 1.3 * room);
    } else if (from_face (x, y) > 0.1 && from_face (x, y) < 0.9) {
      g_assert_cmpfloat_with_epsilon (shade, get_shade (src, x, y), 0.1);
      before += fabs (get_shade (src, x, y) - get_shade (src, x + 1, y));
      after += fabs (shade - get_shade (dst, x + 1, y));
    }
  }
  g_assert_cmpfloat (after, >, 0.8 * before);
}

static void
test_lit_face (Trial *trial)
{
  static const gchar *const layouts[] = { "P010_10LE", "GRAY8", "BGR" };
  static const gdouble rooms[] = { 0.03, 0.06, 0.09 };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (layouts) * G_N_ELEMENTS (rooms);
       i++) {
    const gdouble room = rooms[i / 2 % G_N_ELEMENTS (rooms)];
    g_auto (ClfFrame) src =
        lit_face (trial, layouts[i / 2 / G_N_ELEMENTS (rooms)], room, 0.62);
    g_auto (ClfFrame) dst = equalise (trial, &src, low_light (i % 2));

    assert_face_is_kept (&src, &dst, room);
  }
}

/* Where nothing is lit, the mapping is the usual one. Where nothing is dark,
 * the picture stays as it is. */
static void
test_even_light (Trial *trial)
{
  for (guint method = 0; method <= CLF_HISTEQ_CLAHE; method++) {
    ClfHisteqParams params = low_light (method);
    g_auto (ClfFrame) dark = lit_face (trial, "GRAY8", 0.05, 0.15);
    g_auto (ClfFrame) bright = lit_face (trial, "GRAY8", 0.4, 0.7);
    g_auto (ClfFrame) lifted = equalise (trial, &dark, params);
    g_auto (ClfFrame) kept = equalise (trial, &bright, params);

    params.keep_lit = 0;
    g_auto (ClfFrame) usual = equalise (trial, &dark, params);
    assert_alike (&lifted, &usual, 0);
    assert_alike (&kept, &bright, 0);
  }
}

/* Rooms of several brightnesses reach each limit of the curve. Smoothing meets
 * changes of every size between them. */
static void
test_as_reference (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "P010_10LE", "BGR",
    "GRAY16_LE" };
  static const gdouble lights[][2] = { { 0.04, 0.6 }, { 0.05, 0.62 },
    { 0.1, 0.7 }, { 0.14, 0.42 }, { 0.03, 0.1 }, { 0.3, 0.8 }, { 0.2, 0.5 } };

  for (guint i = 0; i < 2 * (TINY ? 2 : G_N_ELEMENTS (layouts)); i++) {
    const ClfHisteqParams params = { i % 2, .clip_limit = 4, .tiles_x = 2,
      .tiles_y = 1, .history_weight = 0.8, .keep_lit = i % 3 ? 1 : 0.7,
      .hdr = i / 2 == 1 ? CLF_HDR_PQ : CLF_HDR_NONE };
    g_auto (History) history = { 0 };

    clf_stream_reset (trial->stream);
    for (guint step = 0; step < (TINY ? 2 : G_N_ELEMENTS (lights)); step++) {
      g_auto (ClfFrame) src =
          lit_face (trial, layouts[i / 2], lights[step][0], lights[step][1]);

      FOR_EACH_PIXEL (x, y)
        set_shade (&src, x, y,
            get_shade (&src, x, y) *
                g_rand_double_range (trial->rand, 0.7, 1.3));
      assert_follows_reference (trial, &history, &src, params);
    }
  }
}

/* This is a ramp, whose first `part` of the rows is an object far above it. */
static ClfFrame
lit_ramp (Trial *trial, const gchar *layout, gdouble light, gdouble part)
{
  const ClfFrame picture = new_picture (trial, layout);

  FOR_EACH_PIXEL (x, y)
    set_shade (&picture, x, y,
        light * (0.2 + 0.8 * x / WIDTH) + (y < part * HEIGHT ? 0.5 : 0));
  return picture;
}

static gdouble
mean_difference (const ClfFrame *first, const ClfFrame *second)
{
  gdouble sum = 0;

  FOR_EACH_PIXEL (x, y)
    sum += fabs (get_shade (first, x, y) - get_shade (second, x, y));
  return sum / WIDTH / HEIGHT;
}

/* A change is followed if the frame looks as it does without smoothing, and it
 * is smoothed if the frame looks as the previous mapping would have it. */
static void
test_sudden_changes (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "P010_10LE", "GRAY16_LE" };
  static const struct {
    gdouble before, after, object;
    gboolean is_large;
  } changes[] = { { 0.15, 0.9, 0, TRUE }, { 0.9, 0.15, 0, TRUE },
    { 0.2, 0.45, 0, TRUE }, { 0.2, 0.2, 0.4, TRUE }, { 0.4, 0.42, 0, FALSE },
    { 0.4, 0.4, 0.06, FALSE } };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (layouts) * G_N_ELEMENTS (changes);
       i++) {
    const gchar *layout = layouts[i / 2 / G_N_ELEMENTS (changes)];
    const guint change = i / 2 % G_N_ELEMENTS (changes);
    ClfHisteqParams params = { i % 2, .clip_limit = CLF_CLIP_LIMIT_NONE,
      .tiles_x = 1, .tiles_y = 1 };
    g_auto (ClfFrame)
        before = lit_ramp (trial, layout, changes[change].before, 0);
    g_auto (ClfFrame) after =
        lit_ramp (trial, layout, changes[change].after, changes[change].object);
    g_auto (ClfFrame) unsmoothed = equalise (trial, &after, params);

    clf_stream_reset (trial->stream);
    params.history_weight = 0.95;
    g_auto (ClfFrame) first = equalise (trial, &before, params);
    g_auto (ClfFrame) smoothed = equalise (trial, &after, params);
    if (changes[change].is_large) {
      g_assert_cmpfloat (mean_difference (&smoothed, &unsmoothed), <, 0.002);
    } else {
      const guint x = WIDTH * 3 / 4;
      const guint y = HEIGHT - 1;
      g_assert_cmpfloat (get_shade (&smoothed, x, y) -
              get_shade (&unsmoothed, x, y),
          >, 0.03);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/light/hdr", "default", test_hdr);
  add_variant_tests ("/light/lit-face", "default", test_lit_face);
  add_variant_tests ("/light/even", "default", test_even_light);
  add_variant_tests ("/light/sudden", "default", test_sudden_changes);
  add_variant_tests ("/light/reference", "cpu,gpu-small", test_as_reference);
  return g_test_run ();
}
