/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Places the patches and launches the kernels that measure the noise level. */

#include "filters/noise-level/noise-level.h"

#include <math.h>

#include "runtime/noise-reader.h"

static const ClfSourceKind kind = { "noise_level/noise_level.cl",
  sizeof (ClfNoiseLevelArgs), NULL };

typedef struct {
  ClfScratch patches[2], levels[2]; /* for each field */
  ClfHistory history[2];
  guint first_planes; /* those of the first set, one bit each */
  guint indices[2][CLF_MAX_PLANES]; /* of each plane's level */
} State;

static const ClfStateKind state_kind = { sizeof (State) };

ClfPatchGrid
clf_noise_level_grid (const ClfPlane *plane)
{
  const gboolean is_chroma = plane->role == CLF_ROLE_CHROMA;
  /* The patches of a plane without bands all go to one estimate. */
  const gint most = CLF_MAX_PATCHES / (is_chroma ? CLF_NOISE_BANDS : 1);
  ClfPatchGrid grid = { clf_rows (plane), (cl_int) plane->width,
    (cl_int) plane->height, (cl_int) plane->step, .has_bands = !is_chroma };
  gint gap = CLF_PATCH_SIZE;

  do {
    grid.across = MAX (grid.width - CLF_PATCH_SIZE, 0) / gap + 1;
    grid.down = MAX (grid.height - CLF_PATCH_SIZE, 0) / gap + 1;
    gap++;
  } while (grid.across * grid.down > most);
  return grid;
}

const ClfProgram *
clf_noise_level_require (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP",
      capabilities->cpu_shape ? 1 : capabilities->group_size);
  return clf_stream_require (job->stream, &source);
}

gboolean
clf_noise_level_read (ClfStream *stream, guint field, guint plane,
    ClfNoiseLevel *level, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);

  *level = (ClfNoiseLevel){ 0 };
  return !state->levels[field].mem ||
      clf_check (clEnqueueReadBuffer (stream->queues.compute,
                     state->levels[field].mem, CL_TRUE,
                     state->indices[field][plane] * sizeof (*level),
                     sizeof (*level), level, 0, NULL, NULL),
          "read the noise", error);
}

static gboolean
read_sigma (ClfStream *stream, gdouble *sigma, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);
  gdouble variance = 0;

  for (guint left = state->first_planes; left; left &= left - 1) {
    ClfNoiseLevel level;

    if (!clf_noise_level_read (stream, 0, clf_first_plane (left), &level,
            error))
      return FALSE;
    variance += (gdouble) level.sigma * level.sigma /
        __builtin_popcount (state->first_planes);
  }
  *sigma = sqrt (variance);
  return TRUE;
}

cl_mem
clf_noise_level_measure (const ClfJob *job, const ClfChannelSet *sets,
    guint n_sets, const ClfValidRange *valid)
{
  ClfStream *stream = job->stream;
  State *state = clf_stream_state (stream, &state_kind);
  const ClfProgram *program = clf_noise_level_require (job);
  cl_mem levels = clf_stream_scratch (stream, &state->levels[job->field],
      CLF_MAX_PLANES * sizeof (ClfNoiseLevel));

  if (n_sets == 0)
    return levels;

  const ClfChannels first =
      clf_channels (job, sets, &job->src, &job->dst, valid);
  ClfNoiseLevelArgs args = {
    .valid_min = fmaxf (first.valid_min, -CLF_PATCH_MAX_VALUE),
    .valid_max = fminf (first.valid_max, CLF_PATCH_MAX_VALUE),
    .has_valid_range = valid->enabled,
  };
  guint64 layout = (job->format.depth * 4 + job->format.type) * 2 +
      job->interlaced;
  guint count = 0;
  gint n_patches = 0;

  for (guint set = 0; set < n_sets; set++) {
    for (guint left = sets[set].planes; left; left &= left - 1) {
      const guint plane = clf_first_plane (left);
      const ClfPatchGrid grid = clf_noise_level_grid (&job->src.planes[plane]);

      state->indices[job->field][plane] = count;
      args.grids[count++] = grid;
      n_patches += grid.across * grid.down;
      layout = ((layout * 65521 + grid.width) * 65521 + grid.height) * 3 +
          grid.has_bands;
    }
  }

  /* The second field must not resume a past that other frames interrupted. */
  if (!job->interlaced)
    state->history[1] = (ClfHistory){ 0 };
  args.has_past =
      clf_stream_remember (stream, &state->history[job->field], layout) > 0;

  cl_mem patches = clf_stream_scratch (stream, &state->patches[job->field],
      count * sizeof (ClfPatches));
  clf_stream_launch (stream, program, "measure_patches",
      CLF_BUFFERS (job->src.mem, patches), &args, CLF_GROUPS (n_patches, 1, 1));
  clf_stream_launch (stream, program, "pool_patches",
      CLF_BUFFERS (patches, levels), &args, CLF_GROUPS (count, 1, 1));
  if (job->field == 0)
    state->first_planes = sets[0].planes;
  clf_stream_set_noise_reader (stream, read_sigma);
  return levels;
}
