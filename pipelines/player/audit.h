/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Compares what is written with what the input declares and delivers. Any
 * thread may use it. */
typedef struct _Audit Audit;

Audit *audit_new (void);
void audit_free (Audit *audit);

/* Checks the demuxers and decoders that @uridecodebin makes. */
void audit_watch_source (Audit *audit, GstElement *uridecodebin,
    gboolean with_sound);

/* Checks that the bytes at @pad make whole frames. */
void audit_watch_bytes (Audit *audit, GstPad *pad, gsize frame_size);

/* Checks that as many frames pass @out as @in. */
void audit_watch_frames (Audit *audit, GstPad *in, GstPad *out);

/* Checks that as much sound passes @out as @in. */
void audit_watch_sound (Audit *audit, GstPad *in, GstPad *out);

void audit_add_loss (Audit *audit, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Gives the duration that the input's container declares, if it does. */
GstClockTime audit_get_duration (Audit *audit);

/* Prints what is missing, and returns whether nothing is. The pipeline must
 * have stopped. @ended says that the input was read to its end. */
gboolean audit_report (Audit *audit, gboolean live, gboolean ended);
