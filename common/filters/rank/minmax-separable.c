/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/minmax-separable.h"

/* A larger box costs less as a row and a column; sooner with three lanes,
 * whose tiles are smaller. */
#define MAX_ONE_PASS_RADIUS 16
/* Lines that are longer still are made of several passes. */
#define MAX_LINE_RADIUS 64
#define MAX_PASSES (2 * (CLF_MAX_MINMAX_RADIUS / MAX_LINE_RADIUS + 1))

static const ClfSourceKind kind = { "rank/gpu/minmax_separable.cl",
  sizeof (ClfOrderArgs), NULL };

typedef struct {
  ClfPass pass;
  ClfTile tile;
  gboolean merges; /* with what the destination holds */
  const ClfProgram *kernels;
} BoxPass;

static gboolean
has_three_lanes (const ClfPass *pass)
{
  return __builtin_popcount (pass->args.lanes) > 2;
}

static gboolean
prefer_box (BoxPass *box)
{
  ClfStream *stream = box->pass.job->stream;
  const guint *override = stream->capabilities.tile_override;
  const ClfWindowArgs *window = &box->pass.args.window;
  ClfTile *tile = &box->tile;
  guint span = 1;

  if (window->ry == 0)
    *tile = (ClfTile){ 256, has_three_lanes (&box->pass) ? 4 : 8, 128 };
  else if (window->rx == 0)
    *tile = (ClfTile){ 64, 80, 256 };
  else
    *tile = (ClfTile){ 128, 32, 256 };
  if (override[0] &&
      (override[1] > override[2]) == (tile->width > tile->height)) {
    *tile = (ClfTile){ override[1], override[2], override[3] };
    span = override[0];
  }

  tile->group = MIN (tile->group, stream->capabilities.group_size);
  while (!clf_pass_tile_fits (&box->pass, tile)) {
    const gboolean narrow = tile->width > 8 &&
        (tile->height == 1 || tile->width > 4 * tile->group ||
            tile->width * (2 * window->ry + 2) >
                tile->height * (2 * window->rx + 8));
    if (!narrow && tile->height == 1)
      return FALSE;
    *(narrow ? &tile->width : &tile->height) /= 2;
  }

  ClfSource source = clf_pass_tile_source (&box->pass, &kind, tile);
  clf_source_define (&source, "RUN",
      MIN (tile->height & -tile->height, window->ry >= 8 ? 16 : 8));
  clf_source_define (&source, "SPAN", span);
  clf_source_define (&source, "MERGES", box->merges);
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
  const guint count = across + down;

  boxes[0].pass = *pass;
  if (MAX (window->rx, window->ry) <=
      MAX_ONE_PASS_RADIUS / (has_three_lanes (pass) ? 2 : 1))
    return 1;

  for (guint i = 0; i < count; i++) {
    ClfPass *part = &boxes[i].pass;
    *part = *pass;
    part->args.window.rx = i < across ? (cl_int) ((window->rx + i) / across)
                                      : 0;
    part->args.window.ry =
        i < across ? 0 : (cl_int) ((window->ry + i - across) / down);
    if (i > 0)
      part->src = boxes[i - 1].pass.dst;
    if (i + 1 < count) {
      part->dst = clf_job_scratch_image (pass->job,
          &clf_rank_state (pass->job)->between[(count - i) % 2]);
      part->args.finish = CLF_FINISH_NONE;
    }
  }
  return count;
}

/* The row goes to the destination, where the column's last pass meets it. */
static guint
split_cross (const ClfPass *pass, BoxPass *boxes)
{
  ClfPass row = *pass;
  ClfPass column = *pass;

  row.args.window.ry = column.args.window.rx = 0;
  row.args.finish = CLF_FINISH_NONE;
  column.follows = TRUE;

  guint count = split_box (&row, boxes);
  count += split_box (&column, boxes + count);
  boxes[count - 1].merges = TRUE;
  return count;
}

gboolean
clf_boxes_launch (const ClfPass *pass)
{
  BoxPass boxes[MAX_PASSES] = { 0 };
  const guint count = pass->args.window.shape == CLF_SHAPE_CROSS
      ? split_cross (pass, boxes)
      : split_box (pass, boxes);
  gboolean ready = TRUE;

  if (count > 1 && pass->args.pick == CLF_PICK_BOTH)
    return FALSE;
  for (guint i = 0; i < count; i++)
    ready &= prefer_box (&boxes[i]);
  for (guint i = 0; ready && i < count; i++)
    clf_pass_launch_tiles (&boxes[i].pass, boxes[i].kernels, &boxes[i].tile);
  return ready;
}
