/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Straight-line code as a graph, in which equal nodes are made once and dead
 * ones are not written. A node is an index; it only uses earlier nodes. */

#pragma once

#include <glib.h>

typedef enum {
  CLF_OP_INPUT, /* of two coordinates */
  CLF_OP_DIFFERENCE,
  CLF_OP_LOWERED, /* the first, or the lowest key where the second is 1 */
  CLF_OP_LOW, /* from here on the order does not matter */
  CLF_OP_HIGH, /* make it straight after its CLF_OP_LOW */
  CLF_OP_IS_HOLE, /* of the same node twice */
  CLF_OP_SUM,
  CLF_OP_AND,
  CLF_OP_XOR,
} ClfOp;

typedef struct ClfCircuit ClfCircuit;

/* In eighths, `derived_share` of the maxima are derived from their minima. */
ClfCircuit *clf_circuit_new (guint derived_share);
void clf_circuit_free (ClfCircuit *circuit);

gint clf_circuit_node (ClfCircuit *circuit, ClfOp op, gint a, gint b);

/* Marks a node as needed, with all that it uses. */
void clf_circuit_keep (ClfCircuit *circuit, gint node);

/* Writes the needed nodes up to `last` that are not written yet. Node i is the
 * variable `ni`. */
void clf_circuit_write (ClfCircuit *circuit, gint last, GString *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfCircuit, clf_circuit_free)
