/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps the median filter's result only for holes, and for samples that stand
 * out alone. That tells a hot or dead pixel from the peak of a small detail,
 * such as a star. docs/elements.md states the rule.
 *
 * A sample's deviation is its original value less the filter's result there.
 * Interleaved planes are taken as one row of samples.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP         the number of work-items in a work-group: 1 on a CPU
 *   ALIGNED_ROWS  whether to have the kernel for those, which takes many
 *                 registers */

#include "refine/runs.cl"

/* Unrolled loops let neighbours share their loads, but AMD's and Intel's GPUs
 * would run out of registers. */
#if CPU_SHAPE || NVIDIA
#define UNROLL_IF_ROOMY UNROLL
#else
#define UNROLL_IF_ROOMY _Pragma ("unroll 1")
#endif

typedef struct {
  const global uchar *result, *original;
  global uchar *dst;
} Frames;

/* Holes and places outside the plane have the value NaN and no deviation. */
typedef struct {
  samples before, after;
  values value, deviation;
} Run;

INLINE Run
make_run (samples before, samples after, masks exists, const ClfRankArgs *a)
{
  const masks valid = exists & are_valid (before, a);
  const Run run = { before, after, valid ? to_values (before) : NAN,
    valid ? to_values (before) - to_values (after) : 0.0f };
  return run;
}

/* A plane lies at these rows of the original and of the result. */
typedef struct {
  ClfRows before, after;
  int width, height;
} Plane;

INLINE Plane
own_plane (const ClfRankArgs *a)
{
  const Plane plane = { a->original, a->src, a->row_samples, a->height };
  return plane;
}

/* A place outside the plane gives the nearest row. */
INLINE Row
nearest_row (const global uchar *memory, ClfRows rows, int y, Plane plane)
{
  return row_at (memory, rows, clamp (y, 0, plane.height - 1), plane.width, 1);
}

/* For any layout, a CPU's runs lie along a row. A GPU's go down a column, so
 * that neighbouring work-items read neighbouring samples. */
#if CPU_SHAPE
#define LANES_X LANES
#define LANES_Y ((masks) 0)

INLINE samples
load_at (const global uchar *memory, ClfRows rows, int i, int y, Plane plane)
{
  return load_run (nearest_row (memory, rows, y, plane), i, false);
}

INLINE void
store_at (global uchar *dst, ClfRows rows, int i, int y, Plane plane,
    samples stored)
{
  store_run (nearest_row (dst, rows, y, plane), i, false, stored);
}
#else
#define LANES_X ((masks) 0)
#define LANES_Y LANES

INLINE samples
load_at (const global uchar *memory, ClfRows rows, int i, int y, Plane plane)
{
  uint run[RUN];

  UNROLL
  for (int n = 0; n < RUN; n++)
    run[n] = load_nearest (nearest_row (memory, rows, y + n, plane), i);
  return vload8 (0, run);
}

INLINE void
store_at (global uchar *dst, ClfRows rows, int i, int y, Plane plane,
    samples stored)
{
  uint run[RUN];

  vstore8 (stored, 0, run);
  UNROLL
  for (int n = 0; n < RUN; n++) {
    if (y + n < plane.height)
      store_sample (ROW (dst, rows, y + n), i, run[n]);
  }
}
#endif

INLINE Run
read_run (Frames f, Plane plane, int i, int y, const ClfRankArgs *a)
{
  return make_run (load_at (f.original, plane.before, i, y, plane),
      load_at (f.result, plane.after, i, y, plane),
      are_within (i + LANES_X, plane.width) &
          are_within (y + LANES_Y, plane.height),
      a);
}

/* This sums up the surroundings of each sample of a run. */
typedef struct {
  values low, high; /* of its valid neighbours in the plane; NaN for none */
  values adjacent; /* the sum of the deviations of the pixels that touch it */
} Around;

/* A lens spreads even a point of light over the adjacent pixels, whatever their
 * colour, but a faulty pixel leaves them as they are. So a sample is only
 * isolated if together they deviate at most half as far as it does. */
INLINE samples
choose (Run run, Around around, float threshold)
{
  masks above = (run.deviation > threshold) &
      ~(run.value - around.high <= threshold) &
      ~(2 * around.adjacent > run.deviation);
  masks below = (run.deviation < -threshold) &
      ~(around.low - run.value <= threshold) &
      ~(2 * around.adjacent < run.deviation);

#if IS_FLOAT
  /* The difference of two equal infinities is NaN too. */
  above &= run.value != around.high;
  below &= run.value != around.low;
#endif
  return (above | below | (run.value != run.value)) ? run.after
                                                    : cleaned (run.before);
}

/* Few samples are far from their result, so only the runs that have one get a
 * closer look. */
INLINE bool
may_stand_out (Run run, float threshold)
{
  return any_lane (magnitudes (run.deviation) > threshold);
}

INLINE samples
only_fill_holes (Run run)
{
  return run.value == run.value ? cleaned (run.before) : run.after;
}

/* These two ignore NaN. A CPU's compiler makes slow code of fmin(). */
INLINE values
lower (values a, values b)
{
  return CPU_SHAPE ? (((b < a) | (a != a)) ? b : a) : fmin (a, b);
}

INLINE values
higher (values a, values b)
{
  return CPU_SHAPE ? (((b > a) | (a != a)) ? b : a) : fmax (a, b);
}

OUTLINE Around
look_around (Frames f, int i, int y, const ClfIsolatedArgs *a)
{
  const Plane own = own_plane (&a->pass);
  Around around = { NAN, NAN, 0.0f };

  UNROLL_IF_ROOMY
  for (int n = 0; n < 8; n++) {
    const int place = n + n / 4; /* among the 3x3, without the centre */
    const values near = read_run (f, own, i + (place % 3 - 1) * a->pass.step,
        y + place / 3 - 1, &a->pass)
                            .value;

    around.low = lower (around.low, near);
    around.high = higher (around.high, near);
  }
  UNROLL_IF_ROOMY
  for (int n = 0; n < 4; n++) {
    const bool is_beside = n < 2;
    const Plane plane = { is_beside ? own.before : a->adjacent_original,
      is_beside ? own.after : a->adjacent_result, a->whole_row,
      is_beside ? own.height : a->adjacent_height };
    const int across = is_beside ? (2 * n - 1) * a->beside : 0;
    const int down = is_beside ? 0 : n == 2 ? a->above : a->below;

    around.adjacent +=
        read_run (f, plane, i + across, y + down, &a->pass).deviation;
  }
  return around;
}

INLINE void
filter_run (Frames f, int i, int y, const ClfIsolatedArgs *a)
{
  const ClfRankArgs *pass = &a->pass;
  const Plane plane = own_plane (pass);
  const Run run = read_run (f, plane, i, y, pass);
  samples chosen = may_stand_out (run, a->threshold)
      ? choose (run, look_around (f, i, y, a), a->threshold)
      : only_fill_holes (run);

  /* Lanes that are not filtered, such as alpha, keep their values. */
  if (pass->lane_mask + 1 != 1 << pass->step) {
    const uint repeat = pass->step == 3 ? 0x49249249u
        : pass->step == 2               ? 0x55555555u
                                        : 0x11111111u;
    const masks filtered =
        ((masks) as_int (pass->lane_mask * repeat >> i % pass->step) >>
                LANES_X &
            1) != 0;

    chosen = filtered    ? chosen
        : pass->keep_dst ? load_at (f.dst, pass->dst, i, y, plane)
                         : run.before;
  }
  store_at (f.dst, pass->dst, i, y, plane, chosen);
}

KERNEL (GROUP, 1)
void
replace_isolated (const global uchar *restrict result,
    global uchar *restrict dst, const global uchar *restrict original,
    ClfIsolatedArgs a)
{
  const Frames f = { result, original, dst };
  const int top = get_group_id (1) * CLF_ISOLATED_ROWS;
  const int rows = CPU_SHAPE ? min (CLF_ISOLATED_ROWS, a.pass.height - top) : 1;

  for (int y = top; y < top + rows; y++) {
    FOR_ITEMS (i, a.pass.row_samples, CPU_SHAPE ? RUN : 1)
    filter_run (f, i, y, &a);
  }
}

#if ALIGNED_ROWS
INLINE Run
read_aligned_run (Frames f, int i, int y, const ClfRankArgs *a)
{
  const Plane plane = own_plane (a);

  return make_run (load_run (nearest_row (f.original, plane.before, y, plane),
                       i, true),
      load_run (nearest_row (f.result, plane.after, y, plane), i, true),
      are_within ((masks) y, plane.height), a);
}

INLINE Run
read_ends (Frames f, int i, int y, const ClfRankArgs *a)
{
  const Plane plane = own_plane (a);
  const Row before = nearest_row (f.original, plane.before, y, plane);

  return make_run (load_ends (before, i),
      load_ends (nearest_row (f.result, plane.after, y, plane), i),
      are_within ((masks) y, plane.height) & ends_in_row (before, i), a);
}

/* Gives the lowest or highest of the eight neighbours, out of three rows. */
#define OF_COLUMNS(pick, rows) \
  pick (pick ((rows)[0].value, (rows)[2].value), (rows)[1].value)
#define OF_NEIGHBOURS(pick, runs, ends) \
  pick (pick ((runs)[0].value, (runs)[2].value), \
      pick (EARLIER (OF_COLUMNS (pick, runs), OF_COLUMNS (pick, ends)), \
          LATER (OF_COLUMNS (pick, runs), OF_COLUMNS (pick, ends))))

/* `runs` are those of the rows `y` - 1 to `y` + 1. */
INLINE Around
look_around_aligned (Frames f, const Run *runs, int i, int y,
    const ClfRankArgs *a)
{
  const Run ends[] = { read_ends (f, i, y - 1, a), read_ends (f, i, y, a),
    read_ends (f, i, y + 1, a) };
  const Around around = { OF_NEIGHBOURS (fmin, runs, ends),
    OF_NEIGHBOURS (fmax, runs, ends),
    EARLIER (runs[1].deviation, ends[1].deviation) +
        LATER (runs[1].deviation, ends[1].deviation) + runs[0].deviation +
        runs[2].deviation };
  return around;
}

/* This does the same for a plane that is not interleaved, and whose rows are
 * aligned runs. It loads each of those as one vector, and slides down the rows
 * to load each once. */
KERNEL (GROUP, 1)
void
replace_in_aligned_rows (const global uchar *restrict result,
    global uchar *restrict dst, const global uchar *restrict original,
    ClfIsolatedArgs a)
{
  const Frames f = { result, original, dst };
  const int i = get_global_id (0) * RUN;
  const int top = get_group_id (1) * CLF_ISOLATED_ROWS;

  if (i >= a.pass.row_samples)
    return;

  Run runs[] = { read_aligned_run (f, i, top - 1, &a.pass),
    read_aligned_run (f, i, top, &a.pass),
    read_aligned_run (f, i, top + 1, &a.pass) };

  UNROLL
  for (int y = 0; y < CLF_ISOLATED_ROWS; y++) {
    /* This load is under way while the row is worked on. */
    const Run next = read_aligned_run (f, i, top + y + 2, &a.pass);
    const samples chosen = may_stand_out (runs[1], a.threshold)
        ? choose (runs[1], look_around_aligned (f, runs, i, top + y, &a.pass),
              a.threshold)
        : only_fill_holes (runs[1]);

    if (top + y < a.pass.height)
      store_run (row_at (dst, a.pass.dst, top + y, a.pass.row_samples, 1), i,
          true, chosen);
    runs[0] = runs[1];
    runs[1] = runs[2];
    runs[2] = next;
  }
}
#endif
