/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives streams only programs that have passed their proof. */

#pragma once

#include "runtime/stream.h"

/* This is every stream's ClfLoadFunc. It looks in memory, then on disk, and
 * then has the program built and proven for the stream's current job. */
ClfProgram *clf_load_proven (ClfStream *stream, const ClfSource *source,
    gboolean specialised);
