/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/denoise/memory.h"

#include <math.h>
#include <stdlib.h>

#include "denoise/mixings.h"

#define MATCH_BYTES (8 * sizeof (cl_float))

/* Takes `bytes` more of a memory of which `*used` units are taken. */
static cl_uint
reserve (cl_uint *used, guint64 bytes)
{
  const cl_uint offset = *used;

  *used += (cl_uint) ((bytes + CLF_OFFSET_UNIT - 1) / CLF_OFFSET_UNIT);
  return offset;
}

static gsize
count_tiles (const ClfDenoiseArgs *args)
{
  return (gsize) args->across * args->down / 4;
}

static gsize
count_sampled (const ClfDenoiseArgs *args)
{
  return clf_div_up (count_tiles (args),
      CLF_SAMPLING_STRIDE (count_tiles (args)));
}

static void
lay_out_mix (ClfDenoiseArgs *args, guint64 cell_bytes, cl_uint *used)
{
  const guint64 channels = args->mix.count;
  const guint64 cells = 4 * channels * count_tiles (args);

  args->current = reserve (used, cells * cell_bytes);
  args->average = reserve (used, cells * cell_bytes);
  args->output = reserve (used, cells * cell_bytes);
  args->cells = reserve (used, cells * sizeof (ClfCell));
  args->tiles = reserve (used, cells / 4 * sizeof (ClfTile));
  args->overviews = reserve (used, channels * sizeof (ClfOverview));
  args->spectra =
      reserve (used, channels * count_sampled (args) * 64 * sizeof (cl_float));
  args->change_marks =
      reserve (used, (guint64) CLF_CHANGE_MARKS * CLF_OFFSET_UNIT);
}

/* The motion search is over before any plane is warped, so the two share their
 * memory, and so do the pairs of mixes. */
guint64
clf_denoise_lay_out (const ClfFormat *format, ClfMixes *mixes, ClfLevel *levels)
{
  /* A working sample is twice as wide as the frame's. */
  const guint64 cell_bytes = (guint64) clf_sample_bytes (format) * 2 * 64;
  ClfDenoiseArgs *args = mixes->args;
  const guint64 full_cells = 4 * count_tiles (args);
  cl_uint used = 0;

  for (guint i = 0; i < mixes->count; i++)
    lay_out_mix (&args[i], cell_bytes, &used);
  levels[0] = (ClfLevel){ args->across, args->down, args->current, args->output,
    reserve (&used, full_cells * sizeof (cl_float2)) };

  const cl_uint lasting = used;
  args->matches = reserve (&used, full_cells * MATCH_BYTES);
  for (guint i = 1; i < CLF_MOTION_LEVELS; i++) {
    levels[i].across = (levels[i - 1].across + 1) / 2;
    levels[i].down = (levels[i - 1].down + 1) / 2;

    const guint64 cells = (guint64) levels[i].across * levels[i].down;
    levels[i].current = reserve (&used, cells * cell_bytes);
    levels[i].reference = reserve (&used, cells * cell_bytes);
    levels[i].vectors = reserve (&used, cells * sizeof (cl_float2));
  }

  cl_uint end = 0;
  for (guint i = 0; i < mixes->count; i++) {
    end = i % 2 ? end : lasting;
    args[i].full = levels[0];
    args[i].guide = args->cells;
    args[i].past = reserve (&end,
        cell_bytes * 4 * count_tiles (&args[i]) * args[i].mix.count);
    used = MAX (used, end);
  }
  return (guint64) used * CLF_OFFSET_UNIT;
}

static gint
compare_noise (gconstpointer a, gconstpointer b)
{
  const cl_float first = ((const ClfTile *) a)->mean_noise;
  const cl_float second = ((const ClfTile *) b)->mean_noise;

  return (first > second) - (first < second);
}

/* Blank tiles, such as those of a letterbox, count only if all are blank. */
static gdouble
median_noise (ClfTile *tiles, gsize count)
{
  gsize filled = 0;

  for (gsize i = 0; i < count; i++) {
    if (tiles[i].white > 0)
      tiles[filled++].mean_noise = tiles[i].mean_noise;
  }
  qsort (tiles, filled, sizeof (ClfTile), compare_noise);
  return tiles[filled / 2].mean_noise;
}

gboolean
clf_denoise_read_sigma (ClfStream *stream, cl_mem memory,
    const ClfDenoiseArgs *args, gdouble *sigma, GError **error)
{
  const gsize count = count_tiles (args);
  const gsize stride = CLF_SAMPLING_STRIDE (count);
  const gsize region[] = { sizeof (ClfTile), count_sampled (args), 1 };
  const gsize pitch = stride * sizeof (ClfTile);
  g_autofree ClfTile *tiles = g_new (ClfTile, region[1]);
  gdouble power = 0;

  for (gint channel = 0; channel < args->mix.count; channel++) {
    const gsize start = (gsize) args->tiles * CLF_OFFSET_UNIT +
        channel * count * sizeof (ClfTile);

    if (!clf_check (clEnqueueReadBufferRect (stream->queues.compute, memory,
                        CL_TRUE, (const gsize[]){ start, 0, 0 },
                        (const gsize[]){ 0, 0, 0 }, region, pitch, 0, 0, 0,
                        tiles, 0, NULL, NULL),
            "read the noise", error))
      return FALSE;
    power += median_noise (tiles, region[1]) /
        CLF_MIXED_POWER (args->mix.mixing, channel) / args->mix.count;
  }
  *sigma = sqrt (power);
  return TRUE;
}
