/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Measures the noise in a stream, and keeps the result on the device. */

#pragma once

#include "noise/args.h"
#include "runtime/channel-sets.h"

/* Measures `planes` of the job's source, which may be none. Returns the
 * stream's array of CLF_NOISE_SETS ClfNoise. `valid` may be NULL. */
cl_mem clf_noise_measure (const ClfJob *job, guint planes,
    const ClfValidRange *valid);

/* Returns a plane's index in that array. */
static inline guint
clf_noise_set (const ClfPlane *plane)
{
  return plane->role == CLF_ROLE_CHROMA;
}

/* Waits for one entry of that array, which is zeros until it is measured. */
gboolean clf_noise_read (ClfStream *stream, guint set, ClfNoise *noise,
    GError **error);

/* The rest is for the proofs of the filters that measure the noise. */

gdouble clf_noise_test_sigma (const ClfFrame *frame);

/* Adds noise of that sigma to the source, which has to be smooth. With
 * `has_texture` some blocks get more, which the estimate has to ignore. */
void clf_noise_add_to_test_frame (ClfProof *proof, gboolean has_texture);

/* Checks the sigma that was measured for `plane`, and returns it. */
gdouble clf_noise_expect (ClfProof *proof, const ClfPlane *plane);
