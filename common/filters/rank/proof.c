/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out known answers by sorting each window on the host. */

#include "filters/rank/proof.h"

#include <math.h>
#include <stdlib.h>

#include "filters/filters.h"
#include "filters/refine/refine.h"
#include "filters/window.h"
#include "proof/proof.h"

/* The first frame waits for the proof, so it checks one sample in this many. */
#define SPACING 13
#define MAX_WINDOW_SIZE 128

/* A GPU of the embedded profile may round a float difference towards zero. */
#define TOLERANCE 2e-7

typedef struct {
  const ClfFrame *frame;
  guint plane;
  gint x, y;
} Place;

/* Returns NaN if the sample stays as it is. */
typedef gdouble (*AnswerFunc) (Place at, gconstpointer params);

static gdouble
neutral (const ClfFrame *frame)
{
  return clf_job_neutral_chroma (&(const ClfJob){ .format = frame->format });
}

/* No window here reaches beyond the mirror image. */
static gint
inside (gint index, gint size, ClfBorder border)
{
  const gint nearest = CLAMP (index, 0, size - 1);

  return border == CLF_BORDER_MIRROR ? 2 * nearest - index : nearest;
}

/* Returns NaN for a hole. */
static gdouble
neighbour (Place at, gint dx, gint dy, const ClfWindow *window)
{
  const ClfPlane *plane = &at.frame->planes[at.plane];
  const ClfValidRange *valid = &window->valid;
  const gint x = inside (at.x + dx, (gint) plane->width, window->border);
  const gint y = inside (at.y + dy, (gint) plane->height, window->border);

  if (window->border == CLF_BORDER_CONSTANT &&
      (x != at.x + dx || y != at.y + dy))
    return window->border_value;

  const gdouble value = clf_frame_get (at.frame, at.plane, x, y);
  return valid->enabled && (value < valid->min || value > valid->max) ? NAN
                                                                      : value;
}

static int
compare (const void *a, const void *b)
{
  const gdouble difference = *(const gdouble *) a - *(const gdouble *) b;

  return (difference > 0) - (difference < 0);
}

static gdouble
percentile_at (Place at, const ClfWindow *window, gdouble percentile)
{
  const ClfWindowArgs shape =
      clf_job_window (&(const ClfJob){ .format = at.frame->format }, window,
          &at.frame->planes[at.plane]);
  gdouble values[MAX_WINDOW_SIZE];
  guint count = 0;

  for (gint dy = -shape.ry; dy <= shape.ry; dy++) {
    for (gint dx = -shape.rx; dx <= shape.rx; dx++) {
      const gdouble value = clf_window_has (&shape, dx, dy)
          ? neighbour (at, dx, dy, window)
          : NAN;
      if (!isnan (value))
        values[count++] = value;
    }
  }
  if (count == 0 ||
      (isnan (neighbour (at, 0, 0, window)) && !window->fill_holes))
    return NAN;
  qsort (values, count, sizeof (values[0]), compare);
  return values[MIN (count - 1, (guint) (count * percentile / 100))];
}

static void
expect (ClfProof *proof, AnswerFunc answer, gconstpointer params)
{
  for (guint i = 0; i < proof->src.n_planes && !proof->error; i++) {
    const ClfPlane *plane = &proof->src.planes[i];
    for (gint y = 0; y < (gint) plane->height; y++) {
      for (gint x = 5 * y % SPACING; x < (gint) plane->width; x += SPACING) {
        const gdouble value = plane->role == CLF_ROLE_COPY
            ? NAN
            : answer ((Place){ &proof->src, i, x, y }, params);
        clf_proof_expect_sample (proof, i, x, y,
            isnan (value) ? clf_frame_get (&proof->src, i, x, y) : value,
            TOLERANCE);
      }
    }
  }
}

/* Between them, these windows have each shape, border and treatment of holes.
 * The cross is wide enough for the kernels' unrolled loops. */
enum { PLAIN_BOX, FILLING_DISK, KEEPING_CROSS, N_WINDOWS };

/* Draws the source, and gives the windows that suit it. */
static void
prepare (ClfProof *proof, ClfWindow windows[N_WINDOWS])
{
  const gdouble peak = clf_frame_peak (&proof->src);
  const ClfValidRange valid = { TRUE, peak / 8, peak * 7 / 8 };

  clf_test_frame_draw (&proof->src, &valid, proof->rand);
  windows[PLAIN_BOX] = (ClfWindow){ 3, 2 };
  windows[FILLING_DISK] = (ClfWindow){ 4, 3, CLF_SHAPE_DISK, CLF_BORDER_MIRROR,
    .valid = valid, .fill_holes = TRUE };
  windows[KEEPING_CROSS] = (ClfWindow){ 15, 2, CLF_SHAPE_CROSS,
    CLF_BORDER_CONSTANT, neutral (&proof->src), .valid = valid };
}

static gdouble
median_answer (Place at, gconstpointer data)
{
  const ClfMedianParams *params = data;
  const gdouble result =
      percentile_at (at, &params->window, params->percentile);
  const gdouble change = fabs (result - neighbour (at, 0, 0, &params->window));

  return (gfloat) change <= params->threshold ? NAN : result;
}

void
clf_prove_median (ClfProof *proof)
{
  ClfWindow windows[N_WINDOWS];

  prepare (proof, windows);

  const ClfMedianParams cases[] = {
    { windows[PLAIN_BOX], 50 },
    { windows[FILLING_DISK], 75 },
    /* This box is wide enough for every unrolled part of a GPU's loop. */
    { { 16, 1 }, 50 },
    /* A CPU has separate code for a circle, and for a box with holes. */
    { { 3, 3, CLF_SHAPE_DISK }, 50 },
    { { 2, 2, .valid = windows[FILLING_DISK].valid }, 50 },
    { windows[KEEPING_CROSS], 25, clf_frame_peak (&proof->src) / 64 },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    clf_proof_run (proof, &clf_median_filter, &cases[i]);
    expect (proof, median_answer, &cases[i]);
  }
  clf_prove_refinement (proof, &clf_median_filter,
      &(ClfMedianParams){ .percentile = 50 }.window);
  clf_prove_isolated (proof, &clf_median_filter);
}

typedef struct {
  ClfMinmaxParams params;
  const ClfFrame *first_stage; /* of a top hat or a black hat */
} MinmaxCase;

static gdouble
minmax_answer (Place at, gconstpointer data)
{
  const MinmaxCase *c = data;
  const ClfWindow *window = &c->params.window;
  const ClfMinmaxMode mode = c->params.mode;
  const Place staged = { c->first_stage, at.plane, at.x, at.y };
  gdouble high = neighbour (at, 0, 0, window);
  gdouble low = high;

  if (mode <= CLF_MINMAX_MAX)
    return percentile_at (at, window, mode == CLF_MINMAX_MAX ? 100 : 0);
  if (at.frame->planes[at.plane].role == CLF_ROLE_CHROMA)
    return neutral (at.frame);

  if (mode == CLF_MINMAX_TOPHAT) {
    low = percentile_at (staged, window, 100);
  } else if (mode == CLF_MINMAX_BLACKHAT) {
    high = percentile_at (staged, window, 0);
  } else {
    low = percentile_at (at, window, 0);
    high = percentile_at (at, window, 100);
  }

  const gdouble difference = high < low ? 0 : high - low;
  if (at.frame->format.type == CLF_SAMPLE_F32 || isnan (difference))
    return difference;
  return fmin (clf_black_code (&at.frame->format) + difference,
      clf_frame_peak (at.frame));
}

void
clf_prove_minmax (ClfProof *proof)
{
  ClfWindow windows[N_WINDOWS];
  ClfFrame previous = proof->dst;

  prepare (proof, windows);

  /* Each hat follows the extreme that is its first stage. */
  const ClfMinmaxParams cases[] = {
    { windows[PLAIN_BOX], CLF_MINMAX_MIN },
    { windows[PLAIN_BOX], CLF_MINMAX_TOPHAT },
    { windows[KEEPING_CROSS], CLF_MINMAX_MAX },
    { windows[KEEPING_CROSS], CLF_MINMAX_BLACKHAT },
    { windows[FILLING_DISK], CLF_MINMAX_RANGE },
  };
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    previous.data = g_memdup2 (proof->dst.data, proof->dst.size);
    clf_proof_run (proof, &clf_minmax_filter, &cases[i]);
    expect (proof, minmax_answer, &(const MinmaxCase){ cases[i], &previous });
    g_free (previous.data);
  }
  clf_prove_refinement (proof, &clf_minmax_filter,
      &(ClfMinmaxParams){ 0 }.window);
}

void
clf_prove_extrema (ClfProof *proof)
{
  const ClfFrame max = proof->dst;
  ClfWindow windows[N_WINDOWS];

  prepare (proof, windows);
  for (guint i = PLAIN_BOX; i <= FILLING_DISK; i++) {
    clf_proof_run (proof, &clf_extrema_filter, &windows[i]);
    expect (proof, minmax_answer,
        &(const MinmaxCase){ { windows[i], CLF_MINMAX_MAX } });
    proof->dst = proof->second_dst;
    expect (proof, minmax_answer,
        &(const MinmaxCase){ { windows[i], CLF_MINMAX_MIN } });
    proof->dst = max;
  }
  clf_prove_refinement (proof, &clf_extrema_filter, windows);
}
