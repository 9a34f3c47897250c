/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/chroma.h"

#include "filters/copy/copy.h"
#include "filters/histeq/histeq.h"
#include "histeq/args.h"

static const ClfSourceKind kind = { "histeq/chroma.cl", sizeof (ClfChromaArgs),
  NULL };

#define SPAN_LUMA_BYTES 16

/* kernels/histeq/chroma.cl explains these parameters. */
typedef struct {
  guint span, lanes;
} Spans;

/* Returns whether the rows around `plane` are aligned to `bytes`, and gives the
 * plane's lane in them. */
static gboolean
is_aligned (const ClfJob *job, guint plane, guint bytes, guint *lane)
{
  const ClfRows src = clf_cluster_rows (job, &job->src, plane);
  const ClfRows dst = clf_cluster_rows (job, &job->dst, plane);

  *lane = (job->src.planes[plane].offset - src.offset) /
      clf_sample_bytes (&job->format);
  return (src.offset | dst.offset | (guint) (src.stride | dst.stride)) %
      bytes ==
      0;
}

/* Spans serve planar, semi-planar and packed frames whose rows are aligned.
 * They would spill on a GPU with few registers. */
static Spans
find_spans (const ClfJob *job, const ClfChannelSet *luma,
    const ClfChannelSet *chroma)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const guint y = clf_first_plane (luma->planes);
  const guint u = clf_first_plane (chroma->planes);
  const guint v = clf_first_plane (chroma->planes & ~(1U << u));
  const guint sample_bytes = clf_sample_bytes (&job->format);
  const guint luma_step = luma->first->step << chroma->first->log2_sub_x;
  const guint span = SPAN_LUMA_BYTES / sample_bytes / luma_step;
  const guint chroma_bytes = span * chroma->first->step * sample_bytes;
  const ClfCluster cluster = clf_cluster (job, u);
  const guint all = luma->planes | chroma->planes;
  const gboolean is_planar = luma->first->step == 1 &&
      (chroma->first->step == 1 ||
          (chroma->first->step == 2 && cluster.planes == chroma->planes));
  const gboolean is_packed = (cluster.planes & all) == all &&
      chroma->first->step == 4 && luma_step == 4 &&
      chroma->first->log2_sub_y == 0 &&
      cluster.samples == 4 * chroma->first->width;
  guint lanes[3];

  if (capabilities->cpu_shape || !capabilities->many_registers ||
      !(is_planar || is_packed) || chroma_bytes < 4 ||
      !is_aligned (job, y, SPAN_LUMA_BYTES, &lanes[0]) ||
      !is_aligned (job, u, chroma_bytes, &lanes[1]) ||
      !is_aligned (job, v, chroma_bytes, &lanes[2]))
    return (Spans){ 1 };
  return (Spans){ span, lanes[0] | lanes[1] << 2 | lanes[2] << 4 };
}

static gboolean
find_chroma (const ClfJob *job, const ClfChannelSet *luma,
    ClfChannelSet *chroma)
{
  return luma->first->role == CLF_ROLE_LUMA &&
      clf_channel_sets (job, clf_job_planes (job, CLF_ROLE_CHROMA), chroma);
}

/* Returns the size of the chroma that covers luma. The C API also takes chroma
 * that reaches beyond it. */
static ClfRegion
covering_chroma (const ClfPlane *luma, const ClfPlane *chroma)
{
  return (ClfRegion){ 0, 0,
    MIN (chroma->width,
        clf_div_up (luma->width, (gsize) 1 << chroma->log2_sub_x)),
    MIN (chroma->height,
        clf_div_up (luma->height, (gsize) 1 << chroma->log2_sub_y)) };
}

guint
clf_histeq_scaled_planes (const ClfJob *job, const ClfChannelSet *luma,
    const ClfHisteqParams *params)
{
  ClfChannelSet chroma;

  if (params->chroma != CLF_CHROMA_SCALE || !find_chroma (job, luma, &chroma))
    return 0;

  const ClfRegion scaled = covering_chroma (luma->first, chroma.first);
  return scaled.width == chroma.first->width &&
          scaled.height == chroma.first->height
      ? chroma.planes
      : 0;
}

static ClfChromaArgs
make_args (const ClfJob *job, const ClfChannelSet *luma,
    const ClfChannelSet *chroma, ClfHdr hdr)
{
  const ClfFormat *format = &job->format;
  const gdouble black = clf_black_code (format);
  const gdouble white = clf_histeq_white (hdr, format);
  const gdouble chroma_range = format->limited_range
      ? 224U << (format->depth - 8)
      : clf_max_code (format);
  ClfChromaArgs args = {
    .luma = clf_channels (job, luma, &job->src, &job->dst, NULL),
    .chroma = clf_channels (job, chroma, &job->src, &job->dst, NULL),
    .black = (gfloat) black,
    .white = (gfloat) white,
    .last_valid = (gfloat) (hdr ? white : clf_max_code (format)),
    .neutral = (gfloat) clf_neutral_code (format),
    .chroma_range = (gfloat) chroma_range,
    .luma_per_chroma =
        (gfloat) ((clf_white_code (format) - black) / chroma_range),
    .is_pq = hdr == CLF_HDR_PQ,
  };
  const ClfRegion scaled = covering_chroma (luma->first, chroma->first);

  args.chroma.width = (cl_int) scaled.width;
  args.chroma.height = (cl_int) scaled.height;
  return args;
}

void
clf_histeq_follow_luma (const ClfJob *job, const ClfChannelSet *luma,
    const ClfHisteqParams *params)
{
  const ClfChroma mode = params->chroma;
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const guint group = capabilities->cpu_shape ? 1 : capabilities->group_size;
  ClfChannelSet chroma;

  if (!find_chroma (job, luma, &chroma))
    return;
  if (job->format.type == CLF_SAMPLE_F32) {
    if (mode == CLF_CHROMA_SCALE)
      (void) clf_invalid (&job->stream->error,
          "Scaling chroma needs integer samples");
    return;
  }

  const Spans spans = find_spans (job, luma, &chroma);
  ClfSource source = clf_job_source (job, &kind);
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "LUMA_STEP", luma->first->step);
  clf_source_define (&source, "CHROMA_STEP", chroma.first->step);
  clf_source_define (&source, "SUB_X", 1 << chroma.first->log2_sub_x);
  clf_source_define (&source, "SUB_Y", 1 << chroma.first->log2_sub_y);
  clf_source_define (&source, "SPAN", spans.span);
  clf_source_define (&source, "LANES", spans.lanes);

  /* The mode can change at any time, and that frame should not wait for a
   * build. */
  const ClfProgram *program = clf_stream_require (job->stream, &source);
  if (mode != CLF_CHROMA_SCALE)
    return;

  const ClfChromaArgs args = make_args (job, luma, &chroma, params->hdr);
  const gsize across =
      capabilities->cpu_shape ? 1 : clf_div_up (args.chroma.width, spans.span);
  clf_stream_launch (job->stream, program, "scale_chroma",
      CLF_BUFFERS (job->src.mem, job->dst.mem), &args,
      CLF_GROUPS (clf_div_up (across * args.chroma.height, group), 1, 1));
}
