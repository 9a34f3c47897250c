/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program/source.h"

#include <string.h>

#include "kernel-resources.h"

/* A resource that registered itself would be freed by exit(), while a build's
 * thread may still be reading it. */
static gpointer
register_resource (gpointer unused)
{
  clf_kernels_register_resource ();
  return clf_kernels_get_resource ();
}

static const gchar *
read_kernel_file (const gchar *name)
{
  static GOnce resource = G_ONCE_INIT;
  g_autofree gchar *path = g_strconcat ("/clfilters/", name, NULL);
  g_autoptr (GBytes) bytes =
      g_resource_lookup_data (g_once (&resource, register_resource, NULL), path,
          0, NULL);

  /* An uncompressed resource points into the library's own data. */
  return g_bytes_get_data (bytes, NULL);
}

void
clf_source_define (ClfSource *source, const gchar *name, gintptr value)
{
  g_assert (source->n_defines < CLF_MAX_DEFINES);
  source->defines[source->n_defines].name = name;
  source->defines[source->n_defines++].value = value;
}

gintptr
clf_source_get (const ClfSource *source, const gchar *name)
{
  for (gsize i = 0; i < source->n_defines; i++) {
    if (g_str_equal (source->defines[i].name, name))
      return source->defines[i].value;
  }
  g_return_val_if_reached (0);
}

gboolean
clf_source_equal (const ClfSource *a, const ClfSource *b)
{
  return a->kind == b->kind && a->n_defines == b->n_defines &&
      memcmp (a->defines, b->defines, a->n_defines * sizeof (a->defines[0])) ==
      0;
}

/* Drivers cannot open the library's resources, so this does the work of
 * #include "file" and #pragma once for them. */
static void
append_file (GString *text, const gchar *name, GHashTable *included)
{
  if (!g_hash_table_add (included, g_strdup (name)))
    return;

  g_auto (GStrv) lines = g_strsplit (read_kernel_file (name), "\n", -1);
  g_string_append_printf (text, "#line 1 \"%s\"\n", name);
  for (guint i = 0; lines[i]; i++) {
    if (g_str_has_prefix (lines[i], "#include \"")) {
      g_auto (GStrv) parts = g_strsplit (lines[i], "\"", 3);
      append_file (text, parts[1], included);
      g_string_append_printf (text, "#line %u \"%s\"", i + 2, name);
    } else if (!g_str_equal (lines[i], "#pragma once")) {
      g_string_append (text, lines[i]);
    }
    g_string_append_c (text, '\n');
  }
}

gchar *
clf_source_to_text (const ClfSource *source)
{
  GString *text = g_string_new (NULL);
  g_autoptr (GHashTable)
      included = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gsize i = 0; i < source->n_defines; i++)
    g_string_append_printf (text, "#define %s %" G_GINTPTR_FORMAT "\n",
        source->defines[i].name, source->defines[i].value);
  append_file (text, source->kind->file, included);
  if (source->kind->generate)
    source->kind->generate (source, text);
  return g_string_free (text, FALSE);
}

gchar *
clf_source_describe (const ClfSource *source)
{
  GString *text = g_string_new (source->kind->file);

  for (gsize i = 0; i < source->n_defines; i++)
    g_string_append_printf (text, " %s=%" G_GINTPTR_FORMAT,
        source->defines[i].name, source->defines[i].value);
  return g_string_free (text, FALSE);
}
