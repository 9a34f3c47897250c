/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/noise-reader.h"

#include "runtime/validate.h"

typedef struct {
  ClfNoiseReader reader;
} State;

static const ClfStateKind state_kind = { sizeof (State) };

void
clf_stream_set_noise_reader (ClfStream *stream, ClfNoiseReader reader)
{
  State *state = clf_stream_state (stream, &state_kind);

  state->reader = reader;
}

gboolean
clf_stream_read_noise (ClfStream *stream, gdouble *sigma, GError **error)
{
  if (!clf_check_given (stream, "stream", error) ||
      !clf_check_given (sigma, "place for the sigma", error))
    return FALSE;

  const State *state = clf_stream_state (stream, &state_kind);
  *sigma = 0;
  return !state->reader || state->reader (stream, sigma, error);
}
