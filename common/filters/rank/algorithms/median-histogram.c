/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds any rank of any window on a GPU, with histograms that slide down the
 * columns. */

#include "filters/rank/algorithms/algorithms.h"

#define MAX_BATCH_BYTES ((gsize) 208 << 20)
#define MAX_PAIRS 32

/* A work-item fills its histograms, and then slides down this many rows. */
#define MAX_ITEM_HEIGHT 64
#define MIN_ITEM_HEIGHT 8
/* This many work-groups' histograms fit in an H100's compute unit. */
#define GROUPS_PER_UNIT 6

static const ClfSourceKind kind = { "rank/sliding/slide.cl",
  sizeof (ClfRankArgs), NULL };

/* Windows up to `max_radius` get tiles of `side` outputs. A larger tile spends
 * less on its halo, but has larger buckets to search. */
typedef struct {
  guint max_radius;
  guint side;
} Tiling;

static const Tiling byte_tilings[] = { { CLF_MAX_MEDIAN_RADIUS, 256 } };
static const Tiling deep_tilings[] = { { 19, 64 }, { 79, 128 },
  { CLF_MAX_MEDIAN_RADIUS, 192 } };

/* Returns the size of the work-group that sorts a tile. Large tiles are few,
 * so they get more work-items where the device is known to allow that. Floats
 * are the slowest to sort. */
static guint
sorting_group (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;

  if (capabilities->nvidia && capabilities->local_bytes >= 48 << 10 &&
      job->format.type != CLF_SAMPLE_U8)
    return job->format.type == CLF_SAMPLE_F32 ? 1024 : 512;
  return MIN (capabilities->group_size, capabilities->local_bytes / 128);
}

/* Returns the size of a work-group that slides. Each work-item has its
 * histograms in local memory, and the tables of the window's shape take less
 * room than three more. */
static guint
sliding_pairs (const ClfCapabilities *capabilities)
{
  guint pairs = MIN (MAX_PAIRS, capabilities->group_size);

  while (pairs > 1 &&
      sizeof (cl_uint) * CLF_BUCKETS * (pairs + 3) > capabilities->local_bytes)
    pairs /= 2;
  return pairs;
}

static guint
search_side (const ClfCapabilities *capabilities)
{
  return 1U << (g_bit_storage (capabilities->group_size) - 1) / 2;
}

static const ClfProgram *
require (const ClfJob *job)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const gsize counters = capabilities->local_bytes / sizeof (cl_uint);
  const guint bins = 1U << (g_bit_storage (counters * 2 / 3) - 1);
  ClfSource source = clf_job_source (job, &kind);

  clf_source_define (&source, "GROUP", sorting_group (job));
  clf_source_define (&source, "PAIRS", sliding_pairs (capabilities));
  clf_source_define (&source, "SEARCH_SIDE", search_side (capabilities));
  clf_source_define (&source, "BINS", MIN (8192, bins));
  return clf_stream_require (job->stream, &source);
}

/* Returns the rows that a work-item should slide down. A small frame takes
 * shorter slides, so that there are enough to fill the GPU. */
static guint
slide_rows (const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const ClfRankArgs *args = &pass->args;
  const guint groups_at_once = GROUPS_PER_UNIT *
      MAX (job->stream->device->info.compute_units, 1);
  const gsize strips = (gsize) clf_pass_count_lanes (pass) *
      clf_div_up (args->width, 2 * (gsize) MAX_PAIRS);
  const gsize rows = clf_div_up (strips * args->height, groups_at_once);

  return CLAMP (rows, MIN_ITEM_HEIGHT, MAX_ITEM_HEIGHT);
}

/* Sets the tiling in `args`, and returns the number of samples in a tile with
 * its halo. */
static guint
cut_into_tiles (const ClfPass *pass, ClfRankArgs *args)
{
  const Tiling *tiling = pass->job->format.type == CLF_SAMPLE_U8 ? byte_tilings
                                                                 : deep_tilings;

  while (tiling->max_radius < (guint) MAX (args->window.rx, args->window.ry))
    tiling++;
  args->tile_width = MIN (args->width, (cl_int) tiling->side);
  args->tile_height = (cl_int) clf_even_part (args->height, tiling->side, 1);
  args->item_height =
      (cl_int) clf_even_part (args->tile_height, slide_rows (pass), 1);
  args->pitch =
      (cl_int) clf_round_up (args->tile_width + 2 * args->window.rx, 8);
  args->tiles_x = (cl_int) clf_div_up (args->width, args->tile_width);
  args->n_tiles = args->tiles_x *
      (cl_int) clf_div_up (args->height, args->tile_height);
  return args->pitch * (args->tile_height + 2 * args->window.ry);
}

/* Returns the size of the layout in kernels/rank/sliding/tile_layout.cl. */
static guint
tile_bytes (const ClfRankArgs *args, gsize samples, guint sample_bytes)
{
  gsize bytes = CLF_SLIDING_HEADER_BYTES + CLF_SLIDING_BUCKET_BYTES (samples);

  if (sample_bytes > 1)
    bytes += samples * sizeof (cl_uint) +
        MAX (samples * CLF_SLIDING_SORT_BYTES (sample_bytes),
            sizeof (cl_uint) * args->pitch * args->tile_height);
  return clf_round_up (bytes, 128);
}

/* Estimates a tile's work, to keep launches short. Each column of a window
 * updates a histogram twice, at about four taps each, and a deep sample is then
 * searched for in its bucket. */
static gdouble
taps_per_tile (const ClfJob *job, const ClfRankArgs *args, guint samples)
{
  const gdouble taps = 8.0 * (2 * args->window.rx + 1) +
      (job->format.type == CLF_SAMPLE_U8 ? 0 : (gdouble) samples / CLF_BUCKETS);

  return taps * args->tile_width * args->tile_height;
}

/* The kernels find the other lanes from the first. */
static gboolean
launch (const ClfPass *pass)
{
  ClfRankArgs lanes[CLF_MAX_PLANES];
  const guint n_lanes = clf_pass_bind_lanes (pass, lanes);
  ClfRankArgs *args = &lanes[0];
  const ClfJob *job = pass->job;
  const ClfProgram *program = require (job);
  const guint bytes = clf_sample_bytes (&job->format);
  const guint pairs = sliding_pairs (&job->stream->capabilities);
  const guint side = search_side (&job->stream->capabilities);
  const guint samples = cut_into_tiles (pass, args);
  const gint n_tiles = (gint) n_lanes * args->n_tiles;

  args->scratch_bytes = tile_bytes (args, samples, bytes);

  const gdouble taps = taps_per_tile (job, args, samples);
  const guint most = clf_parts_per_launch (&job->stream->capabilities,
      MAX_BATCH_BYTES / args->scratch_bytes, taps);
  const gint batch = (gint) clf_even_part (n_tiles, most, 1);
  const guint groups_per_tile = bytes == 1 ? clf_div_up (samples, 8192) : 1;
  cl_mem scratch = clf_pass_scratch (pass, (gsize) batch * args->scratch_bytes);

  for (; args->first_tile < n_tiles; args->first_tile += batch) {
    const guint count = MIN (batch, n_tiles - args->first_tile);

    clf_stream_pace (job->stream, taps * count);
    clf_stream_launch (job->stream, program, "make_buckets",
        CLF_BUFFERS (pass->src.mem, scratch), args,
        CLF_GROUPS (count, groups_per_tile, 1));
    clf_stream_launch (job->stream, program, "slide",
        CLF_BUFFERS (scratch, pass->dst.mem, pass->src.mem), args,
        CLF_GROUPS (clf_div_up (args->tile_width, 2 * (gsize) pairs),
            clf_div_up (args->tile_height, args->item_height), count));
    if (bytes > 1)
      clf_stream_launch (job->stream, program, "search",
          CLF_BUFFERS (scratch, pass->dst.mem, pass->src.mem), args,
          CLF_GROUPS (clf_div_up (args->tile_width, side),
              clf_div_up (args->tile_height, side), count));
  }
  return TRUE;
}

const ClfAlgorithm clf_sliding_histograms = { .launch = launch,
  .require = require };
