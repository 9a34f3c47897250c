/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program is the gain control that thermal cameras need: it finds the
 * levels that a scene really uses, however few they are and whatever outliers
 * lie beside them. It reads a frame's histogram and never its pixels. The
 * equaliser takes the results for smoothing, `linearity`, `keep-lit`, deep clip
 * limits and CLAHE's bins. docs/equalising.md states the method.
 *
 * The kernels run in the order of this file, with a work-group for each block
 * of levels. Each needs what all work-groups of the one before have stored.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP      the number of work-items in a work-group
 *   DEEP_GRAY  whether the frame is gray of over 12 bits, so can be narrow */

#include "gain_control/bins.cl"
#include "gain_control/light.cl"

/* Every work-group measures the scene for itself, which saves a launch, and
 * then finds its block's steps. The first one also stores the measurements, so
 * it is enough to launch that one for the shift and the light. */
KERNEL (GROUP, 1)
void
measure_scene (global ClfGain *gain, ClfGainArgs a)
{
  local uint scratch[GROUP];
  local Scene scene;

  find_quantiles (&scene, &gain->counts, scratch);
  const int spacing = find_spacing (&scene);
  const float width = scene_width (spacing);
  const float narrowness = find_narrowness (&scene, &gain->counts, width);
  sum_steps (gain, &scene, width, narrowness, scratch, &a);
  if (OWN_BLOCK > 0)
    return;

  const int shift = find_shift (&scene, gain->quantiles[!a.turn], spacing);
  FOR_OWN_QUANTILES (i)
    gain->quantiles[a.turn][i] = scene.quantiles[i];
  if (get_local_id (0) == 0) {
    gain->shift = a.follows_shift ? shift : 0;
    gain->narrowness = narrowness;
    gain->darkest = N_PIXELS (&scene) > 0
        ? level_of_rank (&gain->counts, scene.starts, 0)
        : 0;
    gain->has_uneven_bins = false;
    if (a.needs_light)
      gain->light = measure_light (&gain->counts, scene.starts,
          scene.quantiles[CLF_QUANTILES / 2] / PARTS, &a);
  }
}

/* Turns the steps into the curves, and finds the edges of CLAHE's bins. */
KERNEL (GROUP, 1)
void
make_curves (global ClfGain *gain, ClfGainArgs a)
{
  local uint scratch[GROUP];
  local BlockStarts share_starts, stretch_starts;
  const int first = FIRST_OWN_LEVEL;

  find_block_starts (share_starts, &gain->share_steps, scratch);
  find_block_starts (stretch_starts, &gain->stretch_steps, scratch);

  const uint2 totals =
      (uint2) (share_starts[N_BLOCKS], stretch_starts[N_BLOCKS]);
  const uint2 starts =
      (uint2) (share_starts[OWN_BLOCK], stretch_starts[OWN_BLOCK]);
  const int darkest = gain->darkest;
  for (int level = first; level < first + OWN_LEVELS; level++) {
    gain->share[level] =
        share_of (starts.x + gain->share_steps.running[level], totals.x, &a);
    gain->stretch[level] =
        stretch_of (starts.y + gain->stretch_steps.running[level], totals.y,
            level, darkest, &a);
  }
  if (!DEEP_GRAY || !a.is_clahe)
    return;

  const float narrowness = gain->narrowness;
  const int shift = gain->shift;
  float heights[OWN_LEVELS];
  for (int i = 0; i < OWN_LEVELS; i++)
    heights[i] = bin_curve_at (gain, first + i, gain->share[first + i],
        gain->stretch[first + i], narrowness, shift, &a);
  for (int i = 0; i < OWN_LEVELS; i++)
    gain->bin_curves[a.turn][first + i] = heights[i];

  /* The level before the first belongs to another work-item, which may not have
   * stored its curves yet. */
  const float share =
      share_of (sum_through (&gain->share_steps, share_starts, first - 1),
          totals.x, &a);
  const float stretch =
      stretch_of (sum_through (&gain->stretch_steps, stretch_starts, first - 1),
          totals.y, first - 1, darkest, &a);
  const float height_before =
      bin_curve_at (gain, first - 1, share, stretch, narrowness, shift, &a);
  store_edges (gain, first > 0 ? bin_after (height_before) : 0, heights, &a);
}

#if DEEP_GRAY
/* Prepares what CLAHE looks up by level and by edge. */
KERNEL (GROUP, 1)
void
fill_bins (global ClfGain *gain, ClfGainArgs a)
{
  if (gain->has_uneven_bins)
    store_places (gain, &a);
  for (int edge = get_global_id (0);
       a.history_weight > 0 && edge < CLF_TILE_EDGES;
       edge += get_global_size (0))
    gain->past_edges[edge] = find_past_edge (gain, edge, &a);
}
#endif
