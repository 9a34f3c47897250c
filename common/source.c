/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source.h"

#include <string.h>

#include "kernel-resources.h"

const gchar *
clf_kernel_file (const gchar *name)
{
  g_autofree gchar *path = g_strconcat ("/clfilters/", name, NULL);
  g_autoptr (GBytes) bytes =
      g_resource_lookup_data (clf_kernels_get_resource (), path, 0, NULL);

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

static void
append_file (GString *text, const gchar *name)
{
  g_string_append_printf (text, "#line 1 \"%s\"\n%s", name,
      clf_kernel_file (name));
}

gchar *
clf_source_to_text (const ClfSource *source)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < source->n_defines; i++)
    g_string_append_printf (text, "#define %s %" G_GINTPTR_FORMAT "\n",
        source->defines[i].name, source->defines[i].value);
  append_file (text, "args.h");
  append_file (text, "sample.cl");
  for (const gchar *const *file = source->kind->files; *file; file++)
    append_file (text, *file);
  if (source->kind->generate)
    source->kind->generate (source, text);
  return g_string_free (text, FALSE);
}
