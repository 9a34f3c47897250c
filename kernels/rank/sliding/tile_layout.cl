/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A padded tile as bytes that a sliding histogram can count.
 *
 * 8-bit keys serve as they are. Deeper ones are sorted: a byte then says which
 * of up to 255 equally full buckets a sample is in, and the sorted positions
 * say what a bucket holds. Holes get a bucket of their own. */

#define DEEP (SAMPLE_BYTES > 1)
#define HOLE_BUCKET 255
/* Buckets are searched this many positions at a time. */
#define CHUNK 8
#define NOWHERE 0x7fff7fffu

/* One tile's part of the scratch memory. */
typedef struct {
  int2 origin; /* of its outputs */
  uint size; /* padded samples: a multiple of 8 */
  global uint *counts; /* the samples in a bucket, and the valid ones in all */
  global uchar *buckets;
  global uint *sorted; /* x | y << 16 */
  /* Only while sorting. Floats' keys make way for the positions. */
  global sample *keys;
  global ulong *work; /* for floats */
} Slab;

INLINE Slab
slab_at (global uchar *scratch, int index, const ClfOrderArgs *a)
{
  const int tile = a->first_tile + index;
  const int tiles_x = max (a->tiles_x, 1);
  global uchar *start = scratch + index * (size_t) a->slab_bytes;
  Slab slab;

  slab.origin =
      (int2) (tile % tiles_x * a->tile_width, tile / tiles_x * a->tile_height);
  slab.size = a->pitch * (a->tile_height + 2 * a->window.ry);
  slab.counts = (global uint *) start;
  slab.buckets = start + 32;
  slab.sorted = (global uint *) (slab.buckets + DIV_UP (slab.size, 32) * 32);
  slab.work = (global ulong *) (slab.sorted + slab.size);
  slab.keys = IS_FLOAT ? (global sample *) slab.sorted
                       : (global sample *) slab.work;
  return slab;
}
