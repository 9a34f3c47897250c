/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recipes for kernel source. Only integers go into one, so neither a user's
 * text nor a locale can reach the compiler. */

#pragma once

#include "clfilters.h"

#define CLF_MAX_DEFINES 40

typedef struct ClfSource ClfSource;

typedef struct {
  const gchar *file; /* in kernels/ */
  gsize args_size; /* every kernel takes buffers, then one struct */
  void (*generate) (const ClfSource *source, GString *text); /* optional */
} ClfSourceKind;

/* Plain data: equal bytes mean equal programs. */
struct ClfSource {
  const ClfSourceKind *kind;
  gsize n_defines;
  struct {
    const gchar *name; /* static */
    gintptr value;
  } defines[CLF_MAX_DEFINES];
};

void clf_source_define (ClfSource *source, const gchar *name, gintptr value);
gintptr clf_source_get (const ClfSource *source, const gchar *name);
gboolean clf_source_equal (const ClfSource *a, const ClfSource *b);

/* Free with g_free(). */
gchar *clf_source_to_text (const ClfSource *source);

/* The text of a file of kernels/; static. */
const gchar *clf_kernel_file (const gchar *name);
