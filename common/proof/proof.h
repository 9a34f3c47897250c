/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Checks that a driver's compiler has built a filter correctly, by running the
 * filter on a small frame that is laid out like the user's. */

#pragma once

#include "proof/test-frame.h"

/* The first failure stays in `error`, and later calls then do nothing. */
struct ClfProof {
  ClfFrame src, dst, second_dst; /* in host memory */
  ClfFrame expected; /* for the reference's result */
  GRand *rand; /* always seeded alike */
  ClfStream *stream;
  GPtrArray *launched; /* the programs that have run */
  GError *error;
};

/* Runs `filter` from `src` to `dst`, and also to `second_dst` if it has two
 * outputs. `params` has no defaults left to fill in. Returns whether the proof
 * still holds. */
gboolean clf_proof_run (ClfProof *proof, const ClfFilter *filter,
    gconstpointer params);

/* Fails the proof if `actual` is further than `tolerance` from `expected`. NaN
 * equals NaN. `what` names the value in the error. */
void clf_proof_expect (ClfProof *proof, const gchar *what, gdouble actual,
    gdouble expected, gdouble tolerance);

/* Does the same for one sample of `dst`. */
void clf_proof_expect_sample (ClfProof *proof, guint plane, guint x, guint y,
    gdouble expected, gdouble tolerance);

/* Does the same for each sample of `actual`, against `proof->expected`. */
void clf_proof_expect_frame (ClfProof *proof, const ClfFrame *actual,
    gdouble tolerance);

/* These two return the programs that they have proven. A wrong result is a
 * CLF_ERROR_DRIVER. */

/* Checks the filter's general programs against its reference. Every filter uses
 * the program of `copy` for the planes that it leaves alone, so that is checked
 * too. */
GPtrArray *clf_prove_general (ClfStream *stream, const ClfFilter *filter,
    const ClfFilter *copy, const ClfLayouts *layouts, GError **error);

/* Checks that the programs made for `params` write the same bytes as the
 * general ones. */
GPtrArray *clf_prove_specialised (ClfStream *stream, const ClfFilter *filter,
    gconstpointer params, const ClfLayouts *layouts, GError **error);
