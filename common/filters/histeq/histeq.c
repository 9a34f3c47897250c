/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Global and contrast-limited adaptive histogram equalisation. */

#include <math.h>

#include "runtime/channel-sets.h"
#include "filters/copy/copy.h"
#include "histeq/args.h"
#include "filters/filters.h"
#include "proof/proof.h"

#define FLOAT_LEVELS 65536
/* At greater depths CLAHE's bins follow the levels that a frame uses. */
#define MAX_FIXED_RANGE_DEPTH 12

static const ClfSourceKind kind = { "histeq/apply.cl", sizeof (ClfHisteqArgs),
  NULL };

typedef struct {
  ClfScratch counts, mappings[2];
  ClfHistory history[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

typedef struct {
  const ClfJob *job;
  const ClfProgram *kernels;
  ClfHisteqArgs args;
  guint block_width, block_height;
  guint rows_at_once; /* in a counting work-group */
  cl_mem counts, mapping;
} Equaliser;

/* How a GPU's work-item loads several pixels at once. */
typedef struct {
  guint bytes; /* 0 if it cannot */
  guint lanes; /* each channel's place in a pixel, two bits each */
  guint carried; /* the planes that those bytes hold */
} Wide;

static Wide
find_wide (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfCluster cluster = clf_cluster (job, clf_first_plane (set->planes));
  const guint step = set->first->step;
  const guint sample_bytes = clf_sample_bytes (&job->format);
  Wide wide = { .carried = cluster.planes };
  guint bits = 0;

  for (guint i = 0, channel = 0; i < job->n_planes; i++) {
    if (!(set->planes & 1U << i))
      continue;

    const ClfRows src = clf_cluster_rows (job, &job->src, i);
    const ClfRows dst = clf_cluster_rows (job, &job->dst, i);
    bits |= src.offset | dst.offset | (guint) (src.stride | dst.stride);
    wide.lanes |= (job->src.planes[i].offset - src.offset) / sample_bytes
        << 2 * channel++;
  }

  /* Interleaved rows have to end with a whole span, and be all ours. */
  const gboolean whole = bits % 16 == 0 && step != 3 &&
      cluster.samples == set->first->width * step &&
      cluster.samples * sample_bytes % 16 == 0 &&
      !(set->planes & ~cluster.planes);
  if (job->stream->capabilities.cpu_shape || bits % 4 || (step > 1 && !whole))
    return (Wide){ 0 };
  wide.bytes = bits % 16 ? 4 : 16;
  return wide;
}

static void
require_kernels (Equaliser *eq, guint channels, const Wide *wide)
{
  const ClfCapabilities *capabilities = &eq->job->stream->capabilities;
  const guint *override = capabilities->tile_override;
  const guint group = capabilities->cpu_shape ? 1 : capabilities->group_size;
  const guint span = capabilities->cpu_shape
      ? 8
      : MAX (wide->bytes / clf_sample_bytes (&eq->job->format) /
                eq->args.planes.step,
            1);
  const guint local_words = 1U
      << (g_bit_storage (capabilities->local_bytes / sizeof (cl_uint) - 1) - 1);
  ClfSource source = clf_job_source (eq->job, &kind);

  eq->rows_at_once = MAX (group / 32, 1);
  eq->block_width = capabilities->cpu_shape ? CLF_MAX_SIZE : 32 * MAX (span, 8);
  eq->block_height = override[0] ? override[0]
      : capabilities->cpu_shape  ? 8
                                 : eq->rows_at_once;
  clf_source_define (&source, "CHANNELS", channels);
  clf_source_define (&source, "STEP", eq->args.planes.step);
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "WIDE", wide->bytes > 0);
  clf_source_define (&source, "LANES", wide->lanes);
  clf_source_define (&source, "SPAN", span);
  clf_source_define (&source, "BLOCK_WIDTH", eq->block_width);
  clf_source_define (&source, "BLOCK_HEIGHT", eq->block_height);
  clf_source_define (&source, "COPIES",
      override[0]                                            ? override[1]
          : capabilities->cpu_shape || !capabilities->nvidia ? 4
                                                             : 1);
  clf_source_define (&source, "LOCAL_BINS", MIN (local_words, 65536));
  eq->kernels = clf_stream_require (eq->job->stream, &source);
}

static void
set_levels (ClfHisteqArgs *args, const ClfJob *job, const ClfValidRange *valid)
{
  const ClfFormat *format = &job->format;

  if (format->type == CLF_SAMPLE_F32) {
    const gboolean bounded = valid->enabled &&
        isfinite (valid->max - valid->min) && valid->max > valid->min;
    args->origin = bounded ? (gfloat) valid->min : 0;
    args->unit =
        (gfloat) ((bounded ? valid->max - valid->min : 1) / (FLOAT_LEVELS - 1));
    args->n_levels = FLOAT_LEVELS;
    args->white = args->last_valid = FLOAT_LEVELS - 1;
    return;
  }

  args->n_levels = (cl_int) clf_max_code (format) + 1;
  args->first_valid = (cl_int) args->planes.valid_min;
  args->last_valid = MIN ((cl_int) args->planes.valid_max, args->n_levels - 1);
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
  clf_stream_launch (eq->job->stream, eq->kernels, name, buffers, &eq->args,
      groups);
}

static void
count (const Equaliser *eq, const gchar *name)
{
  const ClfStream *stream = eq->job->stream;
  const guint n_tiles = eq->args.tiles_x * eq->args.tiles_y;
  /* On a CPU more slices balance better, unless each has all the levels. */
  const guint usual =
      stream->capabilities.cpu_shape && eq->args.n_levels <= 4096 ? 16 : 4;
  const guint per_unit = stream->capabilities.tile_override[0]
      ? stream->capabilities.tile_override[2]
      : usual;
  const guint slices =
      clf_div_up ((gsize) stream->device->info.compute_units * per_unit,
          n_tiles);
  const guint rows = clf_round_up (clf_div_up (eq->args.tile_height, slices),
      eq->rows_at_once);

  launch (eq, name, CLF_BUFFERS (eq->job->src.mem, eq->counts, eq->mapping),
      CLF_GROUPS (1, clf_div_up (eq->args.tile_height, rows), n_tiles));
}

static void
apply (const Equaliser *eq, const gchar *name)
{
  const ClfChannels *planes = &eq->args.planes;

  launch (eq, name,
      CLF_BUFFERS (eq->job->src.mem, eq->job->dst.mem, eq->mapping),
      CLF_GROUPS (clf_div_up (planes->width, eq->block_width),
          clf_div_up (planes->height, eq->block_height), 1));
}

/* Clips one axis of the region to the frame, which leaves at least one pixel.
 */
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

  clip_region (region->x, region->width, args->planes.width, &args->left,
      &args->tile_width);
  clip_region (region->y / fields, clf_div_up (region->height, fields),
      args->planes.height, &args->top, &args->tile_height);
  count (eq,
      eq->job->format.type == CLF_SAMPLE_U8 ? "count_bins" : "count_levels");
  launch (eq, "make_table", CLF_BUFFERS (eq->counts, eq->mapping),
      CLF_GROUPS (1, 1, 1));
  apply (eq, "apply_table");
}

static void
equalise_tiles (Equaliser *eq, gint tiles_x, gint tiles_y)
{
  ClfHisteqArgs *args = &eq->args;
  const gint width = args->tile_width = args->planes.width;
  const gint height = args->tile_height = args->planes.height;

  if (eq->job->format.type != CLF_SAMPLE_U8) {
    args->finds_range = eq->job->format.depth > MAX_FIXED_RANGE_DEPTH;
    if (args->finds_range)
      count (eq, "count_levels");
    launch (eq, "find_range", CLF_BUFFERS (eq->counts, eq->mapping),
        CLF_GROUPS (1, 1, 1));
  }

  /* As in OpenCV, if either side does not divide then both grow. */
  const gboolean grows = width % tiles_x || height % tiles_y;
  args->tiles_x = tiles_x;
  args->tiles_y = tiles_y;
  args->tile_width = width / tiles_x + grows;
  args->tile_height = height / tiles_y + grows;
  count (eq, "count_bins");
  launch (eq, "make_cells", CLF_BUFFERS (eq->counts, eq->mapping),
      CLF_GROUPS (tiles_x, tiles_y, 1));
  apply (eq, "apply_cells");
}

static void
equalise_set (const ClfJob *job, const ClfChannelSet *set,
    const ClfHisteqParams *params)
{
  const gboolean clahe = params->method == CLF_HISTEQ_CLAHE;
  const gsize tiles_x = clahe
      ? MIN (params->tiles_x ? params->tiles_x : 8, set->first->width)
      : 0;
  const gsize tiles_y = clahe
      ? MIN (params->tiles_y ? params->tiles_y : 8, set->first->height)
      : 0;
  const guint64 layout = tiles_x << 16 | tiles_y << 8 | job->format.depth;
  State *state = clf_stream_state (job->stream, &state_kind);
  const gboolean has_history = clf_stream_remember (job->stream,
                                   &state->history[job->field], layout) > 0;
  Equaliser eq = {
    .job = job,
    .args = {
      .planes = clf_channels (job, set, &job->src, &job->dst, &params->valid),
      .tiles_x = 1, .tiles_y = 1,
      .use_cdf = params->mapping == CLF_MAPPING_CDF,
      .clip_limit = (cl_uint) fmin (ceil (params->clip_limit * 65536), G_MAXUINT32),
      .input_weight = (gfloat) params->input_weight,
      .history_weight = has_history ? (gfloat) params->history_weight : 0,
    },
  };

  set_levels (&eq.args, job, &params->valid);
  const Wide wide = find_wide (job, set);
  clf_copy_planes (job, &job->dst, ~(set->planes | wide.carried));
  require_kernels (&eq, set->count, &wide);

  const gsize levels = eq.args.n_levels;
  const gsize cell_bytes = 4 * sizeof (cl_float4) +
      (tiles_x + 1) * (tiles_y + 1) * (CLF_TILE_BINS + 1) *
          (sizeof (cl_float) + sizeof (cl_float4));
  eq.counts = clf_stream_scratch (job->stream, &state->counts,
      MAX (levels, tiles_x * tiles_y * CLF_TILE_BINS) * sizeof (cl_uint));
  eq.mapping = clf_stream_scratch (job->stream, &state->mappings[job->field],
      clahe ? cell_bytes : levels * (sizeof (cl_float) + sizeof (cl_ushort)));
  if (clahe)
    equalise_tiles (&eq, (gint) tiles_x, (gint) tiles_y);
  else
    equalise_globally (&eq, &params->region);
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

/* TODO: check known answers. */
static void
prove (ClfProof *proof)
{
  clf_proof_run (proof, &clf_histeq_filter, &(const ClfHisteqParams){ 0 });
}

const ClfFilter clf_histeq_filter = { "equalising", sizeof (ClfHisteqParams),
  .run = equalise_field, .prove = prove };

gboolean
clf_histeq (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfHisteqParams *given, GError **error)
{
  ClfHisteqParams params = given ? *given : (ClfHisteqParams){ 0 };

  if (params.clip_limit == 0 && params.method == CLF_HISTEQ_CLAHE)
    params.clip_limit = 2;
  else if (params.clip_limit == CLF_CLIP_LIMIT_NONE)
    params.clip_limit = 0;
  return clf_check_valid_range (&params.valid, src, error) &&
      clf_check_range ("The method", params.method, 0, CLF_HISTEQ_CLAHE,
          error) &&
      clf_check_range ("The mapping", params.mapping, 0, CLF_MAPPING_CDF,
          error) &&
      clf_check_range ("The clip limit", params.clip_limit, 0, INFINITY,
          error) &&
      clf_check_range ("The number of tiles",
          MAX (params.tiles_x, params.tiles_y), 0, CLF_MAX_TILES, error) &&
      clf_check_range ("The input's weight", params.input_weight, 0, 1,
          error) &&
      clf_check_range ("The history's weight", params.history_weight, 0, 1,
          error) &&
      clf_job_run (stream, &clf_histeq_filter, src, dst, NULL, &params, error);
}
