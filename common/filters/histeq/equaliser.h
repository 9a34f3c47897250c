/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An equaliser is what it takes to equalise one field. histeq.c fills in its
 * settings and memory, program.c its programs, and dispatch.c launches them. */

#pragma once

#include "filters/gain-control/gain-control.h"
#include "histeq/args.h"
#include "runtime/channel-sets.h"

/* This many of a GPU's work-items share a row. */
#define CLF_HISTEQ_ITEMS_X 32

typedef struct {
  const ClfJob *job;
  const ClfHisteqParams *params;
  ClfLevels levels;
  ClfHisteqArgs args;
  cl_mem counts, mapping;
  gboolean follows_shift; /* The previous frame has left its quantiles. */

  /* kernels/histeq/equalise.cl explains the parameters. */
  const ClfProgram *program, *gain_program;
  guint span, group, large_group;
  gboolean has_one_launch;
  gboolean has_plain_kernels; /* Otherwise there is only apply_general(). */
} ClfEqualiser;

/* Gets the programs. Returns the planes that their kernels write, as bits. */
guint clf_equaliser_require_programs (ClfEqualiser *eq,
    const ClfChannelSet *set);

/* Returns the size that `counts` needs. The kernels leave it zeroed. */
gsize clf_equaliser_count_bytes (const ClfEqualiser *eq);

void clf_equaliser_dispatch (ClfEqualiser *eq);
