/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Equalises histograms, either globally or tile by tile (CLAHE). This file
 * checks the settings, and keeps what lasts from one frame to the next. */

#include "filters/histeq/histeq.h"

#include <math.h>
#include <string.h>

#include "filters/copy/copy.h"
#include "filters/filters.h"
#include "filters/histeq/chroma.h"
#include "filters/histeq/equaliser.h"

#define DEFAULT_TILES 8
#define DEFAULT_CLAHE_CLIP_LIMIT 2

/* Smoothing starts afresh when any of these changes, because the old mapping
 * then has another layout, or leads to samples that are now holes. */
typedef struct {
  ClfSampleType type;
  ClfHisteqMethod method;
  guint depth;
  gint tiles_x, tiles_y;
  gboolean deep_gray;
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

gboolean
clf_histeq_float_range (const ClfValidRange *valid, gdouble *low, gdouble *high)
{
  *low = valid->enabled ? valid->min : 0;
  *high = valid->enabled ? valid->max : 1;
  if (fabs (*low) < G_MAXFLOAT && fabs (*high) < G_MAXFLOAT)
    return TRUE;
  *low = fmax (*low, 0);
  *high = fmin (*high, 1);
  return *low < *high;
}

gdouble
clf_histeq_white (ClfHdr hdr, const ClfFormat *format)
{
  /* BT.2408 puts reference white at 203 nits, which is 75% of HLG's signal. */
  static const gdouble signals[] = {
    [CLF_HDR_NONE] = 1, [CLF_HDR_PQ] = 0.58069, [CLF_HDR_HLG] = 0.75
  };

  if (format->type == CLF_SAMPLE_F32)
    return signals[hdr];
  return round (clf_black_code (format) +
      signals[hdr] * (clf_white_code (format) - clf_black_code (format)));
}

ClfValidRange
clf_histeq_valid_range (const ClfHisteqParams *params, const ClfFormat *format)
{
  const gdouble white = clf_histeq_white (params->hdr, format);
  ClfValidRange valid = params->valid;

  if (params->hdr == CLF_HDR_NONE)
    return valid;
  if (!valid.enabled)
    valid = (ClfValidRange){ TRUE, -INFINITY, INFINITY };

  /* The range keeps one value even if all of it lies above white. */
  const gdouble first = format->type == CLF_SAMPLE_F32 ? valid.min
                                                       : ceil (valid.min);
  valid.max = fmin (valid.max, fmax (white, first));
  return valid;
}

static void
set_float_levels (ClfHisteqArgs *args, const ClfValidRange *valid)
{
  gdouble low;
  gdouble high;

  clf_histeq_float_range (valid, &low, &high);
  /* A range of one value still needs a width that is not zero. */
  const gdouble width = high > low ? fmax (high - low, G_MINFLOAT)
                                   : fmax (fabs (low), 1);
  const gdouble scale = ldexp (1, CLAMP (-ilogb (width), -100, 100));
  args->scale = (gfloat) scale;
  args->inverse_scale = (gfloat) (1 / scale);
  args->origin = (gfloat) (low * scale);
  args->white = args->last_valid = CLF_MAX_LEVELS - 1;
  args->levels_per_unit = (gfloat) (args->white / (width * scale));
  args->units_per_level = (gfloat) (width * scale / args->white);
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

/* Gets the memory, with this field's mapping. */
static void
prepare_memory (ClfEqualiser *eq)
{
  const ClfJob *job = eq->job;
  ClfHisteqArgs *args = &eq->args;
  State *state = clf_stream_state (job->stream, &state_kind);
  Mapping *mapping = &state->mappings[job->field];
  const MappingKey key = { job->format.type, eq->params->method,
    job->format.depth, args->tiles_x, args->tiles_y, eq->levels.deep_gray,
    args->black, args->white, args->planes.valid_min, args->planes.valid_max };

  follow_interlacing (job, state);
  if (memcmp ((const guint8 *) &mapping->key, (const guint8 *) &key,
          sizeof (key)) != 0)
    mapping->history = (ClfHistory){ 0 };
  mapping->key = key;

  const guint frames = clf_stream_remember (job->stream, &mapping->history, 0);
  if (frames == 0)
    args->history_weight = 0;
  args->turn = frames % 2;
  eq->follows_shift = args->history_weight > 0 && mapping->has_quantiles;
  mapping->has_quantiles = eq->params->history_weight > 0;

  eq->counts = clf_stream_scratch (job->stream, &state->counts,
      clf_equaliser_count_bytes (eq));
  eq->mapping = clf_stream_scratch (job->stream, &mapping->memory,
      sizeof (cl_float4) * CLF_CLAHE_END (args->tiles_x, args->tiles_y));
}

static void
equalise_set (const ClfJob *job, const ClfChannelSet *set,
    const ClfHisteqParams *params)
{
  const gboolean is_clahe = params->method == CLF_HISTEQ_CLAHE;
  const guint most_across = is_clahe ? set->first->width : 1;
  const guint most_down = is_clahe ? set->first->height : 1;
  const gdouble clip_limit =
      ceil (ldexp (params->clip_limit, CLF_CLIP_LIMIT_BITS));
  const ClfValidRange valid = clf_histeq_valid_range (params, &job->format);
  ClfEqualiser eq = {
    .job = job,
    .params = params,
    .levels = clf_levels (&job->format, set->first->role),
    .args = {
      .planes = clf_channels (job, set, &job->src, &job->dst, &valid),
      .tiles_x = (cl_int) MIN (params->tiles_x, most_across),
      .tiles_y = (cl_int) MIN (params->tiles_y, most_down),
      .scales_chroma = params->chroma == CLF_CHROMA_SCALE,
      .is_pq = params->hdr == CLF_HDR_PQ,
      .is_clahe = is_clahe,
      .use_cdf = params->mapping == CLF_MAPPING_CDF,
      .clip_limit = (cl_uint) fmin (clip_limit, G_MAXUINT32),
      .linearity = (gfloat) params->linearity,
      .keep_lit = (gfloat) params->keep_lit,
      .input_weight = (gfloat) params->input_weight,
      .history_weight = (gfloat) params->history_weight,
    },
  };

  if (job->format.type == CLF_SAMPLE_F32)
    set_float_levels (&eq.args, &valid);
  else
    set_integer_levels (&eq.args, &job->format);

  const guint written = clf_equaliser_require_programs (&eq, set) |
      clf_histeq_scaled_planes (job, set, params);
  clf_copy_planes (job, &job->dst, ~written);
  prepare_memory (&eq);
  clf_equaliser_dispatch (&eq);
  clf_histeq_follow_luma (job, set, params);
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
      clf_histeq_float_range (valid, &low, &high))
    return TRUE;
  return clf_invalid (error,
      "Equalising floats needs a valid range that is finite or overlaps 0 to "
      "1, but it is %.10g to %.10g",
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
      clf_check_range ("The share for lit subjects", params.keep_lit, 0, 1,
          error) &&
      clf_check_range ("The chroma mode", params.chroma, 0, CLF_CHROMA_SCALE,
          error) &&
      clf_check_range ("The kind of HDR", params.hdr, 0, CLF_HDR_HLG, error) &&
      clf_check_range ("The input's weight", params.input_weight, 0, 1,
          error) &&
      clf_check_range ("The history's weight", params.history_weight, 0, 1,
          error) &&
      clf_job_run (stream, &clf_histeq_filter, src, dst, NULL, &params, error);
}
