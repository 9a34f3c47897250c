/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <math.h>

#include "filters/copy/copy.h"
#include "filters/noise/noise.h"
#include "filters/window.h"
#include "bilateral/args.h"
#include "filters/filters.h"
#include "proof/proof.h"

#define GPU_TILE_WIDTH 32
#define GPU_OUTPUTS 8
#define CPU_VECTOR 32
#define CPU_TILE_WIDTH 512
#define CPU_TILE_HEIGHT 64

/* The automatic sigma-range, in sigmas of the noise in one channel. */
#define RANGE_PER_NOISE 2.75

static const ClfSourceKind gpu_kind = { "bilateral/filter_gpu.cl",
  sizeof (ClfBilateralArgs), NULL };
static const ClfSourceKind cpu_kind = { "bilateral/filter_cpu.cl",
  sizeof (ClfBilateralArgs), NULL };

typedef struct {
  ClfScratch iterations[2];
} State;

static const ClfStateKind state_kind = { sizeof (State) };

static ClfSource
make_source (const ClfJob *job, const ClfChannelSet *set, guint group)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  /* With one channel the exponential unit is the bottleneck, so one output in
   * eight goes round it. */
  const guint polynomials = capabilities->tile_override[0]
      ? capabilities->tile_override[1]
      : capabilities->nvidia && set->count == 1 &&
          job->format.type == CLF_SAMPLE_U8;
  ClfSource source =
      clf_job_source (job, capabilities->cpu_shape ? &cpu_kind : &gpu_kind);

  clf_source_define (&source, "CHANNELS", set->count);
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "NVIDIA",
      capabilities->nvidia && !capabilities->cpu_shape);
  clf_source_define (&source, "POLYNOMIALS", polynomials);
  return source;
}

static guint
general_group (const ClfCapabilities *capabilities)
{
  return capabilities->cpu_shape
      ? 1
      : CLAMP (capabilities->group_size, GPU_TILE_WIDTH, 128);
}

static const ClfProgram *
require_general (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfSource source =
      make_source (job, set, general_group (&job->stream->capabilities));

  return clf_stream_require (job->stream, &source);
}

/* Sets `*group` to the largest whose tile fits local memory. */
static const ClfProgram *
prefer_tiled (const ClfJob *job, const ClfChannelSet *set,
    const ClfBilateralArgs *args, guint *group)
{
  const ClfWindowArgs *window = &args->window;
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const gsize row_bytes = (GPU_TILE_WIDTH + 2 * (gsize) window->rx) *
      set->count * sizeof (cl_float);

  *group = capabilities->tile_override[0] ? capabilities->tile_override[0]
                                          : capabilities->group_size;
  while (*group >= GPU_TILE_WIDTH &&
      row_bytes * (*group / GPU_TILE_WIDTH * GPU_OUTPUTS + 2 * window->ry) +
              64 >
          capabilities->local_bytes)
    *group /= 2;
  if (*group < GPU_TILE_WIDTH)
    return NULL;

  ClfSource source = make_source (job, set, *group);
  clf_source_define (&source, "HOLES", args->has_holes);
  clf_source_define (&source, "RX", window->rx);
  clf_source_define (&source, "RY", window->ry);
  clf_source_define (&source, "SHAPE", window->shape);
  return clf_stream_prefer (job->stream, &source);
}

static void
launch_on_gpu (const ClfJob *job, const ClfChannelSet *set,
    const cl_mem *buffers, const ClfBilateralArgs *args)
{
  guint group;
  const ClfProgram *kernels = prefer_tiled (job, set, args, &group);

  if (!kernels) {
    kernels = require_general (job, set);
    group = general_group (&job->stream->capabilities);
  }
  clf_stream_launch (job->stream, kernels, "filter", buffers, args,
      CLF_GROUPS (clf_div_up (args->planes.width, GPU_TILE_WIDTH),
          clf_div_up (args->planes.height,
              (gsize) clf_div_up (group, GPU_TILE_WIDTH) * GPU_OUTPUTS),
          1));
}

static void
launch_on_cpu (const ClfJob *job, const ClfChannelSet *set,
    const cl_mem *buffers, ClfBilateralArgs *args)
{
  cl_mem slabs;
  cl_mem tickets;

  args->tile_width =
      (cl_int) clf_even_part (args->planes.width, CPU_TILE_WIDTH, CPU_VECTOR);
  args->tile_height =
      (cl_int) clf_even_part (args->planes.height, CPU_TILE_HEIGHT, 1);
  args->tiles_x = (cl_int) clf_div_up (args->planes.width, args->tile_width);
  args->n_tiles = args->tiles_x *
      (cl_int) clf_div_up (args->planes.height, args->tile_height);
  args->pitch = (cl_int) clf_round_up (args->tile_width + 2 * args->window.rx,
      CPU_VECTOR);
  args->slab_bytes = sizeof (cl_float) * args->pitch * set->count *
      (args->tile_height + 2 * args->window.ry);

  const guint workers =
      clf_stream_plan_workers (job->stream, args->slab_bytes, &slabs, &tickets);
  clf_stream_launch (job->stream, require_general (job, set), "filter",
      CLF_BUFFERS (buffers[0], buffers[1], buffers[2], slabs, tickets), args,
      CLF_GROUPS (workers, 1, 1));
}

static gfloat
space_exponent (gdouble sigma, guint log2_sub)
{
  const gdouble samples = sigma / (1 << log2_sub);

  return (gfloat) fmax (-1 / (2 * G_LN2 * samples * samples), -1000);
}

static void
filter_set (const ClfJob *job, const ClfChannelSet *set,
    const ClfBilateralParams *params, cl_mem noise)
{
  const gboolean automatic = params->sigma_range == 0;
  ClfBilateralArgs args = {
    .window = clf_job_window (job, &params->window, set->first),
    .space_x = space_exponent (params->sigma_space, set->first->log2_sub_x),
    .space_y = space_exponent (params->sigma_space, set->first->log2_sub_y),
    .sigma_range = (gfloat) (automatic
            ? RANGE_PER_NOISE * pow (set->count, 0.25)
            : fmin (params->sigma_range, 1e30)),
    .noise_set = automatic ? (cl_int) clf_noise_set (set) : -1,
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
filter_field (const ClfJob *job, gconstpointer data)
{
  const ClfBilateralParams *params = data;
  const guint planes = clf_job_filtered_planes (job, &params->window);
  ClfChannelSet sets[CLF_MAX_PLANES];
  const guint n_sets = clf_channel_sets (job,
      planes | clf_job_planes (job, CLF_ROLE_CHROMA), sets);
  cl_mem noise = clf_noise_measure (job, params->sigma_range == 0 ? planes : 0,
      &params->window.valid);

  clf_copy_planes (job, &job->dst, ~planes);
  for (guint i = 0; i < n_sets; i++) {
    require_general (job, &sets[i]);
    if (sets[i].planes & planes)
      filter_set (job, &sets[i], params, noise);
  }
}

/* TODO: check known answers. */
static void
prove (ClfProof *proof)
{
  clf_proof_run (proof, &clf_bilateral_filter,
      &(const ClfBilateralParams){ { 2, 2 }, 2 });
}

const ClfFilter clf_bilateral_filter = { "bilateral",
  sizeof (ClfBilateralParams), .run = filter_field, .prove = prove };

gboolean
clf_bilateral (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfBilateralParams *given, GError **error)
{
  ClfBilateralParams params = given ? *given : (ClfBilateralParams){ 0 };

  if (params.sigma_space == 0)
    params.sigma_space = 2;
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
