/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The network of estimate.cl has four layers of 16 units. */

#pragma once

#include "lib/prelude.cl"
#include "noise/args.h"

typedef float Row[16] __attribute__ ((aligned (64)));

#define VECTOR(row) (*(constant float16 *) (row))

typedef struct {
  /* The last row of each is the bias. */
  Row first[CLF_PROBE_FEATURES + 2]; /* from the features and the new motion */
  Row second[3 * 16 + 1]; /* from the probe, its neighbours, the frame */
  Row third[16 + 1];
  Row last[16 + 1];
} Network;

INLINE float16
apply_layer (float16 sum, float16 input, constant Row *weights)
{
  /* NVIDIA's GPUs load weights slowly. Others would run out of scalar registers
   * if this were unrolled. */
#if NVIDIA
  UNROLL
#else
#pragma unroll 1
#endif
  for (int i = 0; i < 16; i++) {
    sum += input.s0 * VECTOR (weights[i]);
    input = input.s123456789abcdef0;
  }
  return sum;
}

INLINE float16
rectify (float16 v)
{
  return v > 0.0f ? v : 0.0f;
}
