/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a filter works with: kernels, scratch memory and launches.
 *
 * The first failure sticks. From then on these calls do nothing and return
 * NULL, until clf_job_run() reports it, so filters need no error paths. */

#pragma once

#include "program/compile.h"
#include "program/source.h"

typedef enum {
  CLF_SCRATCH_PING, /* frames between passes */
  CLF_SCRATCH_PONG,
  CLF_SCRATCH_HELD,
  CLF_SCRATCH_WORK, /* within one pass */
  CLF_SCRATCH_TICKETS,
  CLF_SCRATCH_INPUT, /* frames from and to the host; two of each */
  CLF_SCRATCH_OUTPUT = CLF_SCRATCH_INPUT + 2,
  CLF_SCRATCH_HISTOGRAM = CLF_SCRATCH_OUTPUT + 2, /* zero between frames */
  CLF_SCRATCH_NOISE_COUNTS, /* likewise */
  CLF_SCRATCH_NOISE,
  CLF_SCRATCH_MAPPING, /* from here on one for each field */
  CLF_SCRATCH_PAST = CLF_SCRATCH_MAPPING + 2,
  CLF_N_SCRATCH = CLF_SCRATCH_PAST + 2,
} ClfScratch;

/* Frames seen in a row with the same layout of state, for each field. */
typedef struct {
  guint64 layout;
  guint frames;
} ClfHistory;

typedef enum {
  CLF_HISTORY_NOISE,
  CLF_HISTORY_MAPPING,
  CLF_HISTORY_PAST,
  CLF_N_HISTORIES
} ClfHistoryKind;

struct ClfStream {
  ClfDevice *device;
  ClfCapabilities capabilities;
  GError *error;
  GQueue programs; /* most recently used first */
  struct {
    cl_mem mem;
    gsize size;
  } scratch[CLF_N_SCRATCH];
  ClfHistory history[CLF_N_HISTORIES][2];
  ClfBuffer *pinned[2]; /* on the way to each input slot */
  guint next_input;
  cl_event input_done[2]; /* the last kernels to read each input slot */
  cl_event previous_frame;
};

#define CLF_BUFFERS(...) ((const cl_mem[]){ __VA_ARGS__ })
#define CLF_GROUPS(x, y, z) ((const gsize[]){ x, y, z })

/* Kernels that serve any setting: waits for them to be built. */
const ClfKernels *clf_stream_require (ClfStream *stream,
    const ClfSource *source);

/* Kernels made for one setting: NULL until they have been built. */
const ClfKernels *clf_stream_prefer (ClfStream *stream,
    const ClfSource *source);

/* At least `size` bytes; zeros if the slot had to grow. */
cl_mem clf_stream_scratch (ClfStream *stream, ClfScratch slot, gsize size);

void clf_stream_launch (ClfStream *stream, const ClfKernels *kernels,
    const gchar *name, const cl_mem *buffers, gconstpointer args,
    const gsize *groups);

/* CPU-shaped kernels share out their tiles by ticket, as drivers split a grid
 * unevenly. Returns how many workers to launch, each with `slab_bytes` of
 * `*slabs` to itself. */
guint clf_stream_hire (ClfStream *stream, gsize slab_bytes, cl_mem *slabs,
    cl_mem *tickets);

/* Counts this frame, and returns how many came before it with that `layout`. */
guint clf_stream_remember (ClfStream *stream, ClfHistoryKind kind, guint field,
    guint64 layout);
