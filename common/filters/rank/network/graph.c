/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/network/graph.h"

typedef struct {
  ClfOp op;
  gint a, b;
  gint mask; /* for CLF_OP_CHOOSE */
  gboolean live;
} Node;

struct ClfGraph {
  GArray *nodes;
  GHashTable *known;
  gint written;
  guint derived;
  guint exchanges; /* the number of those that have been written */
};

/* The largest network has a tenth of the nodes that this allows. */
#define OPERAND_BITS 19
#define OPERAND_MASK (((gint64) 1 << OPERAND_BITS) - 1)

#define NODE(graph, i) (&g_array_index ((graph)->nodes, Node, i))

static guint
hash_key (gconstpointer key)
{
  return (guint) (*(const guint64 *) key * 0x9e3779b97f4a7c15 >> 32);
}

ClfGraph *
clf_graph_new (guint derived)
{
  ClfGraph *graph = g_new0 (ClfGraph, 1);

  graph->derived = derived;
  graph->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  graph->known = g_hash_table_new_full (hash_key, g_int64_equal, g_free, NULL);
  return graph;
}

void
clf_graph_free (ClfGraph *graph)
{
  g_array_unref (graph->nodes);
  g_hash_table_unref (graph->known);
  g_free (graph);
}

static gint
find_or_add (ClfGraph *graph, Node wanted)
{
  const gint64 key = (gint64) wanted.op << 3 * OPERAND_BITS |
      (wanted.a & OPERAND_MASK) << 2 * OPERAND_BITS |
      (wanted.b & OPERAND_MASK) << OPERAND_BITS | wanted.mask;
  gpointer found;

  if (g_hash_table_lookup_extended (graph->known, &key, NULL, &found))
    return GPOINTER_TO_INT (found);
  g_hash_table_insert (graph->known, g_memdup2 (&key, sizeof (key)),
      GINT_TO_POINTER (graph->nodes->len));
  g_array_append_val (graph->nodes, wanted);
  return (gint) graph->nodes->len - 1;
}

gint
clf_graph_node (ClfGraph *graph, ClfOp op, gint a, gint b)
{
  const gboolean swap = op >= CLF_OP_LOW && a > b;

  return find_or_add (graph, (Node){ op, swap ? b : a, swap ? a : b });
}

gint
clf_graph_choose (ClfGraph *graph, gint mask, gint clear, gint set)
{
  return find_or_add (graph, (Node){ CLF_OP_CHOOSE, clear, set, mask });
}

void
clf_graph_keep (ClfGraph *graph, gint node)
{
  Node *kept = NODE (graph, node);

  if (!kept->live && kept->op != CLF_OP_INPUT) {
    clf_graph_keep (graph, kept->a);
    clf_graph_keep (graph, kept->b);
    if (kept->op == CLF_OP_CHOOSE)
      clf_graph_keep (graph, kept->mask);
  }
  kept->live = TRUE;
}

/* An exchange is the minimum and the maximum of the same two nodes, which are
 * always made in that order. This spreads the derived maxima evenly over them.
 */
static gboolean
derives_next (ClfGraph *graph)
{
  return graph->exchanges++ * graph->derived % 8 < graph->derived;
}

static void
write_node (ClfGraph *graph, gint index, GString *text)
{
  /* These go before the operands, and between them. */
  static const gchar *const forms[][2] = {
    [CLF_OP_LOWERED] = { "LOWERED ", "," },
    [CLF_OP_LOW] = { "LO ", "," },
    [CLF_OP_HIGH] = { "HI ", "," },
    [CLF_OP_SUM] = { "", " +" },
    [CLF_OP_AND] = { "", " &" },
    [CLF_OP_XOR] = { "", " ^" },
  };
  const Node *n = NODE (graph, index);

  g_string_append_printf (text, "wire n%d = ", index);
  if (n->op == CLF_OP_INPUT) {
    g_string_append_printf (text, "IN (%d, %d);\n", n->a, n->b);
  } else if (n->op == CLF_OP_CHOOSE) {
    g_string_append_printf (text, "CHOOSE (n%d, n%d, n%d);\n", n->mask, n->a,
        n->b);
  } else if (n->op == CLF_OP_IS_HOLE) {
    g_string_append_printf (text, "IS_HOLE (n%d);\n", n->a);
  } else if (n->op == CLF_OP_HIGH && n[-1].live && derives_next (graph)) {
    g_string_append_printf (text, "HI_GIVEN_LO (n%d, n%d, n%d);\n", n->a, n->b,
        index - 1);
  } else {
    g_string_append_printf (text, "%s(n%d%s n%d);\n", forms[n->op][0], n->a,
        forms[n->op][1], n->b);
  }
}

void
clf_graph_write (ClfGraph *graph, gint last, GString *text)
{
  for (; graph->written <= last; graph->written++) {
    if (NODE (graph, graph->written)->live)
      write_node (graph, graph->written, text);
  }
}
