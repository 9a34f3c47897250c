/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs elements for the tests. A rig is a chain of elements in a GstHarness,
 * with a bus of its own. */

#pragma once

#include <gst/check/gstharness.h>

#include "video.h"

/* A test that waits this long for a frame or a message fails. */
#define RIG_TIMEOUT (120 * GST_SECOND)

typedef struct {
  GstHarness *harness;
  GstBus *bus;
  gchar *chain;
  GstCaps *caps;
  guint frames;
} Rig;

/* Initialises GLib's test framework and GStreamer. */
void rig_init (int *argc, char ***argv);

/* Returns whether CLFILTERS_DEBUG makes frames wait for specialised kernels.
 * One that fails its proof then fails the test, by its warning. */
gboolean rig_waits_for_specialised (void);

/* Runs the tests. If they wait for specialised kernels, a last one checks that
 * they have reached some. */
int rig_run_tests (void);

/* `chain` is written as for gst-launch. A NULL `format` sets no caps yet. */
Rig *rig_new (const gchar *chain, const gchar *format, guint width,
    guint height);
void rig_free (Rig *rig);

/* Takes ownership of the caps. */
void rig_set_caps (Rig *rig, GstCaps *caps);

/* Pushes a shallow copy, stamped at 30 frames a second. */
GstFlowReturn rig_push (Rig *rig, GstBuffer *in);

/* Pushes a frame and returns the result. The first function asserts that this
 * posts no warning, and the second that it posts one, which contains `warning`.
 */
GstBuffer *rig_filter (Rig *rig, GstBuffer *in);
GstBuffer *rig_filter_warned (Rig *rig, GstBuffer *in, const gchar *warning);
ClfFrame rig_filter_picture (Rig *rig, const ClfFrame *picture);

/* Asserts that a random frame comes out as the references make it. */
void rig_check (Rig *rig, guint32 seed);

void rig_flush (Rig *rig);

/* Returns the bin's element of that name, without a new reference. */
GstElement *element_named (GstElement *bin, const gchar *name);
#define rig_element(rig, name) element_named ((rig)->harness->element, name)

/* Returns the stats as the interned text "frames/uploads/downloads". */
const gchar *element_stats (GstElement *element);

/* These take the next error or warning off the bus, and return its interned
 * text, or "". The second asserts that it meets no error. */
const gchar *bus_error (GstBus *bus);
const gchar *bus_warning (GstBus *bus);

#define assert_contains(text, part) \
  G_STMT_START \
  { \
    const gchar *whole = (text); \
    g_assert_cmpstr (strstr (whole, part) ? (part) : whole, ==, part); \
  } \
  G_STMT_END

G_GNUC_PRINTF (1, 2) GstElement *pipeline_new (const gchar *format, ...);

/* Stops the pipeline, and waits until no other thread holds a reference to it.
 */
void pipeline_stop (GstElement *pipeline);

/* Plays to the end and stops. Returns the first error, or "". */
const gchar *pipeline_run (GstElement *pipeline);

/* Skips the test and returns FALSE unless the elements are installed. */
gboolean have_elements (const gchar *names);

#define CUDA_CAPS "capsfilter caps=video/x-raw(memory:CUDAMemory)"

/* Skips the test and returns FALSE unless the elements can use CUDA memory
 * here.
 */
gboolean have_cuda (void);

/* Gives all later rigs and pipelines one CUDA context, as making one is slow.
 */
void share_cuda_context (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)
