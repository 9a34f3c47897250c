/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/job.h"

#include <math.h>

#include "opencl/selection.h"
#include "runtime/mosaic.h"
#include "runtime/transfer.h"

/* These flags ask for the kernels that need least of a driver. */
#define SIMPLEST_KERNELS "gpu-shape,portable,small"

static gboolean
is_unaligned (const ClfJob *job)
{
  const ClfImage *images[] = { &job->src, &job->dst, &job->second_dst };
  gsize bits = 0;

  for (guint image = 0; image < G_N_ELEMENTS (images); image++) {
    const ClfPlane *planes = images[image]->planes;
    for (guint i = 0; i < job->n_planes; i++)
      bits |= planes[i].offset | (gsize) planes[i].stride;
  }
  return bits % clf_sample_bytes (&job->format) != 0;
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
run_fields (ClfStream *stream, const ClfTransfer *transfers,
    const ClfFilter *filter, gconstpointer params)
{
  const ClfFrame *src = &transfers[0].frame;
  ClfJob job = { .stream = stream,
    .filter = filter,
    .params = params,
    .format = src->format,
    .interlaced = src->interlaced,
    .n_planes = src->n_planes };

  stream->job = &job;
  for (; job.field <= (src->interlaced ? 1 : 0) && !stream->error;
       job.field++) {
    job.src = field_image (&transfers[0], src->interlaced, job.field);
    job.dst = field_image (&transfers[1], src->interlaced, job.field);
    job.second_dst = field_image (&transfers[2], src->interlaced, job.field);
    job.unaligned = is_unaligned (&job);
    filter->run (&job, params);
  }
  stream->job = NULL;
}

gboolean
clf_job_run_once (ClfStream *stream, const ClfFilter *filter,
    const ClfFrame *src, const ClfFrame *dst, const ClfFrame *second_dst,
    gconstpointer params, GError **error)
{
  const ClfFrame *frames[] = { src, dst, second_dst };
  const guint n_frames = filter->has_two_outputs ? 3 : 2;
  ClfTransfer transfers[3] = { 0 };

  if (!clf_check_given (stream, "stream", error))
    return FALSE;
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

  clf_stream_begin_call (stream);
  clf_transfer_begin_input (&transfers[0], stream);
  for (guint i = 1; i < n_frames; i++)
    clf_transfer_begin_output (&transfers[i], stream, i - 1);
  run_fields (stream, transfers, filter, params);
  clf_transfers_end (transfers, n_frames, stream);
  return clf_stream_end_call (stream, error);
}

gboolean
clf_job_run (ClfStream *stream, const ClfFilter *filter, const ClfFrame *src,
    const ClfFrame *dst, const ClfFrame *second_dst, gconstpointer params,
    GError **error)
{
  g_autoptr (GError) first = NULL;
  g_autoptr (GError) second = NULL;

  if (clf_job_run_once (stream, filter, src, dst, second_dst, params, &first))
    return TRUE;
  if (!g_error_matches (first, CLF_ERROR, CLF_ERROR_DRIVER)) {
    g_propagate_error (error, g_steal_pointer (&first));
    return FALSE;
  }

  const ClfCapabilities usual = stream->capabilities;
  const ClfDevice *device = stream->device;
  clf_capabilities_impose (&stream->capabilities, SIMPLEST_KERNELS);
  if (clf_job_run_once (stream, filter, src, dst, second_dst, params,
          &second)) {
    clf_stream_warn (stream,
        "The %s filter uses its simplest, slowest kernels, because the usual "
        "ones failed their test on %s: %s",
        filter->name, device->identity, first->message);
    return TRUE;
  }

  stream->capabilities = usual;
  if (!g_error_matches (second, CLF_ERROR, CLF_ERROR_DRIVER)) {
    g_propagate_error (error, g_steal_pointer (&second));
    return FALSE;
  }
  clf_demote_device (device->info.id);
  g_set_error (error, CLF_ERROR, CLF_ERROR_DRIVER,
      "The %s filter does not work on %s: %s\nAnother version of the driver "
      "may help. \"clfilters-devices --check\" prints a report for a bug "
      "tracker.",
      filter->name, device->identity, first->message);
  return FALSE;
}

ClfSource
clf_job_source (const ClfJob *job, const ClfSourceKind *kind)
{
  ClfSource source = { .kind = kind };

  clf_source_define (&source, "SAMPLE_BYTES", clf_sample_bytes (&job->format));
  clf_source_define (&source, "DEPTH", job->format.depth);
  clf_source_define (&source, "SHIFT", job->format.shift);
  clf_source_define (&source, "SWAPPED", job->format.swapped);
  clf_source_define (&source, "UNALIGNED", job->unaligned);
  clf_source_define (&source, "CPU_SHAPE", job->stream->capabilities.cpu_shape);
  clf_source_define (&source, "NVIDIA",
      job->stream->capabilities.nvidia && !job->stream->capabilities.cpu_shape);
  clf_source_define (&source, "FORCE_INLINE",
      job->stream->capabilities.force_inline);
  clf_source_define (&source, "HAS_FMA", job->stream->capabilities.fma);
  return source;
}

ClfImage
clf_job_scratch_image (const ClfJob *job, ClfScratch *scratch)
{
  ClfImage image = job->dst;

  image.mem = clf_stream_scratch (job->stream, scratch, image.size);
  return image;
}

guint
clf_job_remember (const ClfJob *job, ClfHistory *histories)
{
  guint64 layout = job->format.depth * 2 + job->interlaced;

  for (guint i = 0; i < job->n_planes; i++)
    layout = (layout * 65521 + job->src.planes[i].width) * 65521 +
        job->src.planes[i].height;
  /* The second field must not resume a past that other frames interrupted. */
  if (!job->interlaced)
    histories[1] = (ClfHistory){ 0 };
  return clf_stream_remember (job->stream, &histories[job->field], layout);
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

gboolean
clf_job_is_mosaic (const ClfJob *job)
{
  return clf_planes_form_mosaic (&job->format, job->src.planes, job->n_planes);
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
    .border_sample = clf_sample_bits (&job->format,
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
    *min = fmax (ceil (*min), 0);
    *max = fmin (floor (*max), clf_max_code (&job->format));
  }
}
