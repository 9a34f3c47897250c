/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/median-radix.h"

#define BLOCK_SAMPLES 32
#define MAX_GROUP 128

static const ClfSourceKind kind = { "rank/gpu/median_radix.cl",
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

  return ((gsize) clf_div_up (width, across) +
             clf_div_up (2 * (gsize) part->rx, across)) *
      (clf_div_up (height, down) + clf_div_up (2 * (gsize) part->ry, down));
}

static guint
count_words (const Part *part)
{
  return count_blocks (part, 1, 1);
}

/* In the shape that a window touches fewest of. */
static Part
cut_into_blocks (guint rx, guint ry)
{
  Part best = { rx, ry, BLOCK_SAMPLES };

  for (Part other = best; (other.block_width /= 2);) {
    if (count_words (&other) < count_words (&best))
      best = other;
  }
  return best;
}

/* Bytes are seldom alike in a bit, so they only mark their holes. */
static guint
count_planes (const ClfPass *pass)
{
  const guint bytes = clf_sample_bytes (&pass->job->format);

  return 8 * bytes + (bytes == 1 ? pass->holes : 3);
}

static guint
group_size (const ClfPass *pass)
{
  return MIN (MAX_GROUP, pass->job->stream->capabilities.group_size);
}

static const ClfProgram *
prefer_kernels (const ClfPass *pass, guint block_width, guint words)
{
  const ClfWindowArgs *window = &pass->args.window;
  ClfSource source = clf_job_source (pass->job, &kind);

  clf_source_define (&source, "GROUP", group_size (pass));
  clf_source_define (&source, "NVIDIA", pass->job->stream->capabilities.nvidia);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "SHAPE", window->shape);
  clf_source_define (&source, "CROSS", window->shape == CLF_SHAPE_CROSS);
  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "BLOCK_WIDTH", block_width);
  clf_source_define (&source, "WORDS", words);
  clf_source_define (&source, "PLANES", count_planes (pass));
  return clf_stream_prefer (pass->job->stream, &source);
}

static cl_mem
slice (const ClfPass *pass, const ClfProgram *kernels, const gchar *name,
    const Part *part, ClfScratch *slot, const ClfOrderArgs *args)
{
  const gsize masks = (gsize) BLOCK_SAMPLES * count_words (part);
  const gsize blocks = count_blocks (part, args->width, args->height);
  cl_mem buffer = clf_stream_scratch (pass->job->stream, slot,
      (masks + blocks * count_planes (pass)) * sizeof (cl_uint));

  clf_stream_launch (pass->job->stream, kernels, name,
      CLF_BUFFERS (pass->src.mem, buffer), args,
      CLF_GROUPS (clf_div_up (MAX (masks, blocks), group_size (pass)), 1, 1));
  return buffer;
}

gboolean
clf_select_by_bitplanes (const ClfPass *pass)
{
  ClfStream *stream = pass->job->stream;
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean cross = window->shape == CLF_SHAPE_CROSS;
  const Part part = cut_into_blocks (window->rx, cross ? 0 : window->ry);
  const Part column = { 0, window->ry, 1 };
  const guint words = count_words (&part) + (cross ? count_words (&column) : 0);

  if (stream->capabilities.cpu_shape || group_size (pass) < BLOCK_SAMPLES ||
      (!cross && words > most_words[pass->job->format.type]))
    return FALSE;

  const ClfProgram *kernels = prefer_kernels (pass, part.block_width, words);
  if (!kernels)
    return FALSE;

  ClfOrderArgs lanes[CLF_MAX_PLANES];
  for (guint i = 0, count = clf_pass_bind_lanes (pass, lanes); i < count; i++) {
    const ClfOrderArgs *args = &lanes[i];
    cl_mem first = slice (pass, kernels, "slice", &part,
        &clf_rank_state (pass->job)->work, args);
    cl_mem second = cross ? slice (pass, kernels, "slice_columns", &column,
                                &clf_rank_state (pass->job)->between[0], args)
                          : first;

    clf_stream_launch (stream, kernels, "select_rank",
        CLF_BUFFERS (first, second, pass->dst.mem, pass->src.mem), args,
        CLF_GROUPS (clf_div_up (args->width, BLOCK_SAMPLES),
            clf_div_up (args->height, group_size (pass) / BLOCK_SAMPLES), 1));
  }
  return TRUE;
}
