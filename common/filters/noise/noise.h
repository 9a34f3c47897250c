/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The noise in a stream, measured and kept on the device. */

#pragma once

#include "runtime/channel-sets.h"
#include "noise/args.h"

typedef struct {
  ClfScratch noise, counts;
  ClfHistory history;
} ClfNoiseState;

extern const ClfStateKind clf_noise_state_kind;

/* Brings the stream's CLF_NOISE_SETS ClfNoise up to date with `planes` of the
 * job's source, which may be none, and returns them. `valid` may be NULL. */
cl_mem clf_noise_measure (const ClfJob *job, guint planes,
    const ClfValidRange *valid);

static inline guint
clf_noise_set (const ClfChannelSet *set)
{
  return set->first->role == CLF_ROLE_CHROMA;
}
