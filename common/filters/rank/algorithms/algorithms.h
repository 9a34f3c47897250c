/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* These are the algorithms that the table in dispatch.c chooses from. */

#pragma once

#include "filters/pass/pass.h"

typedef struct {
  /* Returns FALSE, having launched nothing, if a specialised program is not
   * ready or has failed. */
  gboolean (*launch) (const ClfPass *pass);
  gboolean specialised; /* It needs programs that are made for the window. */
  gboolean takes_joined; /* It filters a pass's joined planes too. */
  /* This optional function waits for the algorithm's general program. */
  const ClfProgram *(*require) (const ClfJob *job);
  /* This optional function says whether the device has room for the window. */
  gboolean (*fits) (const ClfPass *pass);
} ClfAlgorithm;

/* These find any rank or extreme. */
extern const ClfAlgorithm clf_gpu_network, clf_cpu_network;

/* These find any rank. */
extern const ClfAlgorithm clf_radix_selection, clf_sliding_histograms,
    clf_column_histograms, clf_sorted_search;

/* These find extremes. */
extern const ClfAlgorithm clf_separable, clf_separable_cover, clf_general_cover,
    clf_extremes_in_turn, clf_streamed_rows;

/* Returns how many blocks of bit planes one window may touch. */
guint clf_radix_blocks (const ClfPass *pass);
