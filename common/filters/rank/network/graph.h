/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Holds straight-line code as a graph, in which equal nodes are made once and
 * unused ones are not written. A node is an index, and only uses earlier nodes.
 */

#pragma once

#include <glib.h>

typedef enum {
  CLF_OP_INPUT, /* The operands are x and y. */
  CLF_OP_LOWERED, /* This is the first operand, or 0 under the second's mask. */
  CLF_OP_CHOOSE, /* See clf_graph_choose(). */
  CLF_OP_LOW, /* From here on, the operands commute. */
  CLF_OP_HIGH,
  CLF_OP_IS_HOLE, /* This gives a mask. Both operands are the same node. */
  CLF_OP_SUM,
  CLF_OP_AND,
  CLF_OP_XOR,
} ClfOp;

typedef struct ClfGraph ClfGraph;

/* See ClfNetwork for `derived`. */
ClfGraph *clf_graph_new (guint derived);
void clf_graph_free (ClfGraph *graph);

gint clf_graph_node (ClfGraph *graph, ClfOp op, gint a, gint b);

/* Returns a node that is `set` under `mask`, and `clear` elsewhere. */
gint clf_graph_choose (ClfGraph *graph, gint mask, gint clear, gint set);

/* Marks a node as needed, with all that it uses. */
void clf_graph_keep (ClfGraph *graph, gint node);

/* Writes the needed nodes up to `last` that are not written yet. Node i is the
 * variable `ni`. */
void clf_graph_write (ClfGraph *graph, gint last, GString *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfGraph, clf_graph_free)
