/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A job is one filter's work on one field of a frame. This file runs a filter
 * call as jobs, and brings the frames to the device and back. */

#pragma once

#include "lib/args.h"
#include "runtime/stream.h"
#include "runtime/validate.h"

/* An image is one field of a frame, in device memory. */
typedef struct {
  cl_mem mem;
  gsize size;
  ClfPlane planes[CLF_MAX_PLANES]; /* In a field, a height may be 0. */
} ClfImage;

typedef struct ClfProof ClfProof;

typedef struct {
  const gchar *name; /* for messages */
  /* The parameters are plain data. Those of a filter that has specialised
   * programs start with a ClfWindow. */
  gsize params_size;
  gboolean has_two_outputs;
  /* Launches the kernels for one field. */
  void (*run) (const ClfJob *job, gconstpointer params);
  /* Compares with the reference; see proof/proof.h. It has to launch every
   * general program that `run` requires for this layout, whatever the
   * parameters. */
  void (*prove) (ClfProof *proof);
} ClfFilter;

struct ClfJob {
  ClfStream *stream;
  const ClfFilter *filter;
  gconstpointer params;
  ClfFormat format;
  gboolean unaligned; /* Some sample is at an address that its size does not
                         divide. */
  guint field;
  gboolean interlaced;
  guint n_planes;
  ClfImage src, dst, second_dst;
};

/* Checks the stream and the frames, and runs the filter on each field. If the
 * driver cannot build it, this tries the simplest kernels before it gives up.
 */
gboolean clf_job_run (ClfStream *stream, const ClfFilter *filter,
    const ClfFrame *src, const ClfFrame *dst, const ClfFrame *second_dst,
    gconstpointer params, GError **error);

/* Does the same without the second try. */
gboolean clf_job_run_once (ClfStream *stream, const ClfFilter *filter,
    const ClfFrame *src, const ClfFrame *dst, const ClfFrame *second_dst,
    gconstpointer params, GError **error);

/* Returns a source with the parameters of kernels/lib/prelude.cl defined. */
ClfSource clf_job_source (const ClfJob *job, const ClfSourceKind *kind);

/* Returns scratch memory that is laid out like the destination. */
ClfImage clf_job_scratch_image (const ClfJob *job, ClfScratch *scratch);

/* Counts this field as clf_stream_remember() does, in one of two `histories`.
 * The past ends when the format, a plane's size or the interlacing changes. */
guint clf_job_remember (const ClfJob *job, ClfHistory *histories);

/* Returns the planes that have `role`, as one bit each. */
guint clf_job_planes (const ClfJob *job, ClfRole role);

/* Returns whether the planes are the four sites of a Bayer mosaic. */
gboolean clf_job_is_mosaic (const ClfJob *job);

/* Returns the planes that a window filter changes, as one bit each. */
guint clf_job_filtered_planes (const ClfJob *job, const ClfWindow *window);

/* Returns the window that applies to one plane, given its subsampling. */
ClfWindowArgs clf_job_window (const ClfJob *job, const ClfWindow *window,
    const ClfPlane *plane);

/* Gives the valid range in sample units. For integer samples, its ends are
 * whole numbers that a sample can hold. */
void clf_job_valid_range (const ClfJob *job, const ClfValidRange *valid,
    gdouble *min, gdouble *max);

/* Returns whether a GPU's kernels pack two samples into 32 bits. */
static inline gboolean
clf_job_is_paired (const ClfJob *job)
{
  return job->format.depth <= job->stream->capabilities.paired_depth;
}

/* Returns the work-items in a work-group: one in the CPU shape, and otherwise
 * `most`, or as many as the device allows. */
static inline guint
clf_job_group_size (const ClfJob *job, guint most)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;

  return capabilities->cpu_shape ? 1 : MIN (most, capabilities->group_size);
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
