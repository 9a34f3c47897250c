/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The tests of equalising share these. */

#pragma once

#include "check.h"
#include "filters/histeq/reference.h"

/* This is a Chooser, of either method. */
void choose_histeq (Setup *setup, const ClfFrame *probe, GRand *rand);

/* Returns a new frame with the result, and fails the test on an error. */
ClfFrame equalise (Trial *trial, const ClfFrame *src, ClfHisteqParams params);

void assert_alike (const ClfFrame *actual, const ClfFrame *expected,
    gdouble tolerance);

/* Equalises a frame, and compares the result with the reference's. */
void assert_as_reference (Trial *trial, const ClfFrame *src,
    ClfHisteqParams params);

/* This is what the reference remembers of a stream. It starts as zeros. */
typedef struct {
  ClfHisteqReference plain, lower, higher; /* The last two have a bin bias. */
} History;

void history_clear (History *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (History, history_clear)

/* Does the same for the next frame of a stream that is smoothed. */
void assert_follows_reference (Trial *trial, History *history,
    const ClfFrame *src, ClfHisteqParams params);
