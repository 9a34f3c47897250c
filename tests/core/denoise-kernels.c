/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds each variant of the denoiser's kernels to the scalar definition. */

#include <gst/gst.h>
#include <math.h>

#include "check.h"
#include "film.h"
#include "filters/denoise/denoise.h"
#include "filters/denoise/reference/reference.h"

/* The kernels round otherwise, and may use half floats. At this PSNR, one 8-bit
 * sample in five is a code off. */
#define LEAST_PSNR 55

typedef struct {
  Film film;
  ClfDenoiseReference *reference;
} Comparison;

static Comparison
comparison_new (Trial *trial, const gchar *layout, guint width, guint height,
    ClfDenoiseQuality quality)
{
  Comparison comparison = { film_new (trial, layout, width, height),
    clf_denoise_reference_new () };

  g_test_message ("%s, %ux%u", layout, width, height);
  comparison.film.params = (ClfDenoiseParams){
    .strength = 1, .quality = quality, .chroma_strength = 1
  };
  return comparison;
}

static void
comparison_clear (Comparison *comparison)
{
  film_clear (&comparison->film);
  clf_denoise_reference_free (comparison->reference);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Comparison, comparison_clear)

/* Returns the share of the vectors that are the definition's. */
static gdouble
check_frame (Comparison *comparison)
{
  Film *film = &comparison->film;
  g_autoptr (GError) error = NULL;
  g_autofree gfloat *vectors =
      clf_denoise_read_motion (film->trial->stream, &error);
  const gdouble agreement = clf_denoise_reference_run (comparison->reference,
      &film->noisy, &film->clean, &film->params, vectors);

  g_assert_no_error (error);
  g_test_message ("Vectors: %.3f", agreement);
  for (guint i = 0; i < film->out.n_planes; i++) {
    if (film->out.planes[i].role == CLF_ROLE_COPY)
      continue;

    const gdouble psnr = picture_psnr (&film->out, &film->clean, i);
    g_test_message ("Plane %u: %.1f dB", i, psnr);
    g_assert_cmpfloat (psnr, >, LEAST_PSNR);
  }
  return agreement;
}

/* The camera pans, repeats a frame, and repeats it again with other settings.
 */
static void
check_pan (Trial *trial, const gchar *layout, guint width, guint height,
    ClfDenoiseQuality quality, gdouble sigma)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", width + 24, height + 12);
  g_auto (Comparison)
      comparison = comparison_new (trial, layout, width, height, quality);
  Film *film = &comparison.film;

  film->params.sigma = sigma;
  for (guint frame = 0; frame < (TINY ? 3 : 6); frame++) {
    if (frame == 4) {
      film->params.strength = 0.6;
      film->params.chroma_strength = 2;
    }
    if (frame == 3 || frame == 4)
      film_denoise (film);
    else
      film_shoot (film, &photo, frame * 4, frame * 2, 8);
    check_frame (&comparison);
  }
}

static void
test_layouts (Trial *trial)
{
  check_pan (trial, "GRAY8", 21, 17, CLF_DENOISE_FAST, 0);
  if (TINY)
    return;
  check_pan (trial, "YUY2", 131, 75, CLF_DENOISE_FAST, 0);
  check_pan (trial, "NV12", 98, 86, CLF_DENOISE_BEST, 0);
  check_pan (trial, "RGBA", 70, 50, CLF_DENOISE_BEST, 0);
  check_pan (trial, "RGBA", 70, 50, CLF_DENOISE_FAST, 8);
  check_pan (trial, "bayer8", 67, 45, CLF_DENOISE_FAST, 0);
  check_pan (trial, "GRAY16_BE", 131, 75, CLF_DENOISE_BEST, 0);
  check_pan (trial, "GRAY8", 70, 3, CLF_DENOISE_FAST, 8);
}

/* The larger frame has more tiles than are sampled, and its pan needs the
 * farthest search. */
static void
test_motion (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", 700, 400);

  for (guint is_large = 0; is_large < 2; is_large++) {
    g_auto (Comparison)
        comparison = comparison_new (trial, is_large ? "GRAY8" : "GRAY16_BE",
            is_large ? 500 : 215, is_large ? 300 : 133, CLF_DENOISE_FAST);
    const guint speed = is_large ? 45 : 2;
    const ClfPlane *plane = comparison.film.out.planes;
    /* What comes into view has no right vector. */
    const gdouble in_view = (1 - (2.0 * speed + 8) / plane->width) *
        (1 - (speed + 8.0) / plane->height);

    for (guint frame = 0; frame < 3; frame++) {
      film_shoot (&comparison.film, &photo, 2 * frame * speed, frame * speed,
          6);
      g_assert_cmpfloat (check_frame (&comparison), >, in_view);
    }
  }
}

/* Each pattern lasts for two frames, so the past is used and then cut. */
static void
test_patterns (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "RGBA", "bayer8",
    "GRAY16_BE" };

  for (guint round = 0; round < scaled_rounds (8); round++) {
    const guint width = g_rand_int_range (trial->rand, 2, 100);
    const guint height = g_rand_int_range (trial->rand, 2, 70);
    g_auto (Comparison) comparison = comparison_new (trial, layouts[round % 4],
        width, height, CLF_DENOISE_FAST + round / 4 % 2);

    for (guint frame = 0; frame < 2 * N_PATTERNS; frame++) {
      picture_fill (&comparison.film.noisy, (round + frame / 2) % N_PATTERNS,
          trial->rand);
      film_denoise (&comparison.film);
      check_frame (&comparison);
    }
  }
}

int
main (int argc, char **argv)
{
  const gchar *variants = "default,gpu-general,sm61";

  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/denoise-kernels/layouts", "default,gpu-small,sm80,sm61",
      test_layouts);
  add_variant_tests ("/denoise-kernels/motion", variants, test_motion);
  add_variant_tests ("/denoise-kernels/patterns", variants, test_patterns);
  return g_test_run ();
}
