/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/refine/refine.h"

#include <math.h>

#include "filters/pass/pass.h"
#include "refine/args.h"

#define GPU_GROUP 256
#define LEAST_BAND_HEIGHT 16

static const ClfSourceKind kind = { "refine/refine.cl", sizeof (ClfRefineArgs),
  NULL };

typedef struct {
  ClfScratch results[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

static guint
groups_across (const ClfJob *job, guint samples)
{
  return clf_div_up (samples,
      (gsize) clf_job_group_size (job, GPU_GROUP) *
          CLF_REFINE_RUN (job->stream->capabilities.cpu_shape));
}

/* Returns the ordinal of the holes that `min-valid` makes. Cameras mark holes
 * with 0, so that is the first choice. */
static cl_uint
hole_ordinal (const ClfJob *job, const ClfRankArgs *args)
{
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  const cl_uint zero = is_float ? 1U << 31 : 0;

  if (zero < args->valid_min || zero > args->valid_max)
    return zero;
  return is_float ? clf_sample_bits (&job->format, NAN) | zero : args->white;
}

static void
locate_adjacent_pixels (ClfRefineArgs *args, const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  /* A mosaic's planes 0 and 1 are its even rows, and 2 and 3 its odd ones. */
  const guint adjacent = is_mosaic ? pass->plane ^ 2 : pass->plane;

  args->adjacent_result = clf_cluster_rows (job, &pass->src, adjacent);
  args->adjacent_original = clf_cluster_rows (job, &job->src, adjacent);
  args->adjacent_height = (cl_int) job->src.planes[adjacent].height;
  args->above = adjacent < pass->plane ? 0 : -1;
  args->below = adjacent > pass->plane ? 0 : 1;
  args->whole_row = is_mosaic ? (cl_int) pass->cluster.samples
                              : args->pass.row_samples;
  args->beside = is_mosaic ? 1 : args->pass.step;
}

static cl_mem
count_columns (const ClfPass *pass, const ClfProgram *program,
    ClfRefineArgs *args)
{
  const ClfWindowArgs *window = &args->pass.window;
  const guint samples = args->pass.row_samples;

  args->band_height = MAX (LEAST_BAND_HEIGHT, 2 * window->ry);
  args->pass.pitch = (cl_int) clf_round_up (samples, 64);

  const gsize bands = clf_div_up (args->pass.height, args->band_height);
  const gsize rows = bands * (args->band_height + 2 * window->ry + 1);
  cl_mem counts =
      clf_pass_scratch (pass, rows * args->pass.pitch * sizeof (cl_ushort));
  clf_stream_launch (pass->job->stream, program, "count_columns",
      CLF_BUFFERS (pass->job->src.mem, counts), args,
      CLF_GROUPS (groups_across (pass->job, samples), bands, 1));
  return counts;
}

static void
refine_pass (const ClfPass *pass, const ClfProgram *program,
    const ClfRefinement *refinement)
{
  const ClfJob *job = pass->job;
  /* A share such as 0.28 of 25 must not be rounded up to one sample more. */
  const gdouble least_valid = ceil (refinement->window.min_valid *
          clf_window_size (&pass->args.window) -
      1e-7);
  ClfRefineArgs args = { .pass = clf_pass_bind (pass),
    .holes_only = refinement->window.holes_only,
    .least_valid = pass->holes ? (cl_uint) least_valid : 0,
    .hole = hole_ordinal (job, &pass->args),
    .isolated = refinement->isolated,
    .threshold = (cl_float) refinement->threshold };

  locate_adjacent_pixels (&args, pass);

  /* The kernel needs a buffer there even if it reads no counts. */
  cl_mem counts = args.least_valid ? count_columns (pass, program, &args)
                                   : job->src.mem;
  clf_pass_launch_bands (pass, program, "choose_samples",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, job->src.mem, counts),
      &args.pass,
      CLF_GROUPS (groups_across (job, args.pass.row_samples), args.pass.height,
          1),
      1, args.least_valid ? 4 * args.pass.window.rx + 2 : 1);
}

void
clf_refine (const ClfJob *job, const ClfRefinement *refinement,
    void (*filter) (const ClfJob *job, gconstpointer params),
    gconstpointer params)
{
  const ClfWindow *window = &refinement->window;
  const gboolean may_have_holes = job->format.type == CLF_SAMPLE_F32 ||
      clf_job_planes (job, CLF_ROLE_GRAY);
  ClfSource source = clf_job_source (job, &kind);

  /* A change of settings should never have to wait for a build. */
  clf_source_define (&source, "GROUP", clf_job_group_size (job, GPU_GROUP));
  const ClfProgram *program = may_have_holes || refinement->may_isolate
      ? clf_stream_require (job->stream, &source)
      : NULL;

  if (window->holes_only && !may_have_holes) {
    clf_copy_planes (job, &job->dst, ~0U);
    if (job->second_dst.mem)
      clf_copy_planes (job, &job->second_dst, ~0U);
    return;
  }
  if (!window->holes_only && !refinement->isolated &&
      !(may_have_holes && window->min_valid > 0)) {
    filter (job, params);
    return;
  }

  State *state = clf_stream_state (job->stream, &state_kind);
  ClfJob unrefined = *job;
  unrefined.dst = clf_job_scratch_image (job, &state->results[0]);
  if (job->second_dst.mem)
    unrefined.second_dst = clf_job_scratch_image (job, &state->results[1]);
  filter (&unrefined, params);

  ClfPass passes[CLF_MAX_PLANES];
  const guint count = clf_passes_init (passes, job, window,
      clf_job_filtered_planes (job, window));
  for (ClfPass *pass = passes; pass < passes + count; pass++) {
    pass->src = unrefined.dst;
    refine_pass (pass, program, refinement);
    pass->src = unrefined.second_dst;
    pass->dst = job->second_dst;
    if (pass->dst.mem)
      refine_pass (pass, program, refinement);
  }
}
