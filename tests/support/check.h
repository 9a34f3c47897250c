/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a filter on seeded pictures, and fails the test where it differs from
 * the reference. */

#pragma once

#include "variants.h"

/* Oclgrind interprets, and needs smaller frames and windows. */
#define TINY (g_getenv ("CLFILTERS_TEST_TINY") != NULL)

typedef struct {
  const Layout *layout;
  Packing packing;
  Filter filter;
} Setup;

void check_size (Trial *trial, const Setup *setup, guint width, guint height);

/* Tiny, wide, tall and middling frames, with any border. Their widths are alike
 * modulo 16, so that they can share a specialised kernel. */
void check_sizes (Trial *trial, Setup *setup);

/* Fills in `setup->filter` at random. `probe` is a frame in its layout. */
typedef void (*Chooser) (Setup *setup, const ClfFrame *probe, GRand *rand);

ClfValidRange choose_valid_range (const ClfFrame *probe, GRand *rand);
ClfWindow choose_window (const ClfFrame *probe, guint min_radius,
    guint max_radius, GRand *rand);

/* Calls check_sizes() with a new layout, packing and filter in each round. */
void check_rounds (Trial *trial, Chooser choose, guint rounds);
