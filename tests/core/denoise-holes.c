/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the denoising of frames with holes against its reference, and on
 * surfaces that move. */

#include <math.h>

#include "check.h"
#include "film.h"
#include "filters/denoise/holes-reference.h"
#include "filters/noise-level/noise-level.h"

#define WIDTH 160
#define HEIGHT 96

static void
check_plane (const Film *film, guint index, ClfTrackReference *tracks)
{
  const ClfPlane *plane = &film->noisy.planes[index];
  const guint fields = film->noisy.interlaced ? 2 : 1;
  /* The output is rounded to a code, and the gain has 16 bits. */
  const gdouble tolerance = 0.6 + clf_frame_peak (&film->noisy) / 8192;
  ClfNoiseLevel levels[2];
  guint ambiguous = 0;

  for (guint field = 0; field < fields; field++)
    g_assert_true (clf_noise_level_read (film->trial->stream, field, index,
        &levels[field], NULL));
  for (guint y = 0; y < plane->height; y++) {
    for (guint x = 0; x < plane->width; x++) {
      ClfTrackReference *track = &tracks[y * plane->width + x];
      const gdouble expected = clf_track_reference_update (track,
          clf_frame_get (&film->noisy, index, x, y), &levels[y % fields],
          &film->params);

      ambiguous += track->is_ambiguous;
      if (!track->is_ambiguous)
        g_assert_cmpfloat_with_epsilon (clf_frame_get (&film->out, index, x, y),
            expected, tolerance);
    }
  }
  g_assert_cmpuint (ambiguous, <=, 1 + plane->width * plane->height / 50);
}

/* Each run of one pattern ends with a repeated frame. */
static void
check_film (Trial *trial, const gchar *layout, guint width, guint height)
{
  GRand *rand = trial->rand;
  g_auto (Film) film = film_new (trial, layout, width, height);
  const gdouble peak = clf_frame_peak (&film.noisy);
  const gsize samples = (gsize) width * height;
  g_autofree ClfTrackReference *tracks =
      g_new0 (ClfTrackReference, CLF_MAX_PLANES * samples);

  film.noisy.interlaced = film.out.interlaced = one_in (rand, 3);
  film.params = (ClfDenoiseParams){
    .strength = g_rand_double_range (rand, 0.5, 2),
    .sigma = one_in (rand, 3) ? peak / 50 : 0,
    .valid = { TRUE, one_in (rand, 2) ? 1 : 0.13 * peak, 0.77 * peak },
  };
  for (guint frame = 0; frame < (TINY ? 3 : 12); frame++) {
    if (frame % 6 < 5)
      picture_fill (&film.noisy,
          frame == 6 || frame == 7 ? g_rand_int_range (rand, 0, N_PATTERNS)
                                   : PATTERN_SMOOTH,
          rand);
    film_denoise (&film);
    for (guint i = 0; i < film.noisy.n_planes; i++)
      check_plane (&film, i, tracks + i * samples);
  }
}

static void
test_reference (Trial *trial)
{
  static const gchar *const layouts[] = { "GRAY8", "GRAY16_BE", "bayer14le" };
  const gint most = TINY ? 24 : 150;

  for (guint round = 0; round < scaled_rounds (12); round++)
    check_film (trial, layouts[round % G_N_ELEMENTS (layouts)],
        g_rand_int_range (trial->rand, 2, most),
        g_rand_int_range (trial->rand, 2, most));
}

static Film
depth_film (Trial *trial)
{
  Film film = film_new (trial, "GRAY16_LE", WIDTH, HEIGHT);

  film.params.valid = (ClfValidRange){ TRUE, 1, 65535 };
  return film;
}

/* Films a slanted wall, whose noise is alike in squares of `grain` samples.
 * Returns the dB by which the output is better than the input. */
static gdouble
shoot_wall (Film *film, gdouble distance, gdouble sigma, guint grain)
{
  g_auto (ClfGrid) noise = clf_grid_new (WIDTH, HEIGHT);

  for (guint i = 0; i < WIDTH * HEIGHT; i++)
    noise.values[i] = sigma * random_gaussian (film->trial->rand);
  for (guint y = 0; y < HEIGHT; y++) {
    for (guint x = 0; x < WIDTH; x++) {
      clf_frame_set (&film->clean, 0, x, y, distance + x);
      clf_frame_set (&film->noisy, 0, x, y,
          distance + x + CLF_GRID_AT (&noise, x / grain, y / grain));
    }
  }
  film_denoise (film);
  return picture_psnr (&film->out, &film->clean, 0) -
      picture_psnr (&film->noisy, &film->clean, 0);
}

/* A stereo camera's noise is not white, and a wall has no detail to match. */
static void
test_coarse_noise (Trial *trial)
{
  g_auto (Film) film = depth_film (trial);
  gdouble gain = 0;

  for (guint frame = 0; frame < 12; frame++)
    gain = shoot_wall (&film, 2500, 8, 3);
  g_assert_cmpfloat (gain, >, 6);
}

/* A surface that keeps approaching comes out no worse than it went in. */
static void
test_approach (Trial *trial)
{
  for (guint speed = 4; speed <= 32; speed *= 2) {
    g_auto (Film) film = depth_film (trial);

    for (guint frame = 0; frame < 20; frame++) {
      const gdouble gain = shoot_wall (&film, 2500 - speed * frame, 8, 1);
      if (frame >= 15)
        g_assert_cmpfloat (gain, >, 0);
    }
  }
}

static void
test_reads_noise (Trial *trial)
{
  g_auto (Film) film = depth_film (trial);
  gdouble sigma;

  film.params.sigma = 3;
  shoot_wall (&film, 2500, 8, 1);
  g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
  g_assert_cmpfloat (sigma, ==, 3);

  film.params.sigma = 0;
  shoot_wall (&film, 2500, 8, 1);
  g_assert_true (clf_stream_read_noise (trial->stream, &sigma, NULL));
  g_assert_cmpfloat_with_epsilon (sigma, 8, 0.8);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_variant_tests ("/denoise-holes/reference",
      "cpu-general,gpu-general,gpu-small-general", test_reference);
  add_variant_tests ("/denoise-holes/coarse-noise", "default",
      test_coarse_noise);
  add_variant_tests ("/denoise-holes/approach", "default", test_approach);
  add_variant_tests ("/denoise-holes/noise", "default", test_reads_noise);
  return g_test_run ();
}
