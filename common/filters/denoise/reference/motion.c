/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines the motion search and the warp; see "Motion" in docs/denoiser.md. */

#include "filters/denoise/reference/steps.h"

#include <math.h>

typedef struct {
  ClfPicture frame, past;
  ClfVector *vectors;
} Level;

/* These are a cell's normal equations for its vector, and their solution. */
typedef struct {
  gfloat xx, xy, yy;
  ClfVector right, vector;
} Match;

/* Returns a place from which `count` samples can be read. Beyond the left and
 * right edges they belong to the adjacent row, which is as good as any guess at
 * what lies outside. */
static const gfloat *
row_near (const ClfPicture *picture, gint x, gint y, gint count)
{
  const gint start = CLAMP (y, 0, picture->height - 1) * picture->width + x;

  return picture->samples +
      CLAMP (start, 0, picture->width * picture->height - count);
}

static ClfVector
vector_near (const ClfVector *vectors, const ClfPicture *picture, gint x,
    gint y, gfloat scale)
{
  const gint across = picture->width / 8;
  const ClfVector v = vectors[CLAMP (y, 0, picture->height / 8 - 1) * across +
      CLAMP (x, 0, across - 1)];

  return (ClfVector){ v.x * scale, v.y * scale };
}

/* The result has whole cells. A plain mean of four samples would alias, and the
 * search would then lose text and brickwork. */
static ClfPicture
halve (const ClfPicture *large)
{
  static const gfloat taps[] = { 0.125F, 0.375F, 0.375F, 0.125F };
  const ClfPicture small = clf_picture_new ((large->width + 8) / 16 * 8,
      (large->height + 8) / 16 * 8);

  for (gint y = 0; y < small.height; y++) {
    for (gint i = 0; i < 4; i++) {
      const gfloat *row =
          &CLF_AT (large, 0, CLAMP (2 * y - 1 + i, 0, large->height - 1));
      for (gint x = 0; x < small.width; x++) {
        for (gint j = 0; j < 4; j++)
          CLF_AT (&small, x, y) += taps[i] * taps[j] *
              row[CLAMP (2 * x - 1 + j, 0, large->width - 1)];
      }
    }
  }
  return small;
}

static gfloat
mismatch (const Level *level, gint x, gint y, gint shift_x, gint shift_y)
{
  gfloat sum = 0;
  gfloat squares = 0;

  for (gint i = 0; i < 8; i++) {
    const gfloat *now = &CLF_AT (&level->frame, 8 * x, 8 * y + i);
    const gfloat *past =
        row_near (&level->past, 8 * x + shift_x, 8 * y + shift_y + i, 8);
    for (gint j = 0; j < 8; j++) {
      sum += now[j] - past[j];
      squares += (now[j] - past[j]) * (now[j] - past[j]);
    }
  }
  return squares - CLF_LIGHT_DISCOUNT / 64 * sum * sum + CLF_LEAST_MISMATCH;
}

static ClfVector
search (const Level *level, gint x, gint y, gint reach)
{
  ClfVector best = { 0, 0 };
  const gfloat step_cost = CLF_STEP_COST (reach);
  gfloat least = INFINITY;

  for (gint dy = -reach; dy < reach; dy++) {
    for (gint dx = -reach; dx < reach; dx++) {
      const gfloat cost = mismatch (level, x, y, dx, dy) *
          (1 + step_cost * (gfloat) (ABS (dx) + ABS (dy)));
      if (cost < least) {
        best = (ClfVector){ (gfloat) dx, (gfloat) dy };
        least = cost;
      }
    }
  }
  return best;
}

static ClfVector
multiply (const Match *m, ClfVector v)
{
  return (ClfVector){ m->xx * v.x + m->xy * v.y, m->xy * v.x + m->yy * v.y };
}

static ClfVector
solve (const Match *m, ClfVector v)
{
  const gfloat determinant = m->xx * m->yy - m->xy * m->xy;

  return (ClfVector){ (m->yy * v.x - m->xy * v.y) / determinant,
    (m->xx * v.y - m->xy * v.x) / determinant };
}

/* Takes a Lucas-Kanade step from `guess`, whose mismatch is `cost`. */
static Match
refine (const Level *level, gint x, gint y, ClfVector guess, gfloat cost)
{
  const ClfVector whole = { (gfloat) clf_nearest (guess.x),
    (gfloat) clf_nearest (guess.y) };
  const gint left = 8 * x + (gint) whole.x - 1;
  /* These sum the products of the two gradients, the difference and 1. */
  gfloat sums[2][4] = { 0 };
  gfloat differences = 0;

  for (gint i = 0; i < 8; i++) {
    const gint row = 8 * y + (gint) whole.y + i;
    const gfloat *above = row_near (&level->past, left, row - 1, 10) + 1;
    const gfloat *past = row_near (&level->past, left, row, 10) + 1;
    const gfloat *below = row_near (&level->past, left, row + 1, 10) + 1;
    for (gint j = 0; j < 8; j++) {
      const gfloat terms[] = { (past[j + 1] - past[j - 1]) * CLF_GRADIENT,
        (below[j] - above[j]) * CLF_GRADIENT,
        CLF_AT (&level->frame, 8 * x + j, 8 * y + i) - past[j], 1 };
      for (gint n = 0; n < 4; n++) {
        sums[0][n] += terms[0] * terms[n];
        sums[1][n] += terms[1] * terms[n];
      }
      differences += terms[2];
    }
  }

  const gfloat weight = CLF_MATCH_WEIGHT / cost;
  const gfloat slope_x = sums[0][3] * (CLF_LIGHT_DISCOUNT / 64);
  const gfloat slope_y = sums[1][3] * (CLF_LIGHT_DISCOUNT / 64);
  Match match = { (sums[0][0] - slope_x * sums[0][3]) * weight,
    (sums[0][1] - slope_x * sums[1][3]) * weight,
    (sums[1][1] - slope_y * sums[1][3]) * weight };
  const gfloat damping = CLF_DAMPING + 1e-3F * (match.xx + match.yy);

  match.xx += damping;
  match.yy += damping;
  const ClfVector step = solve (&match,
      (ClfVector){ (sums[0][2] - slope_x * differences) * weight +
              damping * (guess.x - whole.x),
          (sums[1][2] - slope_y * differences) * weight +
              damping * (guess.y - whole.y) });
  match.vector.x =
      CLAMP (whole.x + CLAMP (step.x, -1, 1), -CLF_MAX_SPEED, CLF_MAX_SPEED);
  match.vector.y =
      CLAMP (whole.y + CLAMP (step.y, -1, 1), -CLF_MAX_SPEED, CLF_MAX_SPEED);
  match.right = multiply (&match, match.vector);
  return match;
}

static Match
match_cell (const Level *levels, gint index, gint x, gint y)
{
  const Level *level = &levels[index];
  /* The smallest level starts from its own search. */
  const gint up = index < CLF_MOTION_LEVELS - 1;
  const Level *parent = level + up;
  const gfloat scale = (gfloat) (1 << up);
  const ClfVector guesses[] = {
    vector_near (parent->vectors, &parent->frame, x >> up, y >> up, scale),
    { 0, 0 },
    vector_near (parent->vectors, &parent->frame, (x >> up) + 1, y >> up,
        scale),
    vector_near (parent->vectors, &parent->frame, (x >> up) - 1, y >> up,
        scale),
    vector_near (parent->vectors, &parent->frame, x >> up, (y >> up) + 1,
        scale),
    vector_near (parent->vectors, &parent->frame, x >> up, (y >> up) - 1,
        scale),
    /* The full-size level still has the vectors of the last frame. */
    vector_near (levels->vectors, &levels->frame, (2 * x + 1) << index >> 1,
        (2 * y + 1) << index >> 1, 1.0F / (gfloat) (1 << index)),
    vector_near (level->vectors, &level->frame, x, y, 1),
  };
  ClfVector best = guesses[0];
  gfloat least = INFINITY;

  for (gint i = 0; i < (index == CLF_NEAR_LEVEL ? 8 : 7); i++) {
    const gfloat cost = mismatch (level, x, y, clf_nearest (guesses[i].x),
                            clf_nearest (guesses[i].y)) *
        (1 + CLF_GUESS_COST (i));
    if (cost < least &&
        (i == 0 || clf_nearest (guesses[i].x) != clf_nearest (best.x) ||
            clf_nearest (guesses[i].y) != clf_nearest (best.y))) {
      best = guesses[i];
      least = cost;
    }
  }
  return refine (level, x, y, best, least);
}

/* Solves a cell's equations together with those of the neighbours that its own
 * samples do not contradict. */
static ClfVector
pool (const Match *matches, gint across, gint down, gint x, gint y,
    gfloat stillness)
{
  const Match *own = &matches[y * across + x];
  Match sum = { 0 };

  for (gint dy = -2; dy <= 2; dy++) {
    for (gint dx = ABS (dy) - 2; dx <= 2 - ABS (dy); dx++) {
      const Match *near = &matches[CLAMP (y + dy, 0, down - 1) * across +
          CLAMP (x + dx, 0, across - 1)];
      const ClfVector apart = { near->vector.x - own->vector.x,
        near->vector.y - own->vector.y };
      const ClfVector pull = multiply (own, apart);
      const gfloat spread = 1 +
          (apart.x * pull.x + apart.y * pull.y) / CLF_NEIGHBOUR_TOLERANCE;
      const gfloat weight = 1 / (spread * spread);
      sum.xx += weight * near->xx;
      sum.xy += weight * near->xy;
      sum.yy += weight * near->yy;
      sum.right.x += weight * near->right.x;
      sum.right.y += weight * near->right.y;
    }
  }

  const ClfVector v = solve (&sum, sum.right);
  const gfloat evidence = v.x * sum.right.x + v.y * sum.right.y;
  const gfloat share = evidence > stillness ? 1 - stillness / evidence : 0;
  return (ClfVector){ v.x * share, v.y * share };
}

static void
match_level (const Level *levels, gint index)
{
  const Level *level = &levels[index];
  const gint across = level->frame.width / 8;
  const gint down = level->frame.height / 8;
  const gint reach = index == CLF_NEAR_LEVEL ? CLF_NEAR_REACH
      : index == CLF_MOTION_LEVELS - 1       ? CLF_FAR_REACH
                                             : 0;
  g_autofree Match *matches = g_new0 (Match, (gsize) across * down);

  for (gint i = 0; reach && i < across * down; i++)
    level->vectors[i] = search (level, i % across, i / across, reach);
  for (gint i = 0; i < across * down; i++)
    matches[i] = match_cell (levels, index, i % across, i / across);
  for (gint i = 0; i < across * down; i++)
    level->vectors[i] = pool (matches, across, down, i % across, i / across,
        index == 0 ? CLF_STILLNESS : 0);
}

void
clf_reference_motion (const ClfPicture *frame, const ClfPicture *past,
    ClfVector *vectors)
{
  Level levels[CLF_MOTION_LEVELS] = { { *frame, *past, vectors } };

  for (gint i = 1; i < CLF_MOTION_LEVELS; i++) {
    levels[i].frame = halve (&levels[i - 1].frame);
    levels[i].past = halve (&levels[i - 1].past);
    levels[i].vectors = g_new0 (ClfVector,
        (gsize) levels[i].frame.width * levels[i].frame.height / 64);
  }
  for (gint i = CLF_MOTION_LEVELS - 1; i >= 0; i--)
    match_level (levels, i);
  for (gint i = 1; i < CLF_MOTION_LEVELS; i++) {
    g_free (levels[i].frame.samples);
    g_free (levels[i].past.samples);
    g_free (levels[i].vectors);
  }
}

/* This is Keys's six-point cubic. */
static gfloat
interpolation_weight (gfloat offset)
{
  const gfloat d = fabsf (offset);

  if (d < 1)
    return (4 / 3.0F * d - 7 / 3.0F) * d * d + 1;
  if (d < 2)
    return ((-7 / 12.0F * d + 3) * d - 59 / 12.0F) * d + 2.5F;
  return ((1 / 12.0F * d - 2 / 3.0F) * d + 7 / 4.0F) * d - 1.5F;
}

static gfloat
interpolate (const ClfPicture *picture, gint x, gint y, ClfVector v)
{
  const gint whole_x = clf_nearest (v.x - 0.5F);
  const gint whole_y = clf_nearest (v.y - 0.5F);
  gfloat sum = 0;

  if (v.x == 0 && v.y == 0)
    return CLF_AT (picture, x, y);
  for (gint i = -2; i <= 3; i++) {
    const gfloat *row =
        row_near (picture, x / 8 * 8 + whole_x - 2, y + whole_y + i, 13);
    for (gint j = -2; j <= 3; j++)
      sum += row[x % 8 + 2 + j] *
          interpolation_weight ((gfloat) (whole_x + j) - v.x) *
          interpolation_weight ((gfloat) (whole_y + i) - v.y);
  }
  return sum;
}

void
clf_reference_warp (ClfChannel *channel)
{
  const gboolean is_first = channel->settings.is_first;

  for (gint y = 0; y < channel->frame.height; y++) {
    for (gint x = 0; x < channel->frame.width; x++) {
      ClfReferenceCell *cell =
          &channel->cells[clf_square_at (channel, 8, x, y)];
      const gint origin = clf_square_at (channel, 8,
          x + 8 * clf_nearest (cell->vector.x / 8),
          y + 8 * clf_nearest (cell->vector.y / 8));

      CLF_AT (&channel->past, x, y) = is_first
          ? CLF_AT (&channel->frame, x, y)
          : interpolate (&channel->average, x, y, cell->vector);
      cell->past_variance = is_first ? 1 : channel->cells[origin].variance;
    }
  }
}
