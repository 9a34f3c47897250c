/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a long cross or of a thin or middling window on a GPU, by
 * radix selection on bit planes. */

#include "filters/rank/algorithms/algorithms.h"

#define MAX_GROUP 128

static const ClfSourceKind kind = { "rank/gpu/median_radix.cl",
  sizeof (ClfRankArgs), NULL };

/* A part is a whole window, or one arm of a cross. */
typedef struct {
  guint rx, ry;
  guint block_width;
} Part;

/* Returns how many blocks the windows of a rectangle of pixels may touch. */
static guint
count_blocks (Part part, guint width, guint height)
{
  return CLF_BLOCKS_TOUCHED (width, part.rx, part.block_width) *
      CLF_BLOCKS_TOUCHED (height, part.ry,
          CLF_BLOCK_SAMPLES / part.block_width);
}

/* Returns the window, or the row of a cross. Its blocks get the shape of which
 * it touches the fewest. */
static Part
first_part (const ClfWindowArgs *window)
{
  Part best = { window->rx, window->shape == CLF_SHAPE_CROSS ? 0 : window->ry,
    CLF_BLOCK_SAMPLES };

  for (Part other = best; (other.block_width /= 2);) {
    if (count_blocks (other, 1, 1) < count_blocks (best, 1, 1))
      best = other;
  }
  return best;
}

static Part
column_part (const ClfWindowArgs *window)
{
  return (Part){ 0, window->ry, 1 };
}

guint
clf_radix_blocks (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;

  return count_blocks (first_part (window), 1, 1) +
      (window->shape == CLF_SHAPE_CROSS
              ? count_blocks (column_part (window), 1, 1)
              : 0);
}

static guint
count_planes (const ClfPass *pass)
{
  return CLF_BIT_PLANES (clf_sample_bytes (&pass->job->format),
      (guint) pass->holes);
}

static guint
group_size (const ClfPass *pass)
{
  return MIN (MAX_GROUP, pass->job->stream->capabilities.group_size);
}

static gboolean
fits (const ClfPass *pass)
{
  return group_size (pass) >= CLF_BLOCK_SAMPLES;
}

static const ClfProgram *
prefer_program (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  ClfSource source = clf_job_source (pass->job, &kind);

  clf_source_define (&source, "GROUP", group_size (pass));
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "SHAPE", window->shape);
  clf_source_define (&source, "CROSS", window->shape == CLF_SHAPE_CROSS);
  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "BLOCK_WIDTH", first_part (window).block_width);
  return clf_stream_prefer (pass->job->stream, &source);
}

/* Returns a buffer with the masks and the bit planes of one part. */
static cl_mem
make_planes (const ClfPass *pass, const ClfProgram *program, gboolean column,
    const ClfRankArgs *args)
{
  static const ClfStateKind column_kind = { sizeof (ClfScratch) };
  ClfStream *stream = pass->job->stream;
  const Part part = (column ? column_part : first_part) (&args->window);
  const gsize masks = CLF_MASKS ((gsize) count_blocks (part, 1, 1));
  const gsize blocks = count_blocks (part, args->width, args->height);
  const gsize size = (masks + blocks * count_planes (pass)) * sizeof (cl_uint);
  cl_mem buffer = column ? clf_stream_scratch (stream,
                               clf_stream_state (stream, &column_kind), size)
                         : clf_pass_scratch (pass, size);

  clf_stream_launch (stream, program,
      column ? "make_column_planes" : "make_planes",
      CLF_BUFFERS (pass->src.mem, buffer), args,
      CLF_GROUPS (clf_div_up (MAX (masks, blocks), group_size (pass)), 1, 1));
  return buffer;
}

static gboolean
launch (const ClfPass *pass)
{
  const ClfProgram *program = prefer_program (pass);
  const guint group_rows = group_size (pass) / CLF_BLOCK_SAMPLES;
  ClfRankArgs lanes[CLF_MAX_PLANES];

  if (!program)
    return FALSE;
  for (guint i = 0, count = clf_pass_bind_lanes (pass, lanes); i < count; i++) {
    ClfRankArgs *args = &lanes[i];
    cl_mem first = make_planes (pass, program, FALSE, args);
    cl_mem second = args->window.shape == CLF_SHAPE_CROSS
        ? make_planes (pass, program, TRUE, args)
        : first;

    clf_pass_launch_bands (pass, program, "find_rank",
        CLF_BUFFERS (first, second, pass->dst.mem, pass->src.mem), args,
        CLF_GROUPS (clf_div_up (args->width, CLF_BLOCK_SAMPLES),
            clf_div_up (args->height, group_rows), 1),
        group_rows, clf_radix_blocks (pass) * count_planes (pass));
  }
  return TRUE;
}

const ClfAlgorithm clf_radix_selection = {
  .launch = launch, .specialised = TRUE, .fits = fits
};
