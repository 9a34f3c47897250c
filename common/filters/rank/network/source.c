/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/network/source.h"

#include "filters/rank/network/generate.h"

/* Returns f such that n * f >> 16 is the rank among n samples, for every n up
 * to `size`. */
static guint
rank_factor (guint size, guint percentile)
{
  guint factor = 0;

  for (guint count = 1; count <= size; count++)
    factor = MAX (factor,
        ((clf_rank (count, percentile) << 16) + count - 1) / count);
  return factor;
}

void
clf_network_define (ClfSource *source, const ClfPass *pass, guint item_height,
    guint holes_height)
{
  const gboolean holes = clf_pass_rank_varies (pass);
  const guint size = holes ? pass->args.window_size : 0;

  clf_source_define (source, "SHAPE", pass->args.window.shape);
  clf_source_define (source, "ITEM_HEIGHT", item_height);
  clf_source_define (source, "PERCENTILE", pass->percentile);
  clf_source_define (source, "HOLES_HEIGHT", holes ? holes_height : 0);
  clf_source_define (source, "WINDOW_SIZE", size);
  clf_source_define (source, "RANK_FACTOR",
      rank_factor (size, pass->percentile));
}

void
clf_network_generate (const ClfSource *source, GString *text)
{
  const gboolean cpu = clf_source_get (source, "CPU_SHAPE") != 0;
  const ClfNetwork network = {
    .window = {
      .rx = (cl_int) clf_source_get (source, "RX"),
      .ry = (cl_int) clf_source_get (source, "RY"),
      .shape = clf_source_get (source, "SHAPE"),
    },
    .tile_width = cpu ? 1 : 4,
    .tile_height = clf_source_get (source, "ITEM_HEIGHT"),
    .percentile = clf_source_get (source, "PERCENTILE"),
    .holes_height = clf_source_get (source, "HOLES_HEIGHT"),
    .folded = !cpu && clf_source_get (source, "FOLDED"),
    .derived = cpu ? 0 : clf_source_get (source, "DERIVED"),
  };

  clf_network_write (&network, text);
}
