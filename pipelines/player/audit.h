/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef struct {
  gint frames;
  guint64 bytes;
} Tally;

/* Compares what is written with what the input declares and delivers. Any
 * thread may use it. The player sets the first group of members. */
typedef struct {
  const gchar *path; /* the regular file that is read, or NULL */
  gsize frame_size; /* in bytes, if the input is .raw */
  gboolean with_sound;
  Tally read, decoded, encoded;
  gint stopped; /* atomic: the input is not read to its end */

  const gchar *reader; /* the type of the first demuxer or decoder */
  GstClockTimeDiff declared, reached; /* the input's end */
  gint due; /* the frames that must be decoded, where they are counted */
  gchar *logged; /* the first loss that the log has told of */
  gint incomplete; /* atomic */
} Audit;

/* Checks the demuxers and decoders that @uridecodebin makes. */
void audit_watch_source (Audit *audit, GstElement *uridecodebin);

void audit_count (Tally *tally, GstPad *pad);

/* Checks what @audiorate has dropped by the end of its sound. */
void audit_judge_sound (Audit *audit, GstElement *audiorate, gint rate);

/* Prints a loss, which makes the run fail. */
void audit_add_loss (Audit *audit, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Gives the duration that the input's container declares, if it does. */
GstClockTime audit_get_duration (Audit *audit);

/* Returns whether nothing is missing from an output that should have @frames.
 * The pipeline must have stopped. */
gboolean audit_report (Audit *audit, gint frames);

/* Adds a loss if the structure of the input file is broken. */
void damage_check (Audit *audit);
