/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "proof/proof.h"

#include <math.h>
#include <string.h>

/* The scalar reference is slow, so the frame that it filters is small. */
#define GENERAL_WIDTH 192
#define GENERAL_HEIGHT 99

/* Specialised kernels have a faster path for tiles that touch no border, and
 * this frame holds such a tile of the largest size. */
#define SPECIALISED_WIDTH 640
#define SPECIALISED_HEIGHT 391

/* Outputs start as this, so that a sample that nothing writes shows. */
#define UNWRITTEN 0xa5

static ClfProof
proof_new (ClfStream *stream, const ClfLayouts *layouts, guint width,
    guint height)
{
  return (ClfProof){
    .src = clf_test_frame_new (&layouts->frames[0], width, height),
    .dst = clf_test_frame_new (&layouts->frames[1], width, height),
    .second_dst = clf_test_frame_new (&layouts->frames[layouts->n_frames - 1],
        width, height),
    .expected = clf_test_frame_new (&layouts->frames[1], width, height),
    .rand = g_rand_new_with_seed (1),
    .stream = stream,
    .launched = g_ptr_array_new (),
  };
}

static GPtrArray *
proof_finish (ClfProof *proof, GError **error)
{
  g_free (proof->src.data);
  g_free (proof->dst.data);
  g_free (proof->second_dst.data);
  g_free (proof->expected.data);
  g_rand_free (proof->rand);
  if (!proof->error)
    return proof->launched;
  g_ptr_array_unref (proof->launched);
  g_propagate_error (error, proof->error);
  return NULL;
}

gboolean
clf_proof_run (ClfProof *proof, const ClfFilter *filter, gconstpointer params)
{
  if (proof->error)
    return FALSE;
  memset (proof->dst.data, UNWRITTEN, proof->dst.size);
  memset (proof->second_dst.data, UNWRITTEN, proof->second_dst.size);
  if (!clf_job_run_once (proof->stream, filter, &proof->src, &proof->dst,
          &proof->second_dst, params, &proof->error)) {
    /* A kernel that the device refuses, or that faults, is badly built too. */
    if (proof->error->code == CLF_ERROR_OPENCL &&
        !clf_error_is_out_of_memory (proof->error))
      proof->error->code = CLF_ERROR_DRIVER;
    return FALSE;
  }
  g_ptr_array_extend (proof->launched, proof->stream->launched, NULL, NULL);
  return TRUE;
}

static gboolean
is_near (gdouble actual, gdouble expected, gdouble tolerance)
{
  return actual == expected || fabs (actual - expected) <= tolerance ||
      (isnan (actual) && isnan (expected));
}

void
clf_proof_expect (ClfProof *proof, const gchar *what, gdouble actual,
    gdouble expected, gdouble tolerance)
{
  if (!proof->error && !is_near (actual, expected, tolerance))
    g_set_error (&proof->error, CLF_ERROR, CLF_ERROR_DRIVER,
        "on a test frame, %s is %g instead of %g", what, actual, expected);
}

static void
expect_sample (ClfProof *proof, const ClfFrame *frame, guint plane, guint x,
    guint y, gdouble expected, gdouble tolerance)
{
  const gdouble actual = clf_frame_get (frame, plane, x, y);

  if (proof->error || is_near (actual, expected, tolerance))
    return;

  g_autofree gchar *what =
      g_strdup_printf ("sample (%u, %u) of plane %u", x, y, plane);
  clf_proof_expect (proof, what, actual, expected, tolerance);
}

void
clf_proof_expect_sample (ClfProof *proof, guint plane, guint x, guint y,
    gdouble expected, gdouble tolerance)
{
  expect_sample (proof, &proof->dst, plane, x, y, expected, tolerance);
}

void
clf_proof_expect_frame (ClfProof *proof, const ClfFrame *actual,
    gdouble tolerance)
{
  for (guint i = 0; i < actual->n_planes; i++) {
    for (guint y = 0; y < actual->planes[i].height; y++) {
      for (guint x = 0; x < actual->planes[i].width; x++)
        expect_sample (proof, actual, i, x, y,
            clf_frame_get (&proof->expected, i, x, y), tolerance);
    }
  }
}

GPtrArray *
clf_prove_general (ClfStream *stream, const ClfFilter *filter,
    const ClfFilter *copy, const ClfLayouts *layouts, GError **error)
{
  ClfProof proof = proof_new (stream, layouts, GENERAL_WIDTH, GENERAL_HEIGHT);
  const gboolean may_copy = proof.src.n_planes > 1 ||
      proof.src.planes[0].role == CLF_ROLE_COPY;

  stream->capabilities.specialise = CLF_SPECIALISE_NEVER;
  if (may_copy && filter != copy)
    copy->prove (&proof);
  filter->prove (&proof);
  return proof_finish (&proof, error);
}

static guint
count_differences (const ClfFrame *frame, const guint8 *expected)
{
  const guint8 *actual = frame->data;
  guint count = 0;

  for (gsize i = 0; i < frame->size; i++)
    count += actual[i] != expected[i];
  return count;
}

GPtrArray *
clf_prove_specialised (ClfStream *stream, const ClfFilter *filter,
    gconstpointer params, const ClfLayouts *layouts, GError **error)
{
  ClfProof proof =
      proof_new (stream, layouts, SPECIALISED_WIDTH, SPECIALISED_HEIGHT);
  const ClfWindow *window = params;

  clf_test_frame_draw (&proof.src, &window->valid, proof.rand);
  stream->capabilities.specialise = CLF_SPECIALISE_NEVER;
  clf_stream_reset (stream);
  clf_proof_run (&proof, filter, params);

  g_autofree guint8 *first = g_memdup2 (proof.dst.data, proof.dst.size);
  g_autofree guint8 *second =
      g_memdup2 (proof.second_dst.data, proof.second_dst.size);
  stream->capabilities.specialise = CLF_SPECIALISE_AT_ONCE;
  clf_stream_reset (stream);
  clf_proof_run (&proof, filter, params);
  clf_proof_expect (&proof,
      "the number of bytes that differ from the general kernel's",
      count_differences (&proof.dst, first) +
          count_differences (&proof.second_dst, second),
      0, 0);
  return proof_finish (&proof, error);
}
