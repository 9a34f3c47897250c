/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Describes a program's source as a file and its parameters. Those are
 * integers, so neither a user's text nor a locale can reach the compiler. */

#pragma once

#include "clfilters.h"

#define CLF_MAX_DEFINES 40

typedef struct ClfSource ClfSource;

typedef struct {
  const gchar *file; /* in kernels/ */
  gsize args_size; /* of the struct that is each kernel's last argument */
  /* This optional function appends generated code to the file. */
  void (*generate) (const ClfSource *source, GString *text);
} ClfSourceKind;

/* This is plain data, so that a cache can compare and copy it. */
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

/* Returns the whole text, with its #include lines resolved. Those must not be
 * inside an #if. Free it with g_free(). */
gchar *clf_source_to_text (const ClfSource *source);

/* Returns the file and the parameters on one line. Free it with g_free(). */
gchar *clf_source_describe (const ClfSource *source);
