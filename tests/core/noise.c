/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the measured noise against the sigma that was added to photographs. */

#include <gst/gst.h>
#include <math.h>

#include "photo.h"
#include "variants.h"

#define WIDTH 451
#define HEIGHT 300
#define TOLERANCE 0.15
#define TEXTURE_SIGMA 4.0 /* of the photographs, on an 8-bit scale */

static ClfFrame
noisy_photo (Trial *trial, const gchar *name, const gchar *layout,
    gdouble sigma)
{
  g_auto (ClfFrame) photo = test_photo (name, WIDTH, HEIGHT);
  const ClfFrame picture =
      picture_new (layout_find (layout), WIDTH, HEIGHT, (Packing){ 0 });

  photo_render (&photo, 0, 0, &picture, sigma, trial->rand);
  return picture;
}

static ClfFrame
smooth (Trial *trial, const ClfFrame *src, ClfBilateralParams params)
{
  ClfFrame dst = *src;

  dst.data = g_malloc (dst.size);
  g_assert_true (clf_bilateral (trial->stream, src, &dst, &params, NULL));
  return dst;
}

static gdouble
measure_next (Trial *trial, const ClfFrame *src, ClfValidRange valid)
{
  g_auto (ClfFrame) dst =
      smooth (trial, src, (ClfBilateralParams){ { 1, 1, .valid = valid } });
  gdouble sigma;

  g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
  return sigma;
}

static void
assert_noise (Trial *trial, const ClfFrame *src, ClfValidRange valid,
    gdouble sigma, gdouble texture)
{
  clf_stream_reset (trial->stream);
  const gdouble measured = measure_next (trial, src, valid);
  /* In a single picture, the finest texture passes for some more noise. */
  g_assert_cmpfloat (measured, >, sigma * (1 - TOLERANCE));
  g_assert_cmpfloat (measured, <, hypot (sigma, texture) * (1 + TOLERANCE));
}

static void
test_levels (Trial *trial)
{
  static const gchar *const names[] = { "cat.png", "coffee.png" };
  static const gchar *const layouts[] = { "GRAY8", "GRAY16_BE", "F32" };
  static const gdouble sigmas[] = { 3, 5, 10, 20, 30 };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (layouts) * G_N_ELEMENTS (sigmas);
       i++) {
    const gdouble sigma = sigmas[i % 5];
    g_auto (ClfFrame)
        src = noisy_photo (trial, names[i % 2], layouts[i % 3], sigma);
    assert_noise (trial, &src, (ClfValidRange){ 0 },
        sigma * picture_peak (&src) / 255,
        TEXTURE_SIGMA * picture_peak (&src) / 255);
  }
}

static void
test_distractions (Trial *trial)
{
  enum { BLACK_BARS, VIDEO_BARS, CLIPPED, TEXTURE, HOLES, N_DISTRACTIONS };
  enum { FRAMES = 3 };

  for (guint i = 0; i < N_DISTRACTIONS * FRAMES; i++) {
    const guint kind = i / FRAMES;
    g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY8", 8);

    for (guint y = 0; y < HEIGHT; y++) {
      for (guint x = 0; x < WIDTH; x++) {
        const gdouble value = picture_get (&src, 0, x, y);
        const gboolean in_bar = y < 90 || y > 210;
        const gdouble changed[] = {
          [BLACK_BARS] = in_bar ? 0 : value,
          [VIDEO_BARS] = in_bar ? 16 : value,
          [CLIPPED] = value + 1.2 * MAX ((gint) x - 150, 0),
          [TEXTURE] = value + (x > 110) * 30 * sin (x * 1.3) * cos (y * 0.9),
          [HOLES] = x % 50 < 9 || g_rand_double (trial->rand) < 0.01 ? 7
                                                                     : value,
        };
        picture_set (&src, 0, x, y, changed[kind]);
      }
    }
    if (i % FRAMES == 0)
      clf_stream_reset (trial->stream);

    const gdouble measured =
        measure_next (trial, &src, (ClfValidRange){ kind == HOLES, 8, 255 });
    g_test_message ("Distraction %u, frame %u: %g", kind, i % FRAMES, measured);
    if (i % FRAMES == FRAMES - 1)
      g_assert_cmpfloat_with_epsilon (measured, 8, 8 * TOLERANCE);
  }
}

static void
test_few_codes_of_many (Trial *trial)
{
  g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY16_LE", 4);

  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    ((guint16 *) src.data)[i] = 2800 + (((guint16 *) src.data)[i] + 128) / 257;
  assert_noise (trial, &src, (ClfValidRange){ 0 }, 4, TEXTURE_SIGMA);
}

/* Floats have no range, so neither an offset nor a marker for missing data may
 * hide their noise. */
static void
test_float_extremes (Trial *trial)
{
  g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "F32", 8);
  gfloat *values = src.data;

  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    values[i] += 10000;
  assert_noise (trial, &src, (ClfValidRange){ 0 }, 8 / 255.0,
      TEXTURE_SIGMA / 255);
  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    values[i] = one_in (trial->rand, 100) ? (i % 2 ? G_MAXFLOAT : -G_MAXFLOAT)
                                          : values[i] - 20000;
  assert_noise (trial, &src, (ClfValidRange){ 0 }, 8 / 255.0,
      TEXTURE_SIGMA / 255);
}

static void
test_steady_yet_quick (Trial *trial)
{
  gdouble last = 0;

  for (guint frame = 0; frame < 18; frame++) {
    const gdouble sigma = frame < 14 ? 6 : 18;
    g_auto (ClfFrame) src = noisy_photo (trial, "coffee.png", "GRAY8", sigma);
    const gdouble measured = measure_next (trial, &src, (ClfValidRange){ 0 });

    if (frame > 6 && frame < 14)
      g_assert_cmpfloat_with_epsilon (measured, last, 0.02 * sigma);
    if (frame % 14 >= 2)
      g_assert_cmpfloat_with_epsilon (measured, sigma, sigma * TOLERANCE);
    last = measured;
  }
}

static gdouble
roughness (const ClfFrame *picture, guint plane)
{
  gdouble sum = 0;

  for (guint i = 0; i < 100 * 100; i++)
    sum += fabs (picture_get (picture, plane, i % 100, i / 100) -
        picture_get (picture, plane, i % 100 + 1, i / 100));
  return sum;
}

/* Noisy chroma is smoothed although luma is clean, and luma is left alone. */
static void
test_chroma_apart (Trial *trial)
{
  g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "NV12", 0);

  for (gsize i = src.planes[1].offset; i < src.size; i++)
    ((guint8 *) src.data)[i] +=
        (gint) lround (12 * random_gaussian (trial->rand));
  g_auto (ClfFrame)
      dst = smooth (trial, &src, (ClfBilateralParams){ { 4, 4 } });
  g_assert_cmpfloat (roughness (&dst, 0), >, 0.8 * roughness (&src, 0));
  g_assert_cmpfloat (roughness (&dst, 1), <, 0.35 * roughness (&src, 1));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/noise/levels", "cpu-general,gpu-general", test_levels);
  add_variant_tests ("/noise/distractions", "cpu-general,gpu-general",
      test_distractions);
  add_variant_tests ("/noise/few-codes", "cpu-general,gpu-general",
      test_few_codes_of_many);
  add_variant_tests ("/noise/float-extremes", "cpu-general,gpu-general",
      test_float_extremes);
  add_variant_tests ("/noise/steady", "default", test_steady_yet_quick);
  add_variant_tests ("/noise/chroma-apart", "default", test_chroma_apart);
  return g_test_run ();
}
