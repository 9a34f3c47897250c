/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Averages each sample of a frame with holes over time, and with no other.
 *
 * Such a frame is usually depth, where a value between two surfaces is a point
 * that does not exist. So a sample that jumps starts afresh. */

#pragma once

#include "denoise/work_planes.cl"

#define JUMP 4.0f /* sigmas */
#define LAG_MEMORY 4 /* frames */
/* Each frame in a hole adds this to the uncertainty. */
#define HOLE_DRIFT 0.02f

/* One work-item takes each sample on a GPU, and each row on a CPU. */
KERNEL (GROUP, 1)
void
average_around_holes (const global uchar *restrict src,
    global uchar *restrict dst, global uchar *restrict memory,
    const global ClfNoise *restrict models, ClfDenoisePair pair)
{
  const ClfDenoiseArgs a = pair.first;
  const global ClfNoise *noise = models + a.mix.first_model;
  const int width = a.mix.widths[0];
  const int y = get_group_id (1);
  global ClfTrack *tracks = (global ClfTrack *) (memory + a.average) +
      y * width;

  for (int x = get_global_id (0); x < width; x += get_global_size (0)) {
    const float value =
        to_value (load_sample (ROW (src, a.mix.src[0], y), x * a.mix.step));
    const uint state = a.past_frames ? tracks[x].state : 0;
    const bool valid = value >= a.mix.valid_min && value <= a.mix.valid_max;
    float average = state ? tracks[x].average : value;
    float uncertainty = (state >> 16) / 32768.0f;
    float lag = (short) state / 4096.0f; /* the recent mean of `step` */

    const float sigma = a.strength * sigma_at (noise, average, x, y) + 1e-3f;
    const float step = (value - average) / sigma;
    if (!valid) {
      uncertainty += state ? HOLE_DRIFT : 0;
    } else if (!state || step * step > JUMP * JUMP * (1 + uncertainty)) {
      average = value;
      uncertainty = 1;
      lag = 0;
    } else if (!noise->repeated) {
      /* A lag that noise cannot explain is a surface that moves. */
      lag += (step - lag) / LAG_MEMORY;
      const float excess = lag * lag - (0.6f + uncertainty);
      const float prior = uncertainty + 0.001f + (excess > 0 ? excess : 0);
      uncertainty = prior / (1 + prior);
      average += uncertainty * (value - average);
    }

    /* After a long time in a hole, the history is forgotten. */
    tracks[x].average = average;
    tracks[x].state = uncertainty > 1.5f
        ? 0
        : (uint) (uncertainty * 32768) << 16 | (ushort) (int) (lag * 4096);
    store_sample (ROW (dst, a.mix.dst[0], y), x * a.mix.step,
        from_value (valid ? clamp (average, a.mix.valid_min, a.mix.valid_max)
                          : value,
            a.mix.max_code));
  }
}
