/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "select.h"

#include "network.h"

/* Sliding histograms of bytes need no sort, and so overtake sooner. */
#define MAX_GPU_BYTE_AREA 169

#define CPU_TILE_BYTES 1024
/* Smaller windows cost so little that staging their rows would show. */
#define MAX_DIRECT_AREA 25
#define DIRECT_TILE_BYTES 4096
#define CPU_TILE_HEIGHT 64
#define CPU_VECTOR_BYTES 32

/* The best found for windows up to `area`; larger ones get no network. */
typedef struct {
  guint area;
  guint item_height;
  guint items_x, items_y;
  guint derived_share;
} Tuning;

static const Tuning gpu_plain[] = {
  { 9, 4, 32, 4, 8 },
  { 25, 4, 32, 8, 6 },
  { 49, 4, 32, 8, 4 },
  { 81, 4, 32, 8, 5 },
  { 121, 4, 32, 8, 3 },
  { 169, 2, 32, 8, 3 },
  { 225, 4, 32, 4, 2 },
  { 0 },
};
static const Tuning gpu_holes[] = {
  { 81, 2, 32, 4, 4 },
  { 169, 1, 32, 8, 4 },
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
    .holes = (gboolean) clf_source_get (source, "RANKS_AMONG_HOLES"),
  };

  clf_network_write (&network, text);
}

static const ClfSourceKind gpu_kind = { { "order.cl", "words_gpu.cl",
                                            "quads_gpu.cl", "tile_gpu.cl",
                                            "emit_gpu.cl", "network_gpu.cl" },
  sizeof (ClfOrderArgs), generate };
static const ClfSourceKind cpu_kind = { { "order.cl", "rows_cpu.cl",
                                            "network_cpu.cl" },
  sizeof (ClfOrderArgs), generate };

/* Holes have the highest keys, so they leave the lowest rank where it is. */
static gboolean
ranks_among_holes (const ClfPass *pass)
{
  return pass->holes && pass->percentile > 0;
}

static const ClfKernels *
prefer_network (const ClfPass *pass, ClfSource *source, const Tuning *tuning)
{
  const gboolean holes = ranks_among_holes (pass);
  const guint size = holes ? clf_network_window_size (&pass->args.window) : 0;

  clf_source_define (source, "SHAPE", pass->args.window.shape);
  clf_source_define (source, "ITEM_HEIGHT", tuning->item_height);
  clf_source_define (source, "PERCENTILE", pass->percentile);
  clf_source_define (source, "DERIVED_SHARE", tuning->derived_share);
  clf_source_define (source, "RANKS_AMONG_HOLES", holes);
  clf_source_define (source, "WINDOW_SIZE", size);
  clf_source_define (source, "RANK_FACTOR",
      clf_network_rank_factor (size, pass->percentile));
  return clf_stream_prefer (pass->job->stream, source);
}

static gboolean
select_on_gpu (const ClfPass *pass, Tuning tuning)
{
  const ClfTraits *traits = &pass->job->stream->traits;
  ClfTile tile;

  /* Only NVIDIA is known to have multipliers to spare. */
  if (!traits->ptx)
    tuning.derived_share = 0;
  for (;;) {
    tile = (ClfTile){ 4 * tuning.items_x, tuning.item_height * tuning.items_y,
      tuning.items_x * tuning.items_y };
    if (clf_pass_tile_fits (pass, &tile))
      break;
    if (tile.group <= 16)
      return FALSE;
    if (tile.width > 2 * tile.height || tuning.items_y == 1)
      tuning.items_x /= 2;
    else
      tuning.items_y /= 2;
  }

  ClfSource source = clf_pass_tile_source (pass, &gpu_kind, &tile);
  const ClfKernels *kernels = prefer_network (pass, &source, &tuning);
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
  const guint vector = CPU_VECTOR_BYTES / bytes;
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
  const ClfKernels *kernels = prefer_network (pass, &source, tuning);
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

gboolean
clf_select_by_network (const ClfPass *pass)
{
  const ClfTraits *traits = &pass->job->stream->traits;
  const guint *override = traits->tile_override;
  const guint area = clf_window_area (&pass->args.window);
  const Tuning *tuning;

  if (traits->cpu_shape)
    tuning = ranks_among_holes (pass) ? cpu_holes : cpu_plain;
  else if (pass->percentile == 0)
    tuning = gpu_extreme;
  else
    tuning = ranks_among_holes (pass) ? gpu_holes : gpu_plain;
  while (tuning->area && tuning->area < area)
    tuning++;
  if (!tuning->area ||
      (!traits->cpu_shape && pass->percentile > 0 &&
          pass->job->format.type == CLF_SAMPLE_U8 && area > MAX_GPU_BYTE_AREA))
    return FALSE;

  const Tuning chosen = override[0]
      ? (Tuning){ area, override[0], override[1], override[2], override[3] }
      : *tuning;
  return traits->cpu_shape ? select_on_cpu (pass, &chosen)
                           : select_on_gpu (pass, chosen);
}
