/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/histeq/chroma.h"

#include "histeq/args.h"

static const ClfSourceKind kind = { "histeq/chroma.cl", sizeof (ClfChromaArgs),
  NULL };

static void
scale_chroma (const ClfJob *job, const ClfProgram *program, guint group,
    const ClfChannelSet *luma, const ClfChannelSet *chroma)
{
  const ClfFormat *format = &job->format;
  ClfChromaArgs args = {
    .luma = clf_channels (job, luma, &job->src, &job->dst, NULL),
    .chroma = clf_channels (job, chroma, &job->src, &job->dst, NULL),
    .black = (gfloat) clf_black_code (format),
    .white = (gfloat) clf_white_code (format),
    .neutral = (gfloat) clf_neutral_code (format),
    .chroma_range = (gfloat) (format->limited_range
            ? 224U << (format->depth - 8)
            : clf_max_code (format)),
  };
  /* The C API also takes chroma that reaches beyond the luma. */
  const guint width = MIN (chroma->first->width,
      clf_div_up (luma->first->width, (gsize) 1 << chroma->first->log2_sub_x));
  const guint height = MIN (chroma->first->height,
      clf_div_up (luma->first->height, (gsize) 1 << chroma->first->log2_sub_y));

  args.chroma.width = (cl_int) width;
  clf_stream_launch (job->stream, program, "scale_chroma",
      CLF_BUFFERS (job->src.mem, job->dst.mem), &args,
      CLF_GROUPS (job->stream->capabilities.cpu_shape
              ? 1
              : clf_div_up (width, group),
          height, 1));
}

void
clf_histeq_follow_luma (const ClfJob *job, const ClfChannelSet *luma,
    ClfChroma mode)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const guint group = capabilities->cpu_shape ? 1 : capabilities->group_size;
  ClfChannelSet chroma;

  if (luma->first->role != CLF_ROLE_LUMA ||
      !clf_channel_sets (job, clf_job_planes (job, CLF_ROLE_CHROMA), &chroma))
    return;
  if (job->format.type == CLF_SAMPLE_F32) {
    if (mode == CLF_CHROMA_SCALE)
      (void) clf_invalid (&job->stream->error,
          "Scaling chroma needs integer samples");
    return;
  }

  ClfSource source = clf_job_source (job, &kind);
  clf_source_define (&source, "GROUP", group);
  clf_source_define (&source, "LUMA_STEP", luma->first->step);
  clf_source_define (&source, "CHROMA_STEP", chroma.first->step);
  clf_source_define (&source, "SUB_X", 1 << chroma.first->log2_sub_x);
  clf_source_define (&source, "SUB_Y", 1 << chroma.first->log2_sub_y);

  /* The mode can change at any time, and that frame should not wait for a
   * build. */
  const ClfProgram *program = clf_stream_require (job->stream, &source);
  if (mode == CLF_CHROMA_SCALE)
    scale_chroma (job, program, group, luma, &chroma);
}
