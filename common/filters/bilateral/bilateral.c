/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses and launches the bilateral filter's kernels. */

#include "filters/bilateral/bilateral.h"

#include <float.h>

#include "bilateral/args.h"
#include "filters/copy/copy.h"
#include "filters/filters.h"
#include "filters/noise-level/noise-level.h"
#include "filters/refine/refine.h"
#include "filters/window.h"
#include "runtime/channel-sets.h"

#define DEFAULT_SIGMA_SPACE 2

/* Long rows suit a CPU's prefetcher. Tiles are lower than the most where that
 * is needed to give each thread several. */
#define CPU_TILE_WIDTH 2048
#define MIN_CPU_TILE_HEIGHT 8
#define MAX_CPU_TILE_HEIGHT 64
#define TILES_PER_THREAD 4

/* Drivers keep a little local memory for themselves. */
#define RESERVED_LOCAL_BYTES 64

/* A launch is limited to a number of a median's taps. One of the bilateral
 * filter's counts as this many, and as more in the general kernel, which reads
 * the frame for each. */
#define TAP_COST 4
#define GENERAL_TAP_COST 16

static const ClfSourceKind gpu_kind = { "bilateral/filter_gpu.cl",
  sizeof (ClfBilateralArgs), NULL };
static const ClfSourceKind cpu_kind = { "bilateral/filter_cpu.cl",
  sizeof (ClfBilateralArgs), NULL };

typedef struct {
  ClfScratch iterations[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

/* Returns how many pixels a work-item makes. More of them share more loads, but
 * each needs its registers. With three channels, only NVIDIA's compiler fits
 * eight. */
static guint
outputs_per_item (const ClfCapabilities *capabilities, const ClfChannelSet *set)
{
  return capabilities->many_registers &&
          (capabilities->nvidia || set->count < 3)
      ? 8
      : 4;
}

static gboolean
packs_bytes (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;

  return capabilities->sm >= CLF_SM_DOT_PRODUCT && !capabilities->cpu_shape &&
      set->count == 3 && job->format.type == CLF_SAMPLE_U8;
}

/* `fixed` has the settings to compile in, and is NULL for the general
 * program. */
static ClfSource
make_source (const ClfJob *job, const ClfChannelSet *set, guint group,
    const ClfBilateralArgs *fixed)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const gboolean cpu = capabilities->cpu_shape;
  ClfSource source = clf_job_source (job, cpu ? &cpu_kind : &gpu_kind);

  clf_source_define (&source, "CHANNELS", set->count);
  clf_source_define (&source, "PACKS_BYTES", packs_bytes (job, set));
  clf_source_define (&source, "SPECIALISED", fixed != NULL);
  if (cpu) {
    clf_source_define (&source, "MAX_RADIUS", CLF_MAX_BILATERAL_RADIUS);
    return source;
  }

  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "OUTPUTS", outputs_per_item (capabilities, set));
  clf_source_define (&source, "FIXED_RX", fixed ? fixed->window.rx : 0);
  clf_source_define (&source, "FIXED_RY", fixed ? fixed->window.ry : 0);
  clf_source_define (&source, "FIXED_SHAPE", fixed ? fixed->window.shape : 0);
  clf_source_define (&source, "FIXED_HOLES", fixed && fixed->has_holes);
  clf_source_define (&source, "FIXED_AUTOMATIC",
      fixed && fixed->noise_index >= 0);
  return source;
}

static guint
general_group (const ClfCapabilities *capabilities)
{
  return CLAMP (capabilities->group_size, CLF_BILATERAL_TILE_WIDTH, 128);
}

static const ClfProgram *
require_general (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfSource source =
      make_source (job, set, general_group (&job->stream->capabilities), NULL);

  return clf_stream_require (job->stream, &source);
}

/* Takes the largest work-group whose tile fits in local memory, and gives the
 * height of that tile. */
static const ClfProgram *
prefer_specialised (const ClfJob *job, const ClfChannelSet *set,
    const ClfBilateralArgs *args, guint *tile_height)
{
  const ClfWindowArgs *window = &args->window;
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const guint planes =
      packs_bytes (job, set) && args->noise_index < 0 ? 1 : set->count;
  const gsize row_bytes = (CLF_BILATERAL_TILE_WIDTH + 2 * (gsize) window->rx) *
      planes * sizeof (cl_float);
  const guint outputs = outputs_per_item (capabilities, set);
  guint group = capabilities->group_size;

  while (group >= CLF_BILATERAL_TILE_WIDTH &&
      row_bytes *
                  (CLF_BILATERAL_TILE_HEIGHT (group, outputs) +
                      2 * window->ry) +
              RESERVED_LOCAL_BYTES >
          capabilities->local_bytes)
    group /= 2;
  if (group < CLF_BILATERAL_TILE_WIDTH)
    return NULL;

  const ClfSource source = make_source (job, set, group, args);
  *tile_height = CLF_BILATERAL_TILE_HEIGHT (group, outputs);
  return clf_stream_prefer (job->stream, &source);
}

/* A large window takes several launches, each short enough for a watchdog. */
static void
launch_on_gpu (const ClfJob *job, const ClfChannelSet *set,
    const cl_mem *buffers, ClfBilateralArgs *args)
{
  ClfStream *stream = job->stream;
  guint tile_height = 0;
  gdouble cost = TAP_COST;
  const ClfProgram *program = prefer_specialised (job, set, args, &tile_height);

  if (!program) {
    program = require_general (job, set);
    tile_height =
        CLF_BILATERAL_TILE_HEIGHT (general_group (&stream->capabilities),
            outputs_per_item (&stream->capabilities, set));
    cost = GENERAL_TAP_COST;
  }

  const guint tiles_x =
      clf_div_up (args->planes.width, CLF_BILATERAL_TILE_WIDTH);
  const guint tiles_y = clf_div_up (args->planes.height, tile_height);
  const gdouble per_tile = cost * CLF_BILATERAL_TILE_WIDTH * tile_height *
      set->count * clf_window_size (&args->window);
  const guint limit =
      clf_parts_per_launch (&stream->capabilities, tiles_x * tiles_y, per_tile);
  const guint across = clf_even_part (tiles_x, limit, 1);
  const guint down = clf_even_part (tiles_y, limit / across, 1);

  for (guint y = 0; y < tiles_y && !stream->error; y += down) {
    for (guint x = 0; x < tiles_x && !stream->error; x += across) {
      clf_stream_pace (stream, per_tile * across * down);
      args->left = (cl_int) (x * CLF_BILATERAL_TILE_WIDTH);
      args->top = (cl_int) (y * tile_height);
      clf_stream_launch (stream, program, "filter", buffers, args,
          CLF_GROUPS (MIN (across, tiles_x - x), MIN (down, tiles_y - y), 1));
    }
  }
}

static void
launch_on_cpu (const ClfJob *job, const ClfChannelSet *set,
    const cl_mem *buffers, ClfBilateralArgs *args)
{
  const guint threads = MAX (job->stream->device->info.compute_units, 1);
  const guint share = args->planes.height / (TILES_PER_THREAD * threads);
  cl_mem scratch;
  cl_mem next_tile;

  args->tile_width = (cl_int) clf_even_part (args->planes.width, CPU_TILE_WIDTH,
      CLF_BILATERAL_VECTOR);
  args->tile_height = (cl_int) clf_even_part (args->planes.height,
      CLAMP (share, MIN_CPU_TILE_HEIGHT, MAX_CPU_TILE_HEIGHT), 1);
  args->tiles_x = (cl_int) clf_div_up (args->planes.width, args->tile_width);
  args->n_tiles = args->tiles_x *
      (cl_int) clf_div_up (args->planes.height, args->tile_height);
  /* A vector is a cache line. An odd number of them keeps the rows of a window
   * from competing for the same few sets of the cache. */
  args->pitch = (cl_int) clf_round_up (args->tile_width + 2 * args->window.rx,
                    CLF_BILATERAL_VECTOR) |
      CLF_BILATERAL_VECTOR;
  /* The first row of each channel is its line of samples. */
  args->worker_bytes = sizeof (cl_float) * args->pitch * set->count *
      (1 + args->tile_height + 2 * args->window.ry);

  const guint workers = clf_stream_plan_workers (job->stream,
      args->worker_bytes, &scratch, &next_tile);
  clf_stream_launch (job->stream, require_general (job, set), "filter",
      CLF_BUFFERS (buffers[0], buffers[1], buffers[2], scratch, next_tile),
      args, CLF_GROUPS (workers, 1, 1));
}

/* Returns log2 of the weight one sample away, along one axis. */
static gfloat
space_exponent (gdouble sigma, guint log2_sub)
{
  const gdouble samples = sigma / (1 << log2_sub);

  return (gfloat) fmax (-1 / (2 * G_LN2 * samples * samples), -1000);
}

/* Filters planes that are weighed together, such as U and V. `noise_index` is
 * the first one's place in `noise`. */
static void
filter_set (const ClfJob *job, const ClfChannelSet *set,
    const ClfBilateralParams *params, cl_mem noise, gint noise_index)
{
  const gboolean automatic = params->sigma_range == 0;
  ClfBilateralArgs args = {
    .window = clf_job_window (job, &params->window, set->first),
    .space_x = space_exponent (params->sigma_space, set->first->log2_sub_x),
    .space_y = space_exponent (params->sigma_space, set->first->log2_sub_y),
    .sigma_range = (gfloat) (automatic
            ? clf_bilateral_range_per_noise (set->count)
            : fmin (params->sigma_range, 1e30)),
    .noise_index = automatic ? noise_index : -1,
    .has_holes = params->window.valid.enabled ||
        job->format.type == CLF_SAMPLE_F32,
    .fill_holes = params->window.fill_holes,
  };
  State *state = clf_stream_state (job->stream, &state_kind);
  ClfImage src = job->src;

  for (guint left = MAX (params->iterations, 1); left-- > 0;) {
    const ClfImage dst = left
        ? clf_job_scratch_image (job, &state->iterations[left % 2])
        : job->dst;

    args.planes = clf_channels (job, set, &src, &dst, &params->window.valid);
    if (job->stream->capabilities.cpu_shape)
      launch_on_cpu (job, set, CLF_BUFFERS (src.mem, dst.mem, noise), &args);
    else
      launch_on_gpu (job, set, CLF_BUFFERS (src.mem, dst.mem, noise), &args);
    src = dst;
  }
}

static void
filter_sets (const ClfJob *job, gconstpointer data)
{
  const ClfBilateralParams *params = data;
  const guint planes = clf_job_filtered_planes (job, &params->window);
  ClfChannelSet sets[CLF_MAX_PLANES];
  const guint n_sets = clf_channel_sets (job,
      planes | clf_job_planes (job, CLF_ROLE_CHROMA), sets);

  clf_copy_planes (job, &job->dst, ~planes);
  if (n_sets == 0)
    return;

  /* A change of settings should never have to wait for a build. */
  for (guint i = 0; i < n_sets; i++)
    require_general (job, &sets[i]);

  const guint n_filtered = clf_channel_sets (job, planes, sets);
  cl_mem noise = clf_noise_level_measure (job, sets,
      params->sigma_range == 0 ? n_filtered : 0, &params->window.valid);
  guint noise_index = 0;
  for (guint i = 0; i < n_filtered; i++) {
    filter_set (job, &sets[i], params, noise, (gint) noise_index);
    noise_index += sets[i].count;
  }
}

static void
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfBilateralParams *params = data;
  ClfWindow window = params->window;
  ClfValidRange *valid = &window.valid;

  /* This filter takes infinities for holes too. */
  clf_job_valid_range (job, &params->window.valid, &valid->min, &valid->max);
  *valid = (ClfValidRange){ TRUE, fmax (valid->min, -FLT_MAX),
    fmin (valid->max, FLT_MAX) };
  clf_refine (job, &window, FALSE, filter_sets, params);
}

const ClfFilter clf_bilateral_filter = { "bilateral",
  sizeof (ClfBilateralParams), .run = filter_field,
  .prove = clf_bilateral_prove };

gboolean
clf_bilateral (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfBilateralParams *given, GError **error)
{
  ClfBilateralParams params = given ? *given : (ClfBilateralParams){ 0 };

  if (params.sigma_space == 0)
    params.sigma_space = DEFAULT_SIGMA_SPACE;
  return clf_check_range ("sigma-space", params.sigma_space, 0, G_MAXDOUBLE,
             error) &&
      clf_resolve_window (&params.window,
          (guint) fmin (ceil (2 * params.sigma_space),
              CLF_MAX_BILATERAL_RADIUS),
          CLF_MAX_BILATERAL_RADIUS, src, error) &&
      clf_check_range ("sigma-range", params.sigma_range, 0, G_MAXDOUBLE,
          error) &&
      clf_check_range ("The number of iterations", params.iterations, 0,
          CLF_MAX_ITERATIONS, error) &&
      clf_job_run (stream, &clf_bilateral_filter, src, dst, NULL, &params,
          error);
}
