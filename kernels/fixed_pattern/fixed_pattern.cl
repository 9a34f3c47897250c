/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This program removes a sensor's fixed pattern, in three launches:
 * survey_columns(), fit_stripes() and repair(). The reference in
 * common/filters/fixed-pattern/ defines the result, and explains each rule.
 *
 * The host defines the parameters of lib/prelude.cl, and:
 *   GROUP        the number of work-items in a work-group: 1 on a CPU
 *   PERIOD       2 for a mosaic, and otherwise 1
 *   STEP         the samples from one pixel of a row to the next
 *   FIT_COLUMNS  the columns that a work-group of fit_stripes() takes
 *   REPAIR_ROWS  the rows that a work-group of repair() takes */

#include "fixed_pattern/survey.cl"
#include "fixed_pattern/stripes.cl"
#include "fixed_pattern/repair.cl"
