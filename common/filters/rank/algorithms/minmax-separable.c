/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the extremes of a box or a cross on a GPU, in separable passes. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/algorithms/tile.h"

/* A box of a larger radius is faster as a pass along the rows and one down the
 * columns. With three lanes the tiles are smaller, and the limit is half of
 * this. */
#define MAX_ONE_PASS_RADIUS 16
/* Lines that are longer still are made of several passes. */
#define MAX_LINE_RADIUS 64
#define MAX_PASSES (2 * (CLF_MAX_MINMAX_RADIUS / MAX_LINE_RADIUS + 1))

static const ClfSourceKind kind = { "rank/gpu/minmax_separable.cl",
  sizeof (ClfTileArgs), NULL };

typedef struct {
  ClfPass pass;
  ClfTile tile;
  gboolean merges; /* The results join those that the destination holds. */
  const ClfProgram *program;
} BoxPass;

static gboolean
has_three_lanes (const ClfPass *pass)
{
  return clf_pass_count_lanes (pass) > 2;
}

/* Chooses a tile that fits in local memory, and asks for its program. Returns
 * whether that is ready. */
static gboolean
prefer_program (BoxPass *box)
{
  ClfStream *stream = box->pass.job->stream;

  const ClfWindowArgs *window = &box->pass.args.window;
  ClfTile *tile = &box->tile;

  if (window->ry == 0)
    *tile = (ClfTile){ 256, has_three_lanes (&box->pass) ? 4 : 8, 128 };
  else if (window->rx == 0)
    *tile = (ClfTile){ 64, 80, 256 };
  else
    *tile = (ClfTile){ 128, 32, 256 };
  /* A work-item holds its share of each lane's tile in registers. */
  if (!stream->capabilities.many_registers && box->pass.args.step > 2 &&
      window->ry > 0)
    tile->height /= 2;

  tile->group = MIN (tile->group, stream->capabilities.group_size);
  while (!clf_tile_fits (tile, &box->pass)) {
    /* Halving either side should add as little halo as it can. */
    const gboolean narrow = tile->width > 8 &&
        (tile->height == 1 || tile->width > 4 * tile->group ||
            tile->width * (2 * window->ry + 2) >
                tile->height * (2 * window->rx + 8));
    if (!narrow && tile->height == 1)
      return FALSE;
    *(narrow ? &tile->width : &tile->height) /= 2;
  }

  ClfSource source = clf_tile_source (tile, &box->pass, &kind);
  clf_source_define (&source, "RUN",
      MIN (tile->height & -tile->height, window->ry >= 8 ? 16 : 8));

  clf_source_define (&source, "MERGES", box->merges);
  box->program = clf_stream_prefer (stream, &source);
  return box->program != NULL;
}

static guint
count_passes (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;

  if (MAX (window->rx, window->ry) <=
      MAX_ONE_PASS_RADIUS / (has_three_lanes (pass) ? 2 : 1))
    return 1;
  return clf_div_up (window->rx, MAX_LINE_RADIUS) +
      clf_div_up (window->ry, MAX_LINE_RADIUS);
}

/* Splits the box into passes whose radii add up to its own. */
static guint
split_box (const ClfPass *pass, BoxPass *boxes)
{
  static const ClfStateKind between_kind = { 2 * sizeof (ClfScratch) };
  ClfScratch *between = clf_stream_state (pass->job->stream, &between_kind);
  const ClfWindowArgs *window = &pass->args.window;
  const guint count = count_passes (pass);
  const guint across = clf_div_up (window->rx, MAX_LINE_RADIUS);
  const guint down = count - across;

  boxes[0].pass = *pass;
  if (count == 1)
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
      part->dst = clf_job_scratch_image (pass->job, &between[i % 2]);
      part->args.finish = CLF_FINISH_NONE;
    }
  }
  return count;
}

/* A cross is a row and a column. The row's result goes to the destination, and
 * the column's last pass merges its own with that. */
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

static gboolean
launch (const ClfPass *pass)
{
  BoxPass boxes[MAX_PASSES] = { 0 };
  const guint count = pass->args.window.shape == CLF_SHAPE_CROSS
      ? split_cross (pass, boxes)
      : split_box (pass, boxes);
  gboolean ready = TRUE;

  /* Asking for all the programs lets them be built together. */
  for (guint i = 0; i < count; i++)
    ready &= prefer_program (&boxes[i]);
  for (guint i = 0; ready && i < count; i++)
    clf_tile_launch (&boxes[i].tile, &boxes[i].pass, boxes[i].program);
  return ready;
}

const ClfAlgorithm clf_separable = {
  .launch = launch, .specialised = TRUE, .takes_joined = TRUE
};
