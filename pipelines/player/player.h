/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "audit.h"
#include "conform.h"
#include "output.h"
#include "workarounds.h"

typedef struct {
  GstElement *pipeline;
  const Input *input;
  const Output *output;
  const gchar *path;
  Header header;
  Conform conform;
  Audit audit;
  GstPad *encoded_pad; /* where the encoded video goes */
  gint file; /* atomic: the output's descriptor, or -1 */

  GMutex lock; /* guards the members below */
  GSList *sounds; /* the queue at the start of each sound track's elements */
  gulong hold; /* the probe that blocks the video until all streams are known */
} Player;

/* Makes a pipeline that runs @input through @filter, which is in gst-launch's
 * syntax, to the file at @path, or to the screen if that is NULL. The player
 * and these arguments must last until the program ends. */
gboolean player_open (Player *player, const Input *input, const gchar *filter,
    const gchar *path, GError **error);

/* The pipeline keeps the element alive. Every pipeline has the queues "input"
 * and "result", before and after the filter. */
GstElement *player_find (Player *player, const gchar *name);

/* Returns the pad for a new track of the muxer, which has the @pads of this
 * template, or NULL. The pipeline keeps it alive. */
GstPad *player_add_track (Player *player, const gchar *pads);

/* Plays until the end, an error or Ctrl-C, and prints what happens. Returns
 * whether the output is complete. */
gboolean player_run (Player *player);

/* Links the streams of the player's uridecodebin as they appear. */
void streams_link (Player *player);

/* Lets the video go on without waiting for further streams. Returns whether it
 * was still held back. */
gboolean streams_release_video (Player *player);

/* Joins @from to the output with the elements that encode frames like @first,
 * which is about to leave it. On failure it posts an error. */
gboolean encode_insert (Player *player, GstPad *from, GstBuffer *first);

/* Posts an error if a stream of the input has stopped. Call it once a
 * second. @started says that a frame has come through. */
void freeze_check (Player *player, gboolean started);
