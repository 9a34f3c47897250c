/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/gain-control/gain-control.h"

static const ClfSourceKind gain_kind = { "gain_control/gain_control.cl",
  sizeof (ClfGainArgs), NULL };

ClfLevels
clf_levels (const ClfFormat *format, ClfRole role)
{
  const guint count = format->type == CLF_SAMPLE_F32
      ? CLF_MAX_LEVELS
      : clf_max_code (format) + 1;

  return (ClfLevels){ count, clf_div_up (count, CLF_BLOCK_LEVELS),
    count > 1 << 12 && role == CLF_ROLE_GRAY };
}

ClfSource
clf_levels_source (const ClfJob *job, const ClfSourceKind *kind,
    ClfLevels levels)
{
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  ClfSource source = clf_job_source (job, kind);

  clf_source_define (&source, "GROUP",
      capabilities->cpu_shape ? 1 : capabilities->group_size);
  clf_source_define (&source, "DEEP_GRAY", levels.deep_gray);
  return source;
}

const ClfProgram *
clf_gain_control_require (const ClfJob *job, ClfLevels levels)
{
  const ClfSource source = clf_levels_source (job, &gain_kind, levels);

  return clf_stream_require (job->stream, &source);
}

static void
launch (ClfStream *stream, const ClfGainControl *gain, const gchar *name,
    guint n_blocks)
{
  clf_stream_launch (stream, gain->program, name, CLF_BUFFERS (gain->memory),
      &gain->args, CLF_GROUPS (n_blocks, 1, 1));
}

void
clf_gain_control_measure (ClfStream *stream, const ClfGainControl *gain)
{
  launch (stream, gain, "measure_scene", 1);
}

void
clf_gain_control_run (ClfStream *stream, const ClfGainControl *gain)
{
  const guint n_blocks = gain->levels.n_blocks;

  launch (stream, gain, "measure_scene", n_blocks);
  launch (stream, gain, "make_curves", n_blocks);
  if (gain->levels.deep_gray && gain->args.is_clahe)
    launch (stream, gain, "fill_bins", n_blocks);
}
