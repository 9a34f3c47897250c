/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/network/launch.h"

#include "filters/rank/network/generate.h"

#define CPU_TILE_BYTES 1024
/* Smaller windows cost so little that staging their rows would show. */
#define MAX_DIRECT_AREA 25
#define DIRECT_TILE_BYTES 4096
#define CPU_TILE_HEIGHT 64

/* Long, thin windows run out of a GPU's registers sooner. */
#define THIN_RADIUS 12
#define MAX_THIN_SIZE 121

/* Without these, other methods are faster. */
enum { NEEDS_DEEP = 1, NEEDS_PAIRS = 2 };

/* The best found for windows up to `size`: in samples for a rank on a GPU, and
 * otherwise the area around them. Larger ones get no network. */
typedef struct {
  guint size;
  guint item_height;
  guint items_x, items_y;
  guint derived_share;
  guint holes_height; /* if less: a network for holes takes more registers */
  guint needs;
} Tuning;

static const Tuning gpu_plain[] = {
  { 9, 4, 32, 4, 8 },
  { 25, 4, 32, 4, 6 },
  { 49, 4, 32, 8, 4 },
  { 81, 4, 32, 8, 5 },
  { 121, 4, 32, 8, 3 },
  { 169, 2, 32, 8, 3 },
  { 177, 2, 32, 4, 2 },
  { 225, 2, 32, 4, 0, .needs = NEEDS_DEEP },
  { 293, 2, 32, 4, 0, .needs = NEEDS_DEEP | NEEDS_PAIRS },
  { 0 },
};
static const Tuning gpu_balanced[] = {
  { 25, 4, 32, 4, 6 },
  { 49, 4, 32, 4, 4, 2 },
  { 81, 4, 32, 4, 5, 2 },
  { 121, 2, 32, 4, 4 },
  { 169, 2, 32, 8, 3, 1 },
  { 225, 2, 32, 4, 0, 1, NEEDS_DEEP },
  { 0 },
};
static const Tuning gpu_holes[] = {
  { 81, 2, 32, 4, 4 },
  { 121, 2, 32, 8, 3, 1 },
  { 0 },
};
static const Tuning gpu_cross[] = {
  { 5, 4, 32, 4, 8 },
  { 17, 4, 32, 8, 5 },
  { 65, 2, 32, 8, 4 },
  { 97, 1, 32, 8, 4, .needs = NEEDS_DEEP },
  { 0 },
};
static const Tuning gpu_cross_holes[] = {
  { 17, 2, 32, 4, 4 },
  { 37, 2, 32, 4, 4, 1 },
  { 49, 1, 32, 8, 3 },
  { 65, 1, 32, 8, 3, .needs = NEEDS_DEEP },
  { 0 },
};
static const Tuning gpu_extreme[] = { { 1089, 4, 32, 4, 0 }, { 0 } };
static const Tuning cpu_plain[] = { { 9, 4 }, { 225, 8 }, { 0 } };
static const Tuning cpu_holes[] = { { 169, 4 }, { 0 } };

static void
generate (const ClfSource *source, GString *text)
{
  const ClfNetwork network = {
    .window = {
      .rx = (cl_int) clf_source_get (source, "RX"),
      .ry = (cl_int) clf_source_get (source, "RY"),
      .shape = clf_source_get (source, "SHAPE"),
    },
    .tile_width = clf_source_get (source, "CPU_SHAPE") ? 1 : 4,
    .tile_height = clf_source_get (source, "ITEM_HEIGHT"),
    .percentile = clf_source_get (source, "PERCENTILE"),
    .derived_share = clf_source_get (source, "DERIVED_SHARE"),
    .holes_height = clf_source_get (source, "HOLES_HEIGHT"),
  };

  clf_network_write (&network, text);
}

static const ClfSourceKind gpu_kind = { "rank/gpu/network.cl",
  sizeof (ClfOrderArgs), generate };
static const ClfSourceKind cpu_kind = { "rank/cpu/network.cl",
  sizeof (ClfOrderArgs), generate };

/* Holes have the highest keys, so they leave the lowest rank where it is. */
static gboolean
ranks_among_holes (const ClfPass *pass)
{
  return pass->holes && pass->percentile > 0;
}

static const ClfProgram *
prefer_network (const ClfPass *pass, ClfSource *source, const Tuning *tuning)
{
  const gboolean holes = ranks_among_holes (pass);
  const guint size = holes ? pass->args.window_size : 0;

  clf_source_define (source, "SHAPE", pass->args.window.shape);
  clf_source_define (source, "ITEM_HEIGHT", tuning->item_height);
  clf_source_define (source, "PERCENTILE", pass->percentile);
  clf_source_define (source, "DERIVED_SHARE", tuning->derived_share);
  clf_source_define (source, "RANKS_AMONG_HOLES", holes);
  clf_source_define (source, "HOLES_HEIGHT",
      !holes                     ? 0
          : tuning->holes_height ? tuning->holes_height
                                 : tuning->item_height);
  clf_source_define (source, "BALANCED",
      clf_network_balances (&pass->args.window, pass->percentile));
  clf_source_define (source, "WINDOW_SIZE", size);
  clf_source_define (source, "RANK_FACTOR",
      clf_network_rank_factor (size, pass->percentile));
  return clf_stream_prefer (pass->job->stream, source);
}

static ClfTile
gpu_tile (const Tuning *tuning)
{
  return (ClfTile){ 4 * tuning->items_x, tuning->item_height * tuning->items_y,
    tuning->items_x * tuning->items_y };
}

static gboolean
shrink_to_fit (const ClfPass *pass, Tuning *tuning)
{
  for (;;) {
    const ClfTile tile = gpu_tile (tuning);
    if (clf_pass_tile_fits (pass, &tile))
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
select_on_gpu (const ClfPass *pass, Tuning tuning)
{
  const ClfTile tile = gpu_tile (&tuning);
  ClfSource source = clf_pass_tile_source (pass, &gpu_kind, &tile);

  /* Only NVIDIA is known to have multipliers to spare. */
  if (!pass->job->stream->capabilities.ptx)
    tuning.derived_share = 0;

  const ClfProgram *kernels = prefer_network (pass, &source, &tuning);
  if (kernels)
    clf_pass_launch_tiles (pass, kernels, &tile);
  return kernels != NULL;
}

/* And results need no more than storing. */
static gboolean
samples_are_keys (const ClfPass *pass)
{
  const ClfFormat *format = &pass->job->format;

  return !pass->args.finish && !pass->holes && !format->swapped &&
      !format->shift && pass->args.lanes + 1 == 1U << pass->args.step;
}

static gboolean
select_on_cpu (const ClfPass *pass, const Tuning *tuning)
{
  const ClfWindowArgs *window = &pass->args.window;
  const guint bytes = clf_sample_bytes (&pass->job->format);
  const guint vector = CLF_VECTOR_BYTES / bytes;
  const gboolean direct = clf_window_area (window) <= MAX_DIRECT_AREA &&
      samples_are_keys (pass);
  const guint widest = (tuning->items_x ? tuning->items_x
                               : direct ? DIRECT_TILE_BYTES
                                        : CPU_TILE_BYTES) /
      bytes;
  const gsize pitch = widest +
      2 * clf_round_up ((gsize) window->rx * pass->args.step, vector) +
      2 * (gsize) vector;
  ClfSource source = clf_job_source (pass->job, &cpu_kind);

  clf_source_define (&source, "VECTOR_KEYS", 1);
  clf_source_define (&source, "DIRECT", direct);
  clf_source_define (&source, "REVERSED", direct && pass->args.pick);
  clf_source_define (&source, "STEP", pass->args.step);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "PITCH", (gintptr) pitch);
  const ClfProgram *kernels = prefer_network (pass, &source, tuning);
  if (!kernels)
    return FALSE;

  ClfOrderArgs args = clf_pass_bind (pass);
  args.tile_width = (cl_int) clf_even_part (args.row_samples, widest, vector);
  args.tile_height = (cl_int) clf_even_part (args.height,
      tuning->items_y ? tuning->items_y : CPU_TILE_HEIGHT, tuning->item_height);
  clf_pass_launch_workers (pass, kernels, &args, args.row_samples,
      (args.tile_height + 2 * window->ry + tuning->item_height + 1) * pitch *
          bytes);
  return TRUE;
}

static const Tuning *
tuning_table (const ClfPass *pass)
{
  const ClfWindowArgs *window = &pass->args.window;
  const gboolean holes = ranks_among_holes (pass);

  if (pass->job->stream->capabilities.cpu_shape)
    return holes ? cpu_holes : cpu_plain;
  if (pass->percentile == 0)
    return gpu_extreme;
  if (window->shape == CLF_SHAPE_CROSS)
    return holes ? gpu_cross_holes : gpu_cross;
  if (!holes)
    return gpu_plain;
  return clf_network_balances (window, pass->percentile) ? gpu_balanced
                                                         : gpu_holes;
}

static gboolean
find_tuning (const ClfPass *pass, Tuning *found)
{
  const ClfWindowArgs *window = &pass->args.window;
  const ClfCapabilities *capabilities = &pass->job->stream->capabilities;
  const guint *override = capabilities->tile_override;
  const gboolean gpu_rank = !capabilities->cpu_shape && pass->percentile > 0;
  const guint size = gpu_rank ? pass->args.window_size
                              : clf_window_area (window);
  const guint has = (pass->job->format.type != CLF_SAMPLE_U8 ? NEEDS_DEEP : 0) |
      (clf_job_is_paired (pass->job) ? NEEDS_PAIRS : 0);
  const Tuning *tuning = tuning_table (pass);

  while (tuning->size && tuning->size < size)
    tuning++;
  *found = *tuning;
  if (override[0])
    *found = (Tuning){ size, override[0], override[1], override[2], override[3],
      override[4] };
  else if (gpu_rank && size > MAX_THIN_SIZE &&
      MAX (window->rx, window->ry) > THIN_RADIUS)
    return FALSE;
  return found->size && !(found->needs & ~has) &&
      (capabilities->cpu_shape || shrink_to_fit (pass, found));
}

gboolean
clf_select_suits (const ClfPass *pass)
{
  return find_tuning (pass, &(Tuning){ 0 });
}

gboolean
clf_select_by_network (const ClfPass *pass)
{
  Tuning tuning;

  if (!find_tuning (pass, &tuning))
    return FALSE;
  return pass->job->stream->capabilities.cpu_shape
      ? select_on_cpu (pass, &tuning)
      : select_on_gpu (pass, tuning);
}
