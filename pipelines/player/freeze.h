/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "player.h"

/* Posts an error if a stream of a live input has stopped. Call it once a
 * second. @started says that a frame has come through. */
void freeze_check (Player *player, gboolean started);
