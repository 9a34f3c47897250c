/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lays out the denoiser's memory and runs its kernels. */

#include "filters/denoise/denoise.h"

#include "denoise/args.h"
#include "filters/copy/copy.h"
#include "filters/denoise/holes.h"
#include "filters/filters.h"
#include "filters/noise/noise.h"

#define GPU_GROUP 64
#define NVIDIA_GROUP 32 /* A single warp passes its barriers at once. */
#define CELL 8
#define FAST_GRIDS 2
#define BEST_GRIDS 4
#define MATCH_BYTES (8 * sizeof (cl_float))

static const ClfSourceKind kind = { "denoise/denoise.cl",
  sizeof (ClfDenoisePair), NULL };

typedef struct {
  ClfScratch memory[2]; /* for each field */
  ClfHistory history[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

/* This is what the launches for one field have in common. */
typedef struct {
  const ClfJob *job;
  const ClfProgram *program;
  guint group;
  gboolean best;
  cl_mem memory, noise;
  ClfLevel levels[CLF_MOTION_LEVELS];
} Denoiser;

/* Takes `bytes` more of a memory of which `*used` are taken. */
static cl_uint
reserve (guint64 *used, guint64 bytes)
{
  const guint64 offset = *used;

  *used += clf_round_up (bytes, 128);
  return (cl_uint) offset;
}

/* A working sample is twice as wide as the frame's. */
static guint64
cell_bytes (const ClfJob *job)
{
  return (guint64) clf_sample_bytes (&job->format) * 2 * CELL * CELL;
}

static cl_int
cells_for (cl_int size)
{
  return (cl_int) clf_div_up (CLF_MARGIN + size + CLF_LEAST_MARGIN, CELL);
}

/* Reserves what one mix keeps from frame to frame. */
static void
lay_out_history (ClfDenoiseArgs *args, const Denoiser *denoiser, guint parity,
    guint64 *used)
{
  args->across = cells_for (args->mix.widths[0]);
  args->down = cells_for (args->mix.heights[0]);

  const guint64 cells = (guint64) args->across * args->down * args->mix.count;
  args->current = reserve (used, cells * cell_bytes (denoiser->job));
  args->average = reserve (used, cells * cell_bytes (denoiser->job));
  args->output = reserve (used, cells * cell_bytes (denoiser->job));
  args->cells = reserve (used, cells * sizeof (ClfCell));
  for (guint i = 0; i < 2; i++)
    args->uncertainty[i ^ parity] =
        reserve (used, cells * BEST_GRIDS * sizeof (cl_ushort));
}

/* The motion search is over before any plane is warped, so the two share their
 * memory, and so do the pairs of mixes. Returns the size of the whole. */
static guint64
lay_out (Denoiser *denoiser, ClfDenoiseArgs *args, guint count, guint parity)
{
  const guint64 bytes = cell_bytes (denoiser->job);
  ClfLevel *levels = denoiser->levels;
  guint64 used = 0;

  for (guint i = 0; i < count; i++)
    lay_out_history (&args[i], denoiser, parity, &used);

  const guint64 full_cells = (guint64) args->across * args->down;
  levels[0] = (ClfLevel){ args->across, args->down, args->current, args->output,
    reserve (&used, full_cells * sizeof (cl_float2)) };

  const guint64 lasting = used;
  args->matches = reserve (&used, full_cells * MATCH_BYTES);
  for (guint i = 1; i < CLF_MOTION_LEVELS; i++) {
    levels[i].across = (levels[i - 1].across + 1) / 2;
    levels[i].down = (levels[i - 1].down + 1) / 2;

    const guint64 cells = (guint64) levels[i].across * levels[i].down;
    levels[i].current = reserve (&used, cells * bytes);
    levels[i].reference = reserve (&used, cells * bytes);
    levels[i].vectors = reserve (&used, cells * sizeof (cl_float2));
  }

  guint64 end = 0;
  for (guint i = 0; i < count; i++) {
    end = i % 2 ? end : lasting;
    args[i].full = levels[0];
    args[i].warped = reserve (&end,
        bytes * args[i].across * args[i].down * args[i].mix.count);
    used = MAX (used, end);
  }
  return used;
}

/* On a CPU one work-item takes a whole row, however many `items` it has. */
static guint
groups_in_row (const Denoiser *denoiser, guint items)
{
  return denoiser->group > 1 ? clf_div_up (items, denoiser->group) : 1;
}

static void
launch_rows (const Denoiser *denoiser, const gchar *name, const cl_mem *buffers,
    const ClfDenoiseArgs *args, guint items, guint rows, guint planes)
{
  clf_stream_launch (denoiser->job->stream, denoiser->program, name, buffers,
      &(const ClfDenoisePair){ *args },
      CLF_GROUPS (groups_in_row (denoiser, items), rows, planes));
}

static void
launch_pair (const Denoiser *denoiser, const gchar *name, const cl_mem *buffers,
    const ClfDenoisePair *pair)
{
  clf_stream_launch (denoiser->job->stream, denoiser->program, name, buffers,
      pair,
      CLF_GROUPS (CLF_DENOISE_GROUPS (pair->first) +
              CLF_DENOISE_GROUPS (pair->second),
          1, 1));
}

static void
find_motion (const Denoiser *denoiser, ClfDenoiseArgs args)
{
  const cl_mem buffers[] = { denoiser->memory, denoiser->noise };
  const gint smallest = CLF_MOTION_LEVELS - 1;
  const ClfLevel *level = &args.level;

  for (gint i = 1; i <= smallest; i++) {
    args.parent = denoiser->levels[i - 1];
    args.level = denoiser->levels[i];
    launch_rows (denoiser, "shrink", buffers, &args, CELL * level->across,
        level->down, 2);
  }
  args.log2_scale = smallest;
  clf_stream_launch (denoiser->job->stream, denoiser->program, "search_widely",
      buffers, &(const ClfDenoisePair){ args },
      CLF_GROUPS (level->across, level->down, 1));
  for (gint i = smallest; i >= 0; i--) {
    args.log2_parent_scale = args.log2_scale;
    args.parent = args.level;
    args.log2_scale = i;
    args.level = denoiser->levels[i];
    launch_rows (denoiser, "match_cells", buffers, &args, CELL * level->across,
        level->down, 1);
    launch_rows (denoiser, "pool_matches", buffers, &args, level->across,
        level->down, 1);
  }
}

/* Spreads the work-groups over a grid of blocks. Grid 0 is the cells. */
static void
cover_grid (const Denoiser *denoiser, ClfDenoiseArgs *args, gint grid)
{
  args->grid = grid;
  args->row_groups = groups_in_row (denoiser, CELL * args->across);
  args->rows = args->down - grid % 2;
}

static void
cover_frame (const Denoiser *denoiser, ClfDenoiseArgs *args)
{
  args->row_groups = groups_in_row (denoiser, args->mix.widths[0]);
  args->rows = clf_div_up (args->mix.heights[0], CELL);
}

/* The second mix may have no channels. */
static void
denoise_pair (const Denoiser *denoiser, ClfDenoisePair pair)
{
  const ClfJob *job = denoiser->job;
  const cl_mem buffers[] = { denoiser->memory, denoiser->noise };

  cover_grid (denoiser, &pair.first, 0);
  cover_grid (denoiser, &pair.second, 0);
  launch_pair (denoiser, "import_frame",
      CLF_BUFFERS (job->src.mem, denoiser->memory), &pair);
  if (pair.first.past_frames && pair.first.mix.first_model == 0)
    find_motion (denoiser, pair.first);
  if (pair.first.past_frames)
    launch_pair (denoiser, "warp", buffers, &pair);
  for (gint grid = 0; grid < (denoiser->best ? BEST_GRIDS : FAST_GRIDS);
       grid++) {
    cover_grid (denoiser, &pair.first, grid);
    cover_grid (denoiser, &pair.second, grid);
    launch_pair (denoiser, denoiser->best ? "filter_best" : "filter_fast",
        buffers, &pair);
  }
  cover_frame (denoiser, &pair.first);
  cover_frame (denoiser, &pair.second);
  launch_pair (denoiser, "export_frame",
      CLF_BUFFERS (denoiser->memory, job->dst.mem, denoiser->noise), &pair);
}

static gboolean
wants_best (const ClfJob *job, ClfDenoiseQuality quality)
{
  const ClfDeviceInfo *info = &job->stream->device->info;

  return quality == CLF_DENOISE_AUTO ? info->is_gpu && !info->unified_memory
                                     : quality == CLF_DENOISE_BEST;
}

static void
denoise_field (const ClfJob *job, gconstpointer data)
{
  const ClfDenoiseParams *params = data;
  ClfStream *stream = job->stream;
  const ClfCapabilities *capabilities = &stream->capabilities;
  const guint planes = clf_job_filtered_planes (job, &(const ClfWindow){ 0 });
  const gboolean best = wants_best (job, params->quality);
  ClfMix mixes[CLF_MAX_PLANES];
  const guint count = clf_noise_mixes (job, planes, TRUE, NULL, mixes);

  clf_copy_planes (job, &job->dst, ~planes);
  if (count == 0)
    return;

  State *state = clf_stream_state (stream, &state_kind);
  /* A stream can mix progressive and interlaced frames, and the second field
   * must not resume a past that they have interrupted. */
  if (!job->interlaced)
    state->history[1] = (ClfHistory){ 0 };

  const guint seen = clf_stream_remember (stream, &state->history[job->field],
      2 * clf_noise_layout (job, mixes, count) + best);
  Denoiser denoiser = { .job = job,
    .group = capabilities->cpu_shape
        ? 1
        : MIN (capabilities->nvidia ? NVIDIA_GROUP : GPU_GROUP,
              capabilities->group_size),
    /* A single picture has only its space to go by, and takes no time for
     * motion. So it always gets the best. */
    .best = best || seen == 0 };
  ClfDenoiseArgs args[CLF_MAX_PLANES + 1] = { 0 };

  ClfSource source = clf_job_source (job, &kind);
  clf_source_define (&source, "GROUP", denoiser.group);
  clf_source_define (&source, "HALF_UNITS",
      capabilities->ptx && !capabilities->cpu_shape);
  denoiser.program = clf_stream_require (stream, &source);
  clf_denoise_require_holes (job);
  if (params->valid.enabled) {
    state->history[job->field] = (ClfHistory){ 0 };
    clf_denoise_around_holes (job, params);
    return;
  }

  for (guint i = 0; i < count; i++) {
    args[i] = (ClfDenoiseArgs){ .mix = mixes[i],
      .log2_sub_x = mixes[i].log2_sub_x - mixes[0].log2_sub_x,
      .log2_sub_y = mixes[i].log2_sub_y - mixes[0].log2_sub_y,
      .strength = (gfloat) params->strength,
      .past_frames = MIN (seen, 2) };
  }

  const guint64 bytes = lay_out (&denoiser, args, count, seen % 2);
  if (!stream->error && bytes > G_MAXUINT32)
    (void) clf_invalid (&stream->error, "The frame is too large to denoise");

  denoiser.memory =
      clf_stream_scratch (stream, &state->memory[job->field], bytes);
  denoiser.noise = clf_noise_measure (job, mixes, count, params->sigma);
  for (guint i = 0; i < count; i += 2)
    denoise_pair (&denoiser, (ClfDenoisePair){ args[i], args[i + 1] });
}

const ClfFilter clf_denoise_filter = { "denoising", sizeof (ClfDenoiseParams),
  .run = denoise_field, .prove = clf_denoise_prove };

gboolean
clf_denoise (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfDenoiseParams *given, GError **error)
{
  ClfDenoiseParams params = given ? *given : (ClfDenoiseParams){ 0 };

  if (params.strength == 0)
    params.strength = 1;
  if (src && src->format.type == CLF_SAMPLE_F32)
    return clf_invalid (error, "Denoising needs integer samples");
  return clf_check_range ("The strength", params.strength, 0,
             CLF_MAX_DENOISE_STRENGTH, error) &&
      clf_check_range ("sigma", params.sigma, 0, CLF_MAX_DENOISE_SIGMA,
          error) &&
      clf_check_range ("The quality", params.quality, CLF_DENOISE_AUTO,
          CLF_DENOISE_BEST, error) &&
      clf_check_valid_range (&params.valid, src, error) &&
      clf_job_run (stream, &clf_denoise_filter, src, dst, NULL, &params, error);
}
