/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Carries the description of a network in the parameters of a source. */

#pragma once

#include "filters/pass/pass.h"

/* Defines the parameters that both network programs have, apart from the radii.
 * `holes_height` is ignored unless holes can move the rank. */
void clf_network_define (ClfSource *source, const ClfPass *pass,
    guint item_height, guint holes_height);

/* This is the `generate` function of such a source. */
void clf_network_generate (const ClfSource *source, GString *text);
