/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps each sample's history, and launches the kernel that averages a frame
 * with holes. */

#include "filters/denoise/holes.h"

#include "denoise_holes/args.h"
#include "filters/noise-level/noise-level.h"
#include "runtime/noise-reader.h"

#define GPU_GROUP 64

static const ClfSourceKind kind = { "denoise_holes/average.cl",
  sizeof (ClfHolesArgs), NULL };

typedef struct {
  ClfScratch tracks[2][CLF_MAX_PLANES]; /* for each field */
  ClfScratch grains[2][CLF_MAX_PLANES];
  ClfHistory history[2];
  gdouble stated_sigma;
} State;

static const ClfStateKind state_kind = { sizeof (State) };

static const ClfProgram *
require_program (const ClfJob *job)
{
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", clf_job_group_size (job, GPU_GROUP));
  return clf_stream_require (job->stream, &source);
}

void
clf_denoise_require_holes (const ClfJob *job)
{
  for (guint i = 0; i < job->n_planes; i++) {
    if (job->src.planes[i].role != CLF_ROLE_GRAY)
      return;
  }
  require_program (job);
  clf_noise_level_require (job);
}

static gboolean
read_stated_sigma (ClfStream *stream, gdouble *sigma, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);

  *sigma = state->stated_sigma;
  return TRUE;
}

/* Counts this frame, and returns whether the tracks stem from earlier ones. */
static gboolean
has_past (const ClfJob *job, State *state)
{
  guint64 layout = job->format.depth * 2 + job->interlaced;

  for (guint i = 0; i < job->n_planes; i++)
    layout = (layout * 65521 + job->src.planes[i].width) * 65521 +
        job->src.planes[i].height;
  /* The second field must not resume a past that other frames interrupted. */
  if (!job->interlaced)
    state->history[1] = (ClfHistory){ 0 };
  return clf_stream_remember (job->stream, &state->history[job->field],
             layout) > 0;
}

void
clf_denoise_around_holes (const ClfJob *job, const ClfDenoiseParams *params)
{
  ClfStream *stream = job->stream;
  State *state = clf_stream_state (stream, &state_kind);
  const ClfProgram *program = require_program (job);
  ClfChannelSet sets[CLF_MAX_PLANES];
  const guint count =
      clf_channel_sets (job, clf_job_planes (job, CLF_ROLE_GRAY), sets);
  ClfHolesArgs args = { .sigma = (gfloat) params->sigma,
    .strength = (gfloat) params->strength,
    .has_past = has_past (job, state) };
  cl_mem levels = clf_noise_level_measure (job, sets,
      args.sigma > 0 ? 0 : count, &params->valid);

  if (args.sigma > 0) {
    state->stated_sigma = params->sigma;
    clf_stream_set_noise_reader (stream, read_stated_sigma);
  }
  for (guint i = 0; i < count; i++) {
    const ClfPlane *plane = sets[i].first;
    const gsize across = clf_div_up (plane->width, CLF_TRACK_TILE);
    const gsize down = clf_div_up (plane->height, CLF_TRACK_TILE);
    cl_mem tracks = clf_stream_scratch (stream, &state->tracks[job->field][i],
        sizeof (ClfTracks) * across * down);
    cl_mem grains = clf_stream_scratch (stream, &state->grains[job->field][i],
        sizeof (ClfGrain) * across * down);

    args.plane =
        clf_channels (job, &sets[i], &job->src, &job->dst, &params->valid);
    args.level = (cl_int) i;
    clf_stream_launch (stream, program, "average_around_holes",
        CLF_BUFFERS (job->src.mem, job->dst.mem, tracks, grains, levels), &args,
        CLF_GROUPS (across, down, 1));
  }
}
