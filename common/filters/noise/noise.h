/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a model of a stream's noise on the device: by frequency, by brightness
 * and by place, for each channel. */

#pragma once

#include "noise/args.h"
#include "runtime/job.h"

typedef struct {
  ClfScratch probes[2], models[2]; /* for each field */
  ClfHistory history[2];
  guint first_channels; /* how many the first mix has */
} ClfNoiseState;

extern const ClfStateKind clf_noise_state_kind;

/* Splits `planes` into the groups that are filtered together, and returns how
 * many. With `decorrelates`, R, G and B or the greens of a mosaic become their
 * mean and their differences. `valid` may be NULL. */
guint clf_noise_mixes (const ClfJob *job, guint planes, gboolean decorrelates,
    const ClfValidRange *valid, ClfMix *mixes);

/* Returns a number that changes with the size and the kind of the channels. */
guint64 clf_noise_layout (const ClfJob *job, const ClfMix *mixes, guint count);

/* Brings the models up to date with the job's source, and returns them: one
 * ClfNoise for each plane. A `sigma` above 0 is believed instead. */
cl_mem clf_noise_measure (const ClfJob *job, const ClfMix *mixes, guint count,
    gdouble sigma);

/* The rest is for the proofs of the filters that measure the noise. */

gdouble clf_noise_test_sigma (const ClfFrame *frame);

/* Adds noise of that sigma to the source. */
void clf_noise_add_to_test_frame (ClfProof *proof);

/* Checks the sigma that was measured. */
void clf_noise_expect (ClfProof *proof);
