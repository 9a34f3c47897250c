/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/pass.h"

#include <math.h>

ClfRankState *
clf_rank_state (const ClfJob *job)
{
  static const ClfStateKind kind = { sizeof (ClfRankState) };

  return clf_stream_state (job->stream, &kind);
}

static guint32
float_ordinal (const ClfJob *job, gdouble value)
{
  const guint32 bits = clf_sample_bits (&job->format, value);

  return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* Returns whether any sample can be a hole. */
static gboolean
set_valid_range (ClfOrderArgs *args, const ClfJob *job,
    const ClfValidRange *valid)
{
  const guint shift = job->format.shift;
  gdouble min;
  gdouble max;

  clf_job_valid_range (job, valid, &min, &max);
  if (job->format.type == CLF_SAMPLE_F32) {
    /* The two zeros are equal, but their ordinals are not. */
    args->valid_min = float_ordinal (job, min == 0 ? -0.0 : min);
    args->valid_max = float_ordinal (job, max == 0 ? 0.0 : max);
    args->white = clf_sample_bits (&job->format, INFINITY);
    return TRUE;
  }
  args->valid_min = (guint) min << shift;
  args->valid_max = (guint) max << shift;
  args->black = clf_black_code (&job->format) << shift;
  args->white = clf_max_code (&job->format) << shift;
  return min > 0 ||
      args->valid_max + (1U << shift) < 1U
          << 8 * clf_sample_bytes (&job->format);
}

static gboolean
alike (const ClfPlane *a, const ClfPlane *b)
{
  return a->role == b->role && a->step == b->step && a->width == b->width &&
      a->log2_sub_x == b->log2_sub_x && a->log2_sub_y == b->log2_sub_y;
}

/* Returns those of `planes` that go with the pass's first. */
static guint
gather_lanes (ClfPass *pass, guint planes)
{
  const ClfJob *job = pass->job;
  const gsize start = clf_cluster_rows (job, &job->src, pass->plane).offset;
  guint gathered = 0;

  for (guint i = 0; i < job->n_planes; i++) {
    const ClfPlane *plane = &job->src.planes[i];
    if (planes & pass->cluster.planes & 1U << i &&
        alike (plane, &job->src.planes[pass->plane])) {
      gathered |= 1U << i;
      pass->args.lanes |= 1U
          << (plane->offset - start) / clf_sample_bytes (&job->format);
    }
  }
  return gathered;
}

guint
clf_passes_init (ClfPass *passes, const ClfJob *job, const ClfWindow *window,
    guint planes)
{
  guint touched = 0;
  guint count = 0;

  for (guint left = planes; left; count++) {
    const guint index = clf_first_plane (left);
    const ClfPlane *plane = &job->src.planes[index];
    const ClfCluster cluster = clf_cluster (job, index);
    ClfPass *pass = &passes[count];

    *pass = (ClfPass){
      .job = job, .plane = index, .cluster = cluster,
      .follows = (touched & cluster.planes) != 0,
      .has_unfiltered = (cluster.planes & ~planes) != 0,
      .src = job->src, .dst = job->dst, .other = job->dst,
      .args = {
        .width = (cl_int) plane->width, .height = (cl_int) plane->height, .step = (cl_int) plane->step,
        .row_samples = (cl_int) MIN (cluster.samples, plane->width * plane->step),
        .window = clf_job_window (job, window, plane),
        .fill_holes = window->fill_holes, .one = 1,
      },
    };
    pass->holes = set_valid_range (&pass->args, job, &window->valid);
    pass->args.finish = pass->holes ? CLF_FINISH_HOLES : CLF_FINISH_NONE;
    left &= ~gather_lanes (pass, left);
    touched |= cluster.planes;
  }

  clf_copy_planes (job, &job->dst, ~touched);
  if (job->second_dst.mem)
    clf_copy_planes (job, &job->second_dst, ~touched);
  return count;
}

static gboolean
is_output (const ClfJob *job, const ClfImage *image)
{
  return image->mem == job->dst.mem || image->mem == job->second_dst.mem;
}

static ClfOrderArgs
bind (const ClfPass *pass, gboolean kernel_carries_rest)
{
  const ClfJob *job = pass->job;
  const gboolean copy_first = pass->has_unfiltered && !pass->follows &&
      !kernel_carries_rest && is_output (job, &pass->dst);
  ClfOrderArgs args = pass->args;

  if (copy_first) {
    clf_copy_planes (job, &pass->dst, 1U << pass->plane);
    if (args.pick == CLF_PICK_BOTH && pass->other.mem != pass->dst.mem)
      clf_copy_planes (job, &pass->other, 1U << pass->plane);
  }
  args.keep_dst = pass->follows || copy_first;
  args.src = clf_cluster_rows (job, &pass->src, pass->plane);
  args.dst = clf_cluster_rows (job, &pass->dst, pass->plane);
  args.original = clf_cluster_rows (job, &job->src, pass->plane);
  args.other = clf_cluster_rows (job, &pass->other, pass->plane);

  /* Rounded up, so that an exact product is not floored to one less. */
  const guint64 factor =
      (guint64) ldexp ((gdouble) pass->percentile / CLF_WHOLE_PERCENTILE,
          CLF_RANK_SHIFT) +
      2;
  args.rank_high = (cl_uint) (factor >> 32);
  args.rank_low = (cl_uint) factor;
  return args;
}

ClfOrderArgs
clf_pass_bind (const ClfPass *pass)
{
  return bind (pass, (guint) pass->args.row_samples == pass->cluster.samples);
}

guint
clf_pass_bind_lanes (const ClfPass *pass, ClfOrderArgs *lanes)
{
  const ClfOrderArgs all = bind (pass, FALSE);
  guint count = 0;

  for (gint lane = 0; lane < all.step; lane++) {
    if (!(all.lanes & 1U << lane))
      continue;

    const guint bytes = lane * clf_sample_bytes (&pass->job->format);
    ClfOrderArgs *args = &lanes[count++];
    *args = all;
    args->src.offset += bytes;
    args->dst.offset += bytes;
    args->original.offset += bytes;
    args->other.offset += bytes;
  }
  return count;
}

gboolean
clf_pass_tile_fits (const ClfPass *pass, const ClfTile *tile)
{
  const ClfWindowArgs *window = &pass->args.window;
  const ClfCapabilities *capabilities = &pass->job->stream->capabilities;
  const gsize halo = 2 * clf_round_up (window->rx, 4);
  const gsize words = (tile->width + halo) * (tile->height + 2 * window->ry);

  /* Kernels and drivers keep a few words of their own. */
  return words * __builtin_popcount (pass->args.lanes) * sizeof (cl_uint) +
          64 <=
      capabilities->local_bytes &&
      tile->group <= capabilities->group_size &&
      MAX (tile->width, halo) / 4 <= tile->group;
}

/* The widest load that suits every quad. */
static guint
chunk_bytes (const ClfPass *pass)
{
  const ClfJob *job = pass->job;
  const ClfImage *images[] = { &job->src, &pass->src, &pass->dst,
    &pass->other };
  guint bits = 16 | 4 * pass->args.step * clf_sample_bytes (&job->format);

  for (guint i = 0; i < G_N_ELEMENTS (images); i++) {
    const ClfRows rows = clf_cluster_rows (job, images[i], pass->plane);
    bits |= rows.offset | (guint) rows.stride;
  }
  return bits % 4 ? 1 : bits & -bits;
}

ClfSource
clf_pass_tile_source (const ClfPass *pass, const ClfSourceKind *kind,
    const ClfTile *tile)
{
  const ClfOrderArgs *args = &pass->args;
  ClfSource source = clf_job_source (pass->job, kind);

  clf_source_define (&source, "PAIRED", clf_job_is_paired (pass->job));
  clf_source_define (&source, "PTX", pass->job->stream->capabilities.ptx);
  clf_source_define (&source, "STEP", args->step);
  clf_source_define (&source, "LANES", args->lanes);
  clf_source_define (&source, "CHUNK", chunk_bytes (pass));
  clf_source_define (&source, "RAGGED",
      args->row_samples % (4 * args->step) != 0);
  clf_source_define (&source, "HOLES", pass->holes);
  clf_source_define (&source, "FINISH", args->finish);
  clf_source_define (&source, "PICK", args->pick);
  clf_source_define (&source, "RX", args->window.rx);
  clf_source_define (&source, "RY", args->window.ry);
  clf_source_define (&source, "TILE_WIDTH", tile->width);
  clf_source_define (&source, "TILE_HEIGHT", tile->height);
  clf_source_define (&source, "GROUP", tile->group);
  return source;
}

void
clf_pass_launch_tiles (const ClfPass *pass, const ClfProgram *kernels,
    const ClfTile *tile)
{
  const ClfOrderArgs args = clf_pass_bind (pass);

  clf_stream_launch (pass->job->stream, kernels, "filter",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, pass->job->src.mem,
          pass->other.mem),
      &args,
      CLF_GROUPS (clf_div_up (args.width, tile->width),
          clf_div_up (args.height,
              (gsize) tile->height << clf_job_is_paired (pass->job)),
          1));
}

void
clf_pass_launch_workers (const ClfPass *pass, const ClfProgram *kernels,
    ClfOrderArgs *args, guint width, gsize slab_bytes)
{
  ClfStream *stream = pass->job->stream;
  cl_mem slabs;
  cl_mem tickets;

  args->tiles_x = (cl_int) clf_div_up (width, args->tile_width);
  args->n_tiles = args->tiles_x *
      (cl_int) clf_div_up (args->height, args->tile_height);
  args->slab_bytes = clf_round_up (slab_bytes, 128);
  const guint workers =
      clf_stream_plan_workers (stream, args->slab_bytes, &slabs, &tickets);
  clf_stream_launch (stream, kernels, "filter",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, pass->job->src.mem,
          pass->other.mem, slabs, tickets),
      args, CLF_GROUPS (workers, 1, 1));
}
