/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program equalises histograms. Its kernels count the levels, survey the
 * counts, turn them into tables, and take the pixels through those.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP           the number of work-items in a work-group
 *   CHANNELS        1, or 3 for RGB
 *   STEP            the number of samples from one pixel to the next
 *   SPAN            the number of pixels that a work-item takes at a time
 *   ALIGNED_SPANS   whether a span is 4 or 16 bytes, and aligned to that
 *   CHANNEL_PLACES  each channel's place in such a span's pixel, in two bits
 *   ITEMS_X         the number of work-items that share a row
 *   REGION_WIDTH, REGION_HEIGHT
 *                   the size of the region that a work-group maps
 *   BIN_COPIES      the number of copies of a tile's bins in local memory
 *   LOCAL_LEVELS    the number of counters that local memory has room for
 *   MOVING_BINS     whether CLAHE's bins follow the levels in use */

#include "histeq/histogram.cl"
#include "histeq/survey/level_sums.cl"
#include "histeq/survey/quantiles.cl"
#include "histeq/survey/curves.cl"
#include "histeq/global_table.cl"
#include "histeq/clahe/bins.cl"
#include "histeq/clahe/table.cl"
#include "histeq/apply.cl"
