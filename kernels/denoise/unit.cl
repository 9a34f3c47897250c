/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A network of network.cl is an array of these hidden units. The first has only
 * a bias, which is that of the output. */

#pragma once

#define OWN_FEATURES 4 /* The fast networks do without the last. */
#define SHARED_FEATURES 5

typedef struct {
  float own[1 + OWN_FEATURES]; /* The first is for the coarseness. */
  float shared[SHARED_FEATURES];
  float bias, out;
} Unit;
