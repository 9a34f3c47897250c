/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Equalises histograms, either globally or tile by tile (CLAHE). */

#include "filters/histeq/histeq.h"

#include <math.h>
#include <string.h>

#include "filters/copy/copy.h"
#include "filters/filters.h"
#include "filters/histeq/chroma.h"
#include "histeq/args.h"
#include "runtime/channel-sets.h"

#define DEFAULT_TILES 8
#define DEFAULT_CLAHE_CLIP_LIMIT 2

/* This many of a GPU's work-items share a row. */
#define GPU_ITEMS_X 32

/* Each of a GPU's compute units maps about this many regions of a frame, or
 * more if they would get too tall. */
#define GPU_REGIONS_PER_UNIT 12
#define MAX_SPANS_PER_ITEM 16

#define CPU_REGION_HEIGHT 8

/* CLAHE's survey skips rows, as long as it keeps this many. */
#define SURVEYED_ROWS 256

/* Each of a CPU's threads that counts deep levels takes up to 256 KiB. */
#define MAX_COUNTING_THREADS 16

G_STATIC_ASSERT (sizeof (ClfHisteqMapping) % sizeof (cl_float4) == 0);

static const ClfSourceKind kind = { "histeq/equalise.cl",
  sizeof (ClfHisteqArgs), NULL };

/* Smoothing starts afresh when any of these changes, because the old mapping
 * then has another layout, or leads to samples that are now holes. */
typedef struct {
  ClfSampleType type;
  guint depth, tiles_x, tiles_y;
  gboolean moves_bins;
  gint black, white;
  gfloat valid_min, valid_max;
} MappingKey;

typedef struct {
  ClfScratch memory;
  MappingKey key;
  ClfHistory history;
  gboolean has_quantiles;
} Mapping;

typedef struct {
  ClfScratch counts;
  Mapping mappings[2]; /* by field; a progressive frame uses the first */
  gboolean was_progressive;
} State;

static const ClfStateKind state_kind = { sizeof (State) };

typedef struct {
  const ClfJob *job;
  const ClfProgram *program;
  ClfHisteqArgs args;
  guint span; /* the pixels that a work-item takes at a time */
  guint group, large_group;
  guint n_levels;
  gboolean moves_bins;
  gboolean smooths; /* from the next frame on, if this is the first */
  cl_mem counts, mapping;
} Equaliser;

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
require_program (Equaliser *eq, guint channels, const SpanAccess *access)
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
  /* Fewer work-groups have fewer counts to add up. */
  eq->large_group = capabilities->nvidia && group == 256 ? 1024 : group;
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "LARGE_GROUP", eq->large_group);
  clf_source_define (&source, "CHANNELS", channels);
  clf_source_define (&source, "STEP", eq->args.planes.step);
  clf_source_define (&source, "SPAN", eq->span);
  clf_source_define (&source, "ALIGNED_SPANS", access->bytes > 0);
  clf_source_define (&source, "CHANNEL_PLACES", access->places);
  clf_source_define (&source, "ITEMS_X", MIN (group, GPU_ITEMS_X));
  clf_source_define (&source, "LOCAL_LEVELS", MIN (local_words, 65536));
  clf_source_define (&source, "MOVING_BINS", eq->moves_bins);
  eq->program = clf_stream_require (eq->job->stream, &source);
}

/* Gives the values of the first and the last level of floats. An end of the
 * valid range is open if no float lies beyond it. Returns FALSE if the range is
 * open and has nothing between 0 and 1. */
static gboolean
find_float_range (const ClfValidRange *valid, gdouble *low, gdouble *high)
{
  *low = valid->enabled ? valid->min : 0;
  *high = valid->enabled ? valid->max : 1;
  if (fabs (*low) < G_MAXFLOAT && fabs (*high) < G_MAXFLOAT)
    return TRUE;
  *low = fmax (*low, 0);
  *high = fmin (*high, 1);
  return *low < *high;
}

static void
set_float_levels (ClfHisteqArgs *args, const ClfValidRange *valid)
{
  gdouble low;
  gdouble high;

  find_float_range (valid, &low, &high);
  /* A range of one value still needs a unit that is not zero. */
  const gdouble width = high > low ? fmax (high - low, G_MINFLOAT)
                                   : fmax (fabs (low), 1);
  const gdouble scale = ldexp (1, CLAMP (-ilogb (width), -100, 100));
  args->scale = (gfloat) scale;
  args->inverse_scale = (gfloat) (1 / scale);
  args->origin = (gfloat) (low * scale);
  args->unit = (gfloat) (width * scale / (CLF_FLOAT_LEVELS - 1));
  args->white = args->last_valid = CLF_FLOAT_LEVELS - 1;
}

static void
set_integer_levels (ClfHisteqArgs *args, const ClfFormat *format)
{
  args->first_valid = (cl_int) args->planes.valid_min;
  args->last_valid = (cl_int) args->planes.valid_max;
  /* A valid sample must not turn into a hole. */
  args->black = CLAMP ((cl_int) clf_black_code (format), args->first_valid,
      args->last_valid);
  args->white = CLAMP ((cl_int) clf_white_code (format), args->first_valid,
      args->last_valid);
}

static void
launch (const Equaliser *eq, const gchar *name, const cl_mem *buffers,
    const gsize *groups)
{
  clf_stream_launch (eq->job->stream, eq->program, name, buffers, &eq->args,
      groups);
}

/* Returns how many work-groups share a tile. Together they fill the device, if
 * that leaves each of them enough to do. */
static guint
count_slices (const Equaliser *eq, guint group)
{
  const ClfHisteqArgs *args = &eq->args;
  const gsize spans = (gsize) args->tile_width * args->tile_height / eq->span;
  /* Wide spans and large groups keep a compute unit busy with fewer groups. */
  const guint per_unit = group > eq->group ? 1 : eq->span == 16 ? 2 : 4;
  const guint groups = eq->job->stream->device->info.compute_units * per_unit;

  return CLAMP (groups / (args->tiles_x * args->tiles_y), 1,
      MAX (spans / (2 * (gsize) eq->group), 1));
}

/* PoCL gives its first thread two work-groups, so there is a spare one. */
static guint
most_cpu_groups (const ClfStream *stream)
{
  return MIN (stream->device->info.compute_units, MAX_COUNTING_THREADS) + 1;
}

/* Returns how many work-groups count the levels on a CPU. Each has to count
 * more pixels than it has counters to add up. */
static guint
count_cpu_groups (const Equaliser *eq)
{
  const gsize pixels = (gsize) eq->args.tile_width * eq->args.tile_height;

  return CLAMP (pixels / MAX (2 * eq->n_levels, 8192), 1,
      most_cpu_groups (eq->job->stream));
}

static void
compute_blocks (const Equaliser *eq, const gchar *name, guint n_blocks)
{
  launch (eq, name, CLF_BUFFERS (eq->mapping), CLF_GROUPS (n_blocks, 1, 1));
}

/* Counts the levels of the only tile, surveys them, and makes the global
 * method's table. */
static void
survey (Equaliser *eq, gboolean with_curves)
{
  ClfHisteqArgs *args = &eq->args;
  const guint n_blocks = clf_div_up (eq->n_levels, CLF_BLOCK_LEVELS);
  const guint groups = eq->job->stream->capabilities.cpu_shape
      ? count_cpu_groups (eq)
      : count_slices (eq, n_blocks > 1 ? eq->large_group : eq->group);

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
apply (Equaliser *eq, const gchar *name)
{
  const ClfStream *stream = eq->job->stream;
  const ClfChannels *planes = &eq->args.planes;
  guint across = 1;
  guint rows = CPU_REGION_HEIGHT;

  if (!stream->capabilities.cpu_shape) {
    const guint items_y = clf_div_up (eq->group, GPU_ITEMS_X);
    const guint regions = stream->device->info.compute_units *
        GPU_REGIONS_PER_UNIT;

    across = clf_div_up (planes->width, (gsize) eq->group / items_y * eq->span);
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

static void
equalise_globally (Equaliser *eq, const ClfRegion *region)
{
  ClfHisteqArgs *args = &eq->args;
  const guint fields = eq->job->interlaced ? 2 : 1;
  const gboolean deep = eq->job->format.type != CLF_SAMPLE_U8;
  const gboolean clips_by_share = deep && args->clip_limit;

  clip_region (region->x, region->width, args->planes.width, &args->left,
      &args->tile_width);
  clip_region (region->y / fields, clf_div_up (region->height, fields),
      args->planes.height, &args->top, &args->tile_height);
  survey (eq, clips_by_share || args->linearity > 0);
  apply (eq, "apply_table");
}

static void
survey_some_rows (Equaliser eq, gboolean with_curves)
{
  ClfChannels *planes = &eq.args.planes;
  const gint step = MAX (planes->height / SURVEYED_ROWS, 1);

  for (guint i = 0; i < G_N_ELEMENTS (planes->src); i++)
    planes->src[i].stride *= step;
  eq.args.tile_width = planes->width;
  eq.args.tile_height = planes->height = planes->height / step;
  survey (&eq, with_curves);
}

static void
equalise_tiles (Equaliser *eq, gint tiles_x, gint tiles_y)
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
  apply (eq, "apply_cells");
}

/* A stream can mix progressive and interlaced frames. After a progressive one,
 * both fields go on from its mapping. */
static void
follow_interlacing (const ClfJob *job, State *state)
{
  ClfStream *stream = job->stream;
  const Mapping *first = &state->mappings[0];
  Mapping *second = &state->mappings[1];

  if (job->interlaced && state->was_progressive &&
      clf_stream_scratch (stream, &second->memory, first->memory.size)) {
    second->key = first->key;
    second->history = first->history;
    second->has_quantiles = first->has_quantiles;
    (void) clf_check (clEnqueueCopyBuffer (stream->queues.compute,
                          first->memory.mem, second->memory.mem, 0, 0,
                          first->memory.size, 0, NULL, NULL),
        "copy a mapping", &stream->error);
  }
  state->was_progressive = !job->interlaced;
}

/* Gets the memory, with this field's mapping. The global method has no tiles.
 */
static void
prepare_memory (Equaliser *eq, guint tiles_x, guint tiles_y)
{
  const ClfJob *job = eq->job;
  ClfHisteqArgs *args = &eq->args;
  State *state = clf_stream_state (job->stream, &state_kind);
  Mapping *mapping = &state->mappings[job->field];
  const MappingKey key = { job->format.type, job->format.depth, tiles_x,
    tiles_y, eq->moves_bins, args->black, args->white, args->planes.valid_min,
    args->planes.valid_max };

  follow_interlacing (job, state);
  if (memcmp ((const guint8 *) &mapping->key, (const guint8 *) &key,
          sizeof (key)) != 0)
    mapping->history = (ClfHistory){ 0 };
  mapping->key = key;

  const guint frames = clf_stream_remember (job->stream, &mapping->history, 0);
  if (frames == 0)
    args->history_weight = 0;
  args->turn = frames % 2;
  args->follows_shift = args->history_weight > 0 && mapping->has_quantiles;
  mapping->has_quantiles = eq->smooths;

  const guint n_copies =
      job->stream->capabilities.cpu_shape ? most_cpu_groups (job->stream) : 1;
  const guint level_counts = eq->n_levels > CLF_BLOCK_LEVELS
      ? eq->n_levels * n_copies
      : CLF_COUNTS (eq->n_levels, 1);
  eq->counts = clf_stream_scratch (job->stream, &state->counts,
      MAX (level_counts, CLF_COUNTS (CLF_TILE_BINS, tiles_x * tiles_y)) *
          sizeof (cl_uint));
  eq->mapping = clf_stream_scratch (job->stream, &mapping->memory,
      sizeof (ClfHisteqMapping) + CLF_CLAHE_BYTES (tiles_x, tiles_y));
}

static void
equalise_set (const ClfJob *job, const ClfChannelSet *set,
    const ClfHisteqParams *params)
{
  const SpanAccess access = find_span_access (job, set);
  const gboolean is_float = job->format.type == CLF_SAMPLE_F32;
  const gdouble clip_limit =
      ceil (ldexp (params->clip_limit, CLF_CLIP_LIMIT_BITS));
  Equaliser eq = {
    .job = job,
    .n_levels = is_float ? CLF_FLOAT_LEVELS : clf_max_code (&job->format) + 1,
    .moves_bins = clf_histeq_moves_bins (&job->format, set->first->role),
    .smooths = params->history_weight > 0,
    .args = {
      .planes = clf_channels (job, set, &job->src, &job->dst, &params->valid),
      .tiles_x = 1, .tiles_y = 1,
      .is_clahe = params->method == CLF_HISTEQ_CLAHE,
      .scales_chroma = params->chroma == CLF_CHROMA_SCALE,
      .use_cdf = params->mapping == CLF_MAPPING_CDF,
      .clip_limit = (cl_uint) fmin (clip_limit, G_MAXUINT32),
      .linearity = (gfloat) params->linearity,
      .input_weight = (gfloat) params->input_weight,
      .history_weight = (gfloat) params->history_weight,
    },
  };

  if (is_float)
    set_float_levels (&eq.args, &params->valid);
  else
    set_integer_levels (&eq.args, &job->format);
  clf_copy_planes (job, &job->dst, ~(set->planes | access.planes));
  require_program (&eq, set->count, &access);

  if (eq.args.is_clahe) {
    const guint tiles_x = MIN (params->tiles_x, set->first->width);
    const guint tiles_y = MIN (params->tiles_y, set->first->height);
    prepare_memory (&eq, tiles_x, tiles_y);
    equalise_tiles (&eq, (gint) tiles_x, (gint) tiles_y);
  } else {
    prepare_memory (&eq, 0, 0);
    equalise_globally (&eq, &params->region);
  }
  clf_histeq_follow_luma (job, set, params->chroma);
}

static void
equalise_field (const ClfJob *job, gconstpointer params)
{
  const guint planes =
      clf_job_filtered_planes (job, &(const ClfWindow){ .luma_only = TRUE });
  ClfChannelSet sets[CLF_MAX_PLANES];
  const guint n_sets = clf_channel_sets (job, planes, sets);

  if (n_sets > 1 ||
      (n_sets && sets[0].count > 1 && job->format.type == CLF_SAMPLE_F32)) {
    (void) clf_invalid (&job->stream->error,
        "Equalising needs one gray or luma plane, or integer RGB");
    return;
  }
  if (n_sets)
    equalise_set (job, sets, params);
  else
    clf_copy_planes (job, &job->dst, ~0U);
}

const ClfFilter clf_histeq_filter = { "equalising", sizeof (ClfHisteqParams),
  .run = equalise_field, .prove = clf_histeq_prove };

static gboolean
check_float_range (const ClfValidRange *valid, const ClfFrame *src,
    GError **error)
{
  gdouble low;
  gdouble high;

  if (src->format.type != CLF_SAMPLE_F32 ||
      find_float_range (valid, &low, &high))
    return TRUE;
  return clf_invalid (error,
      "Equalising floats needs a valid range that is finite or overlaps 0 to "
      "1, "
      "but it is %.10g to %.10g",
      valid->min, valid->max);
}

gboolean
clf_histeq (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfHisteqParams *given, GError **error)
{
  ClfHisteqParams params = given ? *given : (ClfHisteqParams){ 0 };

  if (params.clip_limit == 0 && params.method == CLF_HISTEQ_CLAHE)
    params.clip_limit = DEFAULT_CLAHE_CLIP_LIMIT;
  else if (params.clip_limit == CLF_CLIP_LIMIT_NONE)
    params.clip_limit = 0;
  params.tiles_x = params.tiles_x ? params.tiles_x : DEFAULT_TILES;
  params.tiles_y = params.tiles_y ? params.tiles_y : DEFAULT_TILES;
  return clf_check_valid_range (&params.valid, src, error) &&
      check_float_range (&params.valid, src, error) &&
      clf_check_range ("The method", params.method, 0, CLF_HISTEQ_CLAHE,
          error) &&
      clf_check_range ("The mapping", params.mapping, 0, CLF_MAPPING_CDF,
          error) &&
      clf_check_range ("The clip limit", params.clip_limit, 0, INFINITY,
          error) &&
      clf_check_range ("The number of tiles",
          MAX (params.tiles_x, params.tiles_y), 0, CLF_MAX_TILES, error) &&
      clf_check_range ("The linearity", params.linearity, 0, 1, error) &&
      clf_check_range ("The chroma mode", params.chroma, 0, CLF_CHROMA_SCALE,
          error) &&
      clf_check_range ("The input's weight", params.input_weight, 0, 1,
          error) &&
      clf_check_range ("The history's weight", params.history_weight, 0, 1,
          error) &&
      clf_job_run (stream, &clf_histeq_filter, src, dst, NULL, &params, error);
}
