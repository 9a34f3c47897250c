/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Says how a frame's planes become channels. R, G and B, or the greens of a
 * mosaic, share most of their detail. Their mean and their differences do not,
 * so those are denoised far better. */

#pragma once

#include "denoise/constants.h"

enum { CLF_MIX_NONE, CLF_MIX_RGB, CLF_MIX_MOSAIC, CLF_MIX_GREEN_FIRST };

/* clang-format off */

/* A row has each plane's weight in one channel. The rows are orthogonal. */
CLF_TABLE clf_mixings[4][4][4] = {
  [CLF_MIX_NONE] = {
    { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } },
  [CLF_MIX_RGB] = {
    { 1 / 3.0f, 1 / 3.0f, 1 / 3.0f }, { 0.5f, 0, -0.5f }, { 0.25f, -0.5f, 0.25f } },
  [CLF_MIX_MOSAIC] = {
    { 0, 0.5f, 0.5f, 0 }, { 0, 0.5f, -0.5f, 0 }, { 1, 0, 0, 0 }, { 0, 0, 0, 1 } },
  [CLF_MIX_GREEN_FIRST] = {
    { 0.5f, 0, 0, 0.5f }, { 0.5f, 0, 0, -0.5f }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } },
};

/* A row has each channel's weight in one plane. */
CLF_TABLE clf_unmixings[4][4][4] = {
  [CLF_MIX_NONE] = {
    { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 } },
  [CLF_MIX_RGB] = {
    { 1, 1, 2 / 3.0f }, { 1, 0, -4 / 3.0f }, { 1, -1, 2 / 3.0f } },
  [CLF_MIX_MOSAIC] = {
    { 0, 0, 1, 0 }, { 1, 1, 0, 0 }, { 1, -1, 0, 0 }, { 0, 0, 0, 1 } },
  [CLF_MIX_GREEN_FIRST] = {
    { 1, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 }, { 1, -1, 0, 0 } },
};

/* clang-format on */

/* This is the share of the planes' white noise that a channel has. */
#define CLF_MIXED_POWER(mixing, channel) \
  CLF_SQUARED_LENGTH (clf_mixings[mixing][channel])
#define CLF_SQUARED_LENGTH(v) \
  ((v)[0] * (v)[0] + (v)[1] * (v)[1] + (v)[2] * (v)[2] + (v)[3] * (v)[3])
