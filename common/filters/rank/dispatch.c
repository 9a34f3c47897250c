/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/dispatch.h"

#include "filters/rank/algorithms/algorithms.h"
#include "filters/rank/network/generate.h"

/* A row of the table serves the passes that meet all its conditions. */
enum {
  GPU = 1 << 0, /* The device takes the GPU form of the kernels. */
  CPU = 1 << 1,
  RANK = 1 << 2, /* The pass is the median filter's. */
  EXTREME = 1 << 3, /* It finds a minimum or a maximum. */
  BOTH = 1 << 4, /* It finds both. */
  BOX = 1 << 5,
  CROSS = 1 << 6,
  DISK = 1 << 7,
  SOLID = 1 << 8, /* The window is a box or a disk. */
  LOWEST = 1 << 9, /* The percentile is 0. */
  HIGHER = 1 << 10, /* It is above 0. */
  FIXED = 1 << 11, /* No hole can change the rank. */
  BALANCED = 1 << 12, /* See clf_network_balances(). */
  PAIRED = 1 << 13, /* Keys are packed in pairs. */
  REGISTERS = 1 << 14, /* The device has many of them. */
};

typedef struct {
  const gchar *name;
  guint conditions;
  guint (*measure) (const ClfPass *pass);
  guint limits[3]; /* the largest measure for 8-bit, 16-bit and float samples */
  const ClfAlgorithm *algorithm;
} Row;

static guint
area (const ClfPass *pass)
{
  return clf_window_area (&pass->args.window);
}

static guint
samples (const ClfPass *pass)
{
  return pass->args.window_size;
}

/* The first row that serves a pass wins. The limits are where the next
 * algorithm became the faster one, on an H100 and on a CPU with AVX2. That of
 * the small network is where Intel's GPUs would run out of registers.
 * docs/algorithms.md describes the algorithms. */
/* clang-format off */
#define ANY G_MAXUINT
static const Row table[] = {
  { "network for the lowest rank",    GPU | RANK | LOWEST,                 area,    { 1089, 1089, 1089 }, &clf_gpu_network },
  { "network on pairs",               GPU | RANK | SOLID | FIXED | PAIRED, samples, { 225, 293, 0 },      &clf_gpu_network },
  { "network",                        GPU | RANK | SOLID | FIXED,          samples, { 177, 225, 225 },    &clf_gpu_network },
  { "network that balances holes",    GPU | RANK | SOLID | BALANCED,       samples, { 169, 225, 225 },    &clf_gpu_network },
  { "network that counts holes",      GPU | RANK | SOLID | REGISTERS,      samples, { 121, 121, 121 },    &clf_gpu_network },
  { "small network, counting holes",  GPU | RANK | SOLID,                  samples, { 25, 25, 25 },       &clf_gpu_network },
  { "network for a cross",            GPU | RANK | CROSS | HIGHER | FIXED, samples, { 65, 97, 97 },       &clf_gpu_network },
  { "network for a cross with holes", GPU | RANK | CROSS | HIGHER,         samples, { 49, 65, 65 },       &clf_gpu_network },
  { "radix selection for a cross",    GPU | RANK | CROSS,                  samples, { ANY, ANY, ANY },    &clf_radix_selection },
  { "radix selection",                GPU | RANK,                 clf_radix_blocks, { 12, 18, 16 },       &clf_radix_selection },
  { "vector network",                 CPU | RANK | FIXED,                  area,    { 225, 225, 225 },    &clf_cpu_network },
  { "vector network with holes",      CPU | RANK,                          area,    { 169, 169, 169 },    &clf_cpu_network },
  { "column histograms",              CPU | RANK | BOX | FIXED,            area,    { ANY, 0, 0 },        &clf_column_histograms },
  { "search of sorted tiles",         CPU | RANK,                          area,    { ANY, ANY, ANY },    &clf_sorted_search },
  { "sliding histograms",             GPU | RANK,                          area,    { ANY, ANY, ANY },    &clf_sliding_histograms },

  { "one pass for each extreme",      EXTREME | BOTH,                      area,    { ANY, ANY, ANY },    &clf_extremes_in_turn },
  { "network for a box's extreme",    GPU | EXTREME | BOX,                 area,    { 25, 25, 25 },       &clf_gpu_network },
  { "separable box",                  GPU | EXTREME | BOX,                 area,    { ANY, ANY, ANY },    &clf_separable },
  { "network for an extreme",         GPU | EXTREME,                       area,    { 1089, 1089, 1089 }, &clf_gpu_network },
  { "row and column",                 GPU | EXTREME | CROSS,               area,    { ANY, ANY, ANY },    &clf_separable },
  { "cover of separable boxes",       GPU | EXTREME | DISK,                area,    { ANY, ANY, ANY },    &clf_separable_cover },
  { "cover of boxes",                 GPU | EXTREME,                       area,    { ANY, ANY, ANY },    &clf_general_cover },
  { "vector network for an extreme",  CPU | EXTREME,                       area,    { 25, 25, 25 },       &clf_cpu_network },
  { "streamed rows",                  CPU | EXTREME,                       area,    { ANY, ANY, ANY },    &clf_streamed_rows },
};
/* clang-format on */

const gchar *
clf_dispatch_row_name (guint index)
{
  return index < G_N_ELEMENTS (table) ? table[index].name : NULL;
}

static guint
conditions_met (const ClfPass *pass)
{
  static const guint shapes[] = { [CLF_SHAPE_BOX] = BOX | SOLID,
    [CLF_SHAPE_CROSS] = CROSS,
    [CLF_SHAPE_DISK] = DISK | SOLID };
  const ClfCapabilities *capabilities = &pass->job->stream->capabilities;
  const ClfWindowArgs *window = &pass->args.window;

  return (capabilities->cpu_shape ? CPU : GPU) | shapes[window->shape] |
      (pass->args.pick == CLF_PICK_BOTH ? BOTH : 0) |
      (pass->percentile > 0 ? HIGHER : LOWEST) |
      (clf_pass_rank_varies (pass) ? 0 : FIXED) |
      (clf_network_balances (pass->percentile) ? BALANCED : 0) |
      (clf_job_is_paired (pass->job) ? PAIRED : 0) |
      (capabilities->many_registers ? REGISTERS : 0);
}

/* The window can change at any time, and that frame should not wait for a
 * build. So this requires the general programs of every window. */
static void
require_general_programs (const ClfJob *job, guint met)
{
  const guint independent_of_window = GPU | CPU | RANK | EXTREME;

  for (const Row *row = table; row < table + G_N_ELEMENTS (table); row++) {
    if (row->algorithm->require &&
        !(row->conditions & independent_of_window & ~met) &&
        row->limits[job->format.type] > 0)
      row->algorithm->require (job);
  }
}

static gboolean
serves (const Row *row, const ClfPass *pass, guint met)
{
  const ClfAlgorithm *algorithm = row->algorithm;

  return !(row->conditions & ~met) &&
      !(algorithm->specialised && pass->general_only) &&
      row->measure (pass) <= row->limits[pass->job->format.type] &&
      (!algorithm->fits || algorithm->fits (pass));
}

#define N_PICKS (CLF_PICK_BOTH + 1)

typedef struct {
  const Row *row;
  guint area;
} Logged;

static void
log_if_changed (const Row *row, const ClfPass *pass)
{
  static const gchar *const shapes[] = { "box", "cross", "disk" };
  /* The minimum and the maximum of one frame may take different rows. */
  static const ClfStateKind kind = { sizeof (Logged[CLF_MAX_PLANES][N_PICKS]) };
  Logged (*logged)[N_PICKS] = clf_stream_state (pass->job->stream, &kind);
  Logged *last = &logged[pass->plane][pass->args.pick];
  const ClfWindowArgs *window = &pass->args.window;

  if (last->row == row && last->area == area (pass))
    return;
  *last = (Logged){ row, area (pass) };
  clf_stream_log (pass->job->stream,
      "The %s filter takes the %dx%d %s of plane %u by: %s",
      pass->job->filter->name, 2 * window->rx + 1, 2 * window->ry + 1,
      shapes[window->shape], pass->plane, row->name);
}

/* A later part can fail to launch when an earlier one did not, if it needs
 * another program. The next row then filters all the parts again. */
static gboolean
launch (const Row *row, const ClfPass *pass)
{
  const ClfAlgorithm *algorithm = row->algorithm;
  gboolean launched = !algorithm->takes_joined || algorithm->launch (pass);

  for (guint i = 0; i <= pass->n_joined && launched; i++) {
    const ClfPass part = clf_pass_part (pass, i);

    launched = algorithm->takes_joined || algorithm->launch (&part);
    if (launched)
      log_if_changed (row, &part);
  }
  return launched;
}

static void
dispatch (ClfPass pass, guint task)
{
  const guint met = task | conditions_met (&pass);

  require_general_programs (pass.job, met);
  for (const Row *row = table; row < table + G_N_ELEMENTS (table); row++) {
    if (!serves (row, &pass, met))
      continue;
    if (launch (row, &pass))
      return;
    /* The row's program is still being built. A general one serves until then,
     * as building the second-best program would only delay the best. */
    pass.general_only = TRUE;
  }
  g_assert_not_reached ();
}

void
clf_dispatch_rank (const ClfPass *pass)
{
  dispatch (*pass, RANK);
}

void
clf_dispatch_extreme (const ClfPass *pass)
{
  dispatch (*pass, EXTREME);
}
