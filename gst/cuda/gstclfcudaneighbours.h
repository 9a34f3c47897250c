/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds out which kind of memory suits the other elements around a pad. */

#pragma once

#include <gst/gst.h>

typedef struct {
  /* One of them can work only on system memory, whatever its caps allow. */
  gboolean need_system_memory;
  /* One of them takes CUDA memory as such, and is none of these filters. */
  gboolean work_with_cuda;
} GstClfCudaNeighbours;

/* The neighbours are the elements that get the same frames as `pad`. */
GstClfCudaNeighbours gst_clf_cuda_survey_neighbours (GstPad *pad);
