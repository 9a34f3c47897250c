/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/pass/pass.h"

#include <float.h>
#include <math.h>

/* See to_ordinal() in kernels/rank/keys.cl. */
static guint32
float_ordinal (const ClfJob *job, gdouble value)
{
  const guint32 bits = clf_sample_bits (&job->format, value);

  return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* Returns whether any sample can be a hole. */
static gboolean
set_valid_range (ClfRankArgs *args, const ClfJob *job,
    const ClfValidRange *valid)
{
  const guint shift = job->format.shift;
  gdouble min;
  gdouble max;

  clf_job_valid_range (job, valid, &min, &max);
  if (job->format.type == CLF_SAMPLE_F32) {
    /* The two zeros are equal, but their ordinals are not. A limit that leaves
     * them out must not round to one of them. */
    args->valid_min =
        float_ordinal (job, min > 0 ? fmax (min, FLT_TRUE_MIN) : -fabs (min));
    args->valid_max =
        float_ordinal (job, max < 0 ? fmin (max, -FLT_TRUE_MIN) : fabs (max));
    args->white = clf_sample_bits (&job->format, INFINITY);
    return TRUE;
  }
  args->valid_min = (guint) min << shift;
  args->valid_max = (guint) max << shift;
  args->black = clf_black_code (&job->format) << shift;
  args->white = clf_max_code (&job->format) << shift;
  return min > 0 || max < clf_max_code (&job->format);
}

static gboolean
alike (const ClfPlane *a, const ClfPlane *b)
{
  return a->role == b->role && a->step == b->step && a->width == b->width &&
      a->log2_sub_x == b->log2_sub_x && a->log2_sub_y == b->log2_sub_y;
}

/* Gives the pass those of `planes` that are interleaved with its first and like
 * it, and returns them. */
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
      pass->args.lane_mask |= 1U
          << (plane->offset - start) / clf_sample_bytes (&job->format);
    }
  }
  return gathered;
}

static void
set_plane (ClfPass *pass, guint index)
{
  const ClfPlane *plane = &pass->job->src.planes[index];

  pass->plane = index;
  pass->cluster = clf_cluster (pass->job, index);
  pass->args.width = (cl_int) plane->width;
  pass->args.height = (cl_int) plane->height;
  pass->args.step = (cl_int) plane->step;
  pass->args.row_samples =
      (cl_int) MIN (pass->cluster.samples, plane->width * plane->step);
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
    ClfPass *pass = &passes[count];

    *pass = (ClfPass){
      .job = job,
      .src = job->src,
      .dst = job->dst,
      .other = job->dst,
    };
    pass->args = (ClfRankArgs){
      .window = clf_job_window (job, window, plane),
      .fill_holes = window->fill_holes,
    };
    set_plane (pass, index);
    pass->follows = (touched & pass->cluster.planes) != 0;
    pass->has_unfiltered = (pass->cluster.planes & ~planes) != 0;
    pass->holes = set_valid_range (&pass->args, job, &window->valid);
    pass->args.finish = pass->holes ? CLF_FINISH_HOLES : CLF_FINISH_NONE;
    left &= ~gather_lanes (pass, left);
    touched |= pass->cluster.planes;
  }

  clf_copy_planes (job, &job->dst, ~touched);
  if (job->second_dst.mem)
    clf_copy_planes (job, &job->second_dst, ~touched);
  return count;
}

/* A pass that shares its pixels with other lanes has to keep its turn. */
static gboolean
is_alone (const ClfPass *pass)
{
  return !pass->follows && !pass->has_unfiltered;
}

static gboolean
can_join (const ClfPass *first, const ClfPass *later)
{
  const ClfRankArgs *a = &first->args;
  const ClfRankArgs *b = &later->args;
  /* See is_zipped() in kernels/rank/gpu/pixel_io.cl. */
  const gboolean zips = clf_job_is_paired (first->job) && a->step == 1 &&
      b->step == 2 && b->lane_mask == 3;

  return is_alone (first) && is_alone (later) &&
      first->n_joined < G_N_ELEMENTS (first->joined) &&
      (zips || (a->step == b->step && a->lane_mask == b->lane_mask)) &&
      a->window.rx == b->window.rx && a->window.ry == b->window.ry;
}

guint
clf_passes_join (ClfPass *passes, guint count)
{
  ClfPass *last = passes;

  if (count == 0 || passes->job->stream->capabilities.cpu_shape)
    return count;
  for (const ClfPass *pass = passes + 1; pass < passes + count; pass++) {
    if (can_join (last, pass))
      last->joined[last->n_joined++] = (ClfJoinedPlane){ pass->plane,
        pass->args.lane_mask, pass->args.window.border_sample };
    else
      *++last = *pass;
  }
  return last + 1 - passes;
}

ClfPass
clf_pass_part (const ClfPass *pass, guint part)
{
  ClfPass alone = *pass;

  alone.n_joined = 0;
  if (part > 0) {
    set_plane (&alone, pass->joined[part - 1].plane);
    alone.args.lane_mask = pass->joined[part - 1].lane_mask;
    alone.args.window.border_sample = pass->joined[part - 1].border_sample;
  }
  return alone;
}

static gboolean
is_output (const ClfJob *job, const ClfImage *image)
{
  return image->mem == job->dst.mem || image->mem == job->second_dst.mem;
}

/* Completes the kernel's arguments with the rows of the pass's images. If the
 * kernel will not copy the unfiltered lanes itself, this copies them first. */
static ClfRankArgs
bind (const ClfPass *pass, gboolean kernel_copies_unfiltered)
{
  const ClfJob *job = pass->job;
  const gboolean copy_first = pass->has_unfiltered && !pass->follows &&
      !kernel_copies_unfiltered && is_output (job, &pass->dst);
  ClfRankArgs args = pass->args;

  if (copy_first)
    clf_copy_planes (job, &pass->dst, 1U << pass->plane);
  args.keep_dst = pass->follows || copy_first;
  args.src = clf_cluster_rows (job, &pass->src, pass->plane);
  args.dst = clf_cluster_rows (job, &pass->dst, pass->plane);
  args.original = clf_cluster_rows (job, &job->src, pass->plane);
  args.other = clf_cluster_rows (job, &pass->other, pass->plane);

  /* The factor is rounded up, so that a rank that is a whole number, such as
   * 20% of 25, does not come out one too low. */
  const guint64 factor =
      (guint64) ldexp ((gdouble) pass->percentile / CLF_WHOLE_PERCENTILE,
          CLF_RANK_SHIFT) +
      2;
  args.rank_high = (cl_uint) (factor >> 32);
  args.rank_low = (cl_uint) factor;
  return args;
}

ClfRankArgs
clf_pass_bind (const ClfPass *pass)
{
  return bind (pass, (guint) pass->args.row_samples == pass->cluster.samples);
}

guint
clf_pass_bind_lanes (const ClfPass *pass, ClfRankArgs *lanes)
{
  const ClfRankArgs all = bind (pass, FALSE);
  guint count = 0;

  for (gint lane = 0; lane < all.step; lane++) {
    if (!(all.lane_mask & 1U << lane))
      continue;

    const guint bytes = lane * clf_sample_bytes (&pass->job->format);
    ClfRankArgs *args = &lanes[count++];
    *args = all;
    args->src.offset += bytes;
    args->dst.offset += bytes;
    args->original.offset += bytes;
    args->other.offset += bytes;
  }
  return count;
}

cl_mem
clf_pass_scratch (const ClfPass *pass, gsize size)
{
  static const ClfStateKind kind = { sizeof (ClfScratch) };
  ClfStream *stream = pass->job->stream;

  return clf_stream_scratch (stream, clf_stream_state (stream, &kind), size);
}

void
clf_pass_launch_bands (const ClfPass *pass, const ClfProgram *program,
    const gchar *name, const cl_mem *buffers, ClfRankArgs *args,
    const gsize *groups, guint group_rows, guint taps_per_pixel)
{
  ClfStream *stream = pass->job->stream;
  const gdouble taps = (gdouble) taps_per_pixel * args->width * group_rows;
  const guint band =
      clf_parts_per_launch (&stream->capabilities, groups[1], taps);

  for (guint first = 0; first < groups[1]; first += band) {
    clf_stream_pace (stream, taps * band);
    args->first_row = (cl_int) (first * group_rows);
    clf_stream_launch (stream, program, name, buffers, args,
        CLF_GROUPS (groups[0], MIN (band, groups[1] - first), 1));
  }
}

cl_int
clf_pass_tile_height (const ClfPass *pass, guint tiles_x, guint most,
    guint unit)
{
  const guint height = pass->args.height;
  const guint threads = MAX (pass->job->stream->device->info.compute_units, 1);
  const gsize tiles = (gsize) tiles_x * clf_div_up (height, most);
  /* With four or more tiles for each thread, the load is already balanced, and
   * rounding their number up can cost time. */
  const guint tiles_y =
      clf_round_up (tiles, tiles < 4 * (gsize) threads ? threads : 1) / tiles_x;
  /* A tile that is shorter than its window mostly reads its neighbours' rows.
   */
  const guint least = MIN (most, MAX (2 * (guint) pass->args.window.ry, 16));

  return (cl_int) clf_even_part (height,
      MAX (clf_div_up (height, tiles_y), least), unit);
}

void
clf_pass_launch_workers (const ClfPass *pass, const ClfProgram *program,
    ClfRankArgs *args, guint width, guint rows)
{
  ClfStream *stream = pass->job->stream;
  const gsize bytes = clf_sample_bytes (&pass->job->format);
  cl_mem memory;
  cl_mem tile_counter;

  args->tiles_x = (cl_int) clf_div_up (width, args->tile_width);
  args->n_tiles = args->tiles_x *
      (cl_int) clf_div_up (args->height, args->tile_height);
  args->scratch_bytes = clf_round_up (bytes * args->pitch * rows, 128);

  const guint workers = clf_stream_plan_workers (stream, args->scratch_bytes,
      &memory, &tile_counter);
  clf_stream_launch (stream, program, "filter",
      CLF_BUFFERS (pass->src.mem, pass->dst.mem, pass->job->src.mem,
          pass->other.mem, memory, tile_counter),
      args, CLF_GROUPS (workers, 1, 1));
}
