/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "player.h"

/* Links the streams of the player's uridecodebin as they appear. */
void streams_link (Player *player);

/* Lets the video go on without waiting for further streams. Returns whether it
 * was still held back. */
gboolean streams_release_video (Player *player);
