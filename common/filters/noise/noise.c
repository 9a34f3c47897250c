/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/noise/noise.h"

#include <math.h>

#include "runtime/channel-sets.h"
#include "runtime/noise-reader.h"

#define GPU_GROUP 256
#define PROBE_GROUP 32
#define LEAST_SIZE 8 /* A smaller plane says too little about its noise. */

static const ClfSourceKind kind = { "noise/estimate.cl", sizeof (ClfNoiseArgs),
  NULL };

const ClfStateKind clf_noise_state_kind = { sizeof (ClfNoiseState) };

guint
clf_noise_mixes (const ClfJob *job, guint planes, gboolean decorrelates,
    const ClfValidRange *valid, ClfMix *mixes)
{
  ClfChannelSet sets[CLF_MAX_PLANES];
  guint count = clf_channel_sets (job, planes, sets);
  const gboolean mosaic = decorrelates && clf_job_is_mosaic (job);

  for (guint i = 0; i < count; i++) {
    const ClfChannels channels =
        clf_channels (job, &sets[i], &job->src, &job->dst, valid);
    const gboolean rgb = decorrelates && sets[i].first->role == CLF_ROLE_RGB;
    ClfMix *mix = &mixes[i];

    *mix = (ClfMix){ .step = channels.step,
      .log2_sub_x = (cl_int) sets[i].first->log2_sub_x,
      .log2_sub_y = (cl_int) sets[i].first->log2_sub_y,
      .mixing = rgb ? CLF_MIX_RGB : CLF_MIX_NONE,
      .first_model = i ? mix[-1].first_model + mix[-1].count : 0,
      .has_holes = (valid && valid->enabled) ||
          job->format.type == CLF_SAMPLE_F32,
      .valid_min = channels.valid_min,
      .valid_max = channels.valid_max,
      .max_code = channels.max_code };
    for (guint plane = 0; plane < job->n_planes; plane++) {
      if (!mosaic && !(sets[i].planes & 1U << plane))
        continue;
      mix->src[mix->count] = clf_rows (&job->src.planes[plane]);
      mix->dst[mix->count] = clf_rows (&job->dst.planes[plane]);
      mix->widths[mix->count] = (cl_int) job->src.planes[plane].width;
      mix->heights[mix->count++] = (cl_int) job->src.planes[plane].height;
    }
    if (mosaic) {
      mix->mixing = job->format.green_first ? CLF_MIX_GREEN_FIRST
                                            : CLF_MIX_MOSAIC;
      return 1;
    }
  }
  return count;
}

guint64
clf_noise_layout (const ClfJob *job, const ClfMix *mixes, guint count)
{
  guint64 layout = (job->format.depth * 4 + job->format.type) * 2 +
      job->interlaced;

  for (guint i = 0; i < count; i++) {
    const ClfMix *mix = &mixes[i];
    const gint parts[] = { mix->widths[0], mix->heights[0], mix->count,
      (gint) mix->mixing, (gint) mix->has_holes };
    for (guint part = 0; part < G_N_ELEMENTS (parts); part++)
      layout = layout * 65521 + parts[part];
  }
  return layout;
}

/* Spreads as many probes over the plane as fit, up to a limit that keeps the
 * cost of a large frame down. */
static ClfProbeGrid
place_probes (const ClfMix *mix)
{
  const gint most = mix->count == 2 ? CLF_MAX_PROBES / 4 : CLF_MAX_PROBES;
  ClfProbeGrid grid = { *mix };
  gint gap = CLF_PROBE_SIZE;

  do {
    grid.probes_x = MAX (mix->widths[0] - CLF_PROBE_SIZE, 0) / gap + 1;
    grid.probes_y = MAX (mix->heights[0] - CLF_PROBE_SIZE, 0) / gap + 1;
    gap++;
  } while (grid.probes_x * grid.probes_y > most);
  return grid;
}

static guint
count_channels (const ClfMix *mixes, guint count)
{
  return count ? mixes[count - 1].first_model + mixes[count - 1].count : 0;
}

static gboolean
read_sigma (ClfStream *stream, gdouble *sigma, GError **error)
{
  const ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);
  gdouble variance = 0;

  for (guint i = 0; i < state->first_channels && state->models[0].mem; i++) {
    cl_float value;

    if (!clf_check (clEnqueueReadBuffer (stream->queues.compute,
                        state->models[0].mem, CL_TRUE,
                        i * sizeof (ClfNoise) +
                            G_STRUCT_OFFSET (ClfNoise, sigma),
                        sizeof (value), &value, 0, NULL, NULL),
            "read the noise", error))
      return FALSE;
    variance += (gdouble) value * value / state->first_channels;
  }
  *sigma = sqrt (variance);
  return TRUE;
}

cl_mem
clf_noise_measure (const ClfJob *job, const ClfMix *mixes, guint count,
    gdouble sigma)
{
  ClfStream *stream = job->stream;
  ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);
  const guint most_items =
      stream->capabilities.cpu_shape ? 1 : stream->capabilities.group_size;
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", MIN (most_items, GPU_GROUP));
  clf_source_define (&source, "PROBE_GROUP", MIN (most_items, PROBE_GROUP));
  const ClfProgram *program = clf_stream_require (stream, &source);
  cl_mem models = clf_stream_scratch (stream, &state->models[job->field],
      CLF_MAX_PLANES * sizeof (ClfNoise));
  if (count == 0)
    return models;

  cl_mem probes = clf_stream_scratch (stream, &state->probes[job->field],
      sizeof (ClfProbes) * count_channels (mixes, count));
  ClfNoiseArgs args = { .sigma = (gfloat) sigma,
    .frame = clf_stream_remember (stream, &state->history[job->field],
        2 * clf_noise_layout (job, mixes, count) + (sigma > 0)) };
  guint measured = 0;

  /* The second field must not resume a past that other frames interrupted. */
  if (!job->interlaced)
    state->history[1] = (ClfHistory){ 0 };
  clf_stream_set_noise_reader (stream, read_sigma);
  state->first_channels = mixes[0].count;
  while (measured < count && sigma == 0 &&
      MIN (mixes[measured].widths[0], mixes[measured].heights[0]) >= LEAST_SIZE)
    measured++;
  for (guint i = measured; i < count; i++) {
    args.first.mix = mixes[i];
    clf_stream_launch (stream, program, "assume_noise", CLF_BUFFERS (models),
        &args, CLF_GROUPS (1, 1, mixes[i].count));
  }
  for (guint i = 0; i < measured; i += 2) {
    args.first = place_probes (&mixes[i]);
    args.second = i + 1 < measured ? place_probes (&mixes[i + 1])
                                   : (ClfProbeGrid){ 0 };
    clf_stream_launch (stream, program, "watch_probes",
        CLF_BUFFERS (job->src.mem, probes, models), &args,
        CLF_GROUPS (CLF_PROBES_IN_GRID (args.first) +
                CLF_PROBES_IN_GRID (args.second),
            1, 1));
  }
  clf_stream_launch (stream, program, "estimate_noise",
      CLF_BUFFERS (probes, models), &args,
      CLF_GROUPS (1, 1, count_channels (mixes, measured)));
  return models;
}
