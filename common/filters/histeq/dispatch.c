/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses how a field is equalised, and launches the kernels. */

#include "filters/histeq/equaliser.h"

/* Each of a GPU's compute units maps about this many rectangles of a frame, or
 * more if they would get too tall. */
#define GPU_GROUPS_PER_UNIT 12
#define MAX_ROWS_PER_ITEM 16

#define CPU_ROWS_PER_GROUP 8

/* For CLAHE, the gain control skips rows as long as it keeps this many. */
#define SAMPLED_ROWS 256

/* Each of a CPU's threads that counts deep levels takes up to 256 KiB. */
#define MAX_COUNTING_THREADS 16

static void
launch (const ClfEqualiser *eq, const gchar *name, const cl_mem *buffers,
    const gsize *groups)
{
  clf_stream_launch (eq->job->stream, eq->program, name, buffers, &eq->args,
      groups);
}

static gsize
count_tile_pixels (const ClfEqualiser *eq)
{
  return (gsize) eq->args.tile_width * eq->args.tile_height;
}

/* Returns how many work-groups of this size share a tile. Together they fill
 * the device, if that leaves each of them enough to do. */
static guint
count_slices (const ClfEqualiser *eq, guint group)
{
  /* Wide spans and large groups keep a compute unit busy with fewer groups. */
  const guint per_unit = group > eq->group ? 1 : eq->span == 16 ? 2 : 4;
  const guint filling = eq->job->stream->device->info.compute_units * per_unit /
      (eq->args.tiles_x * eq->args.tiles_y);
  const gsize most = count_tile_pixels (eq) / eq->span / eq->group / 2;

  return CLAMP (filling, 1, CLAMP (most, 1, CLF_MAX_SLICES));
}

/* PoCL gives its first thread two work-groups, so there is a spare one. */
static guint
most_cpu_groups (const ClfStream *stream)
{
  return MIN (stream->device->info.compute_units, MAX_COUNTING_THREADS) + 1;
}

/* Returns how many work-groups count a frame's levels on a CPU. Each has to
 * count more pixels than it has counters to add up. */
static guint
count_cpu_groups (const ClfEqualiser *eq)
{
  return CLAMP (count_tile_pixels (eq) / MAX (2 * eq->levels.count, 8192), 1,
      most_cpu_groups (eq->job->stream));
}

gsize
clf_equaliser_count_bytes (const ClfEqualiser *eq)
{
  const ClfStream *stream = eq->job->stream;
  const guint n_copies =
      stream->capabilities.cpu_shape ? most_cpu_groups (stream) : 1;
  const guint of_levels = eq->levels.n_blocks > 1
      ? eq->levels.count * n_copies
      : CLF_COUNTS (eq->levels.count, 1);
  const guint of_tiles =
      CLF_COUNTS (CLF_TILE_BINS, eq->args.tiles_x * eq->args.tiles_y);

  return MAX (of_levels, of_tiles) * sizeof (cl_uint);
}

/* Counts the levels of the only tile into the gain control's running sums. */
static void
count_levels (ClfEqualiser *eq)
{
  const gboolean cpu = eq->job->stream->capabilities.cpu_shape;
  const cl_mem *buffers =
      CLF_BUFFERS (eq->job->src.mem, eq->counts, eq->mapping);

  if (eq->levels.n_blocks == 1) {
    launch (eq, "count_levels", buffers,
        CLF_GROUPS (cpu ? count_cpu_groups (eq) : count_slices (eq, eq->group),
            1, 1));
    return;
  }

  eq->args.n_copies = cpu ? (cl_int) count_cpu_groups (eq) : 1;
  if (cpu)
    launch (eq, "count_in_copies", buffers,
        CLF_GROUPS (eq->args.n_copies, 1, 1));
  else
    launch (eq, "count_in_bands", CLF_BUFFERS (eq->job->src.mem, eq->counts),
        CLF_GROUPS (count_slices (eq, eq->large_group), 1, 1));
  launch (eq, "sum_counts", CLF_BUFFERS (eq->counts, eq->mapping),
      CLF_GROUPS (eq->levels.n_blocks, 1, 1));
}

static gboolean
is_clahe (const ClfEqualiser *eq)
{
  return eq->params->method == CLF_HISTEQ_CLAHE;
}

static gboolean
clips_deep_levels (const ClfEqualiser *eq)
{
  return !is_clahe (eq) && eq->args.clip_limit &&
      eq->job->format.type != CLF_SAMPLE_U8;
}

static gboolean
needs_curves (const ClfEqualiser *eq)
{
  return eq->args.linearity > 0 || clips_deep_levels (eq) ||
      (is_clahe (eq) && eq->levels.deep_gray);
}

/* Smoothing needs the gain control from its first frame on, whose quantiles the
 * second is compared with. */
static gboolean
uses_gain (const ClfEqualiser *eq)
{
  return needs_curves (eq) || eq->args.keep_lit > 0 ||
      eq->params->history_weight > 0;
}

static void
control_gain (const ClfEqualiser *eq)
{
  const ClfHisteqArgs *args = &eq->args;
  const ClfGainControl gain = { eq->gain_program, eq->levels, eq->mapping,
    { args->black, args->white, is_clahe (eq), args->linearity > 0, args->turn,
        eq->follows_shift, args->history_weight, args->keep_lit > 0,
        args->is_pq, (gfloat) clf_most_shadow_gain (eq->params->clip_limit) } };

  if (needs_curves (eq))
    clf_gain_control_run (eq->job->stream, &gain);
  else
    clf_gain_control_measure (eq->job->stream, &gain);
}

static void
find_surroundings (ClfEqualiser *eq)
{
  ClfHisteqArgs *args = &eq->args;
  const guint size = clf_div_up (MAX (args->planes.width, args->planes.height),
      CLF_MAX_PATCHES);

  args->patch_size = (cl_int) size;
  args->patches_x = (cl_int) clf_div_up (args->planes.width, size);
  args->patches_y = (cl_int) clf_div_up (args->planes.height, size);
  args->patches_per_pixel = (1 << 24) / args->patch_size;
  launch (eq, "average_patches", CLF_BUFFERS (eq->job->src.mem, eq->mapping),
      CLF_GROUPS (args->patches_y, 1, 1));
  launch (eq, "find_surroundings", CLF_BUFFERS (eq->mapping),
      CLF_GROUPS (args->patches_y, 1, 1));
}

/* Launches the method's `plain` kernel of apply/, or else the general one. */
static void
apply (ClfEqualiser *eq, const gchar *plain)
{
  const ClfStream *stream = eq->job->stream;
  const ClfChannels *planes = &eq->args.planes;
  const gboolean keeps_lit = eq->args.keep_lit > 0;
  guint across = 1;
  guint rows = CPU_ROWS_PER_GROUP;

  if (!stream->capabilities.cpu_shape) {
    const guint items_y = clf_div_up (eq->group, CLF_HISTEQ_ITEMS_X);
    const guint wanted_groups = stream->device->info.compute_units *
        GPU_GROUPS_PER_UNIT;

    across = clf_div_up (planes->width, (gsize) eq->group / items_y * eq->span);
    const gsize rows_per_item =
        clf_div_up ((gsize) across * clf_div_up (planes->height, items_y),
            wanted_groups);
    rows = items_y *
        (keeps_lit ? 1 : CLAMP (rows_per_item, 1, MAX_ROWS_PER_ITEM));
  }
  eq->args.rows_per_group = (cl_int) rows;
  if (keeps_lit)
    find_surroundings (eq);
  launch (eq, eq->has_plain_kernels && !keeps_lit ? plain : "apply_general",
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

/* The global method's only tile is the region of interest. */
static void
set_global_tile (ClfEqualiser *eq)
{
  const ClfRegion *region = &eq->params->region;
  const guint fields = eq->job->interlaced ? 2 : 1;
  ClfHisteqArgs *args = &eq->args;

  clip_region (region->x, region->width, args->planes.width, &args->left,
      &args->tile_width);
  clip_region (region->y / fields, clf_div_up (region->height, fields),
      args->planes.height, &args->top, &args->tile_height);
}

static void
equalise_in_one_launch (ClfEqualiser *eq)
{
  set_global_tile (eq);
  launch (eq, "count_and_apply",
      CLF_BUFFERS (eq->job->src.mem, eq->job->dst.mem, eq->counts, eq->mapping),
      CLF_GROUPS (count_slices (eq, eq->group), 1, 1));
}

static void
equalise_globally (ClfEqualiser *eq)
{
  const gsize *blocks = CLF_GROUPS (eq->levels.n_blocks, 1, 1);

  set_global_tile (eq);
  count_levels (eq);
  if (eq->args.uses_gain)
    control_gain (eq);
  if (clips_deep_levels (eq))
    launch (eq, "clip_counts", CLF_BUFFERS (eq->mapping), blocks);
  /* Otherwise count_levels() has made the table. */
  if (eq->args.uses_gain || eq->levels.n_blocks > 1)
    launch (eq, "make_table", CLF_BUFFERS (eq->mapping), blocks);
  apply (eq, "apply_table");
}

/* Runs the gain control on some of the frame's rows, as one tile. */
static void
control_gain_by_rows (ClfEqualiser eq)
{
  ClfChannels *planes = &eq.args.planes;
  const gint step = MAX (planes->height / SAMPLED_ROWS, 1);

  for (guint i = 0; i < G_N_ELEMENTS (planes->src); i++)
    planes->src[i].stride *= step;
  eq.args.tiles_x = eq.args.tiles_y = 1;
  eq.args.tile_width = planes->width;
  eq.args.tile_height = planes->height = planes->height / step;
  count_levels (&eq);
  control_gain (&eq);
}

static void
equalise_by_tiles (ClfEqualiser *eq)
{
  ClfHisteqArgs *args = &eq->args;
  const gint width = args->planes.width;
  const gint height = args->planes.height;
  /* As in OpenCV, tiles grow along both axes if either does not divide. */
  const gboolean grows = width % args->tiles_x || height % args->tiles_y;

  if (args->uses_gain)
    control_gain_by_rows (*eq);
  args->tile_width = width / args->tiles_x + grows;
  args->tile_height = height / args->tiles_y + grows;
  launch (eq, "count_tiles",
      CLF_BUFFERS (eq->job->src.mem, eq->counts, eq->mapping),
      CLF_GROUPS (count_slices (eq, eq->group), args->tiles_x, args->tiles_y));
  apply (eq, "apply_cells");
}

static gboolean
takes_one_launch (const ClfEqualiser *eq)
{
  return eq->has_one_launch && !uses_gain (eq);
}

typedef struct {
  const gchar *name;
  gboolean (*serves) (const ClfEqualiser *eq); /* NULL serves every field. */
  void (*launch) (ClfEqualiser *eq);
} Algorithm;

/* The first one that serves a field takes it. */
static const Algorithm algorithms[] = {
  { "a table for each tile", is_clahe, equalise_by_tiles },
  { "one table, in one launch", takes_one_launch, equalise_in_one_launch },
  { "one table", NULL, equalise_globally },
};

static void
log_if_changed (const ClfEqualiser *eq, const Algorithm *algorithm)
{
  typedef struct {
    const Algorithm *algorithm;
    gboolean uses_gain;
  } Logged;
  static const ClfStateKind kind = { sizeof (Logged) };
  Logged *last = clf_stream_state (eq->job->stream, &kind);

  if (last->algorithm == algorithm && last->uses_gain == uses_gain (eq))
    return;
  *last = (Logged){ algorithm, uses_gain (eq) };
  clf_stream_log (eq->job->stream, "The %s filter takes the frame by: %s%s",
      eq->job->filter->name, algorithm->name,
      uses_gain (eq) ? ", after the gain control" : "");
}

void
clf_equaliser_dispatch (ClfEqualiser *eq)
{
  const Algorithm *algorithm = algorithms;

  while (algorithm->serves && !algorithm->serves (eq))
    algorithm++;
  log_if_changed (eq, algorithm);
  eq->args.uses_gain = uses_gain (eq);
  algorithm->launch (eq);
}
