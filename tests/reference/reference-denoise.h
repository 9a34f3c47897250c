/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is the denoiser in plain C and double precision, for one gray plane. */

#pragma once

#include "noise/args.h"
#include "picture.h"

/* The caller starts this as zeros. */
typedef struct {
  guint frames;
  Grid average, thumbnail, uncertainty;
  Grid across, down; /* each block's motion */
} Past;

/* Replaces `frame`, whose noise is as given, with its result. */
void reference_denoise (Past *past, Grid *frame, const ClfNoise *noise,
    gdouble peak);
void past_clear (Past *past);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Past, past_clear)
