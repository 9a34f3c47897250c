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
  const guint fields = film->noisy.interlaced ? 2 : 1;
  /* The output is rounded to a code, and the gain has 16 bits. */
  const gdouble tolerance = 0.6 + clf_frame_peak (&film->noisy) / 8192;

  for (guint field = 0; field < fields; field++) {
    g_auto (ClfGrid) expected = clf_grid_read (&film->noisy, index, field);
    g_auto (ClfGrid) out = clf_grid_read (&film->out, index, field);
    ClfNoiseLevel level;

    g_assert_true (clf_noise_level_read (film->trial->stream, field, index,
        &level, NULL));
    clf_track_reference_update (&expected, tracks, &level, &film->params);
    for (gint i = 0; i < out.width * out.height; i++, tracks++)
      g_assert_cmpfloat_with_epsilon (out.values[i], expected.values[i],
          tolerance);
  }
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

typedef gboolean (*Part) (guint x, guint y);

static gboolean
whole_wall (guint x, guint y)
{
  return TRUE;
}

static gboolean
ball (guint x, guint y)
{
  return hypot (x - 70.0, y - 45.0) < 30;
}

static gboolean
cables (guint x, guint y)
{
  return (x + y / 3) % 21 < 2;
}

/* Films a wall with flickering holes, of which `part` is `offset` further away.
 * Returns the output's error in that part, as a share of the input's. */
static gdouble
shoot_part (Film *film, Part part, gdouble offset)
{
  GRand *rand = film->trial->rand;
  gdouble before = 0;
  gdouble after = 0;

  for (guint i = 0; i < WIDTH * HEIGHT; i++) {
    const guint x = i % WIDTH;
    const guint y = i / WIDTH;
    const gdouble depth = 9000 + x + (part (x, y) ? offset : 0);

    clf_frame_set (&film->noisy, 0, x, y,
        one_in (rand, 10) ? 0 : depth + 8 * random_gaussian (rand));
  }
  film_denoise (film);
  for (guint i = 0; i < WIDTH * HEIGHT; i++) {
    const guint x = i % WIDTH;
    const guint y = i / WIDTH;
    const gdouble noisy = clf_frame_get (&film->noisy, 0, x, y);

    if (noisy > 0 && part (x, y)) {
      before += pow (noisy - (9000 + x + offset), 2);
      after +=
          pow (clf_frame_get (&film->out, 0, x, y) - (9000 + x + offset), 2);
    }
  }
  return sqrt (after / before);
}

/* A surface rests, approaches, turns back and rests again, at a quarter of a
 * sigma a frame to 32. A large one is in no frame worse than the input. A cable
 * has too few samples to show at once that it moves, and is held to its mean.
 */
static void
test_approach (Trial *trial)
{
  static const Part parts[] = { whole_wall, ball, cables };
  g_auto (Film) film = depth_film (trial);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++) {
    for (gint speed = 2; speed <= 256; speed *= 2) {
      gdouble sum = 0;

      clf_stream_reset (trial->stream);
      for (gint frame = -16; frame < 16; frame++) {
        const gdouble share =
            shoot_part (&film, parts[i], speed * MIN (ABS (frame) - 6, 0));

        if (frame == -6)
          g_assert_cmpfloat (share, <, 0.5);
        if (parts[i] != cables)
          g_assert_cmpfloat (share, <=, 1);
        sum += frame > -6 ? share * share : 0;
      }
      g_assert_cmpfloat (sum / 21, <, 1);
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
