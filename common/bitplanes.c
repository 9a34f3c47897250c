/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bitplanes.h"

#define BLOCK_SAMPLES 32
#define MAX_GROUP 128

static const ClfSourceKind kind = { { "order.cl", "bitplanes_gpu.cl" },
  sizeof (ClfOrderArgs), NULL };

/* Boxes and disks that touch more blocks are faster by sliding histograms. */
static const guint most_words[] = {
  [CLF_SAMPLE_U8] = 12,
  [CLF_SAMPLE_U16] = 24,
  [CLF_SAMPLE_F32] = 28,
};

/* A window, or an arm of a cross, and the blocks that it is cut into. */
typedef struct {
  guint rx, ry;
  guint block_width;
} Part;

/* The blocks that the windows of a rectangle of pixels may touch. */
static gsize
count_blocks (const Part *part, guint width, guint height)
{
  const guint across = part->block_width;
  const guint down = BLOCK_SAMPLES / across;

  return (clf_div_up (width, across) +
             clf_div_up (2 * (gsize) part->rx, across)) *
      (clf_div_up (height, down) + clf_div_up (2 * (gsize) part->ry, down));
}

static guint
count_words (const Part *part)
{
  return count_blocks (part, 1, 1);
}

static guint
cut_window (const ClfWindowArgs *window, Part *parts)
{
  if (window->shape == CLF_SHAPE_CROSS) {
    parts[0] = (Part){ window->rx, 0, BLOCK_SAMPLES };
    parts[1] = (Part){ 0, window->ry, 1 };
    return 2;
  }

  parts[0] = (Part){ window->rx, window->ry, BLOCK_SAMPLES };
  for (Part other = parts[0]; (other.block_width /= 2);) {
    if (count_words (&other) < count_words (&parts[0]))
      parts[0] = other;
  }
  return 1;
}

gboolean
clf_select_by_bitplanes (const ClfPass *pass)
{
  static const gchar *const slicers[] = { "slice", "slice_columns" };
  ClfStream *stream = pass->job->stream;
  const ClfWindowArgs *window = &pass->args.window;
  const ClfSampleType type = pass->job->format.type;
  const guint group = MIN (MAX_GROUP, stream->traits.group_size);
  const guint n_planes = 8 * clf_sample_bytes (&pass->job->format) +
      (type == CLF_SAMPLE_U8 ? pass->holes : 3);
  Part parts[2];
  const guint n_parts = cut_window (window, parts);
  const guint words = count_words (&parts[0]) +
      (n_parts > 1 ? count_words (&parts[1]) : 0);

  if (stream->traits.cpu_shape || group < BLOCK_SAMPLES ||
      (n_parts == 1 && words > most_words[type]))
    return FALSE;

  ClfSource source = clf_job_source (pass->job, &kind);
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "NVIDIA", stream->traits.nvidia);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "SHAPE", window->shape);
  clf_source_define (&source, "CROSS", n_parts > 1);
  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "BLOCK_WIDTH", parts[0].block_width);
  clf_source_define (&source, "WORDS", words);
  clf_source_define (&source, "PLANES", n_planes);
  const ClfKernels *kernels = clf_stream_prefer (stream, &source);
  if (!kernels)
    return FALSE;

  ClfOrderArgs lanes[CLF_MAX_PLANES];
  for (guint lane = 0, count = clf_pass_bind_lanes (pass, lanes); lane < count;
       lane++) {
    const ClfOrderArgs *args = &lanes[lane];
    cl_mem buffers[2] = { NULL };

    for (guint i = 0; i < n_parts; i++) {
      const gsize masks = (gsize) BLOCK_SAMPLES * count_words (&parts[i]);
      const gsize blocks = count_blocks (&parts[i], args->width, args->height);
      buffers[i] = clf_stream_scratch (stream,
          i ? CLF_SCRATCH_PING : CLF_SCRATCH_WORK,
          (masks + blocks * n_planes) * sizeof (cl_uint));
      clf_stream_launch (stream, kernels, slicers[i],
          CLF_BUFFERS (pass->src.mem, buffers[i]), args,
          CLF_GROUPS (clf_div_up (MAX (masks, blocks), group), 1, 1));
    }
    clf_stream_launch (stream, kernels, "select_rank",
        CLF_BUFFERS (buffers[0], buffers[n_parts - 1], pass->dst.mem,
            pass->src.mem),
        args,
        CLF_GROUPS (clf_div_up (args->width, BLOCK_SAMPLES),
            clf_div_up (args->height, group / BLOCK_SAMPLES), 1));
  }
  return TRUE;
}
