/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A quad is four pixels, which move to and from the frame in pieces of CHUNK
 * bytes. */

#define QUAD_UINTS (STEP * SAMPLE_BYTES)
#define PER_UINT (4 / SAMPLE_BYTES)

/* Stored bytes. */
typedef struct {
  uint part[QUAD_UINTS];
} Quad;

INLINE sample
quad_sample (const Quad *quad, int i)
{
  return quad->part[i / PER_UINT] >> 8 * SAMPLE_BYTES * (i % PER_UINT);
}

/* The place must hold zero. */
INLINE void
quad_put (Quad *quad, int i, sample value)
{
  quad->part[i / PER_UINT] |= (uint) value << 8 * SAMPLE_BYTES * (i % PER_UINT);
}

INLINE Quad
load_quad (const global uchar *row, int x)
{
  const global uchar *from = row + (uint) x * QUAD_UINTS;
  Quad quad;

  UNROLL
  for (int i = 0; i < QUAD_UINTS; i += DIV_UP (CHUNK, 4)) {
    const global uchar *piece = from + 4 * i;
#if CHUNK == 16
    vstore4 (*(const global uint4 *) piece, 0, quad.part + i);
#elif CHUNK == 8
    vstore2 (*(const global uint2 *) piece, 0, quad.part + i);
#elif CHUNK == 4
    quad.part[i] = *(const global uint *) piece;
#else
    quad.part[i] = as_uint (vload4 (0, piece));
#endif
  }
  return quad;
}

INLINE void
store_quad (global uchar *row, int x, Quad quad)
{
  global uchar *to = row + (uint) x * QUAD_UINTS;

  UNROLL
  for (int i = 0; i < QUAD_UINTS; i += DIV_UP (CHUNK, 4)) {
    global uchar *piece = to + 4 * i;
#if CHUNK == 16
    *(global uint4 *) piece = vload4 (0, quad.part + i);
#elif CHUNK == 8
    *(global uint2 *) piece = vload2 (0, quad.part + i);
#elif CHUNK == 4
    *(global uint *) piece = quad.part[i];
#else
    vstore4 (as_uchar4 (quad.part[i]), 0, piece);
#endif
  }
}

INLINE bool
quad_is_whole (int x, const ClfOrderArgs *a)
{
  return x >= 0 && (x + 4) * STEP <= a->row_samples;
}

/* For a quad that is not whole, or lies above or below the frame. */
INLINE Quad
load_quad_bordered (const global uchar *src, int x, int y,
    const ClfOrderArgs *a)
{
  const int row = border_index (y, a->height, a->window.border);
  Quad quad = { { 0 } };

  if (row >= 0 && quad_is_whole (x, a))
    return load_quad (ROW (src, a->src, row), x);
  UNROLL
  for (int pixel = 0; pixel < 4; pixel++) {
    const int column = border_index (x + pixel, a->width, a->window.border);
    UNROLL
    for (int lane = 0; lane < STEP; lane++) {
      if (LANES >> lane & 1)
        quad_put (&quad, pixel * STEP + lane,
            (row | column) < 0
                ? SWAP (a->window.border_sample)
                : load_sample (ROW (src, a->src, row), column * STEP + lane));
    }
  }
  return quad;
}

/* The x of a row's last whole quad. */
INLINE int
last_quad (const ClfOrderArgs *a)
{
  return a->row_samples / (4 * STEP) * 4 - 4;
}

/* Right for a replicated border, unless the row ends inside a quad. */
INLINE Quad
load_quad_clamped (const global uchar *src, int x, int y, const ClfOrderArgs *a)
{
  const Quad quad = load_quad (ROW (src, a->src, clamp (y, 0, a->height - 1)),
      clamp (x, 0, last_quad (a)));
  Quad edge = { { 0 } };

  UNROLL
  for (int i = 0; i < 4 * STEP; i++)
    quad_put (&edge, i,
        x < 0 ? quad_sample (&quad, i % STEP)
              : quad_sample (&quad, 3 * STEP + i % STEP));
  UNROLL
  for (int i = 0; i < QUAD_UINTS; i++)
    edge.part[i] = x < 0 || x > last_quad (a) ? edge.part[i] : quad.part[i];
  return edge;
}
