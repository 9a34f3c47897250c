/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/noise/noise.h"

#include <math.h>

/* This is enough for an error of about 1%, and few enough for 32-bit sums. */
#define MAX_BLOCKS 8192

/* Once a few frames have been seen, each new one has this share in the result.
 */
#define STEADY_WEIGHT 0.15

static const ClfSourceKind kind = { "noise/estimate.cl", sizeof (ClfNoiseArgs),
  NULL };

typedef struct {
  ClfScratch noise, counts;
  ClfHistory history;
} State;

static const ClfStateKind state_kind = { sizeof (State) };

cl_mem
clf_noise_measure (const ClfJob *job, guint planes, const ClfValidRange *valid)
{
  ClfStream *stream = job->stream;
  State *state = clf_stream_state (stream, &state_kind);
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  const guint group = stream->capabilities.cpu_shape
      ? 1
      : MIN (stream->capabilities.group_size, 128);
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", group);
  const ClfProgram *program = clf_stream_require (stream, &source);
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
    const guint across = sets[i].first->width / CLF_NOISE_BLOCK;
    const guint down = sets[i].first->height / CLF_NOISE_BLOCK;

    args.planes = clf_channels (job, &sets[i], &job->src, &job->dst, valid);
    args.set = (cl_int) clf_noise_set (sets[i].first);
    args.channels = (cl_int) sets[i].count;
    args.gap = (cl_int) fmax (ceil (sqrt ((gdouble) across * down *
                                  sets[i].count / MAX_BLOCKS)),
        1);
    args.blocks_x = (cl_int) clf_div_up (across, args.gap);
    args.blocks_y = (cl_int) clf_div_up (down, args.gap);
    if (is_float)
      clf_stream_launch (stream, program, "find_scale",
          CLF_BUFFERS (job->src.mem, counts), &args, CLF_GROUPS (1, 1, 1));
    clf_stream_launch (stream, program, "count_blocks",
        CLF_BUFFERS (job->src.mem, counts), &args,
        CLF_GROUPS (group > 1 ? clf_div_up (args.blocks_x, group) : 1,
            args.blocks_y, sets[i].count));
  }
  clf_stream_launch (stream, program, "estimate", CLF_BUFFERS (counts, noise),
      &args, CLF_GROUPS (CLF_NOISE_SETS, 1, 1));
  return noise;
}

gboolean
clf_noise_read (ClfStream *stream, guint set, ClfNoise *noise, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);

  *noise = (ClfNoise){ 0 };
  return !state->noise.mem ||
      clf_check (clEnqueueReadBuffer (stream->device->compute, state->noise.mem,
                     CL_TRUE, set * sizeof (*noise), sizeof (*noise), noise, 0,
                     NULL, NULL),
          "read the noise", error);
}

gboolean
clf_stream_read_noise (ClfStream *stream, gdouble *sigma, GError **error)
{
  ClfNoise noise;

  if (!clf_check_given (stream, "stream", error) ||
      !clf_check_given (sigma, "place for the sigma", error) ||
      !clf_noise_read (stream, 0, &noise, error))
    return FALSE;
  *sigma = noise.sigma;
  return TRUE;
}
