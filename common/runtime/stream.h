/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives a filter its programs, its state and its scratch memory, and launches
 * its kernels.
 *
 * The first failure stays in `error`. From then on these calls do nothing and
 * return NULL, until clf_job_run() reports it, so filters need no error paths.
 */

#pragma once

#include "device/queues.h"

typedef struct ClfJob ClfJob;

/* Returns a reference to the program. NULL without an error in the stream means
 * that a specialised program is not to be had yet. */
typedef ClfProgram *(*ClfLoadFunc) (ClfStream *stream, const ClfSource *source,
    gboolean specialised);

struct ClfStream {
  ClfDevice *device;
  ClfQueues queues; /* open from the first call on */
  ClfCapabilities capabilities;
  GError *error;
  const ClfJob *job; /* while a filter runs */

  /* These say where programs come from. Proofs and tests change them. */
  ClfLoadFunc load;
  gpointer load_data;
  ClfProgramCache *cache;
  gboolean ignores_disk_cache;
  guint build_deadline_seconds;

  /* These hold references to programs. */
  GPtrArray *general, *specialised; /* loaded for this call */
  GPtrArray *launched, *launched_before; /* by this call, and the one before */

  GHashTable *states; /* by their ClfStateKind */
  GPtrArray *scratches; /* in those states */
  guint resets;
  ClfFence *throttled; /* where the latest throttle was */
  gdouble queued_taps; /* since then */
  gboolean is_idle; /* The latest call has waited for all its work. */
  gint flushing; /* atomic */

  ClfMessageFunc warning_func;
  gpointer warning_data;
  GHashTable *warnings_given; /* their formats */
  ClfMessageFunc log_func;
  gpointer log_data;
};

/* clf_stream_new() calls this with the loader of proven programs. */
ClfStream *clf_stream_new_with_loader (ClfDevice *device, ClfLoadFunc load);

/* A filter defines one of these for each struct that it keeps between calls. */
typedef struct {
  gsize size;
  GDestroyNotify clear; /* optional; scratch memory is freed without it */
} ClfStateKind;

/* Returns the stream's struct of that kind, and never NULL. It starts as zeros,
 * and again after a failed call, which may have left it half written. */
gpointer clf_stream_state (ClfStream *stream, const ClfStateKind *kind);

/* Device memory that a state owns. */
typedef struct {
  cl_mem mem;
  gsize size;
} ClfScratch;

/* Returns at least `size` bytes. They are zeros if the memory had to grow. */
cl_mem clf_stream_scratch (ClfStream *stream, ClfScratch *scratch, gsize size);

/* A state counts with this how many frames its contents stem from. */
typedef struct {
  guint64 layout;
  guint frames, resets;
} ClfHistory;

/* Counts this frame, and returns how many came before it with the same `layout`
 * since the last clf_stream_reset(). */
guint clf_stream_remember (const ClfStream *stream, ClfHistory *history,
    guint64 layout);

/* Returns a general program, which serves any setting. Waits for its build. */
const ClfProgram *clf_stream_require (ClfStream *stream,
    const ClfSource *source);

/* Returns a specialised program, which is made for one setting. It is NULL
 * until it is built and proven, and stays NULL if that fails. */
const ClfProgram *clf_stream_prefer (ClfStream *stream,
    const ClfSource *source);

#define CLF_BUFFERS(...) ((const cl_mem[]){ __VA_ARGS__ })
#define CLF_GROUPS(x, y, z) ((const gsize[]){ x, y, z })

void clf_stream_launch (ClfStream *stream, const ClfProgram *program,
    const gchar *name, const cl_mem *buffers, gconstpointer args,
    const gsize *groups);

/* A filter calls this before a launch that can be long, with its cost. That
 * keeps at most twice `taps_per_launch` queued, because NVIDIA's driver reports
 * no other queue's later work as complete before it. It also lets a display
 * GPU's watchdog time each launch alone. */
void clf_stream_pace (ClfStream *stream, gdouble taps);

/* Returns whether the latest call launched a program made from `file`. */
gboolean clf_stream_launched (const ClfStream *stream, const gchar *file);

/* Drivers split a grid unevenly among CPU cores, so CPU-shaped kernels take
 * their tiles from a shared `*counter` instead. Returns how many workers to
 * launch. Each has `worker_bytes` of `*memory` to itself. */
guint clf_stream_plan_workers (ClfStream *stream, gsize worker_bytes,
    cl_mem *memory, cl_mem *counter);

/* Passes a warning on, unless the stream has given one with this `format`. */
void clf_stream_warn (ClfStream *stream, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Writes a line to the log that clf_stream_set_log_func() describes. */
void clf_stream_log (const ClfStream *stream, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* clf_job_run() brackets each call with these. The second reports the error. */
void clf_stream_begin_call (ClfStream *stream);
gboolean clf_stream_end_call (ClfStream *stream, GError **error);
