/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The tests of equalising share these. */

#pragma once

#include "check.h"

/* This is a Chooser, of either method. */
void choose_histeq (Setup *setup, const ClfFrame *probe, GRand *rand);

/* Returns a new frame with the result, and fails the test on an error. */
ClfFrame equalise (Trial *trial, const ClfFrame *src, ClfHisteqParams params);

void assert_alike (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance);
void assert_as_reference (Trial *trial, const ClfFrame *src,
    ClfHisteqParams params);
