/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "picture.h"

#include <math.h>
#include <string.h>

typedef struct {
  ClfRole role;
  guint block; /* Interleaved components share a block of memory. */
  guint lane, step;
  guint log2_sub_x, log2_sub_y;
} Component;

struct Layout {
  const gchar *name;
  ClfFormat format;
  Component components[CLF_MAX_PLANES];
  gboolean bayer;
};

/* clang-format off */
#define U8 { CLF_SAMPLE_U8, 8 }
#define VIDEO_U8 { CLF_SAMPLE_U8, 8, .limited_range = TRUE }
#define GRAY { { CLF_ROLE_GRAY, 0, 0, 1 } }
#define SITE(lane) { CLF_ROLE_GRAY, 0, lane, 2 }
#define LUMA { CLF_ROLE_LUMA, 0, 0, 1 }
#define CHROMA(...) { CLF_ROLE_CHROMA, __VA_ARGS__ }
#define RGB(...) { CLF_ROLE_RGB, __VA_ARGS__ }

static const Layout layouts[] = {
  { "GRAY8", U8, GRAY },
  { "GRAY16_LE", { CLF_SAMPLE_U16, 16 }, GRAY },
  { "GRAY16_BE", { CLF_SAMPLE_U16, 16, .swapped = TRUE }, GRAY },
  { "F32", { CLF_SAMPLE_F32, 32 }, GRAY },
  { "I420", VIDEO_U8, { LUMA, CHROMA (1, 0, 1, 1, 1), CHROMA (2, 0, 1, 1, 1) } },
  { "NV12", VIDEO_U8, { LUMA, CHROMA (1, 0, 2, 1, 1), CHROMA (1, 1, 2, 1, 1) } },
  { "YUY2", VIDEO_U8, { { CLF_ROLE_LUMA, 0, 0, 2 }, CHROMA (0, 1, 4, 1), CHROMA (0, 3, 4, 1) } },
  { "UYVY", VIDEO_U8, { { CLF_ROLE_LUMA, 0, 1, 2 }, CHROMA (0, 0, 4, 1), CHROMA (0, 2, 4, 1) } },
  { "AYUV", VIDEO_U8, { { CLF_ROLE_LUMA, 0, 1, 4 }, CHROMA (0, 2, 4), CHROMA (0, 3, 4), { CLF_ROLE_COPY, 0, 0, 4 } } },
  { "A420", VIDEO_U8, { LUMA, CHROMA (1, 0, 1, 1, 1), CHROMA (2, 0, 1, 1, 1), { CLF_ROLE_COPY, 3, 0, 1 } } },
  { "I422_10LE", { CLF_SAMPLE_U16, 10, .limited_range = TRUE }, { LUMA, CHROMA (1, 0, 1, 1), CHROMA (2, 0, 1, 1) } },
  { "P010_10LE", { CLF_SAMPLE_U16, 10, 6, .limited_range = TRUE }, { LUMA, CHROMA (1, 0, 2, 1, 1), CHROMA (1, 1, 2, 1, 1) } },
  { "BGR", U8, { RGB (0, 2, 3), RGB (0, 1, 3), RGB (0, 0, 3) } },
  { "RGBA", U8, { RGB (0, 0, 4), RGB (0, 1, 4), RGB (0, 2, 4), { CLF_ROLE_COPY, 0, 3, 4 } } },
  { "GBR", U8, { RGB (2, 0, 1), RGB (0, 0, 1), RGB (1, 0, 1) } },
  { "RGBA64_LE", { CLF_SAMPLE_U16, 16 }, { RGB (0, 0, 4), RGB (0, 1, 4), RGB (0, 2, 4), { CLF_ROLE_COPY, 0, 3, 4 } } },
  { "RGB_F32", { CLF_SAMPLE_F32, 32 }, { RGB (0, 0, 3), RGB (0, 1, 3), RGB (0, 2, 3) } },
  { "bayer8", U8, { SITE (0), SITE (1), SITE (0), SITE (1) }, TRUE },
  { "bayer14le", { CLF_SAMPLE_U16, 14 }, { SITE (0), SITE (1), SITE (0), SITE (1) }, TRUE },
};

/* Tests take this one only by name. Its chroma has the luma's window. */
static const Layout nv24 = { "NV24", VIDEO_U8, { LUMA, CHROMA (1, 0, 2), CHROMA (1, 1, 2) } };
/* clang-format on */

const Layout *
layout_at (guint index)
{
  return index < G_N_ELEMENTS (layouts) ? &layouts[index] : NULL;
}

const Layout *
layout_find (const gchar *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (layouts); i++) {
    if (g_ascii_strcasecmp (layouts[i].name, name) == 0)
      return &layouts[i];
  }
  return g_ascii_strcasecmp (nv24.name, name) == 0 ? &nv24 : NULL;
}

const gchar *
layout_name (const Layout *layout)
{
  return layout->name;
}

static guint
subsampled (guint size, guint log2_sub)
{
  return (size + (1U << log2_sub) - 1) >> log2_sub;
}

static void
add_block (ClfFrame *picture, const Layout *layout, guint block, guint width,
    guint height, Packing packing)
{
  const gsize bytes = 1U << layout->format.type;
  gsize stride = 0;
  gsize rows = 0;

  for (const Component *c = layout->components;
       c < layout->components + CLF_MAX_PLANES; c++) {
    if (c->step && c->block == block) {
      stride = MAX (stride,
          bytes * subsampled (width, c->log2_sub_x) *
                  (layout->bayer ? 1 : c->step) +
              packing.row_padding);
      rows = subsampled (height, c->log2_sub_y);
    }
  }
  if (rows == 0)
    return;

  const gsize start = picture->size + packing.lead +
      (packing.bottom_up ? (rows - 1) * stride : 0);
  const gssize down = packing.bottom_up ? -(gssize) stride : (gssize) stride;
  for (guint i = 0; i < CLF_MAX_PLANES; i++) {
    const Component *c = &layout->components[i];
    ClfPlane *plane = &picture->planes[i];
    if (!c->step || c->block != block)
      continue;

    *plane = (ClfPlane){ start + c->lane * bytes, down,
      subsampled (width, c->log2_sub_x), rows, c->step, c->role, c->log2_sub_x,
      c->log2_sub_y };
    if (layout->bayer) {
      plane->offset += i / 2 * down;
      plane->stride *= 2;
      plane->width = (width + 1 - c->lane) / 2;
      plane->height = (height + 1 - i / 2) / 2;
    }
    picture->n_planes++;
  }
  picture->size += packing.lead + rows * stride;
}

ClfFrame
picture_new (const Layout *layout, guint width, guint height, Packing packing)
{
  ClfFrame picture = { .format = layout->format };
  const guint least = layout->bayer ? 2 : 1;

  for (guint block = 0; block < CLF_MAX_PLANES; block++)
    add_block (&picture, layout, block, MAX (width, least), MAX (height, least),
        packing);
  picture.data = memset (g_malloc (picture.size), PICTURE_FILLER, picture.size);
  return picture;
}

void
picture_clear (ClfFrame *picture)
{
  g_clear_pointer (&picture->data, g_free);
}

static guint8 *
address (const ClfFrame *picture, guint index, guint x, guint y)
{
  const ClfPlane *plane = &picture->planes[index];

  return (guint8 *) picture->data + plane->offset + (gssize) y * plane->stride +
      ((gsize) x * plane->step << picture->format.type);
}

gdouble
random_gaussian (GRand *rand)
{
  const gdouble radius = sqrt (-2 * log (1 - g_rand_double (rand)));

  return radius * cos (2 * G_PI * g_rand_double (rand));
}

static gdouble
pattern_value (const ClfFrame *picture, Pattern pattern, gdouble ramp,
    GRand *rand)
{
  static const gdouble odd_floats[] = { -INFINITY, -G_MAXFLOAT / 2, -1, -0.0, 0,
    1, G_MAXFLOAT / 2, INFINITY, NAN, -NAN };
  const gdouble peak = clf_frame_peak (picture);
  const gdouble ends[] = { 0, 1, peak - 1, peak };

  if (pattern == PATTERN_RANDOM)
    return peak * g_rand_double (rand);
  if (pattern == PATTERN_SMOOTH)
    return peak *
        (0.1 + 0.4 * ramp + 0.3 * (ramp > 0.6) + 0.02 * random_gaussian (rand));
  if (pattern == PATTERN_FLAT)
    return peak * 0.4;
  if (picture->format.type == CLF_SAMPLE_F32)
    return odd_floats[g_rand_int_range (rand, 0, G_N_ELEMENTS (odd_floats))];
  return ends[g_rand_int_range (rand, 0, G_N_ELEMENTS (ends))];
}

void
picture_fill (const ClfFrame *picture, Pattern pattern, GRand *rand)
{
  for (guint i = 0; i < picture->n_planes; i++) {
    const ClfPlane *plane = &picture->planes[i];
    for (guint y = 0; y < plane->height; y++) {
      for (guint x = 0; x < plane->width; x++)
        clf_frame_set (picture, i, x, y,
            pattern_value (picture, pattern,
                (gdouble) (x + y) / (plane->width + plane->height), rand));
    }
  }
}

gboolean
picture_filler_is_intact (const ClfFrame *picture)
{
  ClfFrame blanked = *picture;
  g_autofree guint8 *bytes = blanked.data =
      g_memdup2 (picture->data, picture->size);

  for (guint i = 0; i < picture->n_planes; i++) {
    for (guint y = 0; y < picture->planes[i].height; y++) {
      for (guint x = 0; x < picture->planes[i].width; x++)
        memset (address (&blanked, i, x, y), PICTURE_FILLER,
            1U << picture->format.type);
    }
  }
  for (gsize i = 0; i < picture->size; i++) {
    if (bytes[i] != PICTURE_FILLER)
      return FALSE;
  }
  return TRUE;
}
