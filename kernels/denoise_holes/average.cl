/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program averages each sample of a frame with holes over time, and with
 * no other sample. common/filters/denoise/holes-reference.c defines the result.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group: 1 on a CPU */

#include "lib/float_samples.cl"
#include "denoise_holes/args.h"
#include "noise_level/args.h"

INLINE float
sigma_at (const global ClfNoiseLevel *level, float value)
{
  float sigma = level->sigmas[0];

  UNROLL
  for (int band = 1; band < CLF_NOISE_BANDS; band++) {
    const bool is_above = level->bend.widths[band] > 0 &&
        value >= level->bend.starts[band];
    sigma = is_above ? level->sigmas[band] : sigma;
  }
  return sigma;
}

/* One work-item takes each sample on a GPU, and each row on a CPU. */
KERNEL (GROUP, 1)
void
average_around_holes (const global uchar *restrict src,
    global uchar *restrict dst, global ClfTrack *restrict tracks,
    const global ClfNoiseLevel *restrict levels, ClfHolesArgs a)
{
  const ClfChannels *plane = &a.plane;
  const global ClfNoiseLevel *level = levels + a.level;
  const bool is_repeated = a.sigma == 0 && level->is_repeated;
  const int y = get_group_id (1);

  tracks += (size_t) y * plane->width;
  for (int x = get_global_id (0); x < plane->width; x += get_global_size (0)) {
    const float value =
        to_value (load_sample (ROW (src, plane->src[0], y), x * plane->step));
    const bool valid = is_valid (value, plane);
    const uint state = a.has_past ? tracks[x].state : 0;
    float average = state ? tracks[x].average : value;
    float variance = (state >> 16) * (1 / CLF_TRACK_VARIANCE_SCALE);
    float lag = (short) state * (1 / CLF_TRACK_LAG_SCALE);

    const float sigma = CLF_TRACK_MIN_SIGMA +
        a.strength * (a.sigma > 0 ? a.sigma : sigma_at (level, value));
    const float step = (value - average) / sigma;
    const float next_lag = lag +
        (clamp (step, -CLF_TRACK_JUMP, CLF_TRACK_JUMP) - lag) /
            CLF_TRACK_LAG_FRAMES;
    if (!valid) {
      variance += state && !is_repeated ? CLF_TRACK_HOLE_DRIFT : 0;
    } else if (!state ||
        step * step > CLF_TRACK_JUMP * CLF_TRACK_JUMP * (1 + variance)) {
      average = value;
      variance = 1;
      lag = next_lag;
    } else if (!is_repeated) {
      const float excess =
          fmax (next_lag * next_lag - (CLF_TRACK_LAG_NOISE + variance), 0.0f);
      const float prior = variance + CLF_TRACK_DRIFT + excess;

      average += lag * sigma * excess / (1 + excess);
      variance = prior / (1 + prior);
      average += variance * (value - average);
      lag = next_lag;
    }

    tracks[x].average = average;
    tracks[x].state = variance > CLF_TRACK_MAX_VARIANCE
        ? 0
        : (uint) (variance * CLF_TRACK_VARIANCE_SCALE + 0.5f) << 16 |
            (ushort) (int) (lag * CLF_TRACK_LAG_SCALE);
    store_sample (ROW (dst, plane->dst[0], y), x * plane->step,
        from_value (valid ? clamp (average, plane->valid_min, plane->valid_max)
                          : value,
            plane->max_code));
  }
}
