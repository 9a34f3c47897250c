/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps the pixels' histories, and launches the kernels that remove a fixed
 * pattern. */

#include "filters/copy/copy.h"
#include "filters/filters.h"
#include "filters/fixed-pattern/proof.h"
#include "fixed_pattern/args.h"

#define GPU_GROUP 256
#define CPU_LANES 16

static const ClfSourceKind kind = { "fixed_pattern/fixed_pattern.cl",
  sizeof (ClfPatternArgs), NULL };

typedef struct {
  ClfScratch columns, shifts, threshold;
  ClfScratch pixels[2][CLF_MAX_PLANES]; /* for each field */
  ClfHistory history[2];
  guint frame_number[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

typedef struct {
  guint group, survey_columns, fit_columns, repair_rows;
} Tiling;

static Tiling
choose_tiling (const ClfJob *job)
{
  const guint group = clf_job_group_size (job, GPU_GROUP);

  return job->stream->capabilities.cpu_shape
      ? (Tiling){ 1, CPU_LANES, 1024, 32 }
      : (Tiling){ group, clf_div_up (group, CLF_PATTERN_BANDS), 128, 8 };
}

static const ClfProgram *
require_program (const ClfJob *job, guint index)
{
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  const Tiling tiling = choose_tiling (job);
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", tiling.group);
  clf_source_define (&source, "PERIOD", is_mosaic ? 2 : 1);
  clf_source_define (&source, "STEP",
      is_mosaic ? 1 : job->src.planes[index].step);
  clf_source_define (&source, "FIT_COLUMNS", tiling.fit_columns);
  clf_source_define (&source, "REPAIR_ROWS", tiling.repair_rows);
  return clf_stream_require (job->stream, &source);
}

/* Describes the even and the odd rows of a plane, or of the mosaic. */
static void
split_rows (const ClfPlane *plane, gboolean is_mosaic, ClfRows *rows)
{
  rows[0] = clf_rows (plane);
  if (is_mosaic) {
    rows[1] = clf_rows (plane + 2);
  } else {
    rows[1].offset = rows[0].offset + rows[0].stride;
    rows[0].stride = rows[1].stride = (cl_int) (2 * plane->stride);
  }
}

/* Fills in where a picture lies. Returns whether it is large enough to filter.
 */
static gboolean
locate_picture (const ClfJob *job, guint index, ClfPatternArgs *args)
{
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  const ClfPlane *plane = &job->src.planes[index];

  split_rows (plane, is_mosaic, args->src);
  split_rows (&job->dst.planes[index], is_mosaic, args->dst);
  args->width = (cl_int) (plane->width + (is_mosaic ? plane[1].width : 0));
  args->height = (cl_int) (plane->height + (is_mosaic ? plane[2].height : 0));
  args->removes_stripes &= MIN (args->width, args->height) >=
      CLF_STRIPE_MIN_SIZE;
  return MIN (args->width, args->height) >= CLF_PATTERN_MIN_SIZE;
}

static void
filter_picture (const ClfJob *job, State *state, guint index,
    const ClfPatternArgs *args)
{
  ClfStream *stream = job->stream;
  const ClfProgram *program = require_program (job, index);
  const Tiling tiling = choose_tiling (job);
  const gboolean is_cpu = stream->capabilities.cpu_shape;
  const gsize width = args->width;
  cl_mem columns =
      clf_stream_scratch (stream, &state->columns, sizeof (ClfColumn) * width);
  cl_mem shifts = clf_stream_scratch (stream, &state->shifts,
      sizeof (cl_short) * clf_round_up (width, CPU_LANES));
  cl_mem threshold =
      clf_stream_scratch (stream, &state->threshold, sizeof (cl_int));
  cl_mem pixels = clf_stream_scratch (stream, &state->pixels[job->field][index],
      sizeof (ClfPixelHistory) * width * args->height);

  clf_stream_launch (stream, program, "survey_columns",
      CLF_BUFFERS (job->src.mem, columns), args,
      CLF_GROUPS (clf_div_up (width, tiling.survey_columns), 1, 1));
  clf_stream_launch (stream, program, "fit_stripes",
      CLF_BUFFERS (columns, shifts, threshold), args,
      CLF_GROUPS (clf_div_up (width, tiling.fit_columns), 1, 1));
  clf_stream_launch (stream, program, "repair",
      CLF_BUFFERS (job->src.mem, job->dst.mem, columns, shifts, threshold,
          pixels),
      args,
      CLF_GROUPS (is_cpu ? 1 : clf_div_up (width, tiling.group),
          clf_div_up (args->height, tiling.repair_rows), 1));
}

static void
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfFixedPatternParams *params = data;
  State *state = clf_stream_state (job->stream, &state_kind);
  const guint past_frames = clf_job_remember (job, state->history);
  const gboolean is_mosaic = clf_job_is_mosaic (job);
  const guint wanted = is_mosaic
      ? 1
      : clf_job_filtered_planes (job, &(const ClfWindow){ .luma_only = TRUE });
  ClfPatternArgs args[CLF_MAX_PLANES];
  guint filtered = 0;

  /* Skipping so many frames makes every old score run out. */
  state->frame_number[job->field] += past_frames ? 1 : CLF_DEFECT_MAX_SCORE;
  for (guint i = 0; i < job->n_planes; i++) {
    args[i] = (ClfPatternArgs){
      .max_code = (cl_int) clf_max_code (&job->format),
      .removes_stripes = !params->keep_stripes,
      .repairs_defects = !params->keep_defects,
      .frame_number = state->frame_number[job->field],
      .needed_score = (cl_int) CLF_DEFECT_NEEDED_SCORE (past_frames),
    };
    if (wanted & 1U << i && locate_picture (job, i, &args[i]))
      filtered |= 1U << i;
  }
  clf_copy_planes (job, &job->dst, is_mosaic && filtered ? 0 : ~filtered);
  for (guint i = 0; i < job->n_planes; i++) {
    if (filtered & 1U << i)
      filter_picture (job, state, i, &args[i]);
  }
}

const ClfFilter clf_fixed_pattern_filter = { "fixed-pattern",
  sizeof (ClfFixedPatternParams), .run = filter_field,
  .prove = clf_fixed_pattern_prove };

gboolean
clf_fixed_pattern (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfFixedPatternParams *params, GError **error)
{
  if (src && src->format.type == CLF_SAMPLE_F32)
    return clf_invalid (error,
        "Removing a fixed pattern needs integer samples");
  return clf_job_run (stream, &clf_fixed_pattern_filter, src, dst, NULL,
      params ? params : &(const ClfFixedPatternParams){ 0 }, error);
}
