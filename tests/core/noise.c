/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the measured noise against its reference, against the sigma that was
 * added to photographs, and on scenes that have none. */

#include <gst/gst.h>
#include <math.h>

#include "check.h"
#include "filters/noise-level/proof.h"
#include "photo.h"
#include "proof/proof.h"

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
        sigma * clf_frame_peak (&src) / 255,
        TEXTURE_SIGMA * clf_frame_peak (&src) / 255);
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
        const gdouble value = clf_frame_get (&src, 0, x, y);
        const gboolean in_bar = y < 90 || y > 210;
        const gdouble changed[] = {
          [BLACK_BARS] = in_bar ? 0 : value,
          [VIDEO_BARS] = in_bar ? 16 : value,
          [CLIPPED] = value + 1.2 * MAX ((gint) x - 150, 0),
          [TEXTURE] = value + (x > 110) * 30 * sin (x * 1.3) * cos (y * 0.9),
          [HOLES] = x % 50 < 9 || g_rand_double (trial->rand) < 0.01 ? 7
                                                                     : value,
        };
        clf_frame_set (&src, 0, x, y, changed[kind]);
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
    sum += fabs (clf_frame_get (picture, plane, i % 100, i / 100) -
        clf_frame_get (picture, plane, i % 100 + 1, i / 100));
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

static ClfFrame
field_of (const ClfFrame *frame, guint field)
{
  ClfFrame part = *frame;

  for (guint i = 0; i < frame->n_planes && frame->interlaced; i++) {
    part.planes[i].offset += field * frame->planes[i].stride;
    part.planes[i].stride *= 2;
    part.planes[i].height = (frame->planes[i].height + 1 - field) / 2;
  }
  return part;
}

/* `references` has one for each plane of each field. */
static void
check_next (Trial *trial, const ClfFrame *src, ClfValidRange valid,
    ClfNoiseReference *references)
{
  measure_next (trial, src, valid);
  for (guint field = 0; field <= (src->interlaced ? 1 : 0); field++) {
    const ClfFrame part = field_of (src, field);

    for (guint i = 0; i < src->n_planes; i++) {
      ClfNoiseReference *reference = &references[field * CLF_MAX_PLANES + i];
      ClfProof proof = { 0 };
      ClfNoiseLevel level;

      if (part.planes[i].role == CLF_ROLE_COPY || part.planes[i].height == 0)
        continue;
      clf_noise_reference_update (reference, &part, i, &valid);
      g_assert_true (clf_noise_level_read (trial->stream, field, i, &level,
          NULL));
      clf_noise_level_compare (&proof, &level, &reference->level);
      g_assert_no_error (proof.error);
    }
  }
}

/* The proofs' scene meets each rule. Its last frame comes twice, and then each
 * pattern does, with new noise. */
static void
check_stream (Trial *trial, const Layout *layout, guint width, guint height)
{
  GRand *rand = trial->rand;
  const Packing packing = { 4 * g_rand_int_range (rand, 0, 3), one_in (rand, 6),
    one_in (rand, 4) };
  g_auto (ClfFrame) src = picture_new (layout, width, height, packing);
  g_autofree ClfNoiseReference *references =
      g_new0 (ClfNoiseReference, 2 * CLF_MAX_PLANES);
  const ClfValidRange valid = { src.planes[0].role == CLF_ROLE_GRAY &&
        one_in (rand, 2),
    clf_frame_peak (&src) / 8, clf_frame_peak (&src) };

  src.interlaced = one_in (rand, 4);
  clf_stream_reset (trial->stream);
  for (guint frame = 0; frame < CLF_NOISE_LEVEL_FRAMES; frame++) {
    clf_noise_level_draw (&(ClfProof){ src, .rand = rand }, frame, &valid);
    check_next (trial, &src, valid, references);
  }
  check_next (trial, &src, valid, references);
  for (guint i = 0; i < (TINY ? 1 : 2 * N_PATTERNS); i++) {
    picture_fill (&src, i / 2, rand);
    check_next (trial, &src, valid, references);
  }
}

static void
test_reference (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "F32", "NV12", "GRAY16_BE",
    "RGBA", "bayer14le", "P010_10LE" };
  static const gint limits[] = { 20, 50, 200, 200, 600 };

  for (guint round = 0; round < scaled_rounds (14); round++) {
    const gint widest = TINY ? 50 : PICK (trial->rand, limits);
    const gint tallest = TINY ? 36 : PICK (trial->rand, limits);

    check_stream (trial, layout_find (layouts[round % G_N_ELEMENTS (layouts)]),
        g_rand_int_range (trial->rand, 2, widest),
        g_rand_int_range (trial->rand, 2, tallest));
  }
  /* This has room for more patches than there may be. */
  if (!TINY)
    check_stream (trial, layout_find ("GRAY8"), 701, 403);
}

/* Draws a texture from column `left` on that is as random as noise, but has
 * grains of three samples. It has moved by `shift` samples. */
static void
draw_texture (const ClfFrame *picture, guint left, guint shift)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_auto (ClfGrid) white = clf_grid_new (4 * WIDTH, HEIGHT + 2);

  for (gint i = 0; i < white.width * white.height; i++)
    white.values[i] = random_gaussian (rand);
  for (guint y = 0; y < HEIGHT; y++) {
    for (guint x = left; x < WIDTH; x++) {
      gdouble value = 120;
      for (guint tap = 0; tap < 9; tap++)
        value += 7 * CLF_GRID_AT (&white, x + shift + tap % 3, y + tap / 3);
      clf_frame_set (picture, 0, x, y, value);
    }
  }
}

static gdouble
rms_change (Trial *trial, const ClfFrame *src, guint left)
{
  g_auto (ClfFrame) dst = smooth (trial, src, (ClfBilateralParams){ 0 });
  gdouble squares = 0;

  for (guint y = 0; y < HEIGHT; y++) {
    for (guint x = left; x < WIDTH; x++)
      squares +=
          pow (clf_frame_get (&dst, 0, x, y) - clf_frame_get (src, 0, x, y), 2);
  }
  return sqrt (squares / HEIGHT / (WIDTH - left));
}

/* A clean texture stays as it is at any speed, from the very frame that cuts to
 * it from a noisy scene. */
static void
test_moving_texture (Trial *trial)
{
  static const guint speeds[] = { 0, 1, 2, 5, 48, 128 };

  for (guint i = 0; i < G_N_ELEMENTS (speeds); i++) {
    g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY8", 12);

    g_assert_cmpfloat (rms_change (trial, &src, 0), >, 6);
    for (guint frame = 0; frame < 6; frame++) {
      draw_texture (&src, 0, speeds[i] * frame);
      g_assert_cmpfloat (rms_change (trial, &src, 0), <, 1);
    }
  }
}

/* One picture cannot show that a part has no noise, but the second does. */
static void
test_clean_part (Trial *trial)
{
  for (guint frame = 0; frame < 4; frame++) {
    g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY8", 8);

    draw_texture (&src, WIDTH / 2, 0);
    const gdouble change = rms_change (trial, &src, WIDTH / 2 + 4);
    if (frame > 0)
      g_assert_cmpfloat (change, <, 1);
  }
}

/* Draws `clean` from row `top` on, under new grains with a sigma of 7. The rows
 * above get the bare texture, in a fast pan. */
static void
draw_grains (const ClfFrame *picture, const ClfFrame *clean, guint top,
    guint frame)
{
  draw_texture (picture, 0, frame * WIDTH);
  for (guint y = top; y < HEIGHT; y++) {
    for (guint x = 0; x < WIDTH; x++)
      clf_frame_set (picture, 0, x, y,
          0.75 * clf_frame_get (clean, 0, x, y) +
              clf_frame_get (picture, 0, x, y) / 3);
  }
}

/* Noise with the grains of that texture is found where the scene stands still,
 * and a repeated frame changes nothing. */
static void
test_coarse_noise (Trial *trial)
{
  g_auto (ClfFrame) clean = noisy_photo (trial, "coffee.png", "GRAY8", 0);
  g_auto (ClfFrame) src = noisy_photo (trial, "coffee.png", "GRAY8", 0);
  const ClfValidRange all = { 0 };
  gdouble sigma = 0;

  for (guint frame = 0; frame < 3; frame++) {
    draw_grains (&src, &clean, 0, frame);
    sigma = measure_next (trial, &src, all);
  }
  g_assert_cmpfloat_with_epsilon (sigma, 7, 7 * TOLERANCE);
  g_assert_cmpfloat (measure_next (trial, &src, all), ==, sigma);
}

/* The same grains in the lower part alone are ripples on water. As they reach
 * into the upper half they start to count, and the kernels must agree how much.
 */
static void
test_ripples (Trial *trial)
{
  g_auto (ClfFrame) clean = noisy_photo (trial, "coffee.png", "GRAY8", 0);
  g_auto (ClfFrame) src = noisy_photo (trial, "coffee.png", "GRAY8", 0);

  for (guint top = 132; top < 180; top += 6) {
    g_autofree ClfNoiseReference *reference = g_new0 (ClfNoiseReference, 1);

    clf_stream_reset (trial->stream);
    for (guint frame = 0; frame < 3; frame++) {
      draw_grains (&src, &clean, top, frame);
      check_next (trial, &src, (ClfValidRange){ 0 }, reference);
      g_test_message ("From row %u: %g", top, reference->level.sigma);
      if (top >= HEIGHT / 2)
        g_assert_cmpfloat (reference->level.sigma, <, 1);
    }
  }
}

/* Glitter, or small print in one site of a mosaic, is as white as noise. It is
 * sparse, though, and must stay. */
static void
test_glitter (Trial *trial)
{
  g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY8", 0);

  for (guint frame = 0; frame < 3; frame++) {
    for (guint i = 0; i < WIDTH * HEIGHT; i++) {
      const gdouble speck = one_in (trial->rand, 5)
          ? g_rand_double_range (trial->rand, 0, 120)
          : 0;

      clf_frame_set (&src, 0, i % WIDTH, i / WIDTH,
          60 + speck + random_gaussian (trial->rand));
    }
    g_assert_cmpfloat (rms_change (trial, &src, 0), <, 2);
  }
}

/* A lamp scales a clean texture, which stays in place. That is no noise. */
static void
test_lamp (Trial *trial)
{
  g_auto (ClfFrame) src = noisy_photo (trial, "cat.png", "GRAY8", 0);

  for (guint frame = 0; frame < 2; frame++) {
    draw_texture (&src, 0, 0);
    for (guint i = 0; i < WIDTH * HEIGHT; i++)
      clf_frame_set (&src, 0, i % WIDTH, i / WIDTH,
          (frame ? 1 : 0.4) *
              (clf_frame_get (&src, 0, i % WIDTH, i / WIDTH) - 70));
    g_assert_cmpfloat (rms_change (trial, &src, 0), <, 1);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/noise/reference",
      "cpu-general,gpu-general,gpu-small-general", test_reference);
  add_variant_tests ("/noise/moving-texture", "default", test_moving_texture);
  add_variant_tests ("/noise/clean-part", "default", test_clean_part);
  add_variant_tests ("/noise/coarse", "default", test_coarse_noise);
  add_variant_tests ("/noise/ripples", "cpu-general,gpu-general", test_ripples);
  add_variant_tests ("/noise/lamp", "default", test_lamp);
  add_variant_tests ("/noise/glitter", "default", test_glitter);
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
