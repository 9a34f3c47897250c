/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of a small window on a GPU, with a selection network. */

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/algorithms/tile.h"
#include "filters/rank/network/generate.h"
#include "filters/rank/network/source.h"

/* Long, thin windows run out of registers sooner than square ones. Those of
 * more than MAX_THIN_SIZE samples are folded, which suits wide ones better than
 * tall ones. */
#define MAX_THIN_SIZE 121
#define MAX_THIN_RADIUS 40
#define MAX_FOLDED_RX 20
#define MAX_FOLDED_RY 12

#define ANY G_MAXUINT

static const ClfSourceKind kind = { "rank/gpu/network.cl", sizeof (ClfTileArgs),
  clf_network_generate };

/* These were the fastest settings on an H100 or an H200. */
typedef struct {
  guint max_size; /* of the window, in samples */
  guint item_height; /* the rows that a work-item makes */
  guint items_x, items_y; /* the work-items of a work-group */
  guint holes_height; /* the rows of one run of the network for holes */
  gboolean folded; /* See ClfNetwork. */
} Tuning;

static const Tuning solid[] = {
  { 49, 4, 32, 4 },
  { 121, 4, 32, 8 },
  { ANY, 4, 32, 4, .folded = TRUE },
};
static const Tuning balanced_holes[] = {
  { 9, 4, 64, 2, 4 },
  { 49, 4, 32, 4, 4 },
  { 81, 4, 32, 8, 4, .folded = TRUE },
  { 121, 2, 32, 4, 2 },
  { 169, 2, 32, 8, 1 },
  { ANY, 2, 32, 4, 1 },
};
static const Tuning counted_holes[] = {
  { 81, 2, 32, 4, 2 },
  { ANY, 2, 32, 8, 1 },
};
static const Tuning cross[] = {
  { 5, 4, 32, 4 },
  { 17, 4, 32, 8 },
  { 65, 2, 32, 8 },
  { ANY, 1, 32, 8 },
};
static const Tuning cross_with_holes[] = {
  { 17, 2, 32, 4, 2 },
  { 37, 2, 32, 4, 1 },
  { ANY, 1, 32, 8, 1 },
};
static const Tuning extreme[] = { { ANY, 4, 32, 4 } };

static const Tuning *
choose_table (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean holes = clf_pass_rank_varies (pass);

  if (pass->percentile == 0)
    return extreme;
  if (window->shape == CLF_SHAPE_CROSS)
    return holes ? cross_with_holes : cross;
  if (!holes)
    return solid;
  return clf_network_balances (pass->percentile) ? balanced_holes
                                                 : counted_holes;
}

static ClfTile
tile_of (const Tuning *tuning)
{
  return (ClfTile){ 4 * tuning->items_x, tuning->item_height * tuning->items_y,
    tuning->items_x * tuning->items_y };
}

/* A taller network shares more of its sorting, but holds more values at once.
 * Further lanes and counted holes add to those. These heights keep Intel's
 * compiler from spilling up to radius 3, as tools/check-kernels shows. */
static void
fit_few_registers (const ClfPass *pass, Tuning *tuning)
{
  const gboolean large = clf_window_size (&pass->args.window) > 25;
  const gboolean needs_more = pass->args.step > 1 ||
      choose_table (pass) == counted_holes;

  tuning->item_height = MIN (tuning->item_height, 4U >> (large + needs_more));
  tuning->holes_height =
      MIN (tuning->holes_height, 2U >> (large || needs_more));
}

/* Returns FALSE if not even a small work-group's tile fits in local memory. */
static gboolean
tune (const ClfPass *pass, Tuning *tuning)
{
  const Tuning *row = choose_table (pass);

  while (row->max_size < pass->args.window_size)
    row++;
  *tuning = *row;

  /* A folded network leaves no registers for the results of other lanes. */
  if (tuning->folded &&
      (clf_pass_count_lanes (pass) > 1 ||
          !pass->job->stream->capabilities.many_registers)) {
    tuning->folded = FALSE;
    tuning->item_height /= 2;
    tuning->holes_height /= 2;
  }
  if (!pass->job->stream->capabilities.many_registers)
    fit_few_registers (pass, tuning);

  for (;;) {
    const ClfTile tile = tile_of (tuning);
    if (clf_tile_fits (&tile, pass))
      return TRUE;
    if (tile.group <= 16)
      return FALSE;
    if (tile.width > 2 * tile.height || tuning->items_y == 1)
      tuning->items_x /= 2;
    else
      tuning->items_y /= 2;
  }
}

static gboolean
fits (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean too_long = pass->args.window_size > MAX_THIN_SIZE
      ? window->rx > MAX_FOLDED_RX || window->ry > MAX_FOLDED_RY
      : MAX (window->rx, window->ry) > MAX_THIN_RADIUS;

  if (pass->percentile > 0 && too_long)
    return FALSE;
  return tune (pass, &(Tuning){ 0 });
}

/* Returns how many in eight of the maxima to derive; see ClfNetwork. They make
 * the code longer, and that of a large window already fills the instruction
 * cache. */
static guint
count_derived (const ClfPass *pass)
{
  const guint size = pass->args.window_size;

  if (pass->job->stream->capabilities.sm < CLF_SM_FAST_MULTIPLY ||
      pass->percentile == 0)
    return 0;
  return size <= 25 ? 6 : size <= 121 ? 5 : 0;
}

/* Returns whether the kernel can finish its results from the keys in its tile.
 * The keys of floats have the right order, but not the right differences. */
static gboolean
keeps_centres (const ClfPass *pass)
{
  return pass->src.mem == pass->job->src.mem &&
      (pass->args.finish == CLF_FINISH_HOLES ||
          (pass->args.finish == CLF_FINISH_THRESHOLD &&
              pass->job->format.type != CLF_SAMPLE_F32));
}

static gboolean
launch (const ClfPass *pass)
{
  Tuning tuning;

  tune (pass, &tuning);

  const ClfTile tile = tile_of (&tuning);
  ClfSource source = clf_tile_source (&tile, pass, &kind);
  clf_source_define (&source, "FOLDED", tuning.folded);
  clf_source_define (&source, "DERIVED", count_derived (pass));
  clf_source_define (&source, "KEEPS_CENTRES", keeps_centres (pass));
  clf_source_define (&source, "FILLS_HOLES",
      keeps_centres (pass) && pass->holes && pass->args.fill_holes);
  clf_network_define (&source, pass, tuning.item_height, tuning.holes_height);

  const ClfProgram *program = clf_stream_prefer (pass->job->stream, &source);
  if (program)
    clf_tile_launch (&tile, pass, program);
  return program != NULL;
}

const ClfAlgorithm clf_gpu_network = {
  .launch = launch, .specialised = TRUE, .takes_joined = TRUE, .fits = fits
};
