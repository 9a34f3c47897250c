/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "filters/rank/network/graph.h"

typedef struct {
  ClfOp op;
  gint a, b;
  gboolean live;
} Node;

struct ClfCircuit {
  GArray *nodes;
  GHashTable *known;
  guint derived_share, credit;
  gint written;
};

#define NODE(circuit, i) (&g_array_index ((circuit)->nodes, Node, i))

static guint
hash_key (gconstpointer key)
{
  return (guint) (*(const guint64 *) key * 0x9e3779b97f4a7c15 >> 32);
}

ClfCircuit *
clf_circuit_new (guint derived_share)
{
  ClfCircuit *circuit = g_new0 (ClfCircuit, 1);

  circuit->nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  circuit->known =
      g_hash_table_new_full (hash_key, g_int64_equal, g_free, NULL);
  circuit->derived_share = derived_share;
  return circuit;
}

void
clf_circuit_free (ClfCircuit *circuit)
{
  g_array_unref (circuit->nodes);
  g_hash_table_unref (circuit->known);
  g_free (circuit);
}

gint
clf_circuit_node (ClfCircuit *circuit, ClfOp op, gint a, gint b)
{
  const gboolean swap = op >= CLF_OP_LOW && a > b;
  const Node wanted = { op, swap ? b : a, swap ? a : b, FALSE };
  const gint64 key = (gint64) op << 56 | (gint64) (wanted.a & 0xfffffff) << 28 |
      (wanted.b & 0xfffffff);
  gpointer found;

  if (g_hash_table_lookup_extended (circuit->known, &key, NULL, &found))
    return GPOINTER_TO_INT (found);
  g_hash_table_insert (circuit->known, g_memdup2 (&key, sizeof (key)),
      GINT_TO_POINTER (circuit->nodes->len));
  g_array_append_val (circuit->nodes, wanted);
  return (gint) circuit->nodes->len - 1;
}

void
clf_circuit_keep (ClfCircuit *circuit, gint node)
{
  Node *kept = NODE (circuit, node);

  if (!kept->live && kept->op != CLF_OP_INPUT) {
    clf_circuit_keep (circuit, kept->a);
    clf_circuit_keep (circuit, kept->b);
  }
  kept->live = TRUE;
}

static void
write_node (ClfCircuit *circuit, gint index, GString *text)
{
  /* What goes before and between the operands. */
  static const gchar *const forms[][2] = {
    [CLF_OP_DIFFERENCE] = { "", " -" },
    [CLF_OP_LOWERED] = { "LOWERED ", "," },
    [CLF_OP_LOW] = { "LO ", "," },
    [CLF_OP_HIGH] = { "HI ", "," },
    [CLF_OP_SUM] = { "", " +" },
    [CLF_OP_AND] = { "", " &" },
    [CLF_OP_XOR] = { "", " ^" },
  };
  const Node *n = NODE (circuit, index);

  g_string_append_printf (text, "word n%d = ", index);
  if (n->op == CLF_OP_HIGH && (n - 1)->live &&
      (circuit->credit += circuit->derived_share) >= 8) {
    circuit->credit -= 8;
    g_string_append_printf (text, "HI_GIVEN_LO (n%d, n%d, n%d);\n", n->a, n->b,
        index - 1);
  } else if (n->op == CLF_OP_INPUT) {
    g_string_append_printf (text, "IN (%d, %d);\n", n->a, n->b);
  } else if (n->op == CLF_OP_IS_HOLE) {
    g_string_append_printf (text, "IS_HOLE (n%d);\n", n->a);
  } else {
    g_string_append_printf (text, "%s(n%d%s n%d);\n", forms[n->op][0], n->a,
        forms[n->op][1], n->b);
  }
}

void
clf_circuit_write (ClfCircuit *circuit, gint last, GString *text)
{
  for (; circuit->written <= last; circuit->written++) {
    if (NODE (circuit, circuit->written)->live)
      write_node (circuit, circuit->written, text);
  }
}
