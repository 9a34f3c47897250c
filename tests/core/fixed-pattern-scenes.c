/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that a sensor's flaws go, and that what looks like them in the scene
 * stays. */

#include "check.h"

#define WIDTH 320
#define HEIGHT 200
#define NOISE 2
#define FRAMES 6

/* The camera sees `scene`, and its sensor adds the rest. */
typedef struct {
  Trial *trial;
  gint period;
  ClfGrid scene, out;
  ClfGrid stuck; /* the code of each defective pixel plus 1, or else 0 */
  gdouble stripes[WIDTH];
  gint pan; /* in pixels a frame */
} Camera;

static void
camera_clear (Camera *camera)
{
  clf_grid_clear (&camera->scene);
  clf_grid_clear (&camera->out);
  clf_grid_clear (&camera->stuck);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Camera, camera_clear)

/* The scene has soft hills, and a bright house. A mosaic's colours differ. */
static Camera
camera_new (Trial *trial, gint period, gdouble stripe_sigma)
{
  Camera camera = { trial, period, clf_grid_new (WIDTH, HEIGHT),
    clf_grid_new (WIDTH, HEIGHT), clf_grid_new (WIDTH, HEIGHT) };

  for (gint x = 0; x < WIDTH; x++) {
    camera.stripes[x] = stripe_sigma * random_gaussian (trial->rand);
    for (gint y = 0; y < HEIGHT; y++)
      CLF_GRID_AT (&camera.scene, x, y) = 70 + 15 * (x % period + y % period) +
          20 * sin (2 * G_PI * x / WIDTH + y / 30.0) +
          (y > 160 && x > 90 && x < 150 ? 50 : 0);
  }
  return camera;
}

static gdouble
seen_at (const Camera *camera, gint x, gint y, gint frame)
{
  return CLF_GRID_AT (&camera->scene, (x + frame * camera->pan) % WIDTH, y);
}

/* Films some frames, and leaves the last result in `out`. */
static void
shoot (Camera *camera, gint frames)
{
  const gint period = camera->period;
  const Layout *layout = layout_find (period == 2 ? "bayer8" : "GRAY8");
  g_auto (ClfFrame) src = picture_new (layout, WIDTH, HEIGHT, (Packing){ 0 });
  g_auto (ClfFrame) dst = picture_new (layout, WIDTH, HEIGHT, (Packing){ 0 });

  /* The frames are numbered so that the last one sees the scene as it is. */
  for (gint frame = frames - 1; frame >= 0; frame--) {
    for (gint i = 0; i < WIDTH * HEIGHT; i++) {
      const gdouble value = seen_at (camera, i % WIDTH, i / WIDTH, frame) +
          camera->stripes[i % WIDTH] +
          NOISE * random_gaussian (camera->trial->rand);
      const gdouble stuck = camera->stuck.values[i];

      ((guint8 *) src.data)[i] =
          (guint8) (stuck > 0 ? stuck - 1 : CLAMP (value + 0.5, 0, 255));
    }
    g_assert_true (clf_fixed_pattern (camera->trial->stream, &src, &dst, NULL,
        NULL));
  }
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    camera->out.values[i] = ((const guint8 *) dst.data)[i];
}

static gdouble
error_at (const Camera *camera, gint x, gint y)
{
  return CLF_GRID_AT (&camera->out, x, y) -
      fmin (CLF_GRID_AT (&camera->scene, x, y), 255);
}

static gdouble
column_error (const Camera *camera, gint x)
{
  gdouble sum = 0;

  for (gint y = 0; y < HEIGHT; y++)
    sum += error_at (camera, x, y);
  return sum / HEIGHT;
}

/* Returns the sigma of the stripes in the result. */
static gdouble
stripes_left (const Camera *camera)
{
  gdouble squares = 0;

  for (gint x = camera->period; x < WIDTH; x++)
    squares += pow (column_error (camera, x) -
            column_error (camera, x - camera->period),
        2);
  return sqrt (squares / (2 * WIDTH));
}

static void
add_bar (Camera *camera, gint left, gint width, gdouble contrast)
{
  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = left; x < left + width; x++)
      CLF_GRID_AT (&camera->scene, x, y) += contrast;
  }
}

/* A quarter of the stripes is below the noise. After a shutter calibration they
 * are other ones, which have to go at once. */
static void
test_stripes (Trial *trial)
{
  for (gint round = 0; round < 4; round++) {
    g_auto (Camera) camera = camera_new (trial, 1 + round % 2, 6);

    camera.pan = round / 2 * 6;
    shoot (&camera, round == 3 ? 1 : FRAMES);
    g_assert_cmpfloat (stripes_left (&camera), <, 6 / 4.0);
  }
}

static void
test_clipped_area_gets_no_stripes (Trial *trial)
{
  g_auto (Camera) camera = camera_new (trial, 1, 6);

  for (gint i = 0; i < WIDTH * 30; i++)
    camera.scene.values[i] = 400;
  shoot (&camera, 1);
  for (gint i = 0; i < WIDTH * 30; i++)
    g_assert_cmpfloat (camera.out.values[i], ==, 255);
}

/* Each keeps at least four fifths of its contrast, with stripes or without. */
static void
test_poles_and_doors_stay (Trial *trial)
{
  static const gint bars[][2] = { { 20, 1 }, { 50, 2 }, { 80, 4 }, { 170, 3 },
    { 220, 60 } };

  for (gint round = 0; round < 4; round++) {
    g_auto (Camera)
        camera = camera_new (trial, 1 + round % 2, round < 2 ? 0 : 3);

    for (guint i = 0; i < G_N_ELEMENTS (bars); i++)
      add_bar (&camera, bars[i][0], bars[i][1], i % 2 ? -45 : 45);
    shoot (&camera, FRAMES);
    for (gint x = 0; x < WIDTH; x++)
      g_assert_cmpfloat (fabs (column_error (&camera, x)), <,
          round < 2 ? 1 : 45 / 5.0);
  }
}

static void
test_fences_stay (Trial *trial)
{
  for (gint spacing = 2; spacing <= 17; spacing += spacing / 2) {
    g_auto (Camera) camera = camera_new (trial, 1, 0);

    for (gint x = 0; x + spacing < WIDTH; x += spacing)
      add_bar (&camera, x, (spacing + 2) / 3, 30);
    shoot (&camera, 1);
    for (gint x = 0; x < WIDTH; x++)
      g_assert_cmpfloat (fabs (column_error (&camera, x)), <, 1);
  }
}

/* The lens spreads a clipped pole's light a little to each side. */
static void
test_clipped_pole_stays (Trial *trial)
{
  g_auto (Camera) camera = camera_new (trial, 1, 0);

  add_bar (&camera, 39, 3, 50);
  add_bar (&camera, 40, 1, 300);
  shoot (&camera, FRAMES);
  g_assert_cmpfloat (column_error (&camera, 40), ==, 0);
}

#define FOR_EACH_SPOT(x, y) \
  for (gint y = 10; y < 150; y += 13) \
    for (gint x = 10; x < WIDTH - 10; x += 15)

/* The stars are as sharp as a good lens makes them, from faint to clipped. */
static void
test_stars_stay (Trial *trial)
{
  for (gint period = 1; period <= 2; period++) {
    g_auto (Camera) camera = camera_new (trial, period, 0);

    FOR_EACH_SPOT (x, y)
    {
      const gdouble peak = exp (g_rand_double_range (trial->rand, 2, 6));
      const gdouble off_centre = g_rand_double_range (trial->rand, 0, 0.5);

      for (gint i = 0; i < 49; i++) {
        const gint dx = i % 7 - 3;
        const gint dy = i / 7 - 3;

        CLF_GRID_AT (&camera.scene, x + dx, y + dy) += peak *
            exp (-(pow (dx - off_centre, 2) + dy * dy) / (2 * 0.65 * 0.65));
      }
    }
    shoot (&camera, 2 * FRAMES);
    FOR_EACH_SPOT (x, y)
    g_assert_cmpfloat (error_at (&camera, x, y), >, -5 * NOISE);
  }
}

/* Something of one pixel that flies through the picture is no defect. */
static void
test_specks_in_flight_stay (Trial *trial)
{
  g_auto (Camera) camera = camera_new (trial, 1, 0);

  camera.pan = 2;
  FOR_EACH_SPOT (x, y)
  CLF_GRID_AT (&camera.scene, x, y) += 100;
  shoot (&camera, FRAMES);
  FOR_EACH_SPOT (x, y)
  g_assert_cmpfloat (error_at (&camera, x, y), >, -5 * NOISE);
}

/* Single pixels, pairs in each direction, and whole and partial columns. */
static void
test_defects_go (Trial *trial)
{
  for (gint round = 0; round < 8; round++) {
    g_auto (Camera) camera = camera_new (trial, 1 + round % 2, round & 2);
    gint spots = 0;

    camera.pan = round & 4;
    FOR_EACH_SPOT (x, y)
    {
      const gint partner = spots++ % 4;

      CLF_GRID_AT (&camera.stuck, x, y) = CLF_GRID_AT (&camera.stuck,
          x + partner % 2 * camera.period,
          y + partner / 2 * camera.period) = spots % 3 || round == 0 ? 256 : 1;
    }
    for (gint y = 0; y < HEIGHT; y++) {
      CLF_GRID_AT (&camera.stuck, 0, y) = 1;
      CLF_GRID_AT (&camera.stuck, 48, y) = 256;
      CLF_GRID_AT (&camera.stuck, 198, y) = y > HEIGHT * 2 / 3 ? 181 : 0;
    }
    clf_stream_reset (trial->stream);
    shoot (&camera, round == 0 ? 1 : 2 * FRAMES);
    for (gint i = 0; i < WIDTH * HEIGHT; i++)
      g_assert_cmpfloat (fabs (error_at (&camera, i % WIDTH, i / WIDTH)), <,
          7 * NOISE);
  }
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *path;
    void (*test) (Trial *trial);
  } tests[] = {
    { "/fixed-pattern/stripes", test_stripes },
    { "/fixed-pattern/clipped-area", test_clipped_area_gets_no_stripes },
    { "/fixed-pattern/poles", test_poles_and_doors_stay },
    { "/fixed-pattern/fences", test_fences_stay },
    { "/fixed-pattern/clipped-pole", test_clipped_pole_stays },
    { "/fixed-pattern/stars", test_stars_stay },
    { "/fixed-pattern/specks", test_specks_in_flight_stay },
    { "/fixed-pattern/defects", test_defects_go },
  };

  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (tests); i++)
    add_variant_tests (tests[i].path, "default", tests[i].test);
  return g_test_run ();
}
