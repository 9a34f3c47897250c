/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests what the denoiser has to find, and to leave, in particular scenes.
 * tests/bench/harm.py draws scenes at random. */

#include <gst/gst.h>
#include <math.h>
#include <string.h>

#include "film.h"
#include "filters/denoise/denoise.h"

#define WIDTH 320
#define HEIGHT 192
#define SIGMA 8.0

#define FOR_EACH_SAMPLE(x, y, plane) \
  for (guint y = 0; y < (plane).height; y++) \
    for (guint x = 0; x < (plane).width; x++)

/* Returns the RMS distance between two pictures in a square of one plane. */
static gdouble
distance (const ClfFrame *a, const ClfFrame *b, guint left, guint top,
    guint side)
{
  gdouble squares = 0;

  for (guint y = top; y < top + side; y++) {
    for (guint x = left; x < left + side; x++)
      squares +=
          pow (clf_frame_get (a, 0, x, y) - clf_frame_get (b, 0, x, y), 2);
  }
  return sqrt (squares) / side;
}

/* Stars of two sigmas stand 15 sigmas high in the plain mean of 60 frames. */
static void
test_faint_stars (Trial *trial)
{
  g_auto (Film) film = film_new (trial, "GRAY8", WIDTH, HEIGHT);
  const guint gap = 23;
  gdouble peaks = 0;
  guint count = 0;

  for (guint frame = 0; frame < 60; frame++) {
    FOR_EACH_SAMPLE (x, y, film.noisy.planes[0]) {
      const gdouble radius = hypot (x % gap - 11.0, y % gap - 11.0) / 0.8;
      clf_frame_set (&film.noisy, 0, x, y,
          40 +
              SIGMA *
                  (2 * exp (-radius * radius / 2) +
                      random_gaussian (trial->rand)));
    }
    film_denoise (&film);
  }
  for (guint y = 11; y < HEIGHT; y += gap) {
    for (guint x = 11; x < WIDTH; x += gap, count++)
      peaks += clf_frame_get (&film.out, 0, x, y) - 40;
  }
  g_test_message ("Kept: %.2f", peaks / count / (2 * SIGMA));
  g_assert_cmpfloat (peaks / count, >, 0.6 * 2 * SIGMA);
}

/* The blotches are new in each frame, and some 20 pixels across. */
static void
test_colour_blotches (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "NV12", WIDTH, HEIGHT);

  photo_render (&photo, 0, 0, &film.clean, 0, NULL);
  for (guint frame = 0; frame < 20; frame++) {
    photo_render (&photo, 0, 0, &film.noisy, 1, trial->rand);
    for (guint plane = 1; plane < 3; plane++) {
      g_auto (ClfGrid)
          blotches = grid_of_grain (trial->rand, WIDTH / 2, HEIGHT / 2, 10);
      FOR_EACH_SAMPLE (x, y, film.noisy.planes[plane])
        clf_frame_set (&film.noisy, plane, x, y,
            clf_frame_get (&film.noisy, plane, x, y) +
                4 * CLF_GRID_AT (&blotches, x, y));
    }
    film_denoise (&film);
  }
  for (guint plane = 1; plane < 3; plane++)
    g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, plane), >,
        picture_psnr (&film.noisy, &film.clean, plane) + 7);
}

/* A camera's picture lies in a corner of a clean screen, which stays as it is.
 */
static void
test_noise_in_one_part (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", WIDTH, HEIGHT);
  const guint side = 112;

  for (gint size = 1; size <= 2; size++) {
    g_auto (Film) film = film_new (trial, "GRAY8", WIDTH, HEIGHT);

    photo_render (&photo, 0, 0, &film.clean, 0, NULL);
    photo_render (&photo, 0, 0, &film.noisy, 0, NULL);
    for (guint frame = 0; frame < 12; frame++) {
      g_auto (ClfGrid)
          noise = grid_of_grain (trial->rand, (gint) side, (gint) side, size);
      for (guint i = 0; i < side * side; i++)
        clf_frame_set (&film.noisy, 0, 9 + i % side, 20 + i / side,
            clf_frame_get (&film.clean, 0, 9 + i % side, 20 + i / side) +
                SIGMA * noise.values[i]);
      film_denoise (&film);
      g_assert_cmpfloat (distance (&film.out, &film.clean, 150, 10, 160), <, 1);
    }
    g_assert_cmpfloat (distance (&film.out, &film.clean, 9, 20, side), <,
        SIGMA / 2);
  }
}

/* The infrared lamp comes on, and a noisy picture in colour turns clean and
 * gray. Neither the noise nor the colour may haunt it. */
static void
test_night_mode (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", WIDTH, HEIGHT);
  gdouble fresh = 0;

  for (guint day = 0; day <= 15; day += 15) {
    g_auto (Film) film = film_new (trial, "NV12", WIDTH, HEIGHT);
    const gsize chroma = film.noisy.planes[1].offset;

    for (guint frame = 0; frame < day; frame++)
      film_shoot (&film, &photo, 0, 0, 14);
    for (guint frame = 0; frame < 12; frame++) {
      photo_render (&photo, 0, 0, &film.clean, 0, NULL);
      photo_render (&photo, 0, 0, &film.noisy, 2, trial->rand);
      memset ((guint8 *) film.noisy.data + chroma, 128,
          film.noisy.size - chroma);
      film_denoise (&film);
      g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, 0), >,
          picture_psnr (&film.noisy, &film.clean, 0) - 1);
    }
    fresh = day ? fresh : picture_psnr (&film.out, &film.clean, 0);
    g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, 0), >, fresh - 1);
    for (guint plane = 1; plane < 3; plane++)
      g_assert_cmpfloat (picture_psnr (&film.out, &film.noisy, plane), >, 100);
  }
}

/* A 1080p camera goes from rest to 128 pixels a frame, in either direction. */
static void
test_sudden_pan (Trial *trial)
{
  static const gint pans[][2] = { { 128, 0 }, { -90, -91 } };
  g_auto (ClfFrame) photo = test_photo ("coffee.png", 2200, 1200);

  for (guint i = 0; i < G_N_ELEMENTS (pans); i++) {
    g_auto (Film) film = film_new (trial, "GRAY8", 1920, 1080);
    const gsize across = 242; /* cells, with the margins */
    guint cells = 0;
    guint found = 0;

    film_shoot (&film, &photo, 100, 100, 3);
    film_shoot (&film, &photo, 100 + pans[i][0], 100 + pans[i][1], 3);
    g_autofree gfloat *vectors = clf_denoise_read_motion (trial->stream, NULL);
    for (gsize y = 18; y < 118; y++) {
      for (gsize x = 18; x < across - 18; x++, cells++) {
        const gfloat *v = vectors + 2 * (y * across + x);
        found += hypot (v[0] - (gdouble) pans[i][0],
                     v[1] - (gdouble) pans[i][1]) < 1;
      }
    }
    /* The rest are too flat to be matched, or to need it. */
    g_test_message ("Found: %u of %u", found, cells);
    g_assert_cmpfloat (found, >, 0.75 * cells);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/denoise-scenes/faint-stars", "default",
      test_faint_stars);
  add_variant_tests ("/denoise-scenes/colour-blotches", "default",
      test_colour_blotches);
  add_variant_tests ("/denoise-scenes/noise-in-one-part", "default",
      test_noise_in_one_part);
  add_variant_tests ("/denoise-scenes/night-mode", "default", test_night_mode);
  add_variant_tests ("/denoise-scenes/sudden-pan", "default", test_sudden_pan);
  return g_test_run ();
}
