/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps the denoiser's state and runs its kernels. */

#include "filters/denoise/denoise.h"

#include "denoise/args.h"
#include "denoise/weights/noise.h"
#include "filters/copy/copy.h"
#include "filters/denoise/holes.h"
#include "filters/denoise/memory.h"
#include "filters/filters.h"
#include "runtime/noise-reader.h"

#define GPU_GROUP 64
#define NVIDIA_GROUP 32 /* A single warp passes its barriers at once. */
#define SURVEY_GROUP 128
#define CELL 8
/* Few devices give a larger buffer, and one of 14 GB fails on NVIDIA's driver.
 */
#define MAX_STATE_BYTES G_MAXUINT32
#define FAST_GRIDS 2
#define BEST_GRIDS 4

static const ClfSourceKind kind = { "denoise/denoise.cl",
  sizeof (ClfDenoisePair), NULL };

typedef struct {
  ClfScratch memory;
  ClfHistory history;
  ClfDenoiseParams params; /* of the latest frame */
  ClfDenoiseArgs first_mix;
} Field;

typedef struct {
  Field fields[2];
  ClfScratch weights;
} State;

static const ClfStateKind state_kind = { sizeof (State) };

/* This is what the launches for one field have in common. */
typedef struct {
  const ClfJob *job;
  const ClfProgram *program;
  guint group;
  gboolean best;
  cl_mem memory, weights;
  ClfLevel levels[CLF_MOTION_LEVELS];
} Denoiser;

/* These are the ways in which a kernel's work-groups share out a channel. */
typedef enum { BLOCKS, TILES, OVERVIEW, FRAME } Division;

/* On a CPU one work-item takes a whole row, however many `items` it has. */
static guint
groups_in_row (const Denoiser *denoiser, guint items)
{
  return denoiser->group > 1 ? clf_div_up (items, denoiser->group) : 1;
}

static void
divide (const Denoiser *denoiser, Division division, ClfDenoiseArgs *args)
{
  const guint sizes[][2] = {
    [BLOCKS] = { groups_in_row (denoiser, CELL * args->across),
        args->down - args->grid % 2 },
    [TILES] = { denoiser->group > 1 ? args->across / 2 : 1, args->down / 2 },
    [OVERVIEW] = { CLF_OVERVIEW_PARTS + 1, 1 },
    [FRAME] = { groups_in_row (denoiser, args->mix.widths[0]),
        clf_div_up (args->mix.heights[0], CELL) },
  };

  args->row_groups = sizes[division][0];
  args->rows = sizes[division][1];
}

static void
launch_pair (const Denoiser *denoiser, const gchar *name, Division division,
    const cl_mem *buffers, ClfDenoisePair pair)
{
  divide (denoiser, division, &pair.first);
  divide (denoiser, division, &pair.second);
  clf_stream_launch (denoiser->job->stream, denoiser->program, name, buffers,
      &pair,
      CLF_GROUPS (CLF_DENOISE_GROUPS (pair.first) +
              CLF_DENOISE_GROUPS (pair.second),
          1, 1));
}

static void
launch_on_level (const Denoiser *denoiser, const gchar *name,
    const ClfDenoiseArgs *args, guint row_groups, guint planes)
{
  clf_stream_launch (denoiser->job->stream, denoiser->program, name,
      &denoiser->memory, &(const ClfDenoisePair){ *args },
      CLF_GROUPS (row_groups, args->level.down, planes));
}

static void
find_motion (const Denoiser *denoiser, ClfDenoiseArgs args)
{
  const gint smallest = CLF_MOTION_LEVELS - 1;
  const ClfLevel *level = &args.level;

  for (gint i = 1; i <= smallest; i++) {
    args.parent = denoiser->levels[i - 1];
    args.level = denoiser->levels[i];
    launch_on_level (denoiser, "shrink", &args,
        groups_in_row (denoiser, CELL * level->across), 2);
  }

  args.parent = denoiser->levels[smallest];
  args.level = denoiser->levels[CLF_NEAR_LEVEL];
  clf_stream_launch (denoiser->job->stream, denoiser->program, "search_widely",
      &denoiser->memory, &(const ClfDenoisePair){ args },
      CLF_GROUPS (args.parent.across * args.parent.down +
              level->across * level->down,
          1, 1));

  /* The smallest level is its own parent, through its full search. */
  args.level = args.parent;
  args.log2_scale = smallest;
  for (gint i = smallest; i >= 0; i--) {
    args.log2_parent_scale = args.log2_scale;
    args.parent = args.level;
    args.log2_scale = i;
    args.level = denoiser->levels[i];
    launch_on_level (denoiser, "match_cells", &args,
        groups_in_row (denoiser, CELL * level->across), 1);
    launch_on_level (denoiser, "pool_matches", &args,
        groups_in_row (denoiser, level->across), 1);
  }
}

/* The second mix may have no channels. */
static void
denoise_pair (const Denoiser *denoiser, ClfDenoisePair pair, gboolean leads)
{
  const ClfJob *job = denoiser->job;
  const cl_mem buffers[] = { denoiser->memory, denoiser->weights };

  launch_pair (denoiser, "import_frame", BLOCKS,
      CLF_BUFFERS (job->src.mem, denoiser->memory), pair);
  if (pair.first.past_frames && leads)
    find_motion (denoiser, pair.first);
  if (pair.first.past_frames)
    launch_pair (denoiser, "warp", BLOCKS, buffers, pair);
  launch_pair (denoiser, "describe_tiles", TILES, buffers, pair);
  launch_pair (denoiser, "survey_tiles", OVERVIEW, buffers, pair);
  launch_pair (denoiser, "decide_tiles", TILES, buffers, pair);
  for (gint grid = 0; grid < (denoiser->best ? BEST_GRIDS : FAST_GRIDS);
       grid++) {
    pair.first.grid = pair.second.grid = grid;
    launch_pair (denoiser, denoiser->best ? "filter_best" : "filter_fast",
        BLOCKS, buffers, pair);
  }
  launch_pair (denoiser, "bound_tiles", TILES, buffers, pair);
  launch_pair (denoiser, "export_frame", FRAME,
      CLF_BUFFERS (denoiser->memory, job->dst.mem), pair);
}

/* Each work-item of a GPU needs other weights, which constant memory serves
 * slowly. So they are a buffer, and not a part of the program. */
static cl_mem
upload_weights (ClfStream *stream, ClfScratch *scratch)
{
  static const struct {
    const float (*rows)[CLF_UNITS];
    gsize size, first_row;
  } layers[] = {
    { clf_describe_1, sizeof (clf_describe_1), CLF_DESCRIBE_1 },
    { clf_describe_2, sizeof (clf_describe_2), CLF_DESCRIBE_2 },
    { clf_decide_1, sizeof (clf_decide_1), CLF_DECIDE_1 },
    { clf_decide_2, sizeof (clf_decide_2), CLF_DECIDE_2 },
    { clf_decide_3, sizeof (clf_decide_3), CLF_DECIDE_3 },
  };
  const gsize row_bytes = sizeof (layers->rows[0]);
  const gboolean is_new = !scratch->mem;
  cl_mem weights =
      clf_stream_scratch (stream, scratch, CLF_LAYER_ROWS * row_bytes);

  for (guint i = 0; is_new && !stream->error && i < G_N_ELEMENTS (layers); i++)
    clf_check (clEnqueueWriteBuffer (stream->queues.compute, weights, CL_FALSE,
                   layers[i].first_row * row_bytes, layers[i].size,
                   layers[i].rows, 0, NULL, NULL),
        "upload the denoiser's weights", &stream->error);
  return weights;
}

static gboolean
read_noise (ClfStream *stream, gdouble *sigma, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);

  return clf_denoise_read_sigma (stream, state->fields->memory.mem,
      &state->fields->first_mix, sigma, error);
}

gfloat *
clf_denoise_read_motion (ClfStream *stream, GError **error)
{
  const State *state = clf_stream_state (stream, &state_kind);
  const ClfLevel *level = &state->fields->first_mix.full;
  const gsize size = sizeof (cl_float2) * level->across * level->down;
  gfloat *vectors = g_malloc0 (size);

  if (size > 0)
    clf_check (clEnqueueReadBuffer (stream->queues.compute,
                   state->fields->memory.mem, CL_TRUE,
                   (gsize) level->vectors * CLF_OFFSET_UNIT, size, vectors, 0,
                   NULL, NULL),
        "read the motion", error);
  return vectors;
}

/* Returns a number that changes with whatever makes the past useless. */
static guint64
identify_layout (const ClfJob *job, const ClfMixes *mixes, gboolean best)
{
  guint64 layout =
      ((job->format.depth * 4 + job->format.type) * 2 + job->interlaced) * 2 +
      best;

  for (guint i = 0; i < mixes->count; i++) {
    const ClfMix *mix = &mixes->args[i].mix;
    const gint parts[] = { mix->widths[0], mix->heights[0], mix->count,
      (gint) mix->mixing };
    for (guint part = 0; part < G_N_ELEMENTS (parts); part++)
      layout = layout * 65521 + parts[part];
  }
  return layout;
}

static void
denoise_mixes (Denoiser *denoiser, State *state, ClfMixes *mixes,
    const ClfDenoiseParams *params)
{
  const ClfJob *job = denoiser->job;
  ClfStream *stream = job->stream;
  Field *field = &state->fields[job->field];
  const ClfDeviceInfo *info = &stream->device->info;
  const gboolean best = params->quality == CLF_DENOISE_AUTO
      ? info->is_gpu && !info->unified_memory
      : params->quality == CLF_DENOISE_BEST;
  const guint seen = clf_stream_remember (stream, &field->history,
      identify_layout (job, mixes, best));
  const guint64 bytes =
      clf_denoise_lay_out (&job->format, mixes, denoiser->levels);

  if (!stream->error && bytes > MAX_STATE_BYTES)
    (void) clf_invalid (&stream->error,
        "The frame is too large to denoise: its past would take "
        "%" G_GUINT64_FORMAT " MiB, and the limit is 4 GiB",
        bytes >> 20);

  /* A single picture has only its space to go by, and takes no time for motion.
   * So it always gets the best. */
  denoiser->best = best || seen == 0;
  denoiser->weights = upload_weights (stream, &state->weights);
  denoiser->memory = clf_stream_scratch (stream, &field->memory, bytes);
  for (guint i = 0; i < mixes->count; i++) {
    ClfDenoiseArgs *args = &mixes->args[i];

    args->past_frames = MIN (seen, 2);
    args->frame_number = seen;
    args->has_new_settings = !clf_denoise_is_set_alike (params, &field->params);
    args->past = seen ? args->past : args->current;
  }
  field->params = *params;
  field->first_mix = mixes->args[0];
  clf_stream_set_noise_reader (stream, read_noise);
  for (guint i = 0; i < mixes->count; i += 2)
    denoise_pair (denoiser,
        (ClfDenoisePair){ mixes->args[i], mixes->args[i + 1] }, i == 0);
}

static void
denoise_field (const ClfJob *job, gconstpointer data)
{
  const ClfDenoiseParams *params = data;
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  State *state = clf_stream_state (job->stream, &state_kind);
  ClfMixes mixes = clf_denoise_mixes (job, params);
  ClfSource source = clf_job_source (job, &kind);
  Denoiser denoiser = { .job = job,
    .group = clf_job_group_size (job,
        capabilities->nvidia ? NVIDIA_GROUP : GPU_GROUP) };

  clf_copy_planes (job, &job->dst,
      ~clf_job_filtered_planes (job, &(const ClfWindow){ 0 }));
  if (mixes.count == 0)
    return;

  /* A change of settings should never have to wait for a build. */
  clf_source_define (&source, "GROUP", denoiser.group);
  clf_source_define (&source, "SURVEY_GROUP",
      clf_job_group_size (job, SURVEY_GROUP));
  clf_source_define (&source, "HALF_UNITS",
      capabilities->sm >= CLF_SM_HALF_PAIRS && !capabilities->cpu_shape);
  denoiser.program = clf_stream_require (job->stream, &source);
  clf_denoise_require_holes (job);

  /* A stream can mix progressive and interlaced frames, and the second field
   * must not resume a past that they have interrupted. */
  if (!job->interlaced)
    state->fields[1].history = (ClfHistory){ 0 };
  if (params->valid.enabled) {
    state->fields[job->field].history = (ClfHistory){ 0 };
    clf_denoise_around_holes (job, params);
  } else {
    denoise_mixes (&denoiser, state, &mixes, params);
  }
}

const ClfFilter clf_denoise_filter = { "denoising", sizeof (ClfDenoiseParams),
  .run = denoise_field, .prove = clf_denoise_prove };

static gdouble
resolve_strength (gdouble given, gdouble otherwise)
{
  return given == CLF_STRENGTH_NONE ? 0 : given == 0 ? otherwise : given;
}

gboolean
clf_denoise (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfDenoiseParams *given, GError **error)
{
  ClfDenoiseParams params = given ? *given : (ClfDenoiseParams){ 0 };

  params.strength = resolve_strength (params.strength, 1);
  params.chroma_strength =
      resolve_strength (params.chroma_strength, params.strength);
  if (src && src->format.type == CLF_SAMPLE_F32)
    return clf_invalid (error, "Denoising needs integer samples");
  return clf_check_range ("The strength", params.strength, 0,
             CLF_MAX_DENOISE_STRENGTH, error) &&
      clf_check_range ("The chroma strength", params.chroma_strength, 0,
          CLF_MAX_DENOISE_STRENGTH, error) &&
      clf_check_range ("sigma", params.sigma, 0, CLF_MAX_DENOISE_SIGMA,
          error) &&
      clf_check_range ("The quality", params.quality, CLF_DENOISE_AUTO,
          CLF_DENOISE_BEST, error) &&
      clf_check_valid_range (&params.valid, src, error) &&
      clf_job_run (stream, &clf_denoise_filter, src, dst, NULL, &params, error);
}
