/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs a test once for each kernel variant. */

#pragma once

#include "filter.h"

typedef struct {
  const gchar *name;
  const gchar *flags; /* as impose_flags() takes them */
} Variant;

typedef struct {
  const Variant *variant;
  ClfStream *stream;
  GRand *rand; /* It is seeded by the test's name and CLFILTERS_TEST_SEED. */
  gboolean builds_per_window; /* Each new window is then expensive. */
} Trial;

/* Applies a comma-separated list of flags from left to right: those of
 * CLFILTERS_DEBUG, and those in variants.c. Returns FALSE if one is unknown. */
gboolean impose_flags (ClfStream *stream, const gchar *flags);

/* Returns the device, which stays open until the program ends. */
ClfDevice *test_device (void);

/* `variants` is a comma-separated list of the names in variants.c. */
void add_variant_tests (const gchar *path, const gchar *variants,
    void (*test) (Trial *trial));

/* Returns `rounds` times CLFILTERS_TEST_EFFORT. */
guint scaled_rounds (guint rounds);

#define PICK(rand, choices) \
  ((choices)[g_rand_int_range (rand, 0, G_N_ELEMENTS (choices))])

static inline gboolean
one_in (GRand *rand, gint odds)
{
  return g_rand_int_range (rand, 0, odds) == 0;
}
