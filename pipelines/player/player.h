/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "audit.h"
#include "conform.h"
#include "container.h"
#include "output.h"

/* Streaming threads set the members that are marked as atomic. */
typedef struct {
  GstElement *pipeline;
  InputKind kind;
  Container container;
  const Output *output;
  gchar *path;
  Conform conform;
  Audit *audit;
  GstPad *encoded_pad; /* the muxer's or the sink's pad for the video */
  gint file; /* atomic: the output's descriptor, or -1 */

  GMutex lock; /* guards the members below */
  GPtrArray *sounds; /* the queue at the start of each sound track's elements */
  gulong hold; /* the probe that blocks the video until all streams are known */
} Player;

/* Makes a pipeline that runs @input through @filter, which is in gst-launch's
 * syntax, to the file at @path, or to the screen if that is NULL. */
Player *player_new (const Input *input, const gchar *filter, const gchar *path,
    GError **error);

void player_free (Player *player);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Player, player_free)

/* The pipeline keeps the element alive. Every pipeline has the queues "input"
 * and "result", before and after the filter. */
GstElement *player_find (Player *player, const gchar *name);

/* Plays until the end, an error or Ctrl-C, and prints what happens. Returns
 * whether the output is complete. */
gboolean player_run (Player *player);
