/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's working planes hold samples with a fraction, in whole 8x8
 * cells. */

#pragma once

#include "denoise/args.h"
#include "denoise/block.cl"
#include "denoise/mixings.h"

#if SAMPLE_BYTES == 1
/* This fixed point has room for differences of colours, and for ringing. */
typedef ushort precise;
#define UNIT 128.0f
#define ZERO 24576.0f
#define AS_STORED(v) CONVERT (CONVERT ((v) + 0.5f, int), float)
#else
typedef float precise;
#define UNIT 1.0f
#define ZERO 0.0f
#define AS_STORED(v) (v)
#endif

#if CPU_SHAPE
typedef precise stored_slice
    __attribute__ ((ext_vector_type (8), aligned (sizeof (precise))));
typedef precise stored_twin __attribute__ ((ext_vector_type (16)));
#else
typedef precise stored_slice;
#endif

#define AT(memory, offset) ((memory) + (size_t) (offset) *CLF_OFFSET_UNIT)

#define SLICE_AT(samples) (*(global stored_slice *) ((samples) + FIRST_COLUMN))

/* Returns the arguments of this work-group's mix, with its place in that. The
 * groups are numbered without gaps, as PoCL miscompiles an early return. */
INLINE ClfDenoiseArgs
own_args (const ClfDenoisePair *pair)
{
  const uint in_first = CLF_DENOISE_GROUPS (pair->first);
  const bool is_first = get_group_id (0) < in_first;
  const uint index = get_group_id (0) - (is_first ? 0 : in_first);
  ClfDenoiseArgs a = is_first ? pair->first : pair->second;

  /* The mixes agree on these, which then take no registers. */
  a.has_new_settings = pair->first.has_new_settings;
  a.sigma = pair->first.sigma;
  a.frame_number = pair->first.frame_number;
  a.change_marks = pair->first.change_marks;
  a.guide = pair->first.guide;
  a.past_frames = pair->first.past_frames;
  a.grid = pair->first.grid;
  a.full = pair->first.full;

  a.row_group = index % a.row_groups;
  a.row = index / a.row_groups % a.rows;
  a.channel = index / a.row_groups / a.rows;
  return a;
}

typedef struct {
  global precise *samples;
  int width, height;
} Plane;

INLINE Plane
plane_of (global uchar *memory, uint offset, int across, int down, int channel)
{
  const Plane plane = { (global precise *) AT (memory, offset) +
        channel * across * down * 64,
    8 * across, 8 * down };
  return plane;
}

INLINE Plane
own_plane (global uchar *memory, uint offset, const ClfDenoiseArgs *a)
{
  return plane_of (memory, offset, a->across, a->down, a->channel);
}

/* The filters work in the units that are stored, which saves conversions. */
INLINE slice
load_slice (const global precise *from)
{
#if NVIDIA && SAMPLE_BYTES == 1
  /* NVIDIA converts 16-bit integers at an eighth of the speed of this. */
  return as_float (0x4b000000 | SLICE_AT (from)) - 0x1p23f;
#else
  return CONVERT (SLICE_AT (from), float);
#endif
}

INLINE twin
load_twin (const global precise *first, const global precise *second)
{
#if CPU_SHAPE
  return __builtin_convertvector((stored_twin) (SLICE_AT (first),
                                     SLICE_AT (second)),
      twin);
#else
  return (twin) (load_slice (first), load_slice (second));
#endif
}

/* Adding 2^23 rounds to the nearest, and leaves that in the low bits. */
#define ROUND_TO_CODES(v, most) (AT_MOST (AT_LEAST (v, 0.0f), most) + 0x1p23f)

INLINE void
store_slice (global precise *to, slice values)
{
#if SAMPLE_BYTES == 1
  SLICE_AT (to) =
      CONVERT (BITS_AS (ROUND_TO_CODES (values, 65535.0f), uint), ushort);
#else
  SLICE_AT (to) = values;
#endif
}

INLINE void
store_twin (global precise *first, global precise *second, twin values)
{
#if SAMPLE_BYTES == 1 && CPU_SHAPE
  const stored_twin stored =
      __builtin_convertvector(as_uint16 (ROUND_TO_CODES (values, 65535.0f)),
          stored_twin);
  SLICE_AT (first) = stored.lo;
  SLICE_AT (second) = stored.hi;
#else
  store_slice (first, values.lo);
  store_slice (second, values.hi);
#endif
}

/* A row of cells reads more rows at once than a CPU's prefetcher follows. So
 * each cell asks for its share of the next row of them. */
INLINE void
prefetch_next_row (Plane plane, int x, int y)
{
#if defined(__x86_64__) || defined(__aarch64__)
  const size_t share =
      (size_t) (plane.samples + 8 * (y + 1) * plane.width + 64 * x);

  UNROLL
  for (int line = 0; line < CPU_SHAPE * sizeof (precise); line++)
    __builtin_prefetch ((const void *) (share + 64 * line), 0, 2);
#endif
}

/* Returns a place from which `count` samples can be read. Beyond the plane's
 * left and right they are those of another row, which is as good as any guess
 * at what lies outside. */
INLINE const global precise *
row_near (Plane plane, int x, int y, int count)
{
  /* The limits do not depend on `y`, so all rows of a block share them. */
  const int size = plane.height * plane.width;
  const int last = clamp (size - plane.width + x, 0, size - count);

  return plane.samples + min (max (y * plane.width + x, max (x, 0)), last);
}

INLINE float
inner (float2 a, float2 b)
{
  return a.x * b.x + a.y * b.y;
}

INLINE global ClfCell *
cells_of (global uchar *memory, int channel, const ClfDenoiseArgs *a)
{
  return (global ClfCell *) AT (memory, a->cells) +
      channel * a->across * a->down;
}

INLINE global ClfTile *
tiles_of (global uchar *memory, int channel, const ClfDenoiseArgs *a)
{
  return (global ClfTile *) AT (memory, a->tiles) +
      channel * (a->across / 2) * (a->down / 2);
}

INLINE global ClfOverview *
overview_of (global uchar *memory, const ClfDenoiseArgs *a)
{
  return (global ClfOverview *) AT (memory, a->overviews) + a->channel;
}

INLINE bool
is_colour (const ClfDenoiseArgs *a)
{
  return a->mix.colours >> a->channel & 1;
}

INLINE float
own_strength (const ClfDenoiseArgs *a)
{
  return is_colour (a) ? a->chroma_strength : a->strength;
}

/* Returns the power of the channel's noise, if the user has stated the sigma.
 */
INLINE float
stated_power (const ClfDenoiseArgs *a)
{
  return AT_LEAST (a->sigma * a->sigma, 1e-6f) *
      CLF_MIXED_POWER (a->mix.mixing, a->channel);
}

/* Returns own_args() for the kernels that run after the frame is imported.
 *
 * A frame that repeats the last one exactly is no news. The kernels then store
 * nothing that lasts, so the same output comes out again. If a setting has
 * changed, they take such a frame for a first one instead. */
INLINE ClfDenoiseArgs
frame_args (global uchar *memory, const ClfDenoisePair *pair)
{
  ClfDenoiseArgs a = own_args (pair);
  bool is_repeated = true;

  UNROLL
  for (int i = 0; i < CLF_CHANGE_MARKS; i++)
    is_repeated &= *(global uint *) AT (memory, a.change_marks + i) !=
        a.frame_number;
  a.is_news = !is_repeated || a.has_new_settings;
  if (is_repeated && a.has_new_settings) {
    a.past_frames = 0;
    a.past = a.current;
  }
  return a;
}
