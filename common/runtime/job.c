/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/job.h"

#include <math.h>

#include "runtime/transfer.h"

static gboolean
is_unaligned (const ClfFrame *frame)
{
  gsize bits = 0;

  for (guint i = 0; i < frame->n_planes; i++)
    bits |= frame->planes[i].offset | (gsize) frame->planes[i].stride;
  return bits % clf_sample_bytes (&frame->format) != 0;
}

static ClfImage
field_image (const ClfTransfer *transfer, gboolean interlaced, guint field)
{
  ClfImage image = { .mem = transfer->mem, .size = transfer->frame.size };

  for (guint i = 0; i < transfer->frame.n_planes; i++) {
    ClfPlane *plane = &image.planes[i];
    *plane = transfer->frame.planes[i];
    if (interlaced) {
      plane->offset += field * plane->stride;
      plane->stride *= 2;
      plane->height = (plane->height + 1 - field) / 2;
    }
  }
  return image;
}

static void
run_fields (ClfStream *stream, const ClfTransfer *transfers, ClfJobFunc func,
    gconstpointer params)
{
  const ClfFrame *src = &transfers[0].frame;
  ClfJob job = { .stream = stream,
    .format = src->format,
    .interlaced = src->interlaced,
    .n_planes = src->n_planes };

  for (guint i = 0; i < 3; i++)
    job.unaligned |= is_unaligned (&transfers[i].frame);
  for (; job.field <= (src->interlaced ? 1 : 0) && !stream->error;
       job.field++) {
    job.src = field_image (&transfers[0], src->interlaced, job.field);
    job.dst = field_image (&transfers[1], src->interlaced, job.field);
    job.second_dst = field_image (&transfers[2], src->interlaced, job.field);
    func (&job, params);
  }
}

gboolean
clf_job_run (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    const ClfFrame *second_dst, ClfJobFunc func, gconstpointer params,
    GError **error)
{
  const ClfFrame *frames[] = { src, dst, second_dst };
  const guint n_frames = second_dst ? 3 : 2;
  ClfTransfer transfers[3] = { 0 };

  for (guint i = 0; i < n_frames; i++) {
    if (!clf_frame_check (frames[i], i ? "output" : "input",
            &transfers[i].frame, error))
      return FALSE;
    for (guint other = 0; other < i; other++) {
      if (!clf_frame_check_pair (&transfers[other].frame, &transfers[i].frame,
              error))
        return FALSE;
    }
  }

  clf_transfer_begin_input (&transfers[0], stream);
  for (guint i = 1; i < n_frames; i++)
    clf_transfer_begin_output (&transfers[i], stream, i - 1);
  run_fields (stream, transfers, func, params);
  for (guint i = 1; i < n_frames; i++)
    clf_transfer_end_output (&transfers[i], stream);
  clf_transfer_end_input (&transfers[0], stream);

  if (!stream->error)
    return TRUE;
  /* A frame that stopped halfway leaves counts and history half written. */
  for (guint slot = CLF_SCRATCH_HISTOGRAM; slot <= CLF_SCRATCH_NOISE_COUNTS;
       slot++)
    clf_mem_clear (&stream->scratch[slot].mem);
  clf_stream_reset (stream);
  g_propagate_error (error, g_steal_pointer (&stream->error));
  return FALSE;
}

ClfSource
clf_job_source (const ClfJob *job, const ClfSourceKind *kind)
{
  ClfSource source = { .kind = kind };

  clf_source_define (&source, "SAMPLE_BYTES", clf_sample_bytes (&job->format));
  clf_source_define (&source, "SHIFT", job->format.shift);
  clf_source_define (&source, "SWAPPED", job->format.swapped);
  clf_source_define (&source, "UNALIGNED", job->unaligned);
  clf_source_define (&source, "CPU_SHAPE", job->stream->capabilities.cpu_shape);
  return source;
}

ClfImage
clf_job_scratch_image (const ClfJob *job, ClfScratch slot)
{
  ClfImage image = job->dst;

  image.mem = clf_stream_scratch (job->stream, slot, image.size);
  return image;
}

guint
clf_job_planes (const ClfJob *job, ClfRole role)
{
  guint planes = 0;

  for (guint i = 0; i < job->n_planes; i++) {
    if (job->src.planes[i].role == role && job->src.planes[i].height > 0)
      planes |= 1U << i;
  }
  return planes;
}

guint
clf_job_filtered_planes (const ClfJob *job, const ClfWindow *window)
{
  return clf_job_planes (job, CLF_ROLE_GRAY) |
      clf_job_planes (job, CLF_ROLE_LUMA) | clf_job_planes (job, CLF_ROLE_RGB) |
      (window->luma_only ? 0 : clf_job_planes (job, CLF_ROLE_CHROMA));
}

ClfWindowArgs
clf_job_window (const ClfJob *job, const ClfWindow *window,
    const ClfPlane *plane)
{
  return (ClfWindowArgs){
    .rx =
        (cl_int) clf_div_up (window->radius_x, (gsize) 1 << plane->log2_sub_x),
    .ry =
        (cl_int) clf_div_up (window->radius_y, (gsize) 1 << plane->log2_sub_y),
    .shape = window->radius_x && window->radius_y ? window->shape
                                                  : CLF_SHAPE_BOX,
    .border = window->border,
    .border_sample = clf_job_sample_bits (job,
        plane->role == CLF_ROLE_CHROMA ? clf_job_neutral_chroma (job)
                                       : window->border_value),
  };
}

void
clf_job_valid_range (const ClfJob *job, const ClfValidRange *valid,
    gdouble *min, gdouble *max)
{
  *min = valid->enabled ? valid->min : -INFINITY;
  *max = valid->enabled ? valid->max : INFINITY;
  if (job->format.type != CLF_SAMPLE_F32) {
    const guint storable = 8 * clf_sample_bytes (&job->format) -
        job->format.shift;
    *min = fmax (ceil (*min), 0);
    *max = fmin (floor (*max), (1U << storable) - 1);
  }
}

guint32
clf_job_sample_bits (const ClfJob *job, gdouble value)
{
  const union {
    gfloat value;
    guint32 bits;
  } number = { (gfloat) value };

  if (job->format.type == CLF_SAMPLE_F32)
    return number.bits;
  return (guint32) lround (fmin (fmax (value, 0), clf_max_code (&job->format)))
      << job->format.shift;
}
