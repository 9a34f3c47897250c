/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Applies the settings `min-valid`, `holes-only` and `isolated` after a window
 * filter has run. For each sample it stores the filter's result, the original
 * sample, or a hole.
 *
 * `min-valid` needs the number of valid samples in each window. count_columns()
 * writes running sums of them down the columns. The difference of two such sums
 * counts one column of a window, so choose_samples() needs two reads for each
 * column, whatever the window's shape and height.
 *
 * Interleaved planes are taken as one row of samples.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group */

#include "refine/isolated.cl"

#define RUN CLF_REFINE_RUN (CPU_SHAPE)

/* A work-item takes a run of RUN samples of a row, of which sample n is
 * FIRST_SAMPLE + n * GROUP. On a GPU, neighbouring work-items thus read
 * neighbouring samples. On a CPU GROUP is 1, and the compiler turns a loop over
 * the run into vectors, which WIDELY makes as wide as it can.
 *
 * FOR_RUN loops over the samples that lie in the row, given that it has `room`
 * samples from the run's first on. FOR_LOADS and SAMPLE_AT serve loops that
 * only load. */
#define FIRST_SAMPLE ((int) (get_group_id (0) * GROUP * RUN + get_local_id (0)))
#if CPU_SHAPE
#define FOR_RUN(n, room) for (int n = 0, end = min (room, RUN); n < end; n++)
#define FOR_LOADS FOR_RUN
#define SAMPLE_AT(n, a) (FIRST_SAMPLE + (n))
#define WIDELY _Pragma ("clang loop vectorize_width(32)")
#else
#define FOR_RUN(n, room) \
  FOR_LOADS (n, room) \
  if (n * GROUP < (room))
/* A GPU's loads only overlap if no branch lies between them. So these always
 * take a whole run, and repeat the row's last sample where they must. */
#define FOR_LOADS(n, room) \
  UNROLL \
  for (int n = 0; n < RUN; n++)
#define SAMPLE_AT(n, a) \
  min ((uint) FIRST_SAMPLE + (n) *GROUP, (a).pass.row_samples - 1u)
#define WIDELY
#endif

/* Returns the index at which a band's running sums start. */
INLINE size_t
counts_of_band (int band, const ClfRefineArgs *a)
{
  return (size_t) band * (a->band_height + 2 * a->pass.window.ry + 1) *
      a->pass.pitch;
}

/* Writes how many valid samples lie above each sample in its column. The frame
 * is cut into bands of rows that are summed in parallel, along the second axis
 * of the launch. A band's sums start at 0, and cover all the rows that its
 * windows read, the border included. */
KERNEL (GROUP, 1)
void
count_columns (const global uchar *restrict original,
    global ushort *restrict counts, ClfRefineArgs a)
{
  const ClfWindowArgs window = a.pass.window;
  const int room = a.pass.row_samples - FIRST_SAMPLE;
  const int top = get_group_id (1) * a.band_height - window.ry;
  const bool border_is_valid = !is_hole (SWAP (window.border_sample), &a);
  global ushort *row = counts + counts_of_band (get_group_id (1), &a) +
      FIRST_SAMPLE;
  ushort sums[RUN] = { 0 };

  FOR_RUN (n, room)
    row[n * GROUP] = 0;
  for (int y = top; y < top + a.band_height + 2 * window.ry; y++) {
    const int from_y = border_index (y, a.pass.height, window.border);
    const global uchar *from = ROW (original, a.pass.original, max (from_y, 0));

    row += a.pass.pitch;
    WIDELY
    FOR_LOADS (n, room)
    {
      const bool is_valid = !is_hole (load_sample (from, SAMPLE_AT (n, a)), &a);
      sums[n] += from_y < 0 ? border_is_valid : is_valid;
    }
    WIDELY
    FOR_RUN (n, room)
      row[n * GROUP] = sums[n];
  }
}

/* Counts the valid samples in one column of a window, where that column lies to
 * the left or right of the plane, at sample `i`. It has `rows` samples, and
 * `above` and `below` are the running sums at its two ends. */
OUTLINE uint
count_in_border (const global ushort *above, const global ushort *below, int i,
    int rows, const ClfRefineArgs *a)
{
  const int step = a->pass.step;
  const int lane = (i + a->pass.window.rx * step) % step;
  const int x =
      border_index ((i - lane) / step, a->pass.width, a->pass.window.border);

  if (x < 0)
    return is_hole (SWAP (a->pass.window.border_sample), a) ? 0 : rows;
  /* The planes of a mosaic's row can differ in width. */
  i = min (x * step + lane, a->pass.row_samples - 1);
  return (ushort) (below[i] - above[i]);
}

/* Adds the number of valid samples in each window of a run to `sums`. */
INLINE void
count_windows (uint *sums, const global ushort *counts, int y, int room,
    const ClfRefineArgs *a)
{
  const ClfWindowArgs window = a->pass.window;

  counts += counts_of_band (y / a->band_height, a) +
      (y % a->band_height + window.ry) * a->pass.pitch;

  for (int x = -window.rx; x <= window.rx; x++) {
    const int reach =
        window_reach (window.shape, abs (x), window.ry, window.rx);
    const global ushort *above = counts - reach * a->pass.pitch;
    const global ushort *below = counts + (reach + 1) * a->pass.pitch;
    const int first = FIRST_SAMPLE + x * a->pass.step;
    /* For the samples `start` to `stop` - 1 of the run, this column is in the
     * row. */
    const int start = DIV_UP (max (-first, 0), GROUP);
    const int stop = DIV_UP (max (a->pass.row_samples - first, 0), GROUP);

#if CPU_SHAPE
    const int end = min (room, RUN);
    for (int n = 0; n < min (start, end); n++)
      sums[n] += count_in_border (above, below, first + n, 2 * reach + 1, a);
    WIDELY
    for (int n = start; n < min (stop, end); n++)
      sums[n] += (ushort) (below[first + n] - above[first + n]);
    for (int n = stop; n < end; n++)
      sums[n] += count_in_border (above, below, first + n, 2 * reach + 1, a);
#else
    FOR_RUN (n, room) {
      const int i = first + n * GROUP;
      sums[n] += n >= start && n < stop
          ? (ushort) (below[i] - above[i])
          : count_in_border (above, below, i, 2 * reach + 1, a);
    }
#endif
  }
}

/* Chooses each sample of a run. The second axis of the launch is the row.
 *
 * A hole gets the filter's result, unless its window is sparse, which means
 * that it has too few valid samples. A valid sample stays if `holes_only` is
 * set. Otherwise it becomes a hole if its window is sparse, and else gets the
 * result. With `isolated`, it only gets the result if is_isolated() says so. */
KERNEL (GROUP, 1)
void
choose_samples (const global uchar *restrict result, global uchar *restrict dst,
    const global uchar *restrict original, const global ushort *restrict counts,
    ClfRefineArgs a)
{
  const int y = a.pass.first_row + get_group_id (1);
  const int room = a.pass.row_samples - FIRST_SAMPLE;
  const global uchar *results = ROW (result, a.pass.src, y);
  const global uchar *originals = ROW (original, a.pass.original, y);
  global uchar *row = ROW (dst, a.pass.dst, y);
  const sample new_hole = from_ordinal (a.hole);
  uint sums[RUN] = { 0 };
  sample chosen[RUN];
  uchar stands_out[RUN];
  uchar any_stands_out = 0;

  if (a.least_valid)
    count_windows (sums, counts, y, room, &a);
  WIDELY
  FOR_LOADS (n, room)
  {
    const int i = SAMPLE_AT (n, a);
    const sample after = load_sample (results, i);
    const sample before = load_sample (originals, i) & SWAP (SAMPLE_MASK);
    const bool is_valid = !is_hole (before, &a);
    const bool is_sparse = sums[n] < a.least_valid;
    const bool may_change = is_valid & !a.holes_only;

    chosen[n] = may_change ? (is_sparse           ? new_hole
                                     : a.isolated ? before
                                                  : after)
                           : ((is_valid | is_sparse) ? before : after);
    stands_out[n] = may_change & !is_sparse & (a.isolated != 0) &
        (fabs (to_value (before) - to_value (after)) > a.threshold);
    any_stands_out |= stands_out[n];
  }

  /* Few samples are far from their result, so only those get a closer look. */
  if (any_stands_out)
    FOR_RUN (n, room) {
      const int i = FIRST_SAMPLE + n * GROUP;
      if (stands_out[n] && is_isolated (result, original, i, y, &a))
        chosen[n] = load_sample (results, i);
    }
  /* Lanes that are not filtered, such as alpha, keep their values. */
  if (a.pass.lane_mask + 1 != 1 << a.pass.step)
    FOR_RUN (n, room) {
      const int i = FIRST_SAMPLE + n * GROUP;
      if (!(a.pass.lane_mask >>
                  (a.pass.step == 3 ? i % 3 : i & (a.pass.step - 1)) &
              1))
        chosen[n] = load_sample (a.pass.keep_dst ? row : originals, i);
    }
  FOR_RUN (n, room)
    store_sample (row, FIRST_SAMPLE + n * GROUP, chosen[n]);
}
