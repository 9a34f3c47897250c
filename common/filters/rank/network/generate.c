/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds a selection network by hierarchical tiling (Sugy, 2025).
 *
 * The windows of a small tile of outputs overlap. The network first sorts the
 * samples that all of them have. It then halves the tile, and for each half
 * merges in the further samples that all of that half's windows have. This goes
 * on down to single outputs. After each merge it drops the samples that are
 * already too low or too high to have the wanted rank.
 *
 * Nothing here handles values. A sorted list is a list of the graph's nodes,
 * and a merge adds the minima and maxima that would sort them. */

#include "filters/rank/network/generate.h"

#include "filters/rank/network/graph.h"

#define MAX_DEPTH 16

/* Both ends belong to the tile. */
typedef struct {
  gint min[2], max[2];
} Tile;

/* A list holds nodes, in ascending order of their values. */
typedef GArray List;

/* Holes have the highest keys, so a window with holes wants a lower rank. If
 * they are counted, the network keeps all those ranks, and picks one at the
 * end. If they are balanced, every second hole gets the lowest key, so that a
 * median stays in the middle and one rank is enough. */
typedef enum { HOLES_NONE, HOLES_COUNTED, HOLES_BALANCED } Holes;

typedef struct {
  const ClfNetwork *network;
  Holes holes;
  guint size;
  guint lowest_rank, highest_rank;
  ClfGraph *graph;
  GPtrArray *lists; /* This owns all the lists. */
  Tile path[MAX_DEPTH]; /* from the whole tile to the current part */
  GArray *outputs;
  gboolean folded;
  gint last_shared; /* the last node that both folded halves use */
} Builder;

#define AT(list, i) g_array_index (list, gint, i)

/* This stands for a node that would always be 0. */
#define NONE (-1)

static gint
node (Builder *builder, ClfOp op, gint a, gint b)
{
  return clf_graph_node (builder->graph, op, a, b);
}

static gint
combine (Builder *builder, ClfOp op, gint a, gint b)
{
  return a == NONE || b == NONE ? MAX (a, b) : node (builder, op, a, b);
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
  push (list, node (builder, CLF_OP_LOW, a, b));
  push (list, node (builder, CLF_OP_HIGH, a, b));
}

/* This is Batcher's odd-even merge, for any two lengths. */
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

/* These are sorted samples, and a node that describes their holes. If holes are
 * counted, it is the sum of their masks. If they are balanced, it is a mask
 * that is set while one hole has no partner. */
typedef struct {
  List *list;
  gint holes;
} Sorted;

/* Where `mask` is set, the list's last entry is a hole. This gives that hole
 * the lowest key, which moves it to the front and the other entries up by
 * one. */
static List *
lower_hole (Builder *builder, const List *list, gint mask)
{
  List *moved = list_new (builder);

  push (moved, node (builder, CLF_OP_LOWERED, AT (list, 0), mask));
  for (guint i = 1; i < list->len; i++)
    push (moved,
        clf_graph_choose (builder->graph, mask, AT (list, i),
            AT (list, i - 1)));
  return moved;
}

/* Merges two sorted lists and their holes. Only `a` may have lost samples at
 * its low end. */
static Sorted
join (Builder *builder, Sorted a, Sorted b)
{
  const gboolean balanced = builder->holes == HOLES_BALANCED;

  /* If both lists have a hole without a partner, one of the two becomes the
   * lowest key. */
  if (balanced && a.holes != NONE && b.holes != NONE)
    b.list = lower_hole (builder, b.list,
        node (builder, CLF_OP_AND, a.holes, b.holes));

  List *list = merge (builder, a.list, b.list);

  /* What lies above the highest rank here does so in every window. */
  return (Sorted){ slice (builder, list, 0, builder->highest_rank + 1, 1),
    combine (builder, balanced ? CLF_OP_XOR : CLF_OP_SUM, a.holes, b.holes) };
}

static Sorted
nothing (Builder *builder)
{
  return (Sorted){ list_new (builder), NONE };
}

/* Returns whether the sample `at` is in the window of every output of a
 * tile. */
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

/* Merge-sorts the samples at places[first] to places[end - 1] of one line. That
 * is row `line` if `axis` is 0, and column `line` if it is 1. */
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
    const gint x = axis ? line : AT (places, first);
    const gint y = axis ? AT (places, first) : line;
    const gint input = node (builder, CLF_OP_INPUT, x, y);
    push (sorted.list, input);
    if (builder->holes != HOLES_NONE)
      sorted.holes = node (builder, CLF_OP_IS_HOLE, input, input);
  }
  return sorted;
}

static gint
radius (const Builder *builder, guint axis)
{
  return axis ? builder->network->window.ry : builder->network->window.rx;
}

/* Sorts the samples at `places` along a line. It starts with the stretch that
 * the whole tile shares, and works outwards. Other parts of the tile then ask
 * for the same nodes, which the graph only makes once. */
static Sorted
sort_line (Builder *builder, const List *places, guint depth, guint axis,
    gint line)
{
  Sorted sorted = nothing (builder);

  for (guint ancestor = 0; ancestor <= depth; ancestor++) {
    const Tile *tile = &builder->path[ancestor];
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

/* An addition is the samples that all the windows of the part at `depth` have,
 * but not all those of its parent. It is held as lines along `axis`, with a
 * list of places for each. */
typedef struct {
  guint depth, axis;
  List *lines;
  GPtrArray *places;
  guint count;
} Addition;

static Addition
find_addition (Builder *builder, guint depth, guint axis)
{
  const Tile *tile = &builder->path[depth];
  Addition addition = { depth, axis, list_new (builder), g_ptr_array_new (),
    0 };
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
      push (addition.lines, at[!axis]);
      g_ptr_array_add (addition.places, places);
      addition.count += places->len;
    }
  }
  return addition;
}

static Sorted
sort_addition (Builder *builder, const Addition *addition, guint first,
    guint end)
{
  if (first == end)
    return nothing (builder);
  if (end - first == 1)
    return sort_line (builder, g_ptr_array_index (addition->places, first),
        addition->depth, addition->axis, AT (addition->lines, first));

  const Sorted left =
      sort_addition (builder, addition, first, (first + end) / 2);
  return join (builder, left,
      sort_addition (builder, addition, (first + end) / 2, end));
}

typedef struct {
  gint x, y;
  Sorted candidates; /* the ranks that it may need */
} Output;

static gint
last_node (Sorted sorted)
{
  gint last = sorted.holes;

  for (guint i = 0; i < sorted.list->len; i++)
    last = MAX (last, AT (sorted.list, i));
  return last;
}

static void
add_output (Builder *builder, gint x, gint y, Sorted candidates)
{
  const Output output = { x, y, candidates };

  if (builder->holes == HOLES_COUNTED)
    clf_graph_keep (builder->graph, candidates.holes);
  for (guint i = 0; i < candidates.list->len; i++)
    clf_graph_keep (builder->graph, AT (candidates.list, i));
  g_array_append_val (builder->outputs, output);
}

/* Merges in the addition of the part at `depth`, and then splits that part in
 * two. `sorted` holds the candidates among the `merged` samples so far, of
 * which `dropped` were too low. */
static void
split_tile (Builder *builder, guint depth, guint axis, Sorted sorted,
    guint merged, guint dropped)
{
  const Tile tile = builder->path[depth];
  const Addition addition = find_addition (builder, depth, axis);

  sorted = join (builder, sorted,
      sort_addition (builder, &addition, 0, addition.lines->len));
  g_ptr_array_unref (addition.places);
  merged += addition.count;

  /* Each sample still to come lifts a candidate by one rank at most. */
  const guint to_come = builder->size - merged;
  const guint too_low = MAX (builder->lowest_rank, to_come + dropped) -
      (to_come + dropped);
  sorted.list = slice (builder, sorted.list, too_low,
      builder->highest_rank - dropped + 1, 1);

  const gint width = tile.max[0] - tile.min[0] + 1;
  const gint height = tile.max[1] - tile.min[1] + 1;
  if (width == 1 && height == 1) {
    add_output (builder, tile.min[0], tile.min[1], sorted);
    return;
  }

  const gboolean folds = depth == 0 && builder->folded;
  if (folds)
    builder->last_shared = last_node (sorted);

  /* The windows of a part share the most if it has their proportions. */
  const guint cut = folds || width == 1 ||
      (height > 1 &&
          width * (2 * radius (builder, 1) + 1) <
              height * (2 * radius (builder, 0) + 1));
  const gint middle = (tile.min[cut] + tile.max[cut]) / 2;
  for (guint side = 0; side < (folds ? 1 : 2); side++) {
    builder->path[depth + 1] = tile;
    if (side)
      builder->path[depth + 1].min[cut] = middle + 1;
    else
      builder->path[depth + 1].max[cut] = middle;
    split_tile (builder, depth + 1, !cut, sorted, merged, dropped + too_low);
  }
}

/* Writes code that picks among the candidates by the bits of the rank, from the
 * lowest up. */
static void
write_output (const Builder *builder, const Output *output, GString *text)
{
  const List *candidates = output->candidates.list;

  clf_graph_write (builder->graph, last_node (output->candidates), text);
  g_string_append (text, "{\n");
  for (guint i = 0; i < candidates->len; i++)
    g_string_append_printf (text, "wire a%u = n%d;\n", i, AT (candidates, i));
  if (candidates->len > 1)
    g_string_append_printf (text, "wire mask, rank = wanted_candidate (n%d);\n",
        output->candidates.holes);
  for (guint bit = 0; 1U << bit < candidates->len; bit++) {
    g_string_append_printf (text, "mask = RANK_BIT (rank, %u);\n", bit);
    for (guint i = 0; i + (1U << bit) < candidates->len; i += 2U << bit)
      g_string_append_printf (text, "a%u = CHOOSE (mask, a%u, a%u);\n", i, i,
          i + (1U << bit));
  }
  g_string_append_printf (text, "%s (%d, %d, a0);\n}\n",
      builder->folded ? "OUT_OF_HALF" : "OUT", output->x, output->y);
}

static void
write_function (const ClfNetwork *network, Holes holes, GString *text)
{
  const guint height = holes ? network->holes_height : network->tile_height;
  const guint size = clf_window_size (&network->window);
  const guint rank = clf_rank (size, network->percentile);
  g_autoptr (ClfGraph) graph = clf_graph_new (network->derived);
  g_autoptr (GPtrArray)
      lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GArray) outputs = g_array_new (FALSE, FALSE, sizeof (Output));
  Builder builder = {
    .network = network,
    .holes = holes,
    .size = size,
    .lowest_rank = holes == HOLES_COUNTED ? 0 : rank,
    .highest_rank = rank,
    .graph = graph,
    .lists = lists,
    .outputs = outputs,
    .folded = network->folded && height == network->tile_height,
    .path = { { .max = { (gint) network->tile_width - 1,
                    (gint) height - 1 } } },
  };

  split_tile (&builder, 0, 0, nothing (&builder), 0, 0);
  g_string_append_printf (text,
      "INLINE void %s (Window in, wire *out, Constants c)\n{\n",
      holes ? "run_network_with_holes" : "run_network");
  if (builder.folded) {
    clf_graph_write (graph, builder.last_shared, text);
    g_string_append (text, "FOR_BOTH_HALVES {\n");
  }
  for (guint i = 0; i < outputs->len; i++)
    write_output (&builder, &g_array_index (outputs, Output, i), text);
  g_string_append (text, builder.folded ? "}\n}\n" : "}\n");
}

void
clf_network_write (const ClfNetwork *network, GString *text)
{
  write_function (network, HOLES_NONE, text);
  if (network->holes_height)
    write_function (network,
        clf_network_balances (network->percentile) ? HOLES_BALANCED
                                                   : HOLES_COUNTED,
        text);
}

gboolean
clf_network_balances (guint percentile)
{
  return percentile == CLF_WHOLE_PERCENTILE / 2;
}
