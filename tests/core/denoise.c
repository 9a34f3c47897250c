/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tests the denoiser on white noise, and its settings. cameras.c has the other
 * kinds of noise. */

#include <gst/gst.h>
#include <math.h>
#include <string.h>

#include "film.h"
#include "runtime/stream.h"

#define WIDTH 240
#define HEIGHT 160

static Film
new_film (Trial *trial, const gchar *layout)
{
  return film_new (trial, layout, WIDTH, HEIGHT);
}

/* No size or content disturbs what comes after it: a flat frame stays flat. */
static void
test_extremes (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "RGBA", "bayer8",
    "GRAY16_BE" };
  static const guint sizes[][2] = { { 2, 2 }, { 70, 3 }, { 5, 41 },
    { 33, 50 } };

  for (guint i = 0; i < G_N_ELEMENTS (layouts) * G_N_ELEMENTS (sizes); i++) {
    g_auto (Film) film =
        film_new (trial, layouts[i % 4], sizes[i / 4][0], sizes[i / 4][1]);

    film.params.quality = CLF_DENOISE_FAST + i / 3 % 2;
    for (guint frame = 0; frame < 2 * PATTERN_FLAT; frame++) {
      picture_fill (&film.noisy, frame / 2, trial->rand);
      film_denoise (&film);
    }
    clf_stream_reset (trial->stream);
    picture_fill (&film.noisy, PATTERN_FLAT, trial->rand);
    for (guint frame = 0; frame < 2; frame++) {
      film_denoise (&film);
      g_assert_cmpmem (film.out.data, film.out.size, film.noisy.data,
          film.noisy.size);
    }
  }
}

/* Every plane of a single picture gains, and gains more with a past. */
static void
test_panning (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "UYVY", "A420", "P010_10LE",
    "RGBA" };
  g_auto (ClfFrame) photo = test_photo ("cat.png", 451, 300);

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_auto (Film) film = new_film (trial, layouts[i]);
    gdouble last[3];

    for (guint frame = 0; frame < 12; frame++)
      film_shoot (&film, &photo, 12 * frame, 4 * frame, 10);
    for (guint plane = 0; plane < 3; plane++)
      last[plane] = picture_psnr (&film.out, &film.clean, plane);
    clf_stream_reset (trial->stream);
    film_denoise (&film);
    for (guint plane = 0; plane < 3; plane++) {
      const gdouble alone = picture_psnr (&film.out, &film.clean, plane);
      g_assert_cmpfloat (alone, >, 31.5);
      g_assert_cmpfloat (last[plane], >, alone + (plane ? 1 : 2));
    }
    if (film.out.n_planes > 3)
      g_assert_cmpfloat (picture_psnr (&film.out, &film.noisy, 3), >, 100);
  }
}

static void
test_clean_footage (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", 600, 400);
  g_auto (Film) film = new_film (trial, "GRAY8");

  for (guint frame = 0; frame < 6; frame++) {
    film_shoot (&film, &photo, 180 + 3 * frame, 60, 0);
    g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, 0), >, 45);
  }
}

/* After a cut the frame is as good as one with no past at all. One frame's PSNR
 * varies by 0.1 dB with its noise, so this takes the mean of several. */
static void
test_cut (Trial *trial)
{
  enum { CUTS = 6 };
  g_auto (ClfFrame) cat = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (ClfFrame) coffee = test_photo ("coffee.png", WIDTH, HEIGHT);
  gdouble loss = 0;

  for (guint cut = 0; cut < CUTS; cut++) {
    g_auto (Film) film = new_film (trial, "GRAY8");

    /* A first frame is always filtered at this quality. */
    film.params.quality = CLF_DENOISE_BEST;
    film_shoot (&film, &coffee, 0, 0, 10);
    loss += picture_psnr (&film.out, &film.clean, 0) / CUTS;
    for (guint frame = 0; frame < 10; frame++)
      film_shoot (&film, &cat, 0, 0, 10);
    film_shoot (&film, &coffee, 0, 0, 10);
    loss -= picture_psnr (&film.out, &film.clean, 0) / CUTS;
  }
  g_test_message ("Loss: %.2f dB", loss);
  g_assert_cmpfloat (loss, <, 0.3);
}

/* A square of twice the noise's sigma leaves next to nothing where it has just
 * been. */
static void
test_no_trail (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = new_film (trial, "GRAY8");
  const guint side = 40;
  const guint speed = 8;
  gdouble trail = 0;

  for (guint frame = 0; frame < 20; frame++) {
    const guint left = 20 + frame * speed;

    photo_render (&photo, 0, 0, &film.clean, 0, NULL);
    photo_render (&photo, 0, 0, &film.noisy, 10, trial->rand);
    for (guint i = 0; i < side * side; i++)
      clf_frame_set (&film.noisy, 0, left + i % side, 60 + i / side,
          clf_frame_get (&film.noisy, 0, left + i % side, 60 + i / side) + 20);
    film_denoise (&film);
    /* The two samples next to the square belong to its softened edge. */
    for (guint i = 0; frame >= 10 && i < speed * side; i++)
      trail +=
          clf_frame_get (&film.out, 0, left - 3 - i % speed, 60 + i / speed) -
          clf_frame_get (&film.clean, 0, left - 3 - i % speed, 60 + i / speed);
  }
  g_assert_cmpfloat_with_epsilon (trail / (10 * speed * side), 0, 2);
}

static void
test_strength (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = new_film (trial, "GRAY8");
  gdouble likeness = INFINITY;

  photo_render (&photo, 0, 0, &film.noisy, 10, trial->rand);
  for (gint power = -2; power <= 2; power++) {
    clf_stream_reset (trial->stream);
    film.params.strength = ldexp (1, power);
    film_denoise (&film);
    g_assert_cmpfloat (picture_psnr (&film.out, &film.noisy, 0), <, likeness);
    likeness = picture_psnr (&film.out, &film.noisy, 0);
  }
}

/* Either strength can be none, and its planes then pass unchanged. */
static void
test_chroma_strength (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);

  for (guint keeps_grain = 0; keeps_grain < 2; keeps_grain++) {
    g_auto (Film) film = new_film (trial, "NV12");

    film.params.strength = keeps_grain ? CLF_STRENGTH_NONE : 1;
    film.params.chroma_strength = keeps_grain ? 1 : CLF_STRENGTH_NONE;
    for (guint frame = 0; frame < 5; frame++)
      film_shoot (&film, &photo, 0, 0, 10);
    for (guint i = 0; i < 3; i++) {
      if ((i == 0) == keeps_grain)
        g_assert_cmpfloat (picture_psnr (&film.out, &film.noisy, i), >, 100);
      else
        g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, i), >,
            picture_psnr (&film.noisy, &film.clean, i) + 6);
    }
  }
}

/* Without luma's strength, R, G and B keep their mean and lose the rest. */
static void
test_grain_in_rgb (Trial *trial)
{
  g_auto (Film) film = new_film (trial, "RGBA");
  gdouble colour = 0;

  film.params = (ClfDenoiseParams){ CLF_STRENGTH_NONE, .chroma_strength = 1 };
  for (guint frame = 0; frame < 5; frame++) {
    for (guint i = 0; i < 3 * WIDTH * HEIGHT; i++)
      clf_frame_set (&film.noisy, i % 3, i / 3 % WIDTH, i / 3 / WIDTH,
          128 + 10 * random_gaussian (trial->rand));
    film_denoise (&film);
  }
  for (guint i = 0; i < WIDTH * HEIGHT; i++) {
    gdouble out[3];
    gdouble moved = 0;

    for (guint plane = 0; plane < 3; plane++) {
      out[plane] = clf_frame_get (&film.out, plane, i % WIDTH, i / WIDTH);
      moved += out[plane] -
          clf_frame_get (&film.noisy, plane, i % WIDTH, i / WIDTH);
    }
    g_assert_cmpfloat (fabs (moved / 3), <, 0.7);
    colour += pow (out[0] - out[2], 2) / WIDTH / HEIGHT;
  }
  g_assert_cmpfloat (sqrt (colour), <, 3); /* It was 14. */
}

/* A repeated frame gives the same bytes, until a setting changes. */
static void
test_setting_on_frozen_frame (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = new_film (trial, "NV12");

  film_shoot (&film, &photo, 0, 0, 10);
  film_shoot (&film, &photo, 0, 0, 10);
  g_autofree gpointer before = g_memdup2 (film.out.data, film.out.size);
  film_denoise (&film);
  g_assert_cmpmem (film.out.data, film.out.size, before, film.out.size);
  film.params.strength = CLF_STRENGTH_NONE;
  film_denoise (&film);
  g_assert_cmpmem (film.out.data, film.out.size, film.noisy.data,
      film.out.size);
  film.params.strength = 1;
  film_denoise (&film);
  g_assert_cmpfloat (picture_psnr (&film.out, &film.clean, 0), >,
      picture_psnr (&film.noisy, &film.clean, 0) + 3);
}

/* The second field must not resume a past from before a progressive frame. */
static void
test_mixed_interlacing (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = new_film (trial, "GRAY8");
  gdouble first = 0;

  for (guint frame = 0; frame < 10; frame++) {
    film.noisy.interlaced = film.out.interlaced = frame != 8;
    g_rand_set_seed (trial->rand, frame % 9);
    film_shoot (&film, &photo, 0, 0, 10);
    first = frame ? first : picture_psnr (&film.out, &film.clean, 0);
  }
  g_assert_cmpfloat_with_epsilon (picture_psnr (&film.out, &film.clean, 0),
      first, 0.01);
}

/* Returns the PSNR of the first plane after a short pan. */
static gdouble
pan (Trial *trial, const gchar *layout, gdouble sigma, ClfDenoiseParams params)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", WIDTH + 20, HEIGHT + 10);
  g_auto (Film) film = new_film (trial, layout);

  film.params = params;
  g_rand_set_seed (trial->rand, 1);
  for (guint frame = 0; frame < 5; frame++)
    film_shoot (&film, &photo, 4 * frame, 2 * frame, sigma);
  return picture_psnr (&film.out, &film.clean, 0);
}

static void
test_quality (Trial *trial)
{
  const gdouble fast = pan (trial, "GRAY8", 15,
      (ClfDenoiseParams){ .quality = CLF_DENOISE_FAST });
  const gdouble best = pan (trial, "GRAY8", 15,
      (ClfDenoiseParams){ .quality = CLF_DENOISE_BEST });

  g_assert_cmpfloat (fast, >, 31);
  g_assert_cmpfloat (best, >, fast + 0.15);
}

/* The right sigma does as well as measuring, and a wrong one is obeyed. */
static void
test_stated_sigma (Trial *trial)
{
  const gdouble measured = pan (trial, "RGBA", 10, (ClfDenoiseParams){ 0 });
  gdouble sigma;

  g_assert_cmpfloat_with_epsilon (pan (trial, "RGBA", 10,
                                      (ClfDenoiseParams){ .sigma = 10 }),
      measured, 0.4);
  g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
  g_assert_cmpfloat_with_epsilon (sigma, 10, 1e-3);
  g_assert_cmpfloat (pan (trial, "RGBA", 10, (ClfDenoiseParams){ .sigma = 2 }),
      <, measured - 4);
}

/* The reading is within 15% of the noise, in a first frame and later. */
static void
test_measured_noise (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "RGBA", "GRAY16_BE" };
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_auto (Film) film = new_film (trial, layouts[i]);
    const gdouble scale = clf_frame_peak (&film.noisy) / 255;

    for (guint frame = 0; frame < 6; frame++) {
      gdouble sigma;

      film_shoot (&film, &photo, 0, 0, 10);
      g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
      g_test_message ("%s, frame %u: %.2f", layouts[i], frame, sigma / scale);
      g_assert_cmpfloat_with_epsilon (sigma / scale, 10, 1.5);
    }
  }
}

/* The three colours of a picture help each other. */
static void
test_colours_together (Trial *trial)
{
  const ClfDenoiseParams params = { 0 };

  g_assert_cmpfloat (pan (trial, "RGBA", 15, params), >,
      pan (trial, "GRAY8", 15, params) + 1);
}

/* Noise that is clipped at black must not leave the shadows lighter. */
static void
test_clipped_noise (Trial *trial)
{
  g_auto (Film) film = new_film (trial, "GRAY8");
  gdouble mean = 0;

  for (guint frame = 0; frame < 8; frame++) {
    for (guint i = 0; i < WIDTH * HEIGHT; i++)
      clf_frame_set (&film.noisy, 0, i % WIDTH, i / WIDTH,
          8 + 20 * random_gaussian (trial->rand));
    film_denoise (&film);
  }
  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    mean += clf_frame_get (&film.out, 0, i % WIDTH, i / WIDTH) / WIDTH / HEIGHT;
  /* The mean of the input is 12.6. */
  g_assert_cmpfloat_with_epsilon (mean, 8, 2.5);
}

/* An edge sweeps over a wall, and a twentieth of the samples are holes. */
static void
test_depth (Trial *trial)
{
  g_auto (Film) film = new_film (trial, "GRAY16_BE");
  const gdouble sigma = 10;
  gdouble squares = 0;

  film.params.valid = (ClfValidRange){ TRUE, 1, 65535 };
  for (guint frame = 0; frame < 16; frame++) {
    for (guint i = 0; i < WIDTH * HEIGHT; i++) {
      const gdouble depth = i % WIDTH < 20 + 3 * frame ? 1000 : 1200;
      clf_frame_set (&film.clean, 0, i % WIDTH, i / WIDTH, depth);
      clf_frame_set (&film.noisy, 0, i % WIDTH, i / WIDTH,
          one_in (trial->rand, 20)
              ? 0
              : depth + sigma * random_gaussian (trial->rand));
    }
    film_denoise (&film);
    for (guint i = 0; i < WIDTH * HEIGHT; i++) {
      const guint x = i % WIDTH;
      const guint y = i / WIDTH;
      const gboolean is_hole = clf_frame_get (&film.noisy, 0, x, y) == 0;
      const gdouble error = clf_frame_get (&film.out, 0, x, y) -
          (is_hole ? 0 : clf_frame_get (&film.clean, 0, x, y));
      g_assert_cmpfloat (fabs (error), <=, is_hole ? 0 : 7 * sigma);
      squares += (frame == 15) * error * error;
    }
  }
  g_assert_cmpfloat (sqrt (squares / WIDTH / HEIGHT), <, 0.4 * sigma);
}

static gsize
scratch_bytes (const ClfStream *stream)
{
  gsize total = 0;

  for (guint i = 0; i < stream->scratches->len; i++)
    total += ((ClfScratch *) stream->scratches->pdata[i])->size;
  return total;
}

static void
test_state_is_small (Trial *trial)
{
  g_auto (Film) film = film_new (trial, "NV12", 1920, 1080);

  /* A device may need its own copies of the frames, whatever the filter. */
  for (guint i = 0; i < 4; i++)
    g_assert_true (clf_copy (trial->stream, &film.noisy, &film.out, NULL));
  const gsize copies = scratch_bytes (trial->stream);

  film.params.quality = CLF_DENOISE_BEST;
  film_denoise (&film);
  const gsize state = scratch_bytes (trial->stream) - copies;
  g_assert_cmpuint (state, >, film.noisy.size);
  g_assert_cmpuint (state, <=, 10 * film.noisy.size);
}

static void
test_too_large (Trial *trial)
{
  const gsize size = (gsize) CLF_MAX_SIZE * CLF_MAX_SIZE * 2;
  g_autoptr (GError) error = NULL;
  ClfFrame src = { clf_buffer_new (test_device (), size),
    .format = { CLF_SAMPLE_U16 }, .n_planes = 1,
    .planes = { { .width = CLF_MAX_SIZE, .height = CLF_MAX_SIZE } } };
  ClfFrame dst = src;

  dst.buffer = clf_buffer_new (test_device (), size);
  g_assert_false (clf_denoise (trial->stream, &src, &dst, NULL, &error));
  g_assert_error (error, CLF_ERROR, CLF_ERROR_INVALID);
  g_assert_nonnull (strstr (error->message, "4 GiB"));
  clf_buffer_free (src.buffer);
  clf_buffer_free (dst.buffer);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/denoise/extremes", "default", test_extremes);
  add_variant_tests ("/denoise/panning", "default", test_panning);
  add_variant_tests ("/denoise/clean-footage", "default", test_clean_footage);
  add_variant_tests ("/denoise/cut", "default", test_cut);
  add_variant_tests ("/denoise/no-trail", "default", test_no_trail);
  add_variant_tests ("/denoise/strength", "default", test_strength);
  add_variant_tests ("/denoise/chroma-strength", "default",
      test_chroma_strength);
  add_variant_tests ("/denoise/grain-in-rgb", "default", test_grain_in_rgb);
  add_variant_tests ("/denoise/frozen", "default",
      test_setting_on_frozen_frame);
  add_variant_tests ("/denoise/mixed-interlacing", "default",
      test_mixed_interlacing);
  add_variant_tests ("/denoise/quality", "default", test_quality);
  add_variant_tests ("/denoise/stated-sigma", "default", test_stated_sigma);
  add_variant_tests ("/denoise/measured-noise", "default", test_measured_noise);
  add_variant_tests ("/denoise/colours-together", "default",
      test_colours_together);
  add_variant_tests ("/denoise/clipped-noise", "default", test_clipped_noise);
  add_variant_tests ("/denoise/depth", "default", test_depth);
  add_variant_tests ("/denoise/state", "default", test_state_is_small);
  add_variant_tests ("/denoise/too-large", "default", test_too_large);
  return g_test_run ();
}
