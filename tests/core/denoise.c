/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks the denoiser against its reference, and against the clean picture. */

#include <gst/gst.h>
#include <math.h>
#include <string.h>

#include "photo.h"
#include "reference-denoise.h"
#include "runtime/stream.h"
#include "variants.h"
#include "filters/noise/noise.h"

#define WIDTH 240
#define HEIGHT 160

static ClfFrame
new_picture (const gchar *layout, guint width, guint height)
{
  return picture_new (layout_find (layout), width, height,
      (Packing){ .row_padding = 6 });
}

static void
denoise (Trial *trial, const ClfFrame *src, const ClfFrame *dst,
    gdouble strength)
{
  g_autoptr (GError) error = NULL;

  clf_denoise (trial->stream, src, dst, &(const ClfDenoiseParams){ strength },
      &error);
  g_assert_no_error (error);
  g_assert_true (picture_filler_is_intact (dst));
}

static ClfNoise
measured_noise (ClfStream *stream)
{
  ClfNoise noise;

  g_assert_true (clf_noise_read (stream, 0, &noise, NULL));
  return noise;
}

/* Rounding can tip the choice between two equal matches, so a few may stray. */
static void
follow_reference (Trial *trial, const gchar *layout, guint width, guint height,
    Pattern pattern)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", width + 24, height + 12);
  g_auto (ClfFrame) src = new_picture (layout, width, height);
  g_auto (ClfFrame) dst = new_picture (layout, width, height);
  g_auto (Past) past = { 0 };

  clf_stream_reset (trial->stream);
  for (guint frame = 0; frame < 4; frame++) {
    guint strays = 0;

    if (pattern == PATTERN_SMOOTH)
      photo_render (&photo, frame * 7, frame * 3, &src, 8, trial->rand);
    else
      picture_fill (&src, pattern, trial->rand);
    denoise (trial, &src, &dst, 1);

    const ClfNoise noise = measured_noise (trial->stream);
    g_auto (Grid) expected = grid_from_picture (&src, 0, 0);
    reference_denoise (&past, &expected, &noise, picture_peak (&src));
    for (guint i = 0; i < width * height; i++)
      strays += fabs (picture_get (&dst, 0, i % width, i / width) -
                    expected.values[i]) > 0.5 + picture_peak (&src) / 1000;
    g_assert_cmpuint (strays, <=, frame ? width * height / 20 : 0);
  }
}

static void
test_reference (Trial *trial)
{
  static const gchar *const layouts[] = { "YUY2", "GRAY16_BE" };
  const gboolean tiny = g_getenv ("CLFILTERS_TEST_TINY") != NULL;

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    follow_reference (trial, layouts[i], tiny ? 21 : 131, tiny ? 17 : 75,
        PATTERN_SMOOTH);
    for (Pattern pattern = 0; !tiny && pattern < N_PATTERNS; pattern++) {
      follow_reference (trial, layouts[i], 1, 1, pattern);
      follow_reference (trial, layouts[i], 70, 3, pattern);
      follow_reference (trial, layouts[i], 33, 50, pattern);
    }
  }
}

static gdouble
psnr_in (const ClfFrame *a, const ClfFrame *b, guint plane, ClfRegion region)
{
  gdouble error = 1e-9;

  for (guint i = 0; i < region.width * region.height; i++) {
    const guint x = region.x + i % region.width;
    const guint y = region.y + i / region.width;
    error +=
        pow (picture_get (a, plane, x, y) - picture_get (b, plane, x, y), 2);
  }
  return 20 *
      log10 (picture_peak (a) / sqrt (error / region.width / region.height));
}

static gdouble
psnr (const ClfFrame *a, const ClfFrame *b, guint plane)
{
  return psnr_in (a, b, plane,
      (ClfRegion){ 0, 0, a->planes[plane].width, a->planes[plane].height });
}

typedef struct {
  Trial *trial;
  ClfFrame clean, noisy, out;
} Film;

static Film
film_new (Trial *trial, const gchar *layout)
{
  clf_stream_reset (trial->stream);
  return (Film){ trial, new_picture (layout, WIDTH, HEIGHT),
    new_picture (layout, WIDTH, HEIGHT), new_picture (layout, WIDTH, HEIGHT) };
}

static void
film_clear (Film *film)
{
  picture_clear (&film->clean);
  picture_clear (&film->noisy);
  picture_clear (&film->out);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Film, film_clear)

static void
shoot (Film *film, const ClfFrame *photo, guint left, guint top, gdouble sigma)
{
  photo_render (photo, left, top, &film->clean, 0, NULL);
  photo_render (photo, left, top, &film->noisy, sigma, film->trial->rand);
  denoise (film->trial, &film->noisy, &film->out, 1);
}

/* Every plane gains from the first frame on, and gains more with a past. */
static void
test_panning (Trial *trial)
{
  static const gchar *const layouts[] = { "NV12", "UYVY", "A420", "P010_10LE",
    "RGBA" };
  g_auto (ClfFrame) photo = test_photo ("cat.png", 451, 300);

  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_auto (Film) film = film_new (trial, layouts[i]);
    gdouble first[3];

    for (guint frame = 0; frame < 12; frame++) {
      shoot (&film, &photo, 12 * frame, 4 * frame, 10);
      for (guint plane = 0; plane < 3 && frame == 0; plane++)
        first[plane] = psnr (&film.out, &film.clean, plane);
    }
    for (guint plane = 0; plane < 3; plane++) {
      g_assert_cmpfloat (first[plane], >, 31.5);
      g_assert_cmpfloat (psnr (&film.out, &film.clean, plane), >,
          first[plane] + 2);
    }
    if (film.out.n_planes > 3)
      g_assert_cmpfloat (psnr (&film.out, &film.noisy, 3), >, 100);
  }
}

static void
test_clean_footage (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("coffee.png", 600, 400);
  g_auto (Film) film = film_new (trial, "GRAY8");

  for (guint frame = 0; frame < 6; frame++) {
    shoot (&film, &photo, 180 + 3 * frame, 60, 0);
    g_assert_cmpfloat (psnr (&film.out, &film.clean, 0), >, 45);
  }
}

/* After a cut the frame is as good as one with no past at all. */
static void
test_cut (Trial *trial)
{
  g_auto (ClfFrame) cat = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (ClfFrame) coffee = test_photo ("coffee.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "GRAY8");

  shoot (&film, &coffee, 0, 0, 10);
  const gdouble fresh = psnr (&film.out, &film.clean, 0);
  for (guint frame = 0; frame < 10; frame++)
    shoot (&film, &cat, 0, 0, 10);
  shoot (&film, &coffee, 0, 0, 10);
  g_assert_cmpfloat (psnr (&film.out, &film.clean, 0), >, fresh - 0.3);
}

/* A square of twice the noise's sigma leaves nothing where it has just been. */
static void
test_no_trail (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "GRAY8");
  const guint side = 40;
  const guint speed = 8;
  gdouble trail = 0;

  for (guint frame = 0; frame < 20; frame++) {
    const guint left = 20 + frame * speed;

    photo_render (&photo, 0, 0, &film.clean, 0, NULL);
    photo_render (&photo, 0, 0, &film.noisy, 10, trial->rand);
    for (guint i = 0; i < side * side; i++)
      picture_set (&film.noisy, 0, left + i % side, 60 + i / side,
          picture_get (&film.noisy, 0, left + i % side, 60 + i / side) + 20);
    denoise (trial, &film.noisy, &film.out, 1);
    for (guint i = 0; frame >= 10 && i < speed * side; i++)
      trail +=
          picture_get (&film.out, 0, left - 1 - i % speed, 60 + i / speed) -
          picture_get (&film.clean, 0, left - 1 - i % speed, 60 + i / speed);
  }
  g_assert_cmpfloat_with_epsilon (trail / (10 * speed * side), 0, 1.5);
}

static void
test_strength (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "GRAY8");
  gdouble likeness = INFINITY;

  photo_render (&photo, 0, 0, &film.noisy, 10, trial->rand);
  for (gint power = -2; power <= 2; power++) {
    clf_stream_reset (trial->stream);
    denoise (trial, &film.noisy, &film.out, ldexp (1, power));
    g_assert_cmpfloat (psnr (&film.out, &film.noisy, 0), <, likeness);
    likeness = psnr (&film.out, &film.noisy, 0);
  }
}

/* The second field must not resume a past from before a progressive frame. */
static void
test_mixed_interlacing (Trial *trial)
{
  g_auto (ClfFrame) photo = test_photo ("cat.png", WIDTH, HEIGHT);
  g_auto (Film) film = film_new (trial, "GRAY8");
  gdouble first = 0;

  for (guint frame = 0; frame < 10; frame++) {
    film.noisy.interlaced = film.out.interlaced = frame != 8;
    shoot (&film, &photo, 0, 0, 10);
    first = frame ? first : psnr (&film.out, &film.clean, 0);
  }
  g_assert_cmpfloat_with_epsilon (psnr (&film.out, &film.clean, 0), first, 0.4);
}

/* The past takes under three frames, and the work memory about twenty of the
 * largest plane. Nothing else is as large as a frame. */
static void
test_state_is_small (Trial *trial)
{
  const gsize plane = (gsize) 640 * 480;
  g_auto (ClfFrame)
      src = picture_new (layout_find ("NV12"), 640, 480, (Packing){ 0 });
  g_auto (ClfFrame)
      dst = picture_new (layout_find ("NV12"), 640, 480, (Packing){ 0 });
  gsize largest = 0;
  gsize total = 0;

  /* With frames in buffers, the stream needs no memory for their copies. */
  g_autoptr (ClfBuffer)
      in = src.buffer = clf_buffer_new (test_device (), src.size);
  g_autoptr (ClfBuffer)
      out = dst.buffer = clf_buffer_new (test_device (), dst.size);
  g_assert_true (clf_buffer_upload (in, NULL));
  g_assert_true (clf_denoise (trial->stream, &src, &dst, NULL, NULL));
  for (guint i = 0; i < trial->stream->scratches->len; i++) {
    const ClfScratch *scratch = trial->stream->scratches->pdata[i];
    largest = MAX (largest, scratch->size);
    total += scratch->size;
  }
  g_assert_cmpuint (largest, >, plane);
  g_assert_cmpuint (largest, <=, 21 * plane);
  g_assert_cmpuint (total - largest, <=, 3 * src.size);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  gst_init (NULL, NULL);
  add_variant_tests ("/denoise/reference", "cpu,gpu-small-general",
      test_reference);
  add_variant_tests ("/denoise/panning", "default", test_panning);
  add_variant_tests ("/denoise/clean-footage", "default", test_clean_footage);
  add_variant_tests ("/denoise/cut", "default", test_cut);
  add_variant_tests ("/denoise/no-trail", "default", test_no_trail);
  add_variant_tests ("/denoise/strength", "default", test_strength);
  add_variant_tests ("/denoise/mixed-interlacing", "default",
      test_mixed_interlacing);
  add_variant_tests ("/denoise/state", "default", test_state_is_small);
  return g_test_run ();
}
