/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/noise/noise.h"

#include <math.h>

#define BLOCK 8
/* Enough for an error of about 1%, and few enough for 32-bit sums. */
#define MAX_BLOCKS 8192
#define STEADY_WEIGHT 0.15

static const ClfSourceKind kind = { "noise/estimate.cl", sizeof (ClfNoiseArgs),
  NULL };

const ClfStateKind clf_noise_state_kind = { sizeof (ClfNoiseState) };

cl_mem
clf_noise_measure (const ClfJob *job, guint planes, const ClfValidRange *valid)
{
  ClfStream *stream = job->stream;
  ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  const guint group = stream->capabilities.cpu_shape
      ? 1
      : MIN (stream->capabilities.group_size, 128);
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", group);
  const ClfProgram *kernels = clf_stream_require (stream, &source);
  cl_mem noise = clf_stream_scratch (stream, &state->noise,
      CLF_NOISE_SETS * sizeof (ClfNoise));
  if (!planes)
    return noise;

  cl_mem counts = clf_stream_scratch (stream, &state->counts,
      CLF_NOISE_SETS * sizeof (ClfNoiseCounts));
  const guint seen = clf_stream_remember (stream, &state->history, planes);
  ClfNoiseArgs args = {
    .video_black = is_float ? 0 : (gfloat) (16 << (job->format.depth - 8)),
    .video_white = is_float ? 0 : (gfloat) (235 << (job->format.depth - 8)),
    .least_weight = (gfloat) fmax (1.0 / (seen + 1), STEADY_WEIGHT),
  };
  ClfChannelSet sets[CLF_MAX_PLANES];

  for (guint i = 0, count = clf_channel_sets (job, planes, sets); i < count;
       i++) {
    const guint across = sets[i].first->width / BLOCK;
    const guint down = sets[i].first->height / BLOCK;

    args.planes = clf_channels (job, &sets[i], &job->src, &job->dst, valid);
    if (is_float)
      args.planes.max_code = 1;
    args.set = (cl_int) clf_noise_set (&sets[i]);
    args.gap = (cl_int) fmax (ceil (sqrt ((gdouble) across * down *
                                  sets[i].count / MAX_BLOCKS)),
        1);
    args.blocks_x = (cl_int) clf_div_up (across, args.gap);
    clf_stream_launch (stream, kernels, "count_blocks",
        CLF_BUFFERS (job->src.mem, counts), &args,
        CLF_GROUPS (group > 1 ? clf_div_up (args.blocks_x, group) : 1,
            clf_div_up (down, args.gap), sets[i].count));
  }
  clf_stream_launch (stream, kernels, "estimate", CLF_BUFFERS (counts, noise),
      &args, CLF_GROUPS (CLF_NOISE_SETS, 1, 1));
  return noise;
}

gboolean
clf_stream_read_noise (ClfStream *stream, gdouble *sigma, GError **error)
{
  if (!clf_check_given (stream, "stream", error) ||
      !clf_check_given (sigma, "place for the sigma", error))
    return FALSE;

  const ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);
  cl_mem noise = state->noise.mem;
  cl_float value = 0;

  if (noise &&
      !clf_check (clEnqueueReadBuffer (stream->device->compute, noise, CL_TRUE,
                      G_STRUCT_OFFSET (ClfNoise, sigma), sizeof (value), &value,
                      0, NULL, NULL),
          "read the noise", error))
    return FALSE;
  *sigma = value;
  return TRUE;
}
