/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "extreme.h"

#include "select.h"

#define CHORD_ITEM_ROWS 8
#define CHORD_GROUP 128
#define CPU_LEVELS 10
#define CPU_VECTOR_BYTES 32

/* Boxes this small go to a network. */
#define MAX_NETWORK_BOX_AREA 25
/* A larger box costs less as a row and a column; sooner with three lanes,
 * whose tiles are smaller. */
#define MAX_ONE_PASS_RADIUS 16
/* Lines that are longer still are made of several passes. */
#define MAX_LINE_RADIUS 64
#define MAX_BOX_PASSES (2 * (CLF_MAX_MINMAX_RADIUS / MAX_LINE_RADIUS + 1))

static const ClfSourceKind box_kind = { { "order.cl", "words_gpu.cl",
                                            "quads_gpu.cl", "tile_gpu.cl",
                                            "emit_gpu.cl", "box_gpu.cl" },
  sizeof (ClfOrderArgs), NULL };
static const ClfSourceKind chords_kind = { { "order.cl", "chords_gpu.cl" },
  sizeof (ClfOrderArgs), NULL };
static const ClfSourceKind cpu_kind = {
  { "order.cl", "rows_cpu.cl", "minmax_cpu.cl" }, sizeof (ClfOrderArgs), NULL
};

static guint
chord_group (const ClfJob *job)
{
  return MIN (CHORD_GROUP, job->stream->traits.group_size);
}

static const ClfKernels *
require_general (const ClfJob *job)
{
  const gboolean cpu_shape = job->stream->traits.cpu_shape;
  ClfSource source = clf_job_source (job, cpu_shape ? &cpu_kind : &chords_kind);

  clf_source_define (&source, "VECTOR_KEYS", cpu_shape);
  clf_source_define (&source, "GROUP", cpu_shape ? 1 : chord_group (job));
  return clf_stream_require (job->stream, &source);
}

static void
stream_rows (const ClfPass *pass, const ClfKernels *kernels)
{
  const guint *override = pass->job->stream->traits.tile_override;
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CPU_VECTOR_BYTES / bytes;
  ClfOrderArgs args = clf_pass_bind (pass);
  const guint halo = args.window.rx * args.step;
  const guint widest = override[0]                                ? override[1]
      : args.window.shape == CLF_SHAPE_BOX && args.window.ry < 32 ? 4096
                                                                  : 2048;

  args.tile_width = (cl_int) clf_even_part (args.row_samples,
      MAX (widest / bytes, 4 * halo), vector);
  args.tile_height = (cl_int) clf_even_part (args.height,
      override[0] ? override[2] : (guint) MAX (64, 16 * args.window.ry), 1);
  args.pitch = (cl_int) clf_round_up (args.tile_width + 2 * halo + 2 * vector,
      2 * (gsize) vector);
  clf_pass_launch_workers (pass, kernels, &args, args.row_samples,
      (gsize) (CPU_LEVELS + 2 * args.window.ry + 1) * args.pitch * bytes);
}

static void
fold_chords (const ClfPass *pass, const ClfKernels *kernels, ClfOrderArgs *args)
{
  const ClfJob *job = pass->job;
  const ClfWindowArgs *window = &args->window;

  args->pitch = (cl_int) clf_round_up (args->width + 2 * window->rx, 32);
  args->tile_height =
      (cl_int) clf_round_up (args->height + 2 * window->ry, CHORD_ITEM_ROWS) +
      2 * CHORD_ITEM_ROWS;
  args->slab_bytes = (cl_uint) args->pitch * args->tile_height *
      clf_sample_bytes (&job->format);

  cl_mem scratch = clf_stream_scratch (job->stream, CLF_SCRATCH_WORK,
      3 * (gsize) args->slab_bytes);
  const gsize groups[] = { clf_div_up (args->pitch, chord_group (job)),
    args->tile_height / CHORD_ITEM_ROWS, 1 };
  clf_stream_launch (job->stream, kernels, "pad",
      CLF_BUFFERS (pass->src.mem, scratch), args, groups);

  /* From the window's edge inwards the chords only grow. */
  args->first_chord = window->rx + 1;
  for (args->level = 0; 1 << args->level <= 2 * window->ry + 1; args->level++) {
    for (args->n_chords = 0; args->first_chord > 0 &&
         !clf_window_has (window, args->first_chord - 1, 1 << args->level);
         args->n_chords++)
      args->first_chord--;
    clf_stream_launch (job->stream, kernels, "fold",
        CLF_BUFFERS (scratch, pass->dst.mem, job->src.mem, pass->other.mem),
        args, groups);
  }
}

typedef struct {
  ClfPass pass;
  ClfTile tile;
  const ClfKernels *kernels;
} BoxPass;

static gboolean
prefer_box (BoxPass *box)
{
  ClfStream *stream = box->pass.job->stream;
  const guint *override = stream->traits.tile_override;
  const ClfWindowArgs *window = &box->pass.args.window;
  ClfTile *tile = &box->tile;
  guint span = 1;

  if (window->ry == 0)
    *tile = (ClfTile){ 256, 8, 128 };
  else if (window->rx == 0)
    *tile = (ClfTile){ 64, 80, 256 };
  else
    *tile = (ClfTile){ 128, 32, 256 };
  if (override[0] &&
      (override[1] > override[2]) == (tile->width > tile->height)) {
    *tile = (ClfTile){ override[1], override[2], override[3] };
    span = override[0];
  }

  tile->group = MIN (tile->group, stream->traits.group_size);
  while (!clf_pass_tile_fits (&box->pass, tile)) {
    const gboolean narrow = tile->width > 8 &&
        (tile->height == 1 || tile->width > 4 * tile->group ||
            tile->width * (2 * window->ry + 2) >
                tile->height * (2 * window->rx + 8));
    if (!narrow && tile->height == 1)
      return FALSE;
    *(narrow ? &tile->width : &tile->height) /= 2;
  }

  ClfSource source = clf_pass_tile_source (&box->pass, &box_kind, tile);
  clf_source_define (&source, "RUN",
      MIN (tile->height & -tile->height, window->ry >= 8 ? 16 : 8));
  clf_source_define (&source, "SPAN", span);
  box->kernels = clf_stream_prefer (stream, &source);
  return box->kernels != NULL;
}

/* Splits the box into passes whose radii add up to its own. */
static guint
split_box (const ClfPass *pass, BoxPass *boxes)
{
  const ClfWindowArgs *window = &pass->args.window;
  const guint across = clf_div_up (window->rx, MAX_LINE_RADIUS);
  const guint down = clf_div_up (window->ry, MAX_LINE_RADIUS);

  boxes[0].pass = *pass;
  if (MAX (window->rx, window->ry) <=
      MAX_ONE_PASS_RADIUS / (__builtin_popcount (pass->args.lanes) > 2 ? 2 : 1))
    return 1;

  for (guint i = 0; i < across + down; i++) {
    ClfPass *part = &boxes[i].pass;
    *part = *pass;
    part->args.window.rx = i < across ? (cl_int) ((window->rx + i) / across)
                                      : 0;
    part->args.window.ry =
        i < across ? 0 : (cl_int) ((window->ry + i - across) / down);
    if (i > 0)
      part->src = boxes[i - 1].pass.dst;
    if (i + 1 < across + down) {
      part->dst = clf_job_scratch_image (pass->job, CLF_SCRATCH_PING + i % 2);
      part->args.finish = CLF_FINISH_NONE;
    }
  }
  return across + down;
}

static gboolean
try_box (const ClfPass *pass)
{
  BoxPass boxes[MAX_BOX_PASSES];
  gboolean ready = TRUE;

  if (pass->args.window.shape != CLF_SHAPE_BOX)
    return FALSE;

  const guint count = split_box (pass, boxes);
  if (count > 1 && pass->args.pick == CLF_PICK_BOTH)
    return FALSE;
  for (guint i = 0; i < count; i++)
    ready &= prefer_box (&boxes[i]);
  for (guint i = 0; ready && i < count; i++)
    clf_pass_launch_tiles (&boxes[i].pass, boxes[i].kernels, &boxes[i].tile);
  return ready;
}

static void
launch_one_extreme (const ClfPass *pass, const ClfKernels *general)
{
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean network = window->shape != CLF_SHAPE_BOX ||
      clf_window_area (window) <= MAX_NETWORK_BOX_AREA;
  ClfOrderArgs lanes[CLF_MAX_PLANES];

  if (network ? clf_select_by_network (pass) : try_box (pass))
    return;
  for (guint i = 0, count = clf_pass_bind_lanes (pass, lanes); i < count; i++)
    fold_chords (pass, general, &lanes[i]);
}

void
clf_extreme_launch (const ClfPass *pass)
{
  const ClfKernels *general = require_general (pass->job);
  const gboolean both = pass->args.pick == CLF_PICK_BOTH;

  if (pass->job->stream->traits.cpu_shape) {
    if (both || clf_window_area (&pass->args.window) > MAX_NETWORK_BOX_AREA ||
        !clf_select_by_network (pass))
      stream_rows (pass, general);
  } else if (!both) {
    launch_one_extreme (pass, general);
  } else if (!try_box (pass)) {
    ClfPass low = *pass;
    ClfPass high = *pass;

    if (pass->other.mem == pass->dst.mem)
      high.other = clf_job_scratch_image (pass->job, CLF_SCRATCH_HELD);
    low.dst = high.other;
    low.args.pick = CLF_PICK_LOW;
    low.args.finish = pass->holes ? CLF_FINISH_HOLES : CLF_FINISH_NONE;
    high.args.pick = CLF_PICK_HIGH;
    launch_one_extreme (&low, general);
    launch_one_extreme (&high, general);
  }
}
