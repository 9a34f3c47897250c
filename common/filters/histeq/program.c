/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the parameters of the equaliser's program, for a device and a layout.
 * No setting has a part in them, so a change of one never waits for a build. */

#include "filters/histeq/equaliser.h"

#include "filters/copy/copy.h"

#define CPU_SPAN 8
#define SPAN_BYTES 16 /* on a GPU, if the rows are aligned to that */

static const ClfSourceKind kind = { "histeq/equalise.cl",
  sizeof (ClfHisteqArgs), NULL };

/* This says how the kernels load and store pixels. With neither flag they do so
 * sample by sample. */
typedef struct {
  gboolean is_aligned, has_whole_pixels;
  guint lanes; /* each channel's lane in a pixel, two bits each */
  guint planes; /* all that such loads hold */
} SpanAccess;

/* Returns the fewest pixels that fill whole parts of an aligned span. */
static guint
aligned_span (const ClfJob *job, guint step)
{
  return SPAN_BYTES / clf_sample_bytes (&job->format) / (step == 3 ? 1 : step);
}

static SpanAccess
find_span_access (const ClfJob *job, const ClfChannelSet *set)
{
  const ClfCluster cluster = clf_cluster (job, clf_first_plane (set->planes));
  const guint step = set->first->step;
  const guint sample_bytes = clf_sample_bytes (&job->format);
  SpanAccess access = { .planes = cluster.planes };
  guint bits = 0;

  for (guint i = 0, channel = 0; i < job->n_planes; i++) {
    if (!(set->planes & 1U << i))
      continue;

    const ClfRows src = clf_cluster_rows (job, &job->src, i);
    const ClfRows dst = clf_cluster_rows (job, &job->dst, i);
    bits |= src.offset | dst.offset | (guint) (src.stride | dst.stride);
    access.lanes |= (job->src.planes[i].offset - src.offset) / sample_bytes
        << 2 * channel++;
  }

  const gboolean is_whole = cluster.samples == set->first->width * step &&
      !(set->planes & ~cluster.planes);
  /* The pixels after a row's last span are stored without what lies between
   * their channels. */
  const gboolean ends_evenly = set->count == step ||
      set->first->width % aligned_span (job, step) == 0;
  /* A span of pixels with three samples takes three loads. */
  const gboolean fits = step != 3 || job->stream->capabilities.many_registers;
  if (job->stream->capabilities.cpu_shape)
    access.has_whole_pixels = is_whole && set->count == 3;
  else
    access.is_aligned = bits % SPAN_BYTES == 0 &&
        (step == 1 || (is_whole && ends_evenly && fits));
  return access.is_aligned || access.has_whole_pixels ? access
                                                      : (SpanAccess){ 0 };
}

/* Returns the largest power of two of 32-bit counters that leaves some local
 * memory free. */
static guint
count_local_counters (const ClfCapabilities *capabilities)
{
  const gsize words = capabilities->local_bytes / sizeof (cl_uint);

  return 1U << (g_bit_storage (words - 1) - 1);
}

guint
clf_equaliser_require_programs (ClfEqualiser *eq, const ClfChannelSet *set)
{
  const ClfJob *job = eq->job;
  const ClfCapabilities *capabilities = &job->stream->capabilities;
  const gboolean cpu = capabilities->cpu_shape;
  const SpanAccess access = find_span_access (job, set);
  ClfSource source = clf_levels_source (job, &kind, eq->levels);

  eq->span = cpu          ? CPU_SPAN
      : access.is_aligned ? aligned_span (job, set->first->step)
                          : 1;
  eq->has_plain_kernels = !cpu ||
      (set->count == 1 && job->format.type != CLF_SAMPLE_F32);
  eq->group = (guint) clf_source_get (&source, "GROUP");
  /* Fewer work-groups have fewer counts to add up. NVIDIA's GPUs all take
   * 1,024 work-items, unless a test asks for small work-groups. */
  eq->large_group = capabilities->nvidia && eq->group == 256 ? 1024 : eq->group;
  eq->has_one_launch = capabilities->groups_can_wait && !cpu &&
      set->count == 1 && job->format.type == CLF_SAMPLE_U8;
  clf_source_define (&source, "CHANNELS", set->count);
  clf_source_define (&source, "STEP", set->first->step);
  clf_source_define (&source, "SPAN", eq->span);
  clf_source_define (&source, "ALIGNED_SPANS", access.is_aligned);
  clf_source_define (&source, "WHOLE_PIXELS", access.has_whole_pixels);
  clf_source_define (&source, "CHANNEL_LANES", access.lanes);
  clf_source_define (&source, "ITEMS_X", MIN (eq->group, CLF_HISTEQ_ITEMS_X));
  clf_source_define (&source, "BAND",
      MIN (count_local_counters (capabilities), eq->levels.count));
  clf_source_define (&source, "LARGE_GROUP", eq->large_group);
  /* NVIDIA's GPUs combine the counts that go to one counter themselves. */
  clf_source_define (&source, "BIN_COPIES", capabilities->nvidia ? 1 : 4);
  clf_source_define (&source, "ONE_LAUNCH", eq->has_one_launch);
  clf_source_define (&source, "LOADS_SEE_ATOMICS", capabilities->nvidia);
  eq->program = clf_stream_require (job->stream, &source);
  eq->gain_program = clf_gain_control_require (job, eq->levels);
  return set->planes | access.planes;
}
