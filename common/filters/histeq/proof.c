/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Compares both methods of equalising with the reference, on test frames.
 *
 * A frame uses SHADES evenly spaced levels about equally often. Each has a bin
 * to itself, and the colours are pale. So rounding on a correct device can
 * neither put two shades into one bin, nor be magnified much. */

#include "filters/filters.h"
#include "filters/histeq/histeq.h"
#include "filters/histeq/reference.h"
#include "proof/proof.h"

#define SHADES 100

/* The second frame of a smoothed pair is this many shades brighter. */
#define SHIFT 8

typedef struct {
  ClfLevels levels;
  gint darkest, spacing; /* of the shades, in levels */
  gboolean has_holes;
  gboolean is_dimmed; /* All but the brightest shades are in the dark. */
} Scene;

/* Every call draws the same shades and holes, so a brighter scene is an exact
 * shift. The shades rise from left to right, with more noise further down. */
static void
draw (const ClfFrame *frame, const Scene *scene)
{
  const gdouble unit = clf_frame_peak (frame) / (scene->levels.count - 1);
  guint channel = 0;

  for (guint i = 0; i < frame->n_planes; i++) {
    const ClfPlane *plane = &frame->planes[i];
    /* These tints leave an RGB pixel's luma almost where it is. */
    const gint tint = plane->role != CLF_ROLE_RGB ? 0 : channel++ == 0 ? 2 : -1;
    g_autoptr (GRand) rand = g_rand_new_with_seed (1);

    for (guint at = 0; at < plane->width * plane->height; at++) {
      const guint x = at % plane->width;
      const guint y = at / plane->width;
      gint shade = ((gint) (x * SHADES / plane->width) +
                       g_rand_int_range (rand, 0, 10 + (gint) y / 4)) %
          SHADES;
      if (scene->is_dimmed && shade < SHADES * 3 / 4)
        shade = shade / 3 - SHADES / 3;

      gint level = scene->darkest +
          (shade + tint * (gint) (at % 7)) * scene->spacing;

      if (plane->role == CLF_ROLE_CHROMA)
        level = (gint) ((116 + at % (23 + i)) * scene->levels.count / 256);
      else if (scene->has_holes && g_rand_double (rand) < 0.1)
        level = 0;
      clf_frame_set (frame, i, x, y, level * unit);
    }
  }
}

static void
check_frame (ClfProof *proof, ClfHisteqReference *reference, const Scene *scene,
    const ClfHisteqParams *params)
{
  const ClfFrame *src = &proof->src;
  /* OpenCL's embedded profile may round floats towards zero, so even a result
   * that is exact elsewhere may be off by a level. */
  const gdouble tolerance = MAX (clf_histeq_tolerance (params, &src->format),
      1.5 * clf_frame_peak (src) / (scene->levels.count - 1));

  draw (src, scene);
  if (!clf_proof_run (proof, &clf_histeq_filter, params))
    return;
  clf_histeq_reference (reference, src, &proof->expected, params);
  /* Scaling magnifies the luma's rounding, and then rounds again. */
  clf_proof_expect_frame (proof, &proof->dst,
      params->chroma == CLF_CHROMA_SCALE ? 2 * tolerance : tolerance);
}

/* The global method first takes a frame with its defaults, for which it has
 * kernels of its own. Each method then starts smoothing, and has to follow a
 * shift with the options on, and a lamp that goes out. Last comes a frame of
 * HDR, whose brightest shades are highlights. */
static void
check_methods (ClfProof *proof, Scene scene)
{
  for (guint method = 0; method <= CLF_HISTEQ_CLAHE; method++) {
    g_auto (ClfHisteqReference) reference = { 0 };
    ClfHisteqParams params = { method, .tiles_x = 2, .tiles_y = 2,
      .valid = { scene.has_holes, 1, scene.levels.count - 1 } };

    clf_stream_reset (proof->stream);
    if (method == CLF_HISTEQ_GLOBAL)
      check_frame (proof, &reference, &scene, &params);
    else
      params.clip_limit = 2;
    params.history_weight = 0.5;
    check_frame (proof, &reference, &scene, &params);

    scene.darkest += SHIFT * scene.spacing;
    params.clip_limit = method == CLF_HISTEQ_GLOBAL ? 0.875 : 2;
    params.linearity = 0.25;
    params.input_weight = 0.125;
    if (proof->src.format.type != CLF_SAMPLE_F32)
      params.chroma = CLF_CHROMA_SCALE;
    check_frame (proof, &reference, &scene, &params);

    /* Scaling would magnify the rounding of such dark colours. */
    ClfHisteqParams in_the_dark = params;
    in_the_dark.chroma = CLF_CHROMA_KEEP;
    in_the_dark.clip_limit = 0;
    in_the_dark.keep_lit = 0.25;
    scene.is_dimmed = TRUE;
    check_frame (proof, &reference, &scene, &in_the_dark);
    scene.is_dimmed = FALSE;

    params.history_weight = 0;
    params.hdr = CLF_HDR_PQ;
    check_frame (proof, &reference, &scene, &params);
  }
}

void
clf_histeq_prove (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  gboolean is_gray = FALSE;

  for (guint i = 0; i < src->n_planes; i++)
    is_gray |= src->planes[i].role == CLF_ROLE_GRAY;

  const ClfLevels levels =
      clf_levels (&src->format, is_gray ? CLF_ROLE_GRAY : CLF_ROLE_LUMA);
  const gint bin_levels = (gint) levels.count / CLF_TILE_BINS;
  Scene scene = { levels, 48 * bin_levels + bin_levels / 2, bin_levels };

  check_methods (proof, scene);
  if (!is_gray)
    return;

  /* The second scene has holes, and is narrow if the format allows that. */
  if (levels.deep_gray)
    scene = (Scene){ levels, 2000, 1 };
  scene.has_holes = src->format.type != CLF_SAMPLE_F32;
  check_methods (proof, scene);
}
