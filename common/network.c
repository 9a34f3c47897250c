/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Hierarchical tiling (Sugy, 2025): sort what all of a tile's windows share,
 * halve the tile, merge in what each half shares besides, and so on down to
 * single outputs. Samples that can no longer be the answer are dropped on the
 * way, equal nodes are made once, and dead ones are not written. */

#include "network.h"

#define MAX_DEPTH 16

typedef enum { OP_INPUT, OP_LOW, OP_HIGH, OP_IS_HOLE, OP_SUM } Op;

typedef struct {
  Op op;
  gint a, b; /* nodes, or an input's coordinates */
  gboolean live;
} Node;

/* Inclusive. */
typedef struct {
  gint min[2], max[2];
} Tile;

/* Nodes in ascending order of their values. */
typedef GArray List;

typedef struct {
  const ClfNetwork *network;
  gboolean holes;
  guint size;
  guint lowest_rank, highest_rank;
  GArray *nodes;
  GHashTable *known;
  GPtrArray *lists; /* owns them all */
  Tile path[MAX_DEPTH]; /* from the whole tile to the current part */
  List **answers; /* for each output, the ranks that it may need */
  gint *hole_counts;
} Builder;

#define AT(list, i) g_array_index (list, gint, i)
#define NODE(builder, i) (&g_array_index ((builder)->nodes, Node, i))

static gint
node (Builder *builder, Op op, gint a, gint b)
{
  const Node wanted = { op, op == OP_INPUT ? a : MIN (a, b),
    op == OP_INPUT ? b : MAX (a, b), FALSE };
  const gint64 key = (gint64) op << 56 | (gint64) (wanted.a & 0xfffffff) << 28 |
      (wanted.b & 0xfffffff);
  gpointer found;

  if (g_hash_table_lookup_extended (builder->known, &key, NULL, &found))
    return GPOINTER_TO_INT (found);
  g_hash_table_insert (builder->known, g_memdup2 (&key, sizeof (key)),
      GINT_TO_POINTER (builder->nodes->len));
  g_array_append_val (builder->nodes, wanted);
  return (gint) builder->nodes->len - 1;
}

static guint
hash_key (gconstpointer key)
{
  return (guint) (*(const guint64 *) key * 0x9e3779b97f4a7c15 >> 32);
}

static List *
list_new (Builder *builder)
{
  List *list = g_array_new (FALSE, FALSE, sizeof (gint));

  g_ptr_array_add (builder->lists, list);
  return list;
}

static void
push (List *list, gint value)
{
  g_array_append_val (list, value);
}

static List *
slice (Builder *builder, const List *list, guint first, guint end, guint step)
{
  List *part = list_new (builder);

  for (guint i = first; i < MIN (end, list->len); i += step)
    push (part, AT (list, i));
  return part;
}

static void
push_ordered (Builder *builder, List *list, gint a, gint b)
{
  push (list, node (builder, OP_LOW, a, b));
  push (list, node (builder, OP_HIGH, a, b));
}

/* Batcher's odd-even merge, for any two lengths. */
static List *
merge (Builder *builder, List *a, List *b)
{
  if (a->len == 0 || b->len == 0)
    return a->len ? a : b;

  List *merged = list_new (builder);
  if (a->len == 1 && b->len == 1) {
    push_ordered (builder, merged, AT (a, 0), AT (b, 0));
    return merged;
  }

  const List *even = merge (builder, slice (builder, a, 0, a->len, 2),
      slice (builder, b, 0, b->len, 2));
  const List *odd = merge (builder, slice (builder, a, 1, a->len, 2),
      slice (builder, b, 1, b->len, 2));
  push (merged, AT (even, 0));
  for (guint i = 0; i < MAX (odd->len, even->len - 1); i++) {
    if (i < odd->len && i + 1 < even->len)
      push_ordered (builder, merged, AT (odd, i), AT (even, i + 1));
    else
      push (merged, i < odd->len ? AT (odd, i) : AT (even, i + 1));
  }
  return merged;
}

/* Sorted samples, and the node that counts the holes among them, or -1. */
typedef struct {
  List *list;
  gint holes;
} Sorted;

static Sorted
join (Builder *builder, Sorted a, Sorted b)
{
  List *list = merge (builder, a.list, b.list);

  /* What lies above the highest rank here does so in every window. */
  return (Sorted){ slice (builder, list, 0, builder->highest_rank + 1, 1),
    MIN (a.holes, b.holes) < 0 ? MAX (a.holes, b.holes)
                               : node (builder, OP_SUM, a.holes, b.holes) };
}

static Sorted
nothing (Builder *builder)
{
  return (Sorted){ list_new (builder), -1 };
}

static gboolean
all_have (const Builder *builder, const Tile *tile, const gint *at)
{
  for (gint y = tile->min[1]; y <= tile->max[1]; y++) {
    for (gint x = tile->min[0]; x <= tile->max[0]; x++) {
      if (!clf_window_has (&builder->network->window, at[0] - x, at[1] - y))
        return FALSE;
    }
  }
  return TRUE;
}

static Sorted
sort_stretch (Builder *builder, const List *places, guint first, guint end,
    guint axis, gint line)
{
  if (end - first > 1) {
    const guint middle = (first + end) / 2;
    const Sorted left =
        sort_stretch (builder, places, first, middle, axis, line);
    return join (builder, left,
        sort_stretch (builder, places, middle, end, axis, line));
  }

  Sorted sorted = nothing (builder);
  if (first < end) {
    const gint along = AT (places, first);
    const gint input =
        node (builder, OP_INPUT, axis ? line : along, axis ? along : line);
    push (sorted.list, input);
    sorted.holes = builder->holes ? node (builder, OP_IS_HOLE, input, input)
                                  : -1;
  }
  return sorted;
}

static gint
radius (const Builder *builder, guint axis)
{
  return axis ? builder->network->window.ry : builder->network->window.rx;
}

/* Sorts the samples at `places` along a line, from the stretch that the whole
 * tile spans outwards, so that other parts of the tile find the same nodes. */
static Sorted
sort_line (Builder *builder, const List *places, guint depth, guint axis,
    gint line)
{
  Sorted sorted = nothing (builder);

  for (guint level = 0; level <= depth; level++) {
    const Tile *tile = &builder->path[level];
    List *inside = list_new (builder);
    List *outside = list_new (builder);

    for (guint i = 0; i < places->len; i++) {
      const gint along = AT (places, i);
      const gboolean spanned = along >=
              tile->max[axis] - radius (builder, axis) &&
          along <= tile->min[axis] + radius (builder, axis);
      push (spanned ? inside : outside, along);
    }
    sorted = join (builder, sorted,
        sort_stretch (builder, inside, 0, inside->len, axis, line));
    places = outside;
  }
  return sorted;
}

/* The samples that the part at `depth` shares and its parent does not, as
 * lines along `axis`. */
typedef struct {
  guint depth, axis;
  List *lines;
  GPtrArray *places;
  guint count;
} Gain;

static Gain
find_gain (Builder *builder, guint depth, guint axis)
{
  const Tile *tile = &builder->path[depth];
  Gain gain = { depth, axis, list_new (builder), g_ptr_array_new (), 0 };
  gint at[2];

  for (at[!axis] = tile->max[!axis] - radius (builder, !axis);
       at[!axis] <= tile->min[!axis] + radius (builder, !axis); at[!axis]++) {
    List *places = list_new (builder);
    for (at[axis] = tile->max[axis] - radius (builder, axis);
         at[axis] <= tile->min[axis] + radius (builder, axis); at[axis]++) {
      if (all_have (builder, tile, at) &&
          (depth == 0 || !all_have (builder, tile - 1, at)))
        push (places, at[axis]);
    }
    if (places->len > 0) {
      push (gain.lines, at[!axis]);
      g_ptr_array_add (gain.places, places);
      gain.count += places->len;
    }
  }
  return gain;
}

static Sorted
sort_gain (Builder *builder, const Gain *gain, guint first, guint end)
{
  if (first == end)
    return nothing (builder);
  if (end - first == 1)
    return sort_line (builder, g_ptr_array_index (gain->places, first),
        gain->depth, gain->axis, AT (gain->lines, first));

  const Sorted left = sort_gain (builder, gain, first, (first + end) / 2);
  return join (builder, left,
      sort_gain (builder, gain, (first + end) / 2, end));
}

/* `sorted` holds the candidates among `merged` samples, of which `dropped`
 * were too low. */
static void
refine (Builder *builder, guint depth, guint axis, Sorted sorted, guint merged,
    guint dropped)
{
  const Tile tile = builder->path[depth];
  const Gain gain = find_gain (builder, depth, axis);

  sorted =
      join (builder, sorted, sort_gain (builder, &gain, 0, gain.lines->len));
  g_ptr_array_unref (gain.places);
  merged += gain.count;

  /* Each sample still to come lifts a candidate by one rank at most. */
  const guint to_come = builder->size - merged;
  const guint too_low = MAX (builder->lowest_rank, to_come + dropped) -
      (to_come + dropped);
  sorted.list = slice (builder, sorted.list, too_low,
      builder->highest_rank - dropped + 1, 1);

  const gint width = tile.max[0] - tile.min[0] + 1;
  const gint height = tile.max[1] - tile.min[1] + 1;
  if (width == 1 && height == 1) {
    const guint output = tile.min[1] * builder->network->tile_width +
        tile.min[0];
    builder->answers[output] = sorted.list;
    builder->hole_counts[output] = sorted.holes;
    return;
  }

  const guint cut = width < height;
  const gint middle = (tile.min[cut] + tile.max[cut]) / 2;
  for (guint side = 0; side < 2; side++) {
    builder->path[depth + 1] = tile;
    if (side)
      builder->path[depth + 1].min[cut] = middle + 1;
    else
      builder->path[depth + 1].max[cut] = middle;
    refine (builder, depth + 1, !cut, sorted, merged, dropped + too_low);
  }
}

/* Returns, for each output, the last node that it needs. */
static guint *
mark_live (Builder *builder, guint n_outputs)
{
  guint *ends = g_new0 (guint, n_outputs);

  for (guint output = 0; output < n_outputs; output++) {
    const List *answers = builder->answers[output];
    for (guint i = 0; i <= answers->len; i++) {
      const gint needed = i < answers->len ? AT (answers, i)
                                           : builder->hole_counts[output];
      if (needed >= 0) {
        NODE (builder, needed)->live = TRUE;
        ends[output] = MAX (ends[output], (guint) needed);
      }
    }
  }
  for (guint i = builder->nodes->len; i-- > 0;) {
    const Node *user = NODE (builder, i);
    if (user->live && user->op != OP_INPUT)
      NODE (builder, user->a)->live = NODE (builder, user->b)->live = TRUE;
  }
  return ends;
}

static void
write_node (const Builder *builder, guint index, guint *credit, GString *text)
{
  const Node *n = NODE (builder, index);

  g_string_append_printf (text, "word n%u = ", index);
  /* A comparison's minimum is the node before its maximum. */
  if (n->op == OP_HIGH && (n - 1)->live &&
      (*credit += builder->network->derived_share) >= 8) {
    *credit -= 8;
    g_string_append_printf (text, "HI_GIVEN_LO (n%d, n%d, n%u);\n", n->a, n->b,
        index - 1);
  } else if (n->op == OP_INPUT) {
    g_string_append_printf (text, "IN (%d, %d);\n", n->a, n->b);
  } else if (n->op == OP_IS_HOLE) {
    g_string_append_printf (text, "IS_HOLE (n%d);\n", n->a);
  } else if (n->op == OP_SUM) {
    g_string_append_printf (text, "n%d + n%d;\n", n->a, n->b);
  } else {
    g_string_append_printf (text, "%s (n%d, n%d);\n",
        n->op == OP_LOW ? "LO" : "HI", n->a, n->b);
  }
}

/* Picks among the answers by the bits of the rank, lowest first. */
static void
write_output (const Builder *builder, guint output, GString *text)
{
  const List *answers = builder->answers[output];

  g_string_append (text, "{\n");
  for (guint i = 0; i < answers->len; i++)
    g_string_append_printf (text, "word a%u = n%d;\n", i, AT (answers, i));
  if (answers->len > 1)
    g_string_append_printf (text, "word mask, rank = rank_given (n%d);\n",
        builder->hole_counts[output]);
  for (guint bit = 0; 1U << bit < answers->len; bit++) {
    g_string_append_printf (text, "mask = RANK_BIT (rank, %u);\n", bit);
    for (guint i = 0; i + (1U << bit) < answers->len; i += 2U << bit)
      g_string_append_printf (text, "a%u = CHOOSE (mask, a%u, a%u);\n", i, i,
          i + (1U << bit));
  }
  g_string_append_printf (text, "OUT (%u, %u, a0);\n}\n",
      output % builder->network->tile_width,
      output / builder->network->tile_width);
}

static void
write_function (const ClfNetwork *network, gboolean holes, GString *text)
{
  const guint n_outputs = network->tile_width * network->tile_height;
  const guint size = clf_network_window_size (&network->window);
  const guint rank = clf_rank (size, network->percentile);
  g_autoptr (GArray) nodes = g_array_new (FALSE, FALSE, sizeof (Node));
  g_autoptr (GHashTable)
      known = g_hash_table_new_full (hash_key, g_int64_equal, g_free, NULL);
  g_autoptr (GPtrArray)
      lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autofree List **answers = g_new0 (List *, n_outputs);
  g_autofree gint *hole_counts = g_new0 (gint, n_outputs);
  Builder builder = {
    .network = network,
    .holes = holes,
    .size = size,
    .lowest_rank = holes ? 0 : rank,
    .highest_rank = rank,
    .nodes = nodes,
    .known = known,
    .lists = lists,
    .answers = answers,
    .hole_counts = hole_counts,
    .path = { { .max = { (gint) network->tile_width - 1,
                    (gint) network->tile_height - 1 } } },
  };

  refine (&builder, 0, 0, nothing (&builder), 0, 0);
  g_autofree guint *ends = mark_live (&builder, n_outputs);
  guint credit = 0;

  g_string_append_printf (text,
      "INLINE void %s (Window in, word *out, Constants c)\n{\n",
      holes ? "select_among_holes" : "select_plain");
  for (guint i = 0; i < nodes->len; i++) {
    if (NODE (&builder, i)->live)
      write_node (&builder, i, &credit, text);
    for (guint output = 0; output < n_outputs; output++) {
      if (ends[output] == i)
        write_output (&builder, output, text);
    }
  }
  g_string_append (text, "}\n");
}

void
clf_network_write (const ClfNetwork *network, GString *text)
{
  write_function (network, FALSE, text);
  if (network->holes)
    write_function (network, TRUE, text);
}

guint
clf_network_window_size (const ClfWindowArgs *window)
{
  guint size = 0;

  for (gint y = -window->ry; y <= window->ry; y++) {
    for (gint x = -window->rx; x <= window->rx; x++)
      size += clf_window_has (window, x, y);
  }
  return size;
}

guint
clf_network_rank_factor (guint size, guint percentile)
{
  guint factor = 0;

  for (guint count = 1; count <= size; count++)
    factor = MAX (factor,
        ((clf_rank (count, percentile) << 16) + count - 1) / count);
  return factor;
}
