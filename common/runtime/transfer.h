/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Brings a checked frame, wherever it is, in reach of a stream's kernels.
 * Failures go to the stream's error, and every begin needs its end. */

#pragma once

#include "runtime/stream.h"

typedef struct {
  ClfFrame frame;
  cl_mem mem;
  gboolean wrapped; /* `mem` is the caller's own memory. */
  ClfFence **last_read; /* where to note when the input's slot is free again */
} ClfTransfer;

void clf_transfer_begin_input (ClfTransfer *transfer, ClfStream *stream);

/* `index` tells the outputs of one call apart. */
void clf_transfer_begin_output (ClfTransfer *transfer, ClfStream *stream,
    guint index);

/* Ends the transfers of one call, of which the first is the input. After this
 * the device no longer touches a frame that is not in a ClfBuffer. */
void clf_transfers_end (ClfTransfer *transfers, guint count, ClfStream *stream);
