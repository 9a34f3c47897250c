/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opencl/selection.h"

#include <string.h>

/* Intel's drivers can report a clock of 0, and Mesa reports 400 MHz for every
 * Intel GPU. So a lower clock than this is not believed. */
#define MIN_CLOCK_MHZ 1000

static GMutex demoted_lock;
static GSList *demoted;

static ClfDeviceKind
kind_of (const ClfDeviceInfo *info)
{
  if (info->is_gpu)
    return CLF_DEVICE_GPU;
  return info->is_cpu ? CLF_DEVICE_CPU : CLF_DEVICE_ACCELERATOR;
}

GPtrArray *
clf_device_enumerate (GError **error)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  g_autoptr (GArray) devices = clf_discover (notes, error);

  if (!devices)
    return NULL;

  GPtrArray *descriptions = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < devices->len; i++) {
    const ClfDeviceInfo *info = &g_array_index (devices, ClfDeviceInfo, i);
    const ClfDeviceDescription description = { i, kind_of (info),
      g_intern_string (info->name), g_intern_string (info->driver),
      *info->problem ? g_intern_string (info->problem) : NULL };
    g_ptr_array_add (descriptions,
        g_memdup2 (&description, sizeof (description)));
  }
  return descriptions;
}

static gchar *
format_list (const GArray *devices, const GString *notes)
{
  static const gchar *const kinds[] = { "gpu", "cpu", "accelerator" };
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++) {
    const ClfDeviceInfo *info = &g_array_index (devices, ClfDeviceInfo, i);
    g_string_append_printf (text, "%s%u: %s (%s)%s%s", i ? "\n" : "", i,
        info->name, kinds[kind_of (info)],
        *info->problem ? " cannot be used: " : "", info->problem);
  }
  return g_string_free (g_string_append (text, notes->str), FALSE);
}

gchar *
clf_device_list (GError **error)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  g_autoptr (GArray) devices = clf_discover (notes, error);

  return devices ? format_list (devices, notes) : NULL;
}

static gboolean
matches (const ClfDeviceInfo *info, const gchar *selector, guint n_devices)
{
  guint64 index;

  if (g_str_equal (selector, "auto"))
    return TRUE;
  if (g_str_equal (selector, "gpu"))
    return info->is_gpu;
  if (g_str_equal (selector, "cpu"))
    return info->is_cpu;
  /* nvidia-smi puts "GPU-" before a UUID. */
  if (*info->uuid && g_str_has_suffix (selector, info->uuid))
    return TRUE;
  /* Longer numbers, such as 4090, are parts of names. */
  if (g_ascii_string_to_unsigned (selector, 10, 0, MAX (n_devices, 99), &index,
          NULL))
    return index == info->index;

  g_autofree gchar *name = g_ascii_strdown (info->name, -1);
  return strstr (name, selector) != NULL;
}

void
clf_demote_device (cl_device_id id)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&demoted_lock);

  if (!g_slist_find (demoted, id))
    demoted = g_slist_prepend (demoted, id);
}

/* Estimates the millions of operations that a device does in a second. One that
 * shares the host's memory counts half, because that memory is slower than a
 * card's. Sharing does not decide alone: some drivers deny it for a Ryzen's
 * GPU, and a large integrated GPU is faster than a small card. */
static guint64
estimate_speed (const ClfDeviceInfo *info)
{
  const guint64 peak = (guint64) info->compute_units * info->lanes_per_unit *
      MAX (info->clock_mhz, MIN_CLOCK_MHZ);

  return info->unified_memory ? peak / 2 : peak;
}

/* GPUs rank above other devices, and demoted devices come last. Within a tier,
 * the faster device wins. */
static guint64
merit (const ClfDeviceInfo *info)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&demoted_lock);
  const guint64 tier = info->is_gpu ? 2 : 1;

  return (g_slist_find (demoted, info->id) ? 0 : tier << 48) +
      estimate_speed (info);
}

static gchar *
normalise (const gchar *selector)
{
  gchar *text = g_strstrip (g_ascii_strdown (selector ? selector : "", -1));

  if (*text)
    return text;
  g_free (text);
  return g_strdup ("auto");
}

gboolean
clf_select_device (const gchar *selector, ClfDeviceInfo *info, GError **error)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  g_autoptr (GArray) devices = clf_discover (notes, error);
  g_autofree gchar *wanted = normalise (selector);
  const ClfDeviceInfo *best = NULL;

  if (!devices)
    return FALSE;
  if (g_str_equal (wanted, "auto")) {
    g_free (wanted);
    wanted = normalise (g_getenv ("GST_CLFILTERS_DEVICE"));
  }

  for (guint i = 0; i < devices->len; i++) {
    const ClfDeviceInfo *candidate = &g_array_index (devices, ClfDeviceInfo, i);
    if (!*candidate->problem && matches (candidate, wanted, devices->len) &&
        (!best || merit (candidate) > merit (best)))
      best = candidate;
  }
  if (!best) {
    g_autofree gchar *list = format_list (devices, notes);
    g_set_error (error, CLF_ERROR, CLF_ERROR_NO_DEVICE,
        "No OpenCL device matches \"%s\" and can be used. The devices are:\n%s",
        wanted, list);
    return FALSE;
  }
  *info = *best;
  return TRUE;
}
