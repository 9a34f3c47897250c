/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests the denoiser on what real cameras and their encoders do to a picture,
 * and on scenes that look like noise. CLFILTERS_TEST_BEST selects that quality.
 */

#include <gst/gst.h>
#include <math.h>

#include "film.h"

#define WIDTH 320
#define HEIGHT 192
#define SIGMA 8.0

#define FOR_EACH_PIXEL(x, y) \
  for (guint y = 0; y < HEIGHT; y++) \
    for (guint x = 0; x < WIDTH; x++)

static ClfDenoiseQuality
quality (void)
{
  return g_getenv ("CLFILTERS_TEST_BEST") ? CLF_DENOISE_BEST : CLF_DENOISE_FAST;
}

/* Returns a film whose clean frame is a photograph that leaves room for noise.
 */
static Film
still_film (Trial *trial, const gchar *layout)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", WIDTH, HEIGHT);
  Film film = film_new (trial, layout, WIDTH, HEIGHT);

  film.params.quality = quality ();
  photo_render (&photo, 0, 0, &film.clean, 0, NULL);
  FOR_EACH_PIXEL (x, y)
    clf_frame_set (&film.clean, 0, x, y,
        0.75 * clf_frame_get (&film.clean, 0, x, y) +
            clf_frame_peak (&film.clean) / 8);
  return film;
}

static void
add_white_noise (Film *film, gdouble sigma)
{
  FOR_EACH_PIXEL (x, y)
    clf_frame_set (&film->noisy, 0, x, y,
        clf_frame_get (&film->clean, 0, x, y) +
            sigma * random_gaussian (film->trial->rand));
}

/* Returns the dB by which the output is better than the input. */
static gdouble
gain (const Film *film)
{
  return picture_psnr (&film->out, &film->clean, 0) -
      picture_psnr (&film->noisy, &film->clean, 0);
}

/* A camera's own processing, or a digital zoom, leaves no fine noise. */
static void
test_coarse_noise (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");

  for (guint frame = 0; frame < 10; frame++) {
    g_auto (ClfGrid) grain = grid_of_grain (trial->rand, WIDTH, HEIGHT, 3);
    FOR_EACH_PIXEL (x, y)
      clf_frame_set (&film.noisy, 0, x, y,
          clf_frame_get (&film.clean, 0, x, y) +
              SIGMA * CLF_GRID_AT (&grain, x, y));
    film_denoise (&film);
  }
  g_assert_cmpfloat (gain (&film), >, 7);
}

/* An encoder skips most blocks, and renews them all with a key frame. */
static void
renew_some_blocks (Film *film, guint frame)
{
  GRand *rand = film->trial->rand;
  gboolean renewed[HEIGHT / 16][WIDTH / 16];

  FOR_EACH_PIXEL (x, y) {
    if (x % 16 == 0 && y % 16 == 0)
      renewed[y / 16][x / 16] = frame % 8 == 0 || one_in (rand, 4);
    if (renewed[y / 16][x / 16])
      clf_frame_set (&film->noisy, 0, x, y,
          clf_frame_get (&film->clean, 0, x, y) +
              SIGMA * random_gaussian (rand));
  }
}

static void
test_skipped_blocks (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  gdouble last = 0;

  for (guint frame = 0; frame < 20; frame++) {
    renew_some_blocks (&film, frame);
    film_denoise (&film);
    if (frame >= 12) {
      g_assert_cmpfloat (gain (&film), >, 6);
      g_assert_cmpfloat_with_epsilon (gain (&film), last, 1.2);
    }
    last = gain (&film);
  }
}

/* The automatic range neither drops on skipped blocks nor strobes. */
static void
test_bilateral_on_skipped_blocks (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  gdouble last = 0;

  for (guint frame = 0; frame < 20; frame++) {
    renew_some_blocks (&film, frame);
    g_assert_true (clf_bilateral (trial->stream, &film.noisy, &film.out, NULL,
        NULL));
    g_test_message ("Frame %u: %.2f dB", frame, gain (&film));
    g_assert_cmpfloat (gain (&film), >, 2);
    if (frame >= 4)
      g_assert_cmpfloat_with_epsilon (gain (&film), last, 1.2);
    last = gain (&film);
  }
}

/* The right-hand third is a letterbox, a flat canvas, a still picture or a
 * quieter camera. */
static void
test_quiet_region (Trial *trial)
{
  enum { NONE, BAR, CANVAS, STILL, CAMERA, N_REGIONS };
  const guint edge = 208;
  gdouble alone = 0;

  for (guint region = NONE; region < N_REGIONS; region++) {
    g_auto (Film) film = still_film (trial, "GRAY8");

    for (guint frame = 0; frame < 10; frame++) {
      add_white_noise (&film, SIGMA);
      FOR_EACH_PIXEL (x, y) {
        if (x < edge || region == NONE)
          continue;
        const gdouble noise = random_gaussian (trial->rand);
        const gdouble values[] = { [BAR] = 16 + noise,
          [CANVAS] = 40,
          [STILL] = 60 + (x + y) / 4.0,
          [CAMERA] = clf_frame_get (&film.clean, 0, x - edge, y) + 2 * noise };
        clf_frame_set (&film.noisy, 0, x, y, values[region]);
      }
      film_denoise (&film);

      /* A single picture is denoised too. */
      const gdouble gained =
          picture_psnr_left (&film.out, &film.clean, 0, edge) -
          picture_psnr_left (&film.noisy, &film.clean, 0, edge);
      g_assert_cmpfloat (gained, >, 1);
    }
    const gdouble psnr = picture_psnr_left (&film.out, &film.clean, 0, edge);
    alone = region == NONE ? psnr : alone;
    g_test_message ("Region %u: %.2f dB", region, psnr - alone);
    g_assert_cmpfloat (psnr, >, alone - 0.6);
  }
}

static void
test_repeated_frames (Trial *trial)
{
  gdouble once = 0;

  for (guint times = 1; times <= 3; times += 2) {
    g_auto (Film) film = still_film (trial, "GRAY8");

    for (guint frame = 0; frame < 10 * times; frame++) {
      if (frame % times == 0)
        add_white_noise (&film, SIGMA);
      film_denoise (&film);
    }
    once = times == 1 ? gain (&film) : once;
    for (guint frozen = 0; frozen < 20; frozen++)
      film_denoise (&film);
    g_assert_cmpfloat (once, >, 9);
    g_assert_cmpfloat (gain (&film), >, once - 0.4);
  }
}

/* Linear 12-bit samples lie in the low bits of 16. */
static void
test_shot_noise (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY16_BE");

  FOR_EACH_PIXEL (x, y)
    clf_frame_set (&film.clean, 0, x, y,
        4500 * pow (clf_frame_get (&film.clean, 0, x, y) / 65535, 2.2));
  for (guint frame = 0; frame < 10; frame++) {
    FOR_EACH_PIXEL (x, y) {
      const gdouble light = clf_frame_get (&film.clean, 0, x, y);
      clf_frame_set (&film.noisy, 0, x, y,
          light + 2 * sqrt (light) * random_gaussian (trial->rand));
    }
    film_denoise (&film);
  }
  g_assert_cmpfloat (gain (&film), >, 8.5);
}

static void
test_change_of_gain (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");

  for (guint frame = 0; frame < 24; frame++) {
    add_white_noise (&film, frame / 8 == 1 ? 12 : 4);
    film_denoise (&film);
    if (frame % 8 >= 3)
      g_assert_cmpfloat (gain (&film), >, 3.5);
  }
}

/* Mains lighting flickers, or draws bands through a rolling shutter. Lamps are
 * switched on, flash and fade. The output lags by less than one level. */
static void
test_changing_light (Trial *trial)
{
  enum { FLICKER, BANDS, LAMP, FLASH, FADE, N_LIGHTS };

  for (guint light = 0; light < N_LIGHTS; light++) {
    g_auto (Film) film = still_film (trial, "GRAY8");
    g_auto (ClfGrid) scene = clf_grid_read (&film.clean, 0, 0);

    for (guint frame = 0; frame < 8; frame++) {
      gdouble lag = 0;

      FOR_EACH_PIXEL (x, y) {
        const gdouble levels[] = { [FLICKER] = 0.9 + 0.04 * sin (2.1 * frame),
          [BANDS] = 0.9 + 0.08 * sin (2.1 * frame + y / 18.0),
          [LAMP] = frame < 5 ? 0.4 : 1,
          [FLASH] = frame == 5 ? 1 : 0.5,
          [FADE] = 1 - 0.02 * frame };
        clf_frame_set (&film.clean, 0, x, y,
            levels[light] * CLF_GRID_AT (&scene, x, y));
      }
      add_white_noise (&film, SIGMA / 2);
      film_denoise (&film);
      FOR_EACH_PIXEL (x, y)
        lag += clf_frame_get (&film.out, 0, x, y) -
            clf_frame_get (&film.clean, 0, x, y);
      lag /= WIDTH * HEIGHT;
      g_test_message ("Light %u, frame %u: %.2f dB, %.2f levels", light, frame,
          gain (&film), lag);
      g_assert_cmpfloat (gain (&film), >, 0);
      g_assert_cmpfloat_with_epsilon (lag, 0, 1);
    }
    g_assert_cmpfloat (gain (&film), >, 4);
  }
}

/* A sensor's readout adds one error to a whole row. */
static void
test_row_noise (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  gdouble offset = 0;

  for (guint frame = 0; frame < 10; frame++) {
    FOR_EACH_PIXEL (x, y) {
      offset = x == 0 ? 4 * random_gaussian (trial->rand) : offset;
      clf_frame_set (&film.noisy, 0, x, y,
          clf_frame_get (&film.clean, 0, x, y) + offset +
              5 * random_gaussian (trial->rand));
    }
    film_denoise (&film);
  }
  g_test_message ("Gain: %.2f dB", gain (&film));
  g_assert_cmpfloat (gain (&film), >, 7);
}

/* A shared screen has no noise, and its strokes scroll by whole rows. */
static void
test_scrolling_text (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  g_auto (ClfGrid) page = grid_of_grain (trial->rand, WIDTH, HEIGHT, 2);

  for (guint frame = 0; frame < 8; frame++) {
    FOR_EACH_PIXEL (x, y) {
      const guint row = (y + 3 * frame) % HEIGHT;
      clf_frame_set (&film.clean, 0, x, y,
          row % 12 < 8 && CLF_GRID_AT (&page, x, row) > 0.5 ? 30 : 230);
    }
    add_white_noise (&film, 0);
    film_denoise (&film);
    g_test_message ("Frame %u: %.2f dB", frame,
        picture_psnr (&film.out, &film.clean, 0));
    g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, 0), >, 50);
  }
}

/* A camera's own temporal filter makes its noise linger, so that it changes far
 * less than it amounts to. */
static void
test_lingering_noise (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  g_auto (ClfGrid) noise = grid_of_grain (trial->rand, WIDTH, HEIGHT, 1);

  for (guint frame = 0; frame < 16; frame++) {
    FOR_EACH_PIXEL (x, y) {
      CLF_GRID_AT (&noise, x, y) = 0.75 * CLF_GRID_AT (&noise, x, y) +
          0.66 * random_gaussian (trial->rand);
      clf_frame_set (&film.noisy, 0, x, y,
          clf_frame_get (&film.clean, 0, x, y) +
              SIGMA * CLF_GRID_AT (&noise, x, y));
    }
    film_denoise (&film);
  }
  g_test_message ("Gain: %.2f dB", gain (&film));
  g_assert_cmpfloat (gain (&film), >, 6.7);
}

/* A texture with no flat part moves by half samples: slowly, fast, and fast
 * after it has stood still. Taking it for noise would cost 10 dB or more. */
static void
test_panned_texture (Trial *trial)
{
  static const struct {
    guint halves, start;
    gdouble least_gain;
  } pans[] = { { 3, 0, -0.4 }, { 18, 0, -0.4 }, { 38, 0, -0.4 },
    { 29, 4, -2 } };
  g_auto (ClfGrid) texture = grid_of_grain (trial->rand, 2 * WIDTH, HEIGHT, 3);

  for (guint i = 0; i < G_N_ELEMENTS (pans); i++) {
    g_auto (Film) film = still_film (trial, "GRAY8");

    for (guint frame = 0; frame < 8; frame++) {
      const guint left = (frame - MIN (frame, pans[i].start)) * pans[i].halves;
      FOR_EACH_PIXEL (x, y)
        clf_frame_set (&film.clean, 0, x, y,
            128 +
                15 *
                    (CLF_GRID_AT (&texture, x + left / 2, y) +
                        CLF_GRID_AT (&texture, x + (left + 1) / 2, y)));
      add_white_noise (&film, 2);
      film_denoise (&film);
      g_test_message ("Pan %u, frame %u: %.2f dB", i, frame, gain (&film));
      g_assert_cmpfloat (gain (&film), >, pans[i].least_gain);
    }
  }
}

/* Half of the picture changes at random, as running water does. */
static void
test_water (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  g_auto (ClfGrid) bank = clf_grid_read (&film.clean, 0, 0);
  g_auto (ClfGrid) water = grid_of_grain (trial->rand, WIDTH, HEIGHT, 5);

  for (guint frame = 0; frame < 8; frame++) {
    g_auto (ClfGrid) fresh = grid_of_grain (trial->rand, WIDTH, HEIGHT, 5);
    FOR_EACH_PIXEL (x, y) {
      CLF_GRID_AT (&water, x, y) = 0.9 * CLF_GRID_AT (&water, x, y) +
          0.44 * CLF_GRID_AT (&fresh, x, y);
      clf_frame_set (&film.clean, 0, x, y,
          CLF_GRID_AT (&bank, x, y) +
              CLF_GRID_AT (&water, x, y) * 30 *
                  MAX (sin (x / 70.0 + y / 90.0), 0));
    }
    add_white_noise (&film, 2);
    film_denoise (&film);
    if (frame >= 2)
      g_assert_cmpfloat (gain (&film), >, 0);
  }
}

/* Glitter sets in with the second frame, which has no past to show that it is
 * no noise. */
static void
test_early_ripples (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  g_auto (ClfGrid) waves = grid_of_grain (trial->rand, WIDTH, HEIGHT, 2);
  g_auto (ClfGrid) patches = grid_of_grain (trial->rand, WIDTH, HEIGHT, 16);

  add_white_noise (&film, 2);
  film_denoise (&film);
  FOR_EACH_PIXEL (x, y)
    clf_frame_set (&film.clean, 0, x, y,
        clf_frame_get (&film.clean, 0, x, y) +
            6 *
                exp (0.6 *
                    (CLF_GRID_AT (&waves, x, y) +
                        CLF_GRID_AT (&patches, x, y))));
  add_white_noise (&film, 2);
  film_denoise (&film);
  g_test_message ("Gain: %.2f dB", gain (&film));
  g_assert_cmpfloat (gain (&film), >, -0.4);
}

/* At a low frame rate, the view jumps farther than any motion is followed. */
static void
test_low_frame_rate (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", 2 * WIDTH, 2 * HEIGHT);
  g_auto (Film) film = still_film (trial, "GRAY8");

  for (guint frame = 0; frame < 8; frame++) {
    film_shoot (&film, &photo, frame * 83 % WIDTH, frame * 47 % HEIGHT, SIGMA);
    g_test_message ("Frame %u: %.2f dB", frame, gain (&film));
    g_assert_cmpfloat (gain (&film), >, 5);
  }
}

/* Insects or snow are single bright samples that move fast. */
static void
test_specks (Trial *trial)
{
  g_auto (Film) film = still_film (trial, "GRAY8");
  const gdouble height = 8 * SIGMA / 2;
  const guint count = 60;
  gdouble kept = 0;

  for (guint frame = 0; frame < 10; frame++) {
    add_white_noise (&film, SIGMA / 2);
    for (guint pass = 0; pass < 2; pass++) {
      for (guint i = 0; i < count; i++) {
        const guint x = (i * 53 + frame * (3 + i % 5)) % WIDTH;
        const guint y = (i * 29 + frame * 7) % HEIGHT;
        if (pass == 0)
          clf_frame_set (&film.noisy, 0, x, y,
              clf_frame_get (&film.noisy, 0, x, y) + height);
        else if (frame == 9)
          kept += clf_frame_get (&film.out, 0, x, y) -
              clf_frame_get (&film.clean, 0, x, y);
      }
      if (pass == 0)
        film_denoise (&film);
    }
  }
  g_assert_cmpfloat (kept / count / height, >, 0.75);
}

/* The sites of a mosaic keep their levels, and all lose their noise. */
static void
test_mosaic (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "bayer8", WIDTH - 1, HEIGHT - 1);
  static const gdouble sensitivities[] = { 0.6, 1, 1, 0.4 };

  film.params.quality = quality ();
  for (guint frame = 0; frame < 8; frame++) {
    FOR_EACH_PIXEL (x, y) {
      const guint site = y % 2 * 2 + x % 2;
      const gdouble value = 30 +
          sensitivities[site] * clf_frame_get (&photo, 1, x, y);
      if (x == WIDTH - 1 || y == HEIGHT - 1)
        continue;
      clf_frame_set (&film.clean, site, x / 2, y / 2, value);
      clf_frame_set (&film.noisy, site, x / 2, y / 2,
          value + SIGMA * random_gaussian (trial->rand));
    }
    film_denoise (&film);
  }
  for (guint site = 0; site < 4; site++)
    g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, site), >,
        picture_psnr (&film.noisy, &film.clean, site) + 8.5);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/cameras/coarse-noise", "default", test_coarse_noise);
  add_variant_tests ("/cameras/skipped-blocks", "default", test_skipped_blocks);
  add_variant_tests ("/cameras/bilateral-on-skipped-blocks", "default",
      test_bilateral_on_skipped_blocks);
  add_variant_tests ("/cameras/quiet-region", "default", test_quiet_region);
  add_variant_tests ("/cameras/repeated-frames", "default",
      test_repeated_frames);
  add_variant_tests ("/cameras/shot-noise", "default", test_shot_noise);
  add_variant_tests ("/cameras/change-of-gain", "default", test_change_of_gain);
  add_variant_tests ("/cameras/changing-light", "default", test_changing_light);
  add_variant_tests ("/cameras/row-noise", "default", test_row_noise);
  add_variant_tests ("/cameras/scrolling-text", "default", test_scrolling_text);
  add_variant_tests ("/cameras/lingering-noise", "default",
      test_lingering_noise);
  add_variant_tests ("/cameras/panned-texture", "default", test_panned_texture);
  add_variant_tests ("/cameras/water", "default", test_water);
  add_variant_tests ("/cameras/early-ripples", "default", test_early_ripples);
  add_variant_tests ("/cameras/low-frame-rate", "default", test_low_frame_rate);
  add_variant_tests ("/cameras/specks", "default", test_specks);
  add_variant_tests ("/cameras/mosaic", "default", test_mosaic);
  return g_test_run ();
}
