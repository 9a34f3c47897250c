/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/median-histogram.h"

#define MAX_BATCH_BYTES ((gsize) 208 << 20)
#define SLIDING_HISTOGRAM_BYTES 512

static const ClfSourceKind sliding_kind = { "rank/sliding/slide.cl",
  sizeof (ClfOrderArgs), NULL };
static const ClfSourceKind columns_kind = { "rank/cpu/column_histograms.cl",
  sizeof (ClfOrderArgs), NULL };

/* Larger tiles spend less on their margins, but have fuller buckets. Each
 * work-item slides down a run of rows. */
typedef struct {
  guint reach; /* up to this radius */
  guint side, run;
} Tiling;

static const Tiling byte_tilings[] = { { CLF_MAX_MEDIAN_RADIUS, 256, 64 } };
static const Tiling deep_tilings[] = { { 23, 64, 32 }, { 40, 96, 32 },
  { 79, 128, 32 }, { CLF_MAX_MEDIAN_RADIUS, 192, 48 } };
static const Tiling cpu_tilings[] = { { 23, 64, 64 }, { 79, 96, 96 },
  { CLF_MAX_MEDIAN_RADIUS, 128, 128 } };

/* There is one work-group to a tile, and large tiles are few. */
static guint
sorting_group (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;

  if (capabilities->cpu_shape)
    return 1;
  if (capabilities->nvidia && capabilities->local_bytes >= 48 << 10 &&
      job->format.type != CLF_SAMPLE_U8)
    return 1024;
  return MIN (capabilities->group_size, capabilities->local_bytes / 128);
}

static guint
sliding_columns (const ClfCapabilities *capabilities)
{
  guint columns = MIN (32, capabilities->group_size);

  while (columns > 1 &&
      (gsize) (columns + 1) * SLIDING_HISTOGRAM_BYTES >
          capabilities->local_bytes)
    columns /= 2;
  return capabilities->cpu_shape ? 1 : columns;
}

static const ClfProgram *
require_sliding (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const gsize local_words = capabilities->local_bytes / sizeof (cl_uint);
  const guint bins = 1U << (g_bit_storage (local_words * 3 / 4) - 1);
  ClfSource source = clf_job_source (job, &sliding_kind);

  clf_source_define (&source, "GROUP", sorting_group (job));
  clf_source_define (&source, "COLUMNS", sliding_columns (capabilities));
  clf_source_define (&source, "BINS",
      MIN (capabilities->cpu_shape ? 65536 : 8192, bins));
  return clf_stream_require (job->stream, &source);
}

static void
slide_lane (const ClfPass *pass, const ClfProgram *kernels, ClfOrderArgs *args)
{
  ClfStream *stream = pass->job->stream;
  /* A bucket; for deep samples also a position, and room to sort in. */
  const guint bytes_per_sample[] = { 1, 7,
    stream->capabilities.cpu_shape ? 21 : 13 };
  const ClfSampleType type = pass->job->format.type;
  const guint *override = stream->capabilities.tile_override;
  const guint columns = sliding_columns (&stream->capabilities);
  const guint reach = MAX (args->window.rx, args->window.ry);
  const Tiling *tiling = stream->capabilities.cpu_shape ? cpu_tilings
      : type == CLF_SAMPLE_U8                           ? byte_tilings
                                                        : deep_tilings;

  while (tiling->reach < reach)
    tiling++;
  args->tile_width = (cl_int) MIN ((guint) args->width,
      override[0] ? override[1] : tiling->side);
  args->tile_height = (cl_int) clf_even_part (args->height,
      override[0] ? override[2] : tiling->side, 1);
  args->run = (cl_int) clf_even_part (args->tile_height,
      override[0] ? override[3] : tiling->run, 1);
  args->pitch =
      (cl_int) clf_round_up (args->tile_width + 2 * args->window.rx, 8);
  args->tiles_x = (cl_int) clf_div_up (args->width, args->tile_width);

  const gsize samples = (gsize) args->pitch *
      (args->tile_height + 2 * args->window.ry);
  args->slab_bytes = clf_round_up (samples * bytes_per_sample[type] + 64, 128);

  const guint n_tiles = args->tiles_x *
      clf_div_up (args->height, args->tile_height);
  const guint batch =
      clf_even_part (n_tiles, MAX_BATCH_BYTES / args->slab_bytes, 1);
  const guint sharers =
      type == CLF_SAMPLE_U8 && columns > 1 ? clf_div_up (samples, 8192) : 1;
  cl_mem scratch = clf_stream_scratch (stream,
      &clf_rank_state (pass->job)->work, (gsize) batch * args->slab_bytes);

  for (guint first = 0; first < n_tiles; first += batch) {
    const guint count = MIN (batch, n_tiles - first);
    args->first_tile = (cl_int) first;
    clf_stream_launch (stream, kernels, "make_buckets",
        CLF_BUFFERS (pass->src.mem, scratch), args,
        CLF_GROUPS (count, sharers, 1));
    clf_stream_launch (stream, kernels, "slide",
        CLF_BUFFERS (scratch, pass->dst.mem, pass->src.mem), args,
        CLF_GROUPS (clf_div_up (args->tile_width, columns),
            clf_div_up (args->tile_height, args->run), count));
  }
}

/* NULL unless the job is one of bytes on a CPU. */
static const ClfProgram *
require_columns (const ClfJob *job)
{
  const ClfSource source = clf_job_source (job, &columns_kind);
  const gboolean suits = job->stream->capabilities.cpu_shape &&
      job->format.type == CLF_SAMPLE_U8;

  return suits ? clf_stream_require (job->stream, &source) : NULL;
}

static void
add_up_columns (const ClfPass *pass, const ClfProgram *kernels,
    ClfOrderArgs *args)
{
  const ClfWindowArgs *window = &args->window;

  args->tile_width =
      (cl_int) clf_even_part (args->width, MAX (512, 8 * window->rx), 1);
  args->tile_height =
      (cl_int) clf_even_part (args->height, MAX (256, 8 * window->ry), 1);
  args->pitch = args->tile_width + 2 * window->rx + 1;
  clf_pass_launch_workers (pass, kernels, args, args->width,
      (gsize) args->pitch * (17 * 16 + 2 * window->ry + 2));
}

void
clf_histograms_require (const ClfJob *job)
{
  require_sliding (job);
  require_columns (job);
}

void
clf_select_by_histograms (const ClfPass *pass)
{
  const ClfProgram *columns = require_columns (pass->job);
  const gboolean by_columns = columns && !pass->holes &&
      pass->args.window.shape == CLF_SHAPE_BOX;
  ClfOrderArgs lanes[CLF_MAX_PLANES];

  for (guint i = 0, count = clf_pass_bind_lanes (pass, lanes); i < count; i++) {
    if (by_columns)
      add_up_columns (pass, columns, &lanes[i]);
    else
      slide_lane (pass, require_sliding (pass->job), &lanes[i]);
  }
}
