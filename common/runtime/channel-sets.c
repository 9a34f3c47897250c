/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtime/channel-sets.h"

#include <math.h>

guint
clf_channel_sets (const ClfJob *job, guint planes, ClfChannelSet *sets)
{
  guint count = 0;

  while (planes) {
    const guint index = clf_first_plane (planes);
    const ClfPlane *first = &job->src.planes[index];
    const gboolean joint = first->role == CLF_ROLE_CHROMA ||
        first->role == CLF_ROLE_RGB;
    const guint members = joint ? clf_job_planes (job, first->role)
                                : 1U << index;

    sets[count++] =
        (ClfChannelSet){ members, __builtin_popcount (members), first };
    planes &= ~members;
  }
  return count;
}

ClfChannels
clf_channels (const ClfJob *job, const ClfChannelSet *set, const ClfImage *src,
    const ClfImage *dst, const ClfValidRange *valid)
{
  const ClfValidRange everything = { 0 };
  gdouble min;
  gdouble max;

  clf_job_valid_range (job, valid ? valid : &everything, &min, &max);
  /* An end next to zero must not round to zero, which it is meant to exclude.
   */
  ClfChannels channels = {
    .width = (cl_int) set->first->width,
    .height = (cl_int) set->first->height,
    .step = (cl_int) set->first->step,
    .valid_min = (gfloat) fmax (min, min > 0 ? G_MINFLOAT : -G_MAXFLOAT),
    .valid_max = (gfloat) fmin (max, max < 0 ? -G_MINFLOAT : G_MAXFLOAT),
    .max_code = (gfloat) clf_max_code (&job->format),
  };

  for (guint i = 0, channel = 0; i < job->n_planes; i++) {
    if (set->planes & 1U << i) {
      channels.src[channel] = clf_rows (&src->planes[i]);
      channels.dst[channel++] = clf_rows (&dst->planes[i]);
    }
  }
  return channels;
}
