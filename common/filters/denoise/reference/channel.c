/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a channel's state, and defines what is known of its cells. */

#include "filters/denoise/reference/steps.h"

ClfChannel *
clf_channel_new (gint width, gint height)
{
  const gsize cells = (gsize) width * height / 64;
  const ClfChannel channel = { .frame = clf_picture_new (width, height),
    .past = clf_picture_new (width, height),
    .average = clf_picture_new (width, height),
    .output = clf_picture_new (width, height),
    .cells = g_new0 (ClfReferenceCell, cells),
    .tiles = g_new0 (ClfReferenceTile, cells / 4) };

  return g_memdup2 (&channel, sizeof (channel));
}

void
clf_channel_free (ClfChannel *channel)
{
  g_free (channel->frame.samples);
  g_free (channel->past.samples);
  g_free (channel->average.samples);
  g_free (channel->output.samples);
  g_free (channel->cells);
  g_free (channel->tiles);
  g_free (channel);
}

gboolean
clf_channel_take_frame (ClfChannel *channel, const ClfChannelSettings *settings,
    const ClfPicture *frame)
{
  gboolean has_changed = FALSE;

  channel->settings = *settings;
  for (gint top = 0; top < frame->height; top += 8) {
    for (gint left = 0; left < frame->width; left += 8) {
      ClfReferenceCell *cell =
          &channel->cells[clf_square_at (channel, 8, left, top)];

      cell->brightness = cell->change = 0;
      for (gint i = 0; i < 64; i++) {
        const gfloat now = CLF_AT (frame, left + i % 8, top + i / 8);
        gfloat *last = &CLF_AT (&channel->frame, left + i % 8, top + i / 8);

        cell->brightness += now / 64;
        cell->change += settings->is_first ? 0
                                           : (now - *last) * (now - *last) / 64;
        *last = now;
      }
      has_changed |= cell->change > 0;
    }
  }
  return has_changed;
}

void
clf_channel_follow (ClfChannel *channel, const ClfChannel *guide,
    const ClfVector *vectors, gint log2_sub_x, gint log2_sub_y)
{
  for (gint y = 4; y < channel->frame.height; y += 8) {
    for (gint x = 4; x < channel->frame.width; x += 8) {
      ClfReferenceCell *cell =
          &channel->cells[clf_square_at (channel, 8, x, y)];
      const gint index = clf_square_at (guide, 8,
          (MAX (x - CLF_MARGIN, 0) << log2_sub_x) + CLF_MARGIN,
          (MAX (y - CLF_MARGIN, 0) << log2_sub_y) + CLF_MARGIN);
      /* A cell that is repeated exactly has not moved. */
      const gfloat moves = (gfloat) (cell->change > 0);

      cell->vector.x = moves * vectors[index].x / (gfloat) (1 << log2_sub_x);
      cell->vector.y = moves * vectors[index].y / (gfloat) (1 << log2_sub_y);
      if (channel->settings.is_colour)
        cell->brightness = guide->cells[index].brightness;
    }
  }
}

const ClfPicture *
clf_channel_filter (ClfChannel *channel)
{
  clf_reference_warp (channel);
  clf_reference_estimate_noise (channel);
  clf_reference_filter (channel);
  return &channel->output;
}
