/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Elements such as videoscale and deinterlace work on system memory, and let
 * any other kind through untouched. NVIDIA's decoders choose CUDA memory
 * wherever the caps allow it, so those elements would fail or do nothing.
 *
 * Caps queries do not show this, but pad templates do. So this file visits all
 * the pads that would share one kind of memory, on every branch of a tee. It
 * sends no query, since it runs inside one whose sender may hold a lock. */

#include "gstclfcudaneighbours.h"

#include "base/gstclffilter.h"
#include "gstclfcuda.h"

/* These are the kinds of memory in which a pad's template has raw video. */
typedef struct {
  gboolean system, cuda, any;
} Kinds;

typedef struct {
  GstClfCudaNeighbours neighbours;
  gboolean source_has_system_memory, cuda_is_asked_for;
} Survey;

static Kinds
kinds_of (GstPad *pad)
{
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad);
  Kinds kinds = { .any = gst_caps_is_any (caps) };

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (caps, i);

    if (!gst_structure_has_name (gst_caps_get_structure (caps, i),
            "video/x-raw"))
      continue;
    if (gst_caps_features_is_any (features))
      kinds.any = TRUE;
    else if (gst_clf_caps_are_cuda (caps, i))
      kinds.cuda = TRUE;
    else if (gst_caps_features_contains (features,
                 GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY))
      kinds.system = TRUE;
  }
  return kinds;
}

/* Users ask through the "caps" of a caps filter, an appsrc or an appsink. */
static gboolean
asks_for_cuda (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  const GParamSpec *property = element
      ? g_object_class_find_property (G_OBJECT_GET_CLASS (element), "caps")
      : NULL;
  g_autoptr (GstCaps) caps = NULL;

  if (property && property->value_type == GST_TYPE_CAPS)
    g_object_get (element, "caps", &caps, NULL);
  return caps && gst_caps_get_size (caps) > 0 &&
      gst_clf_caps_are_cuda (caps, 0);
}

static gboolean
is_of_a_filter (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);

  return G_TYPE_CHECK_INSTANCE_TYPE (element, GST_TYPE_CLF_FILTER);
}

static void
collect (const GValue *pad, gpointer pads)
{
  if (g_value_get_object (pad))
    g_ptr_array_add (pads, g_value_dup_object (pad));
}

/* Adds the pads on the other side of the element, and returns their number. An
 * element with several streams, such as multiqueue, says which belong to `pad`.
 * Others are not asked, as a selector would name only its active pad. */
static guint
add_opposite_pads (GstPad *pad, GPtrArray *pads)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  const gboolean has_one_stream = element && !GST_IS_PROXY_PAD (pad) &&
      MIN (element->numsinkpads, element->numsrcpads) <= 1;
  g_autoptr (GstIterator) links = has_one_stream
      ? gst_pad_iterate_internal_links_default (pad, GST_OBJECT (element))
      : gst_pad_iterate_internal_links (pad);
  const guint before = pads->len;

  while (links &&
      gst_iterator_foreach (links, collect, pads) == GST_ITERATOR_RESYNC)
    gst_iterator_resync (links);
  return pads->len - before;
}

/* Notes what `pad` says of its element, and adds to `pending` the pads that
 * have the same frames. */
static void
visit (Survey *survey, GstPad *pad, GPtrArray *pending)
{
  /* A bin's pads only stand for those inside it. */
  const Kinds kinds = GST_IS_PROXY_PAD (pad) ? (Kinds){ .any = TRUE }
                                             : kinds_of (pad);

  if (!kinds.cuda && !kinds.any)
    return;

  GstPad *peer = gst_pad_get_peer (pad);
  if (peer)
    g_ptr_array_add (pending, peer);
  if (kinds.cuda) {
    survey->source_has_system_memory |= GST_PAD_IS_SRC (pad) && kinds.system;
    survey->neighbours.work_with_cuda |= GST_PAD_IS_SINK (pad) &&
        !is_of_a_filter (pad);
    return;
  }

  const gboolean is_an_end = add_opposite_pads (pad, pending) == 0;

  /* A sink that takes anything may not know that CUDA memory pads its rows. */
  survey->neighbours.need_system_memory |= kinds.system ||
      (is_an_end && GST_PAD_IS_SINK (pad));
  survey->source_has_system_memory |= is_an_end && GST_PAD_IS_SRC (pad);
  survey->cuda_is_asked_for |= asks_for_cuda (pad);
}

GstClfCudaNeighbours
gst_clf_cuda_survey_neighbours (GstPad *pad)
{
  g_autoptr (GHashTable)
      visited = g_hash_table_new_full (NULL, NULL, gst_object_unref, NULL);
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  Survey survey = { 0 };

  g_ptr_array_add (pending, gst_object_ref (pad));
  while (pending->len > 0) {
    GstPad *next = g_ptr_array_remove_index (pending, pending->len - 1);
    if (g_hash_table_add (visited, next))
      visit (&survey, next, pending);
  }
  /* A source that has only CUDA memory, or is not linked yet, must be able to
   * link. */
  if (!survey.source_has_system_memory || survey.cuda_is_asked_for)
    survey.neighbours.need_system_memory = FALSE;
  return survey.neighbours;
}
