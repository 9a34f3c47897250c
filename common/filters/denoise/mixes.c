/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/denoise/mixes.h"

#include "denoise/mixings.h"
#include "runtime/channel-sets.h"

#define LEAST_SIZE 8 /* A smaller plane says too little about its noise. */

/* A working plane has whole tiles. */
static cl_int
cells_for (guint size)
{
  return 2 * (cl_int) clf_div_up (CLF_MARGIN + size + CLF_LEAST_MARGIN, 16);
}

static cl_uint
choose_mixing (const ClfJob *job, const ClfPlane *first)
{
  if (clf_job_is_mosaic (job))
    return job->format.green_first ? CLF_MIX_GREEN_FIRST : CLF_MIX_MOSAIC;
  return first->role == CLF_ROLE_RGB ? CLF_MIX_RGB : CLF_MIX_NONE;
}

ClfMixes
clf_denoise_mixes (const ClfJob *job, const ClfDenoiseParams *params)
{
  ClfChannelSet sets[CLF_MAX_PLANES];
  ClfMixes mixes = { clf_channel_sets (job,
      clf_job_filtered_planes (job, &(const ClfWindow){ 0 }), sets) };
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  /* The channels of a mosaic are not luma and chroma. */
  const gdouble chroma_strength = is_mosaic ? params->strength
                                            : params->chroma_strength;

  if (is_mosaic) {
    mixes.count = 1;
    sets[0].planes = 0xf;
  }
  for (guint i = 0; i < mixes.count; i++) {
    const ClfPlane *first = sets[i].first;
    const gboolean passes = params->sigma == 0 &&
        MIN (first->width, first->height) < LEAST_SIZE;
    ClfMix mix = { .step = (cl_int) first->step,
      .mixing = choose_mixing (job, first),
      .colours = is_mosaic                 ? 0x2
          : first->role == CLF_ROLE_CHROMA ? 0x3
                                           : 0x6,
      .max_code = (cl_float) clf_max_code (&job->format) };

    for (guint plane = 0; plane < job->n_planes; plane++) {
      if (!(sets[i].planes & 1U << plane))
        continue;
      mixes.planes[i][mix.count] = plane;
      mix.src[mix.count] = clf_rows (&job->src.planes[plane]);
      mix.dst[mix.count] = clf_rows (&job->dst.planes[plane]);
      mix.widths[mix.count] = (cl_int) job->src.planes[plane].width;
      mix.heights[mix.count++] = (cl_int) job->src.planes[plane].height;
    }
    mixes.args[i] = (ClfDenoiseArgs){ mix, cells_for (first->width),
      cells_for (first->height),
      MAX ((gint) first->log2_sub_x - (gint) sets->first->log2_sub_x, 0),
      MAX ((gint) first->log2_sub_y - (gint) sets->first->log2_sub_y, 0),
      .strength = passes ? 0 : (cl_float) params->strength,
      .chroma_strength = passes ? 0 : (cl_float) chroma_strength,
      .sigma = (cl_float) params->sigma };
  }
  return mixes;
}
