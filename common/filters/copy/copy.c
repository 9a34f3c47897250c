/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/copy/copy.h"
#include "copy/args.h"
#include "filters/filters.h"
#include "proof/proof.h"

#define COPY_GROUP 64

static const ClfSourceKind copy_kind = { "copy/copy.cl", sizeof (ClfCopyArgs),
  NULL };

static gsize
pixel_start (const ClfJob *job, const ClfImage *image, guint plane)
{
  return clf_pixel_start (&job->format, image->planes, job->n_planes, plane);
}

ClfCluster
clf_cluster (const ClfJob *job, guint plane)
{
  const gsize start = pixel_start (job, &job->src, plane);
  ClfCluster cluster = { 0 };

  for (guint i = 0; i < job->n_planes; i++) {
    const ClfPlane *member = &job->src.planes[i];
    if (member->height == 0 || pixel_start (job, &job->src, i) != start)
      continue;

    const guint lane = (member->offset - start) /
        clf_sample_bytes (&job->format);
    cluster.planes |= 1U << i;
    cluster.samples =
        MAX (cluster.samples, lane + (member->width - 1) * member->step + 1);
  }
  return cluster;
}

ClfRows
clf_cluster_rows (const ClfJob *job, const ClfImage *image, guint plane)
{
  return (ClfRows){ (cl_uint) pixel_start (job, image, plane),
    (cl_int) image->planes[plane].stride };
}

static const ClfProgram *
copy_kernels (const ClfJob *job)
{
  ClfSource source = clf_job_source (job, &copy_kind);

  clf_source_define (&source, "GROUP", clf_job_group_size (job, COPY_GROUP));
  return clf_stream_require (job->stream, &source);
}

/* A GPU gets a work-item for each `unit` bytes or pixels of a row, and a CPU
 * one for each row. */
static void
launch (const ClfJob *job, const gchar *name, const ClfImage *dst,
    const ClfCopyArgs *args, guint unit, guint height)
{
  const guint columns = job->stream->capabilities.cpu_shape
      ? 1
      : clf_div_up (args->width,
            (gsize) unit * clf_job_group_size (job, COPY_GROUP));

  clf_stream_launch (job->stream, copy_kernels (job), name,
      CLF_BUFFERS (job->src.mem, dst->mem), args,
      CLF_GROUPS (columns, height, 1));
}

void
clf_copy_planes (const ClfJob *job, const ClfImage *dst, guint planes)
{
  /* A property can turn a filtered plane into a copied one at any time, and
   * that frame should not wait for a build. */
  if (job->n_planes > 1)
    copy_kernels (job);

  for (guint i = 0; i < job->n_planes; i++) {
    if (!(planes & 1U << i) || job->src.planes[i].height == 0)
      continue;

    const ClfCluster cluster = clf_cluster (job, i);
    const ClfCopyArgs args = {
      .src = clf_cluster_rows (job, &job->src, i),
      .dst = clf_cluster_rows (job, dst, i),
      .width = (cl_int) (cluster.samples * clf_sample_bytes (&job->format)),
    };
    launch (job, "copy_rows", dst, &args, 64, job->src.planes[i].height);
    planes &= ~cluster.planes;
  }
}

void
clf_fill_planes (const ClfJob *job, guint planes, gdouble value)
{
  for (guint i = 0; i < job->n_planes; i++) {
    const ClfPlane *plane = &job->dst.planes[i];
    const ClfCopyArgs args = { .dst = clf_rows (plane),
      .width = (cl_int) plane->width,
      .step = (cl_int) plane->step,
      .value = clf_sample_bits (&job->format, value) };

    if (planes & 1U << i)
      launch (job, "fill_plane", &job->dst, &args, 4, plane->height);
  }
}

typedef struct {
  gboolean fills; /* Only the proof sets this, to reach the other kernel. */
} CopyParams;

static void
copy_field (const ClfJob *job, gconstpointer params)
{
  clf_copy_planes (job, &job->dst, ~0U);
  if (((const CopyParams *) params)->fills)
    clf_fill_planes (job, 1, clf_job_neutral_chroma (job));
}

static void
prove (ClfProof *proof)
{
  const ClfFrame *src = &proof->src;
  const gdouble neutral = src->format.type == CLF_SAMPLE_F32
      ? 0.5
      : clf_neutral_code (&src->format);

  clf_test_frame_draw (src, NULL, proof->rand);
  for (CopyParams params = { FALSE }; params.fills <= TRUE; params.fills++) {
    clf_proof_run (proof, &clf_copy_filter, &params);
    for (guint i = 0; i < src->n_planes; i++) {
      for (guint y = 0; y < src->planes[i].height; y++) {
        for (guint x = 0; x < src->planes[i].width; x++)
          clf_proof_expect_sample (proof, i, x, y,
              params.fills && i == 0 ? neutral : clf_frame_get (src, i, x, y),
              0);
      }
    }
  }
}

const ClfFilter clf_copy_filter = { "copy", sizeof (CopyParams),
  .run = copy_field, .prove = prove };

gboolean
clf_copy (ClfStream *stream, const ClfFrame *src, const ClfFrame *dst,
    GError **error)
{
  return clf_job_run (stream, &clf_copy_filter, src, dst, NULL,
      &(const CopyParams){ FALSE }, error);
}
