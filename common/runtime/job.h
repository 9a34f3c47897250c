/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One filter call: brings the frames to the device and back, field by field. */

#pragma once

#include "lib/args.h"
#include "runtime/validate.h"
#include "runtime/stream.h"

typedef struct {
  cl_mem mem;
  gsize size;
  ClfPlane planes[CLF_MAX_PLANES]; /* of one field, so a height may be 0 */
} ClfImage;

typedef struct {
  ClfStream *stream;
  ClfFormat format;
  gboolean unaligned; /* some sample is at an odd address */
  guint field;
  gboolean interlaced;
  guint n_planes;
  ClfImage src, dst, second_dst;
} ClfJob;

typedef void (*ClfJobFunc) (const ClfJob *job, gconstpointer params);

/* Checks the frames and calls `func` for each field. `second_dst` is optional.
 */
gboolean clf_job_run (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfFrame *second_dst, ClfJobFunc func,
    gconstpointer params, GError **error);

/* A recipe that has the sample format and the stream's capabilities defined. */
ClfSource clf_job_source (const ClfJob *job, const ClfSourceKind *kind);

/* Scratch memory laid out like the destination. */
ClfImage clf_job_scratch_image (const ClfJob *job, ClfScratch slot);

/* The set of planes, one bit each, that have `role`. */
guint clf_job_planes (const ClfJob *job, ClfRole role);

/* Likewise for the planes that a window filter changes. */
guint clf_job_filtered_planes (const ClfJob *job, const ClfWindow *window);

/* The window that applies to one plane. */
ClfWindowArgs clf_job_window (const ClfJob *job, const ClfWindow *window,
    const ClfPlane *plane);

/* The valid range in sample units; for integers, whole and within the type. */
void clf_job_valid_range (const ClfJob *job, const ClfValidRange *valid,
    gdouble *min, gdouble *max);

/* A value in sample units as the bits of a sample in the host's byte order. */
guint32 clf_job_sample_bits (const ClfJob *job, gdouble value);

/* Whether a GPU's kernels take two samples to a word. */
static inline gboolean
clf_job_is_paired (const ClfJob *job)
{
  return job->stream->capabilities.paired && job->format.type != CLF_SAMPLE_F32;
}

static inline gdouble
clf_job_neutral_chroma (const ClfJob *job)
{
  return job->format.type == CLF_SAMPLE_F32 ? 0.5
                                            : clf_neutral_code (&job->format);
}

static inline ClfRows
clf_rows (const ClfPlane *plane)
{
  return (ClfRows){ (cl_uint) plane->offset, (cl_int) plane->stride };
}

static inline guint
clf_first_plane (guint planes)
{
  return (guint) g_bit_nth_lsf (planes, -1);
}
