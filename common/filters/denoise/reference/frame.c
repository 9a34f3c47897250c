/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Defines how a frame's planes become channels, and come back. */

#include "filters/denoise/reference/reference.h"

#include <math.h>
#include <string.h>

#include "denoise/mixings.h"
#include "filters/denoise/denoise.h"
#include "filters/denoise/mixes.h"
#include "filters/denoise/reference/steps.h"
#include "proof/test-frame.h"

#define SAME_VECTOR 0.1F /* samples */

struct ClfDenoiseReference {
  ClfChannel *channels[CLF_MAX_PLANES][4]; /* for each mix */
  ClfVector *vectors;
  ClfDenoiseParams params; /* of the latest frame */
};

ClfDenoiseReference *
clf_denoise_reference_new (void)
{
  return g_new0 (ClfDenoiseReference, 1);
}

void
clf_denoise_reference_free (ClfDenoiseReference *reference)
{
  for (guint i = 0; i < CLF_MAX_PLANES * 4; i++)
    g_clear_pointer (&reference->channels[i / 4][i % 4], clf_channel_free);
  g_free (reference->vectors);
  g_free (reference);
}

/* Returns the index in a plane of a working plane's row or column. */
static guint
mirror (gint position, gint size)
{
  const gint i = position - CLF_MARGIN;
  const gint mirrored = i < 0 ? -1 - i : i < size ? i : 2 * size - 1 - i;

  return CLAMP (mirrored, 0, size - 1);
}

/* Returns whether the channel has changed. */
static gboolean
import_channel (ClfChannel **channel, gint index, const ClfDenoiseArgs *args,
    const guint *planes, const ClfFrame *src, ClfDenoiseQuality quality)
{
  const ClfMix *mix = &args->mix;
  const gboolean is_colour = (mix->colours & 1U << index) != 0;
  const ClfChannelSettings settings = { .is_first = !*channel,
    .is_colour = is_colour,
    .best = !*channel || quality == CLF_DENOISE_BEST,
    .strength = is_colour ? args->chroma_strength : args->strength,
    .stated_power = args->sigma > 0 ? fmaxf (args->sigma * args->sigma, 1e-6F) *
            CLF_MIXED_POWER (mix->mixing, index)
                                    : 0 };
  const ClfPicture frame = clf_picture_new (8 * args->across, 8 * args->down);

  for (gint i = 0; i < frame.width * frame.height; i++) {
    for (gint plane = 0; plane < mix->count; plane++)
      frame.samples[i] += clf_mixings[mix->mixing][index][plane] *
          (gfloat) clf_frame_get (src, planes[plane],
              mirror (i % frame.width, mix->widths[plane]),
              mirror (i / frame.width, mix->heights[plane]));
  }
  if (!*channel)
    *channel = clf_channel_new (frame.width, frame.height);

  const gboolean has_changed =
      clf_channel_take_frame (*channel, &settings, &frame);
  g_free (frame.samples);
  return has_changed;
}

/* Noise that is clipped at an end of the range shifts the mean away from that
 * end. This takes the shift out again, in the nearer half of the range. */
static gdouble
unbias (gdouble value, gdouble power, gdouble max_code)
{
  const gdouble sigma =
      fmin (sqrt (power), max_code / (2 * CLF_CLIPPING_REACH));
  const gdouble distance = fmin (value, max_code - value) / sigma;
  const gdouble bias = sigma *
      pow (fmax (1 - distance / CLF_CLIPPING_REACH, 0), 4);

  return value < max_code - value ? value - bias : value + bias;
}

static void
export_plane (ClfChannel *const *channels, const ClfMix *mix, gint plane,
    const ClfFrame *dst, guint index)
{
  for (gint y = 0; y < mix->heights[plane]; y++) {
    for (gint x = 0; x < mix->widths[plane]; x++) {
      const gint tile =
          clf_square_at (channels[0], 16, x / 8 * 8 + 8, y / 8 * 8 + 8);
      gdouble value = 0;
      gdouble removed = 1e-12;

      for (gint i = 0; i < mix->count; i++) {
        const gdouble weight = clf_unmixings[mix->mixing][plane][i];
        value += weight *
            CLF_AT (&channels[i]->output, x + CLF_MARGIN, y + CLF_MARGIN);
        removed += weight * weight * channels[i]->tiles[tile].removed;
      }
      clf_frame_set (dst, index, x, y, unbias (value, removed, mix->max_code));
    }
  }
}

static gdouble
check_motion (ClfDenoiseReference *reference, const gfloat *found)
{
  const ClfChannel *guide = reference->channels[0][0];
  const gsize count = (gsize) guide->frame.width * guide->frame.height / 64;
  gdouble agreed = 0;

  if (!reference->vectors) {
    reference->vectors = g_new0 (ClfVector, count);
    return 1;
  }
  clf_reference_motion (&guide->frame, &guide->output, reference->vectors);
  for (gsize i = 0; i < count; i++) {
    const ClfVector own = reference->vectors[i];
    const ClfVector other = { found[2 * i], found[2 * i + 1] };
    /* Whatever a faulty driver gives must not lead outside the memory. */
    const gboolean is_sane = fabsf (other.x) + fabsf (other.y) <
        4 * CLF_MAX_SPEED;

    agreed += fabsf (own.x - other.x) + fabsf (own.y - other.y) < SAME_VECTOR;
    reference->vectors[i] = is_sane ? other : own;
  }
  return agreed / (gdouble) count;
}

gdouble
clf_denoise_reference_run (ClfDenoiseReference *reference, const ClfFrame *src,
    const ClfFrame *dst, const ClfDenoiseParams *params, const gfloat *found)
{
  ClfJob job = { .format = src->format, .n_planes = src->n_planes };

  memcpy (job.src.planes, src->planes, sizeof (src->planes));
  const ClfMixes mixes = clf_denoise_mixes (&job, params);
  const gboolean has_new_settings =
      !clf_denoise_is_set_alike (params, &reference->params);
  /* Two mixes at a time count as repeated or not, such as luma and chroma. */
  gboolean has_changed[] = { !reference->vectors, !reference->vectors };

  if (mixes.count == 0)
    return 1;
  for (guint m = 0; m < mixes.count; m++) {
    for (gint i = 0; i < mixes.args[m].mix.count; i++)
      has_changed[m / 2] |= import_channel (&reference->channels[m][i], i,
          &mixes.args[m], mixes.planes[m], src, params->quality);
  }

  const ClfChannel *guide = reference->channels[0][0];
  const gdouble agreement = check_motion (reference, found);
  reference->params = *params;

  for (guint m = 0; m < mixes.count; m++) {
    const ClfDenoiseArgs *args = &mixes.args[m];
    ClfChannel **channels = reference->channels[m];
    const gboolean is_news = has_changed[m / 2] || has_new_settings;

    for (gint i = 0; is_news && i < args->mix.count; i++) {
      /* New settings make a repeated frame a first one. */
      channels[i]->settings.is_first |= !has_changed[m / 2];
      clf_channel_follow (channels[i], guide, reference->vectors,
          args->log2_sub_x, args->log2_sub_y);
      clf_channel_filter (channels[i]);
      clf_channel_bound (channels[i]);
    }
    for (gint i = 0; i < args->mix.count; i++)
      export_plane (channels, &args->mix, i, dst, mixes.planes[m][i]);
  }
  return agreement;
}
