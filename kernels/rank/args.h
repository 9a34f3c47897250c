/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The host and the kernels share these layouts for medians, minima and maxima.
 *
 * A lane is the place of a sample within an interleaved pixel: RGBA has four
 * lanes, of which three are filtered. */

#pragma once

#include "lib/args.h"

#define CLF_DIV_UP(a, b) (((a) + (b) -1) / (b))

/* These say what is stored, given a window's result. Each but the first also
 * keeps or fills holes. */
enum {
  CLF_FINISH_NONE,
  CLF_FINISH_HOLES,
  CLF_FINISH_THRESHOLD,
  CLF_FINISH_MINUS_OTHER,
  CLF_FINISH_MINUS_ORIGINAL,
  CLF_FINISH_FROM_ORIGINAL,
};

/* These say which end of a window's sorted samples its ranks count from. */
enum { CLF_PICK_LOW, CLF_PICK_HIGH, CLF_PICK_BOTH };

/* The rank among n samples is n times a factor with this many fraction bits. */
#define CLF_RANK_SHIFT 47

typedef struct {
  ClfRows src, dst;
  ClfRows original; /* the filter's input */
  ClfRows other; /* the minimum, when both extremes are wanted */
  cl_int width, height, step;
  cl_int row_samples; /* The last pixel may lack some lanes. */
  cl_uint lane_mask; /* Each filtered lane has its bit set. */
  cl_uint keep_dst; /* The other lanes come from `dst`, not `original`. */
  ClfWindowArgs window;
  cl_uint window_size; /* in samples */
  cl_uint valid_min, valid_max; /* as ordinals; see keys.cl */
  cl_uint pick;
  cl_uint rank_high, rank_low; /* the halves of the rank's factor */
  cl_uint finish, fill_holes;
  cl_uint threshold, black, white;

  /* These say how the frame is cut up. Each algorithm sets those it uses. */
  cl_int tile_width, tile_height, tiles_x;
  cl_int first_tile, n_tiles;
  cl_int first_row; /* of this launch */
  cl_int pitch; /* from row to row of the scratch memory */
  cl_int item_height; /* the rows that one work-item slides down */
  cl_uint scratch_bytes; /* for one tile or worker */
  cl_int box_rx, box_ry; /* of the boxes that cover a window */

  cl_uint one; /* This hides the constant 1 from the compiler. */
} ClfRankArgs;

/* gpu/tile_load.cl keeps a tile of each lane in local memory. Its rows are
 * whole chunks of four pixels, with a halo on either side. */
#define CLF_HALO_CHUNKS(rx) CLF_DIV_UP (rx, 4)
#define CLF_ROW_CHUNKS(width, rx) ((width) / 4 + 2 * CLF_HALO_CHUNKS (rx))
#define CLF_TILE_SIZE(width, height, rx, ry) \
  (((height) + 2 * (ry)) * 4 * CLF_ROW_CHUNKS (width, rx))

/* In gpu/minmax_cover.cl, a work-item pads or covers this many samples. */
#define CLF_PAD_ROWS 8
#define CLF_COVER_COLUMNS 4
#define CLF_COVER_ROWS 2
#define CLF_COVER_ITEMS_X(group) ((group) < 32 ? (group) : 32)

/* gpu/median_radix.cl cuts the frame into blocks. Along one axis, the windows
 * of `size` pixels touch this many blocks that are `side` long. */
#define CLF_BLOCK_SAMPLES 32
#define CLF_BLOCKS_TOUCHED(size, radius, side) \
  (CLF_DIV_UP (size, side) + CLF_DIV_UP (2 * (radius), side))

/* A block has a plane for each bit, and up to three more. Bytes are seldom
 * alike in a bit, so they only get the one that marks holes. */
#define CLF_BIT_PLANES(bytes, holes) (8 * (bytes) + ((bytes) > 1 ? 3 : (holes)))

/* A buffer of bit planes starts with the masks of the blocks in a window. */
#define CLF_MASKS(blocks) (CLF_BLOCK_SAMPLES * (blocks))

/* The histograms of sliding/slide.cl have this many buckets. */
#define CLF_BUCKETS 256

/* The scratch memory of one of its tiles has a header, and a bucket for each
 * sample. Deep samples also have a sorted position each, and room for the sort.
 * The queries for the tile's rows of outputs then take that room. */
#define CLF_SLIDING_HEADER_BYTES 32
#define CLF_SLIDING_BUCKET_BYTES(samples) (CLF_DIV_UP (samples, 32) * 32)
#define CLF_SLIDING_SORT_BYTES(sample_bytes) ((sample_bytes) == 2 ? 2 : 8)

/* The CPU kernels work on vectors of this size. Each worker's scratch memory is
 * a number of rows of `pitch` samples. */
#define CLF_VECTOR_BYTES 32

/* cpu/minmax.cl has rows to work in, and then a ring of the window's rows. */
#define CLF_MINMAX_RING_ROW 10
#define CLF_MINMAX_ROWS(ry) (CLF_MINMAX_RING_ROW + 2 * (ry) + 1)

/* cpu/column_histograms.cl has one coarse and 16 fine histograms of 16 bytes
 * for each column, then a row of results, and then such a ring. */
#define CLF_COLUMN_HISTOGRAMS 17
#define CLF_COLUMNS_RESULT_ROW (16 * CLF_COLUMN_HISTOGRAMS)
#define CLF_COLUMNS_RING_ROW (CLF_COLUMNS_RESULT_ROW + 1)
#define CLF_COLUMNS_ROWS(ry) (CLF_COLUMNS_RING_ROW + 2 * (ry) + 1)

/* cpu/sorted_tile.cl keeps this many bytes for each sample of a tile with its
 * margins. Its arrays have room for a vector that reaches beyond the last. */
#define CLF_SORTED_SAMPLE_BYTES 22
#define CLF_CHUNK_SAMPLES 64
#define CLF_SORTED_ROOM(samples) \
  (((samples) / CLF_CHUNK_SAMPLES + 2) * CLF_CHUNK_SAMPLES)

/* Within a tile of this side, the square of any distance from a window's centre
 * fits in 16 bits. */
#define CLF_MAX_SORTED_SIDE 128

/* cpu/network.cl has the network's rows of results, and then the tile's keys.
 * Their halo is rounded up to whole vectors. */
#define CLF_NETWORK_HALO(samples, vector) \
  (CLF_DIV_UP (samples, vector) * (vector))
#define CLF_NETWORK_ROWS(item_height, tile_height, ry) \
  ((item_height) + (tile_height) + 2 * (ry) + 1)
