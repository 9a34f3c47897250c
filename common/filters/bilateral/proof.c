/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out the bilateral filter on the host, for a test frame. */

#include "filters/bilateral/bilateral.h"
#include "filters/filters.h"
#include "filters/noise-level/proof.h"
#include "filters/refine/refine.h"
#include "filters/window.h"
#include "proof/proof.h"

/* A hole stands in as a value that is too far from any other to be weighed. */
#define HOLE 1e30

/* These planes are filtered as one pixel. */
typedef struct {
  const ClfFrame *src;
  const ClfBilateralParams *params;
  guint planes[CLF_MAX_PLANES], count;
  const ClfPlane *first;
  ClfWindowArgs window;
  gdouble sigma_range;
  ClfLevelMap bend, unbend; /* These change nothing if the range is stated. */
} Set;

/* The border has to be a mirror or a replica. */
static gint
inside (const Set *set, gint i, guint size)
{
  const gint last = (gint) size - 1;

  return set->params->window.border == CLF_BORDER_MIRROR
      ? MIN (ABS (i), 2 * last - i)
      : CLAMP (i, 0, last);
}

static gdouble
value_at (const Set *set, guint channel, gint x, gint y)
{
  const ClfValidRange *valid = &set->params->window.valid;
  const gdouble value = clf_frame_get (set->src, set->planes[channel],
      inside (set, x, set->first->width), inside (set, y, set->first->height));

  return isnan (value) ||
          (valid->enabled && (value < valid->min || value > valid->max))
      ? HOLE
      : clf_level_map_apply (&set->bend, value);
}

/* Returns the highest of the nearest valid samples, or HOLE. */
static gdouble
nearest_valid (const Set *set, gint x, gint y)
{
  gdouble nearest = HOLE;
  gint least = G_MAXINT;

  for (gint dy = -set->window.ry; dy <= set->window.ry; dy++) {
    for (gint dx = -set->window.rx; dx <= set->window.rx; dx++) {
      const gdouble value = value_at (set, 0, x + dx, y + dy);
      const gint distance = dx * dx + dy * dy;
      if (clf_window_has (&set->window, dx, dy) && value != HOLE &&
          (distance < least || (distance == least && value > nearest))) {
        nearest = value;
        least = distance;
      }
    }
  }
  return nearest;
}

static void
check_pixel (ClfProof *proof, const Set *set, gint x, gint y)
{
  /* OpenCL leaves the precision of native_exp2() to the driver. */
  const gdouble tolerance = (set->src->format.type != CLF_SAMPLE_F32) +
      clf_frame_peak (set->src) / 8192;
  gdouble centre[CLF_MAX_PLANES] = { 0 };
  gdouble sums[CLF_MAX_PLANES] = { 0 };
  gdouble weights = 0;

  for (guint c = 0; c < set->count; c++)
    centre[c] = value_at (set, c, x, y);
  if (centre[0] == HOLE && set->count == 1)
    centre[0] = nearest_valid (set, x, y);

  for (gint dy = -set->window.ry; dy <= set->window.ry; dy++) {
    for (gint dx = -set->window.rx; dx <= set->window.rx; dx++) {
      gdouble values[CLF_MAX_PLANES];
      gdouble squares = ((dx * dx << 2 * set->first->log2_sub_x) +
                            (dy * dy << 2 * set->first->log2_sub_y)) /
          pow (set->params->sigma_space, 2);

      for (guint c = 0; c < set->count; c++) {
        values[c] = value_at (set, c, x + dx, y + dy);
        squares += pow ((values[c] - centre[c]) / set->sigma_range, 2);
      }
      const gdouble weight =
          clf_window_has (&set->window, dx, dy) ? exp (-squares / 2) : 0;
      for (guint c = 0; c < set->count; c++)
        sums[c] += weight * values[c];
      weights += weight;
    }
  }
  for (guint c = 0; c < set->count; c++)
    clf_proof_expect_sample (proof, set->planes[c], x, y,
        centre[c] == HOLE
            ? clf_frame_get (set->src, set->planes[c], x, y)
            : clf_level_map_apply (&set->unbend, sums[c] / weights),
        tolerance);
}

/* Returns the set that starts with plane `index`. It is empty if none does. */
static Set
find_set (const ClfFrame *src, guint index, const ClfBilateralParams *params)
{
  const ClfPlane *first = &src->planes[index];
  const gboolean joint = first->role == CLF_ROLE_CHROMA ||
      first->role == CLF_ROLE_RGB;
  Set set = { src, params, .first = first, .sigma_range = params->sigma_range,
    .window = {
        (gint) clf_div_up (params->window.radius_x, 1U << first->log2_sub_x),
        (gint) clf_div_up (params->window.radius_y, 1U << first->log2_sub_y),
        params->window.shape } };

  for (guint i = 0; i < src->n_planes; i++) {
    if (joint ? src->planes[i].role == first->role : i == index)
      set.planes[set.count++] = i;
  }
  if (first->role == CLF_ROLE_COPY || set.planes[0] != index)
    set.count = 0;
  return set;
}

/* The automatic range follows the RMS of the channels' noise, and the middle
 * channel's noise by brightness. */
static void
follow_noise (Set *set, const ClfNoiseReference *noise)
{
  const ClfNoiseLevel *middle = &noise[set->planes[set->count / 2]].level;
  gdouble variance = 0;
  gdouble noise_share = 0;

  for (guint c = 0; c < set->count; c++) {
    const ClfNoiseLevel *level = &noise[set->planes[c]].level;
    variance += pow (level->sigma, 2) / set->count;
    noise_share += (gdouble) level->noise_share / set->count;
  }
  set->sigma_range = fmax (clf_bilateral_range_per_noise (set->count) *
          sqrt (variance * noise_share),
      G_MINFLOAT);
  set->bend = middle->bend;
  set->unbend = middle->unbend;
}

/* `noise` has each plane's reference, if the range is automatic. */
static void
check_output (ClfProof *proof, const ClfBilateralParams *params,
    const ClfNoiseReference *noise)
{
  for (guint i = 0; i < proof->src.n_planes; i++) {
    Set set = find_set (&proof->src, i, params);
    if (set.count == 0)
      continue;

    if (noise)
      follow_noise (&set, noise);
    for (gint y = 0; y < (gint) set.first->height; y++) {
      for (gint x = 0; x < (gint) set.first->width; x++)
        check_pixel (proof, &set, x, y);
    }
  }
}

static void
prove_automatic (ClfProof *proof)
{
  const ClfBilateralParams params = { { 1, 1 }, 2 };
  g_autofree ClfNoiseReference *noise =
      g_new0 (ClfNoiseReference, proof->src.n_planes);

  clf_stream_reset (proof->stream);
  for (guint frame = 0; frame < CLF_NOISE_LEVEL_FRAMES; frame++) {
    clf_noise_level_draw (proof, frame, &params.window.valid);
    clf_proof_run (proof, &clf_bilateral_filter, &params);
    clf_noise_level_expect (proof, noise, &params.window.valid);
  }
  check_output (proof, &params, noise);
}

void
clf_bilateral_prove (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  const gdouble peak = clf_frame_peak (src);
  ClfValidRange valid = { TRUE, peak / 8, peak * 7 / 8 };

  for (guint i = 0; i < src->n_planes; i++)
    valid.enabled &= src->planes[i].role == CLF_ROLE_GRAY;

  const ClfBilateralParams stated = { { 2, 2, CLF_SHAPE_DISK, CLF_BORDER_MIRROR,
                                          .valid = valid, .fill_holes = TRUE },
    2, peak / 8 };

  prove_automatic (proof);
  clf_test_frame_draw (src, &valid, proof->rand);
  clf_proof_run (proof, &clf_bilateral_filter, &stated);
  check_output (proof, &stated, NULL);
  clf_prove_refinement (proof, &clf_bilateral_filter,
      &(ClfBilateralParams){ .sigma_space = 2, .sigma_range = 1 }.window);
}
