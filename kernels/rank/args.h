/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the arguments and the memory layouts of the median, minimum and
 * maximum kernels, for both them and the host.
 *
 * These words mean the same in all of those kernels:
 *   sample  one number of a frame; a pixel has one for each of its lanes
 *   lane    a sample's place in an interleaved pixel. RGBA has four lanes, of
 *           which three are filtered.
 *   hole    a sample outside the valid range, or NaN. It is in no window.
 *   key     a sample as an unsigned integer that sorts as needed; see keys.cl
 *   rank    a key's number among the sorted keys of a window, from 0
 *   reach   how far a window extends from the middle of one row or column
 *   tile    a rectangle of outputs that are computed together
 *   halo    the samples around a tile that its windows also read
 *   bucket  a stretch of a tile's sorted samples */

#pragma once

#include "lib/args.h"

#define CLF_DIV_UP(a, b) (((a) + (b) -1) / (b))

/* Finishing makes the sample to store out of a window's result. With each of
 * these but the first, a hole at the centre stays, unless it is to be
 * filled. */
enum {
  CLF_FINISH_NONE, /* the result, whatever the original is */
  CLF_FINISH_HOLES, /* the result */
  CLF_FINISH_THRESHOLD, /* the result if it is far from the original */
  CLF_FINISH_MINUS_OTHER, /* result - other, for the range */
  CLF_FINISH_MINUS_ORIGINAL, /* result - original, for the black hat */
  CLF_FINISH_FROM_ORIGINAL, /* original - result, for the top hat */
};

/* These say whether ranks count from a window's lowest sample or its highest.
 * The host makes two passes of CLF_PICK_BOTH, so no kernel sees it. */
enum { CLF_PICK_LOW, CLF_PICK_HIGH, CLF_PICK_BOTH };

/* The rank among n samples is n * factor >> CLF_RANK_SHIFT. */
#define CLF_RANK_SHIFT 47

typedef struct {
  ClfRows src, dst;
  ClfRows original; /* the filter's input; `src` may be an earlier result */
  ClfRows other; /* the minimum, when both extremes are wanted */
  cl_int width, height;
  cl_int step; /* the number of lanes in a pixel */
  cl_int row_samples; /* The last pixel may lack some lanes. */
  cl_uint lane_mask; /* Each filtered lane has its bit set. */
  cl_uint keep_dst; /* The other lanes come from `dst`, not `original`. */
  ClfWindowArgs window;
  cl_uint window_size; /* in samples */
  cl_uint valid_min, valid_max; /* as ordinals; see keys.cl */
  cl_uint pick; /* a CLF_PICK_ value */
  cl_uint rank_high, rank_low; /* the halves of the rank's factor */
  cl_uint finish; /* a CLF_FINISH_ value */
  cl_uint fill_holes;
  cl_uint threshold, black, white; /* as samples in the host's byte order */

  /* These say how the frame is cut up. Each algorithm sets those it uses. */
  cl_int tile_width, tile_height, tiles_x;
  cl_int first_tile, n_tiles;
  cl_int first_row; /* of this launch */
  cl_int pitch; /* from row to row of the scratch memory */
  cl_int item_height; /* the rows that one work-item slides down */
  cl_uint scratch_bytes; /* for one tile, or one work-group of a CPU */
  cl_int box_rx, box_ry; /* of the boxes that cover a window */
} ClfRankArgs;

/* One launch of the kernels that use gpu/tile_load.cl takes up to this many
 * planes. Their tiles are numbered row by row, and plane by plane. */
#define CLF_TILE_PLANES 3

/* These arguments can differ between those planes. */
typedef struct {
  ClfRows src, dst, original, other;
  cl_int width, height, step, row_samples;
  cl_uint border_sample;
  cl_uint first_tile, tiles_x;
} ClfTilePlane;

typedef struct {
  ClfRankArgs first;
  ClfTilePlane later[CLF_TILE_PLANES - 1];
} ClfTileArgs;

/* gpu/tile_load.cl keeps a tile of each lane in local memory. Its rows are
 * whole chunks of four pixels, with a halo on either side. */
#define CLF_HALO_CHUNKS(rx) CLF_DIV_UP (rx, 4)
#define CLF_ROW_CHUNKS(width, rx) ((width) / 4 + 2 * CLF_HALO_CHUNKS (rx))
#define CLF_TILE_SIZE(width, height, rx, ry) \
  (((height) + 2 * (ry)) * 4 * CLF_ROW_CHUNKS (width, rx))

/* In gpu/minmax_cover.cl, a work-item of pad() takes CLF_PAD_ROWS samples of a
 * column, and one of cover() makes CLF_COVER_COLUMNS by CLF_COVER_ROWS
 * outputs. */
#define CLF_PAD_ROWS 8
#define CLF_COVER_COLUMNS 4
#define CLF_COVER_ROWS 2
#define CLF_COVER_ITEMS_X(group) ((group) < 32 ? (group) : 32)

/* gpu/median_radix.cl cuts the frame into blocks. Along one axis, the windows
 * of `size` pixels touch this many blocks that are `side` long. */
#define CLF_BLOCK_SAMPLES 32
#define CLF_BLOCKS_TOUCHED(size, radius, side) \
  (CLF_DIV_UP (size, side) + CLF_DIV_UP (2 * (radius), side))

/* A block has a bit plane for each bit of a key, and up to three words that sum
 * it up. 8-bit samples only get the word that marks the valid ones, if there
 * can be holes. */
#define CLF_BIT_PLANES(bytes, holes) (8 * (bytes) + ((bytes) > 1 ? 3 : (holes)))

/* A buffer of bit planes starts with a mask for each block that a window
 * touches, and each place that the window's pixel can have in its own block. */
#define CLF_MASKS(blocks) (CLF_BLOCK_SAMPLES * (blocks))

/* The histograms of sliding/slide.cl have this many buckets. */
#define CLF_BUCKETS 256

/* These are the sizes of the parts of a tile's scratch memory there; see
 * sliding/tile_layout.cl. The last is the sort's working space for one
 * sample. */
#define CLF_SLIDING_HEADER_BYTES 32
#define CLF_SLIDING_BUCKET_BYTES(samples) (CLF_DIV_UP (samples, 32) * 32)
#define CLF_SLIDING_SORT_BYTES(sample_bytes) ((sample_bytes) == 2 ? 2 : 8)

/* The CPU kernels work on vectors of this size, or half of it. Each
 * work-group's scratch memory is a number of rows of `pitch` samples. */
#define CLF_VECTOR_BYTES 64

/* cpu/minmax.cl has working rows, and then a ring buffer of the window's
 * rows. */
#define CLF_MINMAX_RING_ROW 10
#define CLF_MINMAX_ROWS(ry) (CLF_MINMAX_RING_ROW + 2 * (ry) + 1)

/* cpu/column_histograms.cl has 17 vectors of 16 bins for each column, one
 * coarse and 16 fine. A row of results and a ring buffer of the window's rows
 * follow. */
#define CLF_COLUMN_HISTOGRAMS 17
#define CLF_COLUMNS_RESULT_ROW (16 * CLF_COLUMN_HISTOGRAMS)
#define CLF_COLUMNS_RING_ROW (CLF_COLUMNS_RESULT_ROW + 1)
#define CLF_COLUMNS_ROWS(ry) (CLF_COLUMNS_RING_ROW + 2 * (ry) + 1)

/* cpu/sorted_tile.cl keeps this many bytes for each sample of a tile with its
 * halo. Its arrays have room for a vector that reaches beyond the last
 * sample. */
#define CLF_SORTED_SAMPLE_BYTES 22
#define CLF_SORTED_BUCKET_SIZE 64
#define CLF_SORTED_ROOM(samples) \
  (((samples) / CLF_SORTED_BUCKET_SIZE + 2) * CLF_SORTED_BUCKET_SIZE)

/* Within a tile of this side, the square of any distance from a window's centre
 * fits in 16 bits. */
#define CLF_MAX_SORTED_SIDE 128
