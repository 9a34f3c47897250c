/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "proof/test-frame.h"

#include <math.h>
#include <string.h>

/* No filter's choice of program depends on a coarser alignment than this. */
#define PERIOD 64

void
clf_layouts_of_job (ClfLayouts *layouts, const ClfJob *job)
{
  const ClfImage *images[] = { &job->src, &job->dst, &job->second_dst };

  layouts->n_frames = job->second_dst.mem ? 3 : 2;
  for (guint i = 0; i < layouts->n_frames; i++) {
    ClfFrame *frame = &layouts->frames[i];
    frame->format = job->format;
    frame->n_planes = job->n_planes;
    memcpy (frame->planes, images[i]->planes, sizeof (frame->planes));
  }
}

static void
resize (ClfFrame *frame, guint width, guint height)
{
  /* All planes change alike, so that interleaved ones still end together. */
  const gint first =
      (gint) (frame->planes[0].width << frame->planes[0].log2_sub_x);
  const gint change = ((gint) width / PERIOD - first / PERIOD) * PERIOD;

  for (guint i = 0; i < frame->n_planes; i++) {
    ClfPlane *plane = &frame->planes[i];
    const gint changed = (gint) plane->width +
        change / (1 << plane->log2_sub_x);
    /* The C API also takes planes whose sizes are unrelated. */
    const gboolean related = changed >= PERIOD / 4 &&
        changed <= 2 * (gint) width;

    plane->width = related ? (guint) changed
                           : width / PERIOD * PERIOD + plane->width % PERIOD;
    plane->height = clf_div_up (height, (gsize) 1 << plane->log2_sub_y);
  }
}

ClfFrame
clf_test_frame_new (const ClfFrame *layout, guint width, guint height)
{
  const gsize bytes = clf_sample_bytes (&layout->format);
  ClfFrame frame = *layout;
  gsize starts[CLF_MAX_PLANES];

  resize (&frame, width, height);
  for (guint i = 0; i < frame.n_planes; i++)
    starts[i] =
        clf_pixel_start (&layout->format, layout->planes, layout->n_planes, i);

  /* Each set of interleaved planes gets a block of rows. */
  for (guint first = 0; first < frame.n_planes; first++) {
    const ClfPlane *old = &layout->planes[first];
    if (old->offset != starts[first])
      continue;

    gsize longest = 0;
    for (guint i = 0; i < frame.n_planes; i++) {
      if (starts[i] == starts[first])
        longest = MAX (longest,
            (frame.planes[i].width + 1) * bytes * frame.planes[i].step);
    }
    const gsize stride = clf_round_up (longest, PERIOD) +
        ABS (old->stride) % PERIOD;
    for (guint i = 0; i < frame.n_planes; i++) {
      if (starts[i] == starts[first]) {
        frame.planes[i].offset = frame.size + starts[i] % PERIOD +
            (layout->planes[i].offset - starts[i]);
        frame.planes[i].stride = (gssize) stride;
      }
    }
    frame.size = clf_round_up (frame.size + PERIOD + stride * height, PERIOD);
  }
  frame.data = g_malloc0 (frame.size);
  return frame;
}

void
clf_test_frame_draw (const ClfFrame *frame, const ClfValidRange *valid,
    GRand *rand)
{
  const gboolean is_float = frame->format.type == CLF_SAMPLE_F32;
  const gdouble peak = clf_frame_peak (frame);
  gdouble low = is_float ? -peak : 0;
  gdouble high = peak;

  if (valid && valid->enabled && !is_float) {
    low = fmax (ceil (valid->min), low);
    high = fmin (floor (valid->max), high);
  } else if (valid && valid->enabled) {
    /* The range may be endless, or far from the usual one. */
    low = fabs (valid->min) < 1e30 ? valid->min : fmin (valid->max - 1, low);
    high = fabs (valid->max) < 1e30 ? valid->max
                                    : low + 2 * fmax (fabs (low), 1);
  }

  for (guint i = 0; i < frame->n_planes; i++) {
    const ClfPlane *plane = &frame->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      const gdouble noisiness =
          exp2 (-8 * fmax (0.8 - (gdouble) y / plane->height, 0));
      for (guint x = 0; x < plane->width; x++) {
        const gdouble ramp = (gdouble) x / plane->width;
        const gdouble share = ramp + (g_rand_double (rand) - ramp) * noisiness;
        gdouble value = low + share * (high - low);

        /* At the end of the type's range, setting clamps it to a valid one. */
        if (3 * ramp > 2 && g_rand_double (rand) < 0.3 &&
            (is_float || (valid && valid->enabled)))
          value = is_float ? NAN : g_rand_boolean (rand) ? low - 1 : high + 1;
        clf_frame_set (frame, i, x, y, value);
      }
    }
  }
}
