/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Applies `min-valid` and `holes-only` to one plane of a window filter's
 * result, in place. A window is sparse if it has too few valid samples.
 *
 * mark_valid() makes a mask with a bit for each sample of the original and of
 * its border. overrule() counts in that mask, and only touches the frames where
 * it has to change the result.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP  the number of work-items in a work-group: 1 on a CPU */

#include "refine/runs.cl"

/* Returns whether all the runs of the word from sample `x` on are whole. */
INLINE bool
is_whole_word (Row row, int x)
{
  return is_whole (row, x) && x + 32 <= row.width;
}

/* Returns the index of the word that starts row `y` of the plane in the mask.
 */
INLINE int
mask_row (int y, const ClfRankArgs *a)
{
  return (y + a->window.ry) * a->pitch + CLF_MASK_MARGIN (a->window.rx);
}

/* Returns the bits of a run that reaches into the border. Those that no window
 * reads are 0. */
OUTLINE uint
mark_border (const global uchar *original, int x, int y, const ClfRankArgs *a)
{
  uint bits = 0;

  for (int n = max (-a->window.rx - x, 0);
       n < min (a->width + a->window.rx - x, RUN); n++) {
    const uint stored = load_bordered (original, a->original, a->step,
        (int2) (a->width, a->height), x + n, y, a->window);
    bits |= are_valid ((samples) stored, a).x & 1 << n;
  }
  return bits;
}

/* The second axis of the launch is the row of the mask. */
KERNEL (GROUP, 1)
void
mark_valid (const global uchar *restrict original, global uint *restrict mask,
    ClfSparseArgs args)
{
  const ClfRankArgs *a = &args.pass;
  const int y = (int) get_group_id (1) - a->window.ry;
  const int source_y = border_index (y, a->height, a->window.border);
  const Row row =
      row_at (original, a->original, max (source_y, 0), a->width, a->step);
  const int margin = CLF_MASK_MARGIN (a->window.rx);
  global uint *words = mask + mask_row (y, a) - margin;

  FOR_ITEMS (i, a->pitch, 1)
  {
    const int x = 32 * (i - margin);
    uint word = 0;

    if (source_y >= 0 && is_whole_word (row, x)) {
      UNROLL
      for (int n = 0; n < 32; n += RUN)
        word |= to_bits (are_valid (load_run (row, x + n, true), a)) << n;
    } else {
#pragma unroll 1
      for (int n = 0; n < 32; n += RUN)
        word |= (source_y >= 0 && x >= 0 && x + n + RUN <= a->width
                        ? to_bits (are_valid (load_run (row, x + n, false), a))
                        : mark_border (original, x + n, y, a))
            << n;
    }
    words[i] = word;
  }
}

/* Returns the 32 bits from bit `first` of `word` on, which may be negative. */
INLINE uint
bits_from (const global uint *word, int first)
{
  word += first >> 5;
  return word[0] >> (first & 31) | word[1] << 1 << (~first & 31);
}

/* Counts the valid samples in the box that holds all the windows of a word. */
INLINE int
count_around (const global uint *word, const ClfRankArgs *a)
{
  const int margin = CLF_MASK_MARGIN (a->window.rx);
  const int spare = 32 * margin - a->window.rx;
  const global uint *row = word - a->window.ry * a->pitch;
  int count = 0;

#pragma unroll 4
  for (int y = -a->window.ry; y <= a->window.ry; y++, row += a->pitch) {
    count += popcount (row[0]);
    if (margin > 0)
      count += popcount (row[-margin] >> spare) +
          popcount (row[margin] << spare);
    for (int i = 1; i < margin; i++)
      count += popcount (row[-i]) + popcount (row[i]);
  }
  return count;
}

/* Returns a bit for each sample of a word whose window is sparse. It counts the
 * first window, and then slides: in each row, one sample enters and one leaves.
 */
OUTLINE uint
find_sparse (const global uint *word, const ClfSparseArgs *args)
{
  const ClfWindowArgs window = args->pass.window;
  const uint16 shifts =
      (uint16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  /* Lane n has the change after sample n in its low half, and after sample
   * n + 16 in its high half. Each row adds 1 more, to keep them positive. */
  uint16 changes = 0;
  uint count = 0;

  for (int y = -window.ry; y <= window.ry; y++) {
    const global uint *row = word + y * args->pass.pitch;
    const int reach =
        window_reach (window.shape, abs (y), window.rx, window.ry);

    for (int x = -reach; x <= reach; x += 32)
      count += popcount (bits_from (row, x) << max (x + 31 - reach, 0));
    changes += ((uint16) bits_from (row, reach + 1) >> shifts & 0x10001u) +
        ((uint16) ~bits_from (row, -reach) >> shifts & 0x10001u);
  }

  /* Adding up the changes before each sample gives its count. */
  uint16 sums = changes;
  sums += (uint16) (0, sums.s012, sums.s3456, sums.s789abcde);
  sums += (uint16) ((uint2) 0, sums.s01, sums.s2345, sums.s6789abcd);
  sums += (uint16) ((uint4) 0, sums.s0123, sums.s456789ab);
  sums += (uint16) ((uint8) 0, sums.lo);

  const uint rows = 2 * window.ry + 1;
  const uint16 before = sums - changes + (sums.sf << 16);
  const uint16 needed = args->least_valid + shifts * rows;
  const uint16 bits =
      ((as_uint16 (count + (before & 0xffffu) < needed) & 1u) |
          (as_uint16 (count + (before >> 16) < needed + 16 * rows) & 0x10000u))
      << shifts;
  const uint8 eight = bits.lo | bits.hi;
  const uint4 four = eight.lo | eight.hi;
  return four.x | four.y | four.z | four.w;
}

/* Makes holes of the samples of a word that are `emptied`, and gives those that
 * are `restored` their original value. */
INLINE void
change_word (Row before, Row out, int x, bool whole, uint emptied,
    uint restored, uint hole)
{
  samples kept[32 / RUN];

  UNROLL
  for (int n = 0; n < 32; n += RUN)
    kept[n / RUN] = from_bits (restored >> n)
        ? cleaned (load_run (before, x + n, whole))
        : load_run (out, x + n, whole);
  UNROLL
  for (int n = 0; n < 32; n += RUN)
    store_run (out, x + n, whole,
        from_bits (emptied >> n) ? (samples) SWAP (hole) : kept[n / RUN]);
}

/* A hole keeps its value if its window is sparse. A valid sample keeps its
 * value with `holes_only`, and otherwise becomes a hole if its window is
 * sparse. The second axis of the launch is the row. */
KERNEL (GROUP, 1)
void
overrule (const global uchar *restrict original, global uchar *restrict dst,
    const global uint *restrict mask, ClfSparseArgs args)
{
  const ClfRankArgs *a = &args.pass;
  const int y = a->first_row + get_group_id (1);
  const Row before = row_at (original, a->original, y, a->width, a->step);
  const Row out = row_at (dst, a->dst, y, a->width, a->step);
  const int least = args.least_valid;
  const int box = (32 + 2 * a->window.rx) * (2 * a->window.ry + 1);

  FOR_ITEMS (x, a->width, 32)
  {
    const global uint *word = mask + mask_row (y, a) + (uint) x / 32;
    if (args.holes_only && !args.restores_valid && *word == ~0u)
      continue;

    const int around = least > 0 ? count_around (word, a) : box;
    /* Most windows would be dense with all the holes of the box in them, or
     * sparse with all its valid samples. */
    const uint sparse = (int) a->window_size - (box - around) >= least ? 0
        : around < least                                               ? ~0u
                         : find_sparse (word, &args);
    const uint emptied = args.holes_only ? 0 : sparse & *word;
    const uint restored = (sparse & ~*word) | (args.restores_valid ? *word : 0);

    if (!(emptied | restored))
      continue;
    if (is_whole_word (before, x) && is_whole_word (out, x))
      change_word (before, out, x, true, emptied, restored, args.hole);
    else
      change_word (before, out, x, false, emptied, restored, args.hole);
  }
}
