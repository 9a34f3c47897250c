/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lays out the denoiser's memory, and launches its kernels. */

#include "filters/denoise/denoise.h"

#include "filters/copy/copy.h"
#include "filters/noise/noise.h"
#include "denoise/args.h"
#include "filters/filters.h"

#define GPU_GROUP 32

static const ClfSourceKind kind = { "denoise/denoise.cl",
  sizeof (ClfDenoiseArgs), NULL };

typedef struct {
  ClfScratch work, past[2];
  ClfHistory history[2]; /* by field */
} State;

static const ClfStateKind state_kind = { sizeof (State) };

typedef struct {
  const ClfJob *job;
  const ClfProgram *program;
  guint group;
  cl_mem work, past, noise;
} Denoiser;

/* Returns the offset of `bytes` more, and adds them to `*used`. */
static cl_uint
reserve (gsize *used, gsize bytes)
{
  const gsize offset = *used;

  *used += clf_round_up (bytes, 128);
  return (cl_uint) offset;
}

/* Reserves two places, which swap with every frame. */
static void
reserve_pair (cl_uint *offsets, guint parity, gsize *used, gsize bytes)
{
  offsets[parity] = reserve (used, bytes);
  offsets[!parity] = reserve (used, bytes);
}

static gsize
work_sample_bytes (const ClfJob *job)
{
  return 2 * (gsize) clf_sample_bytes (&job->format);
}

static void
lay_out_motion (ClfDenoiseArgs *args, const ClfJob *job, const ClfPlane *plane,
    gsize *past, gsize *work)
{
  const gsize coarse_blocks =
      (gsize) clf_div_up (plane->width, CLF_COARSE_BLOCK) *
      clf_div_up (plane->height, CLF_COARSE_BLOCK);

  args->motion_width = (cl_int) clf_div_up (plane->width, CLF_MOTION_BLOCK);
  args->motion_height = (cl_int) clf_div_up (plane->height, CLF_MOTION_BLOCK);
  args->mismatches = reserve (past, 2 * sizeof (cl_uint));
  reserve_pair (args->thumbnail, args->parity, past,
      coarse_blocks * 64 * work_sample_bytes (job));
  reserve_pair (args->vectors, args->parity, past,
      sizeof (cl_float2) * args->motion_width * args->motion_height);
  args->coarse_vectors = reserve (work, coarse_blocks * sizeof (cl_int2));
}

/* Luma and chroma are filtered one after the other, so they share the work
 * memory from offset `work` on. Returns how far this set uses it. */
static gsize
lay_out_set (ClfDenoiseArgs *args, const ClfJob *job, const ClfChannelSet *set,
    gsize *past, gsize work)
{
  const gsize width = clf_round_up (set->first->width, 8);
  const gsize height = clf_round_up (set->first->height, 8);
  const gsize sample_bytes = set->count * work_sample_bytes (job);

  args->planes = clf_channels (job, set, &job->src, &job->dst, NULL);
  args->width = (cl_int) width;
  args->height = (cl_int) height;
  args->log2_sub_x = (cl_int) set->first->log2_sub_x;
  args->log2_sub_y = (cl_int) set->first->log2_sub_y;
  args->noise_set = (cl_int) clf_noise_set (set->first);
  args->average = reserve (past, width * height * sample_bytes);
  reserve_pair (args->uncertainty, args->parity, past,
      CLF_DCT_BLOCKS (width) * CLF_DCT_BLOCKS (height) * set->count *
          sizeof (cl_ushort));
  args->current = reserve (&work, width * height * sample_bytes);
  args->warped = reserve (&work, width * height * sample_bytes);
  args->phases = reserve (&work,
      CLF_PHASE_PLANES * CLF_PHASE_SIZE (width) * CLF_PHASE_SIZE (height) *
          sample_bytes);
  return work;
}

/* Launches a kernel that uses FOR_EACH_ACROSS. */
static void
launch_rows (const Denoiser *denoiser, const gchar *name, const cl_mem *buffers,
    const ClfDenoiseArgs *args, guint across, guint down, guint channels)
{
  clf_stream_launch (denoiser->job->stream, denoiser->program, name, buffers,
      args,
      CLF_GROUPS (denoiser->group > 1 ? clf_div_up (across, denoiser->group)
                                      : 1,
          down, channels));
}

static void
find_motion (const Denoiser *denoiser, const ClfDenoiseArgs *args)
{
  ClfStream *stream = denoiser->job->stream;
  const cl_mem buffers[] = { denoiser->work, denoiser->past, denoiser->noise };
  const guint across = clf_div_up (args->width, CLF_COARSE_BLOCK);
  const guint down = clf_div_up (args->height, CLF_COARSE_BLOCK);

  launch_rows (denoiser, "shrink", buffers, args, across, 8 * down, 1);
  if (!args->past_frames)
    return;
  clf_stream_launch (stream, denoiser->program, "search_coarsely", buffers,
      args, CLF_GROUPS (across, down, 1));
  clf_stream_launch (stream, denoiser->program, "search_finely", buffers, args,
      CLF_GROUPS (args->motion_width, args->motion_height, 1));
}

static void
denoise_set (const Denoiser *denoiser, const ClfDenoiseArgs *args,
    guint channels, gboolean finds_motion)
{
  const ClfJob *job = denoiser->job;
  const cl_mem buffers[] = { denoiser->work, denoiser->past, denoiser->noise };

  launch_rows (denoiser, "import_frame",
      CLF_BUFFERS (job->src.mem, denoiser->work), args, args->width / 8,
      args->height, channels);
  if (finds_motion)
    find_motion (denoiser, args);
  if (args->past_frames)
    launch_rows (denoiser, "warp", buffers, args, args->width / 8,
        args->height / 8, channels);
  launch_rows (denoiser, "filter_blocks", buffers, args,
      CLF_DCT_BLOCKS (args->width), CLF_DCT_BLOCKS (args->height), channels);
  launch_rows (denoiser, "export_frame",
      CLF_BUFFERS (denoiser->work, denoiser->past, job->dst.mem), args,
      args->width / 8, args->height, channels);
}

static guint64
describe_layout (const ClfJob *job, const ClfChannelSet *sets, guint n_sets)
{
  guint64 layout = (job->format.depth * 4 + job->format.type) * 2 +
      job->interlaced;

  for (guint i = 0; i < n_sets; i++)
    layout = ((layout * 65521 + sets[i].first->width) * 65521 +
                 sets[i].first->height) *
            7 +
        sets[i].count;
  return layout;
}

static void
denoise_field (const ClfJob *job, gconstpointer data)
{
  const ClfDenoiseParams *params = data;
  ClfStream *stream = job->stream;
  const guint planes = clf_job_filtered_planes (job, &(const ClfWindow){ 0 });
  ClfChannelSet sets[CLF_MAX_PLANES];
  const guint n_sets = clf_channel_sets (job, planes, sets);

  clf_copy_planes (job, &job->dst, ~planes);
  if (n_sets == 0)
    return;

  State *state = clf_stream_state (stream, &state_kind);
  /* A stream can mix progressive and interlaced frames, and the second field
   * must not resume a past that they have interrupted. */
  if (!job->interlaced)
    state->history[1] = (ClfHistory){ 0 };
  const guint seen = clf_stream_remember (stream, &state->history[job->field],
      describe_layout (job, sets, n_sets));
  ClfDenoiseArgs args[CLF_MAX_PLANES] = { { .strength =
                                                (gfloat) params->strength,
      .past_frames = MIN (seen, 2),
      .parity = seen % 2 } };
  gsize past_bytes = 0;
  gsize motion_bytes = 0;
  gsize work_bytes = 0;

  /* The first set's motion serves them all. */
  lay_out_motion (args, job, sets[0].first, &past_bytes, &motion_bytes);
  for (guint i = 0; i < n_sets; i++) {
    args[i] = args[0];
    const gsize needed =
        lay_out_set (&args[i], job, &sets[i], &past_bytes, motion_bytes);
    work_bytes = MAX (work_bytes, needed);
  }
  if (!stream->error && MAX (past_bytes, work_bytes / 4) > G_MAXUINT32)
    (void) clf_invalid (&stream->error, "The frame is too large to denoise");

  Denoiser denoiser = { .job = job,
    .group = stream->capabilities.cpu_shape
        ? 1
        : MIN (GPU_GROUP, stream->capabilities.group_size) };
  ClfSource source = clf_job_source (job, &kind);
  clf_source_define (&source, "GROUP", denoiser.group);
  denoiser.program = clf_stream_require (stream, &source);
  denoiser.work = clf_stream_scratch (stream, &state->work, work_bytes);
  denoiser.past =
      clf_stream_scratch (stream, &state->past[job->field], past_bytes);
  denoiser.noise = clf_noise_measure (job, planes, NULL);
  for (guint i = 0; i < n_sets; i++)
    denoise_set (&denoiser, &args[i], sets[i].count, i == 0);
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
      clf_job_run (stream, &clf_denoise_filter, src, dst, NULL, &params, error);
}
