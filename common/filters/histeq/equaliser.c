/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/equaliser.h"

#include "filters/copy/copy.h"

/* This many of a GPU's work-items share a row. */
#define GPU_ITEMS_X 32

/* Each of a GPU's compute units maps about this many regions of a frame, or
 * more if they would get too tall. */
#define GPU_REGIONS_PER_UNIT 12
#define MAX_SPANS_PER_ITEM 16

/* A GPU counts each band of deep levels in work-groups of its own, if that
 * gives a work-item at most this many spans. */
#define MAX_SPANS_BY_BANDS 4

#define CPU_REGION_HEIGHT 8

/* CLAHE's survey skips rows, as long as it keeps this many. */
#define SURVEYED_ROWS 256

/* Each of a CPU's threads that counts deep levels takes up to 256 KiB. */
#define MAX_COUNTING_THREADS 16

static const ClfSourceKind kind = { "histeq/equalise.cl",
  sizeof (ClfHisteqArgs), NULL };

/* This says how a GPU's work-item loads a span of pixels at once. */
typedef struct {
  guint bytes; /* 0 if it cannot */
  guint places; /* each channel's place in a pixel, two bits each */
  guint planes; /* the planes that those bytes hold */
} SpanAccess;

static SpanAccess
find_span_access (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfCluster cluster = clf_cluster (job, clf_first_plane (set->planes));
  const guint step = set->first->step;
  const guint sample_bytes = clf_sample_bytes (&job->format);
  SpanAccess access = { .planes = cluster.planes };
  guint bits = 0;

  for (guint i = 0, channel = 0; i < job->n_planes; i++) {
    if (!(set->planes & 1U << i))
      continue;

    const ClfRows src = clf_cluster_rows (job, &job->src, i);
    const ClfRows dst = clf_cluster_rows (job, &job->dst, i);
    bits |= src.offset | dst.offset | (guint) (src.stride | dst.stride);
    access.places |= (job->src.planes[i].offset - src.offset) / sample_bytes
        << 2 * channel++;
  }

  /* An interleaved row has to end with a whole span, and hold every channel. */
  const gboolean whole = bits % 16 == 0 && step != 3 &&
      cluster.samples == set->first->width * step &&
      cluster.samples * sample_bytes % 16 == 0 &&
      !(set->planes & ~cluster.planes);
  if (job->stream->capabilities.cpu_shape || bits % 4 || (step > 1 && !whole))
    return (SpanAccess){ 0 };
  access.bytes = bits % 16 ? 4 : 16;
  return access;
}

static void
require_program (ClfEqualiser *eq, guint channels, const SpanAccess *access)
{
  const ClfCapabilities *capabilities = &eq->job->stream->capabilities;
  const gboolean cpu = capabilities->cpu_shape;
  const guint group = cpu ? 1 : capabilities->group_size;
  const guint pixel_bytes = clf_sample_bytes (&eq->job->format) *
      eq->args.planes.step;
  const guint local_words = 1U
      << (g_bit_storage (capabilities->local_bytes / sizeof (cl_uint) - 1) - 1);
  ClfSource source = clf_job_source (eq->job, &kind);

  eq->span = cpu ? 8 : MAX (access->bytes / pixel_bytes, 1);
  eq->group = group;
  eq->band = MIN (local_words, eq->n_levels);
  /* Fewer work-groups have fewer counts to add up. */
  eq->large_group = capabilities->nvidia && group == 256 ? 1024 : group;
  /* Many levels go quickest with a work-item for each. */
  eq->block = eq->n_levels > CLF_BLOCK_LEVELS && group == CLF_SMALL_BLOCK_LEVELS
      ? CLF_SMALL_BLOCK_LEVELS
      : MIN (eq->n_levels, CLF_BLOCK_LEVELS);
  eq->has_one_launch = capabilities->groups_can_wait && !cpu && channels == 1 &&
      eq->job->format.type == CLF_SAMPLE_U8;
  /* A deep pixel waits for its cell, and a span would wait for one cell after
   * the other. */
  eq->cells_by_pixels = !cpu && channels == 1 && eq->args.planes.step == 1 &&
      eq->job->format.type != CLF_SAMPLE_U8;
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "LARGE_GROUP", eq->large_group);
  clf_source_define (&source, "CHANNELS", channels);
  clf_source_define (&source, "STEP", eq->args.planes.step);
  clf_source_define (&source, "SPAN", eq->span);
  clf_source_define (&source, "ALIGNED_SPANS", access->bytes > 0);
  clf_source_define (&source, "CHANNEL_PLACES", access->places);
  clf_source_define (&source, "ITEMS_X", MIN (group, GPU_ITEMS_X));
  clf_source_define (&source, "BAND", eq->band);
  clf_source_define (&source, "MOVING_BINS", eq->moves_bins);
  clf_source_define (&source, "BLOCK", eq->block);
  clf_source_define (&source, "CELLS_BY_PIXELS", eq->cells_by_pixels);
  clf_source_define (&source, "ONE_LAUNCH", eq->has_one_launch);
  eq->program = clf_stream_require (eq->job->stream, &source);
}

guint
clf_equaliser_prepare (ClfEqualiser *eq, const ClfChannelSet *set)
{
  const SpanAccess access = find_span_access (eq->job, set);

  require_program (eq, set->count, &access);
  return set->planes | access.planes;
}

static void
launch (const ClfEqualiser *eq, const gchar *name, const cl_mem *buffers,
    const gsize *groups)
{
  clf_stream_launch (eq->job->stream, eq->program, name, buffers, &eq->args,
      groups);
}

static gsize
count_spans (const ClfEqualiser *eq)
{
  return clf_div_up ((gsize) eq->args.tile_width * eq->args.tile_height,
      eq->span);
}

/* Returns how many work-groups of this size fill the device. */
static guint
fill_device (const ClfEqualiser *eq, guint group)
{
  /* Wide spans and large groups keep a compute unit busy with fewer groups. */
  const guint per_unit = group > eq->group ? 1 : eq->span == 16 ? 2 : 4;

  return eq->job->stream->device->info.compute_units * per_unit;
}

/* Returns how many work-groups share a tile. Together they fill the device, if
 * that leaves each of them enough to do. */
static guint
count_slices (const ClfEqualiser *eq, guint group)
{
  const guint n_tiles = eq->args.tiles_x * eq->args.tiles_y;
  const gsize most = count_spans (eq) / (2 * (gsize) eq->group);

  return CLAMP (fill_device (eq, group) / n_tiles, 1,
      CLAMP (most, 1, CLF_MAX_SLICES));
}

/* PoCL gives its first thread two work-groups, so there is a spare one. */
static guint
most_cpu_groups (const ClfStream *stream)
{
  return MIN (stream->device->info.compute_units, MAX_COUNTING_THREADS) + 1;
}

gsize
clf_equaliser_count_bytes (const ClfEqualiser *eq, guint n_tiles)
{
  const ClfStream *stream = eq->job->stream;
  const guint n_copies =
      stream->capabilities.cpu_shape ? most_cpu_groups (stream) : 1;
  const guint level_counts = eq->n_levels > eq->block
      ? eq->n_levels * n_copies
      : CLF_COUNTS (eq->n_levels, 1);

  return MAX (level_counts, CLF_COUNTS (CLF_TILE_BINS, n_tiles)) *
      sizeof (cl_uint);
}

/* Returns how many work-groups count the levels on a CPU. Each has to count
 * more pixels than it has counters to add up. */
static guint
count_cpu_groups (const ClfEqualiser *eq)
{
  const gsize pixels = (gsize) eq->args.tile_width * eq->args.tile_height;

  return CLAMP (pixels / MAX (2 * eq->n_levels, 8192), 1,
      most_cpu_groups (eq->job->stream));
}

/* Returns how many work-groups count more than one block of levels on a GPU,
 * and sets `n_bands` if each of them takes one band. */
static guint
plan_deep_count (ClfEqualiser *eq)
{
  const guint n_bands = eq->n_levels / eq->band;
  const guint slices = MIN (count_slices (eq, eq->large_group),
      fill_device (eq, eq->large_group) / n_bands);

  if (!eq->job->stream->capabilities.bands_at_once ||
      count_spans (eq) > (gsize) slices * eq->large_group * MAX_SPANS_BY_BANDS)
    return count_slices (eq, eq->large_group);
  eq->args.n_bands = (cl_int) n_bands;
  return slices * n_bands;
}

static void
compute_blocks (const ClfEqualiser *eq, const gchar *name, guint n_blocks)
{
  launch (eq, name, CLF_BUFFERS (eq->mapping), CLF_GROUPS (n_blocks, 1, 1));
}

/* Counts the levels of the only tile, surveys them, and makes the global
 * method's table. */
static void
survey (ClfEqualiser *eq, gboolean with_curves)
{
  ClfHisteqArgs *args = &eq->args;
  const guint n_blocks = eq->n_levels / eq->block;
  guint groups;

  if (eq->job->stream->capabilities.cpu_shape)
    groups = count_cpu_groups (eq);
  else if (n_blocks > 1)
    groups = plan_deep_count (eq);
  else
    groups = count_slices (eq, eq->group);
  args->n_copies = (cl_int) groups;
  args->is_surveyed = with_curves || eq->smooths;
  args->makes_curves = with_curves;
  launch (eq, "count_levels",
      CLF_BUFFERS (eq->job->src.mem, eq->counts, eq->mapping),
      CLF_GROUPS (groups, 1, 1));
  if (n_blocks > 1)
    launch (eq, "sum_counts", CLF_BUFFERS (eq->counts, eq->mapping),
        CLF_GROUPS (n_blocks, 1, 1));
  if (args->is_surveyed)
    compute_blocks (eq, "survey_scene", with_curves ? n_blocks : 1);
  if (with_curves)
    compute_blocks (eq, "make_curves", n_blocks);
  /* Without a survey, the count has made a table of one block itself. */
  if (!args->is_clahe && (args->is_surveyed || n_blocks > 1))
    compute_blocks (eq, "make_table", n_blocks);
}

static void
apply (ClfEqualiser *eq, const gchar *name, guint span)
{
  const ClfStream *stream = eq->job->stream;
  const ClfChannels *planes = &eq->args.planes;
  guint across = 1;
  guint rows = CPU_REGION_HEIGHT;

  if (!stream->capabilities.cpu_shape) {
    const guint items_y = clf_div_up (eq->group, GPU_ITEMS_X);
    const guint regions = stream->device->info.compute_units *
        GPU_REGIONS_PER_UNIT;

    across = clf_div_up (planes->width, (gsize) eq->group / items_y * span);
    const gsize steps =
        clf_div_up ((gsize) across * clf_div_up (planes->height, items_y),
            regions);
    rows = items_y * MIN (steps, MAX_SPANS_PER_ITEM);
  }
  eq->args.region_height = (cl_int) rows;
  launch (eq, name,
      CLF_BUFFERS (eq->job->src.mem, eq->job->dst.mem, eq->mapping),
      CLF_GROUPS (across, clf_div_up (planes->height, rows), 1));
}

/* Clips one axis of the region to the frame, but keeps at least one pixel. */
static void
clip_region (guint start, guint size, gint limit, cl_int *first, cl_int *count)
{
  *first = (cl_int) MIN (start, (guint) limit - 1);
  *count = (cl_int) MIN (size ? size : G_MAXUINT, (guint) (limit - *first));
}

void
clf_equalise_globally (ClfEqualiser *eq, const ClfRegion *region)
{
  ClfHisteqArgs *args = &eq->args;
  const guint fields = eq->job->interlaced ? 2 : 1;
  const gboolean deep = eq->job->format.type != CLF_SAMPLE_U8;
  const gboolean clips_by_share = deep && args->clip_limit;

  clip_region (region->x, region->width, args->planes.width, &args->left,
      &args->tile_width);
  clip_region (region->y / fields, clf_div_up (region->height, fields),
      args->planes.height, &args->top, &args->tile_height);
  if (eq->has_one_launch && !eq->smooths && args->linearity == 0) {
    launch (eq, "count_and_apply",
        CLF_BUFFERS (eq->job->src.mem, eq->job->dst.mem, eq->counts,
            eq->mapping),
        CLF_GROUPS (count_slices (eq, eq->group), 1, 1));
  } else {
    survey (eq, clips_by_share || args->linearity > 0);
    apply (eq, "apply_table", eq->span);
  }
}

static void
survey_some_rows (ClfEqualiser eq, gboolean with_curves)
{
  ClfChannels *planes = &eq.args.planes;
  const gint step = MAX (planes->height / SURVEYED_ROWS, 1);

  for (guint i = 0; i < G_N_ELEMENTS (planes->src); i++)
    planes->src[i].stride *= step;
  eq.args.tile_width = planes->width;
  eq.args.tile_height = planes->height = planes->height / step;
  survey (&eq, with_curves);
}

void
clf_equalise_tiles (ClfEqualiser *eq, gint tiles_x, gint tiles_y)
{
  ClfHisteqArgs *args = &eq->args;
  const gint width = args->planes.width;
  const gint height = args->planes.height;
  const gboolean needs_curves = eq->moves_bins || args->linearity > 0;

  if (needs_curves || eq->smooths)
    survey_some_rows (*eq, needs_curves);

  /* As in OpenCV, tiles grow along both axes if either does not divide. */
  const gboolean grows = width % tiles_x || height % tiles_y;
  args->tiles_x = tiles_x;
  args->tiles_y = tiles_y;
  args->tile_width = width / tiles_x + grows;
  args->tile_height = height / tiles_y + grows;
  launch (eq, "count_tiles",
      CLF_BUFFERS (eq->job->src.mem, eq->counts, eq->mapping),
      CLF_GROUPS (count_slices (eq, eq->group), tiles_x, tiles_y));
  apply (eq, "apply_cells", eq->cells_by_pixels ? 1 : eq->span);
}
