/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes the source of each program that some cases would build on a device
 * that need not be here. Standard input has one case to a line:
 *
 *   medianfilter radius=2 | format=NV12 device=gfx1030
 *
 * Right of the bar, `size` is the frame's and `variant` takes the flags of
 * impose_flags(). For each new program, this prints the path of its source,
 * its file and parameters, and the case, with tabs between them. */

#include <stdio.h>
#include <stdlib.h>

#include "description.h"
#include "runtime/stream.h"
#include "variants.h"

#define KIB ((cl_ulong) 1024)

/* These are the answers that the drivers give. */
static const ClfDeviceInfo devices[] = {
  { .name = "gfx1030",
      .is_gpu = TRUE,
      .vendor_id = 0x1002,
      .float_support = CL_FP_FMA,
      .max_group_size = 256,
      .local_bytes = 64 * KIB },
  { .name = "tgllp",
      .family = CLF_DRIVER_INTEL,
      .is_gpu = TRUE,
      .vendor_id = 0x8086,
      .float_support = CL_FP_FMA,
      .max_group_size = 512,
      .local_bytes = 64 * KIB },
  { .name = "h100",
      .family = CLF_DRIVER_NVIDIA,
      .is_gpu = TRUE,
      .vendor_id = 0x10de,
      .compute_capability = 9,
      .float_support = CL_FP_FMA,
      .max_group_size = 1024,
      .local_bytes = 48 * KIB },
  { .name = "pocl",
      .family = CLF_DRIVER_POCL,
      .is_cpu = TRUE,
      .float_support = CL_FP_FMA,
      .max_group_size = 4096,
      .local_bytes = 1024 * KIB },
};

typedef struct {
  const gchar *directory;
  GHashTable *written; /* each device's programs */
  const gchar *device;
  gchar line[512];
} Listing;

static ClfProgram *
write_source (ClfStream *stream, const ClfSource *source, gboolean specialised)
{
  const Listing *listing = stream->load_data;
  g_autofree gchar *description = clf_source_describe (source);
  g_autofree gchar *key = g_strconcat (listing->device, description, NULL);

  if (!g_hash_table_add (listing->written, g_steal_pointer (&key)))
    return NULL;

  g_autofree gchar *text = clf_source_to_text (source);
  g_autofree gchar *path = g_strdup_printf ("%s/%u.cl", listing->directory,
      g_hash_table_size (listing->written));
  if (g_file_set_contents (path, text, -1, &stream->error))
    g_print ("%s\t%s\t%s\n", path, description, listing->line);
  return NULL;
}

static ClfCapabilities
find_capabilities (const gchar *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (devices); i++) {
    if (g_str_equal (devices[i].name, name))
      return clf_capabilities_choose (&devices[i]);
  }
  g_error ("Unknown device: \"%s\"", name);
}

/* The real device only lends its memory: a NULL program launches nothing. */
static void
list_case (ClfDevice *device, Listing *listing)
{
  const gchar *line = listing->line;
  const Layout *layout =
      layout_find (description_text (line, "format", "GRAY8"));
  gchar *end;
  const guint width =
      strtoul (description_text (line, "size", "640x480"), &end, 10);
  const guint height = *end ? strtoul (end + 1, NULL, 10) : 0;

  if (!layout || width < 1 || height < 1)
    g_error ("Unknown format or size in: %s", line);

  const Filter filter = description_filter (line);
  g_auto (ClfFrame) src = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame) dst = picture_new (layout, width, height, (Packing){ 0 });
  g_auto (ClfFrame) min = picture_new (layout, width, height, (Packing){ 0 });
  g_autoptr (ClfStream) stream = clf_stream_new (device);
  g_autoptr (GError) error = NULL;

  listing->device = description_text (line, "device", "");
  stream->capabilities = find_capabilities (listing->device);
  stream->load = write_source;
  stream->load_data = listing;
  g_assert_true (impose_flags (stream, description_text (line, "variant", "")));
  if (g_str_has_prefix (line, "extrema"))
    clf_extrema (stream, &src, &min, &dst, &filter.window, &error);
  else
    filter_run (&filter, stream, &src, &dst, &error);
  if (error)
    g_error ("%s: %s", line, error->message);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (ClfDevice) device = clf_device_open (NULL, &error);
  g_autoptr (GHashTable)
      written = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (argc != 2 || !device) {
    g_printerr ("%s\n",
        error ? error->message
              : "Usage: compilers-list-sources DIRECTORY < CASES");
    return EXIT_FAILURE;
  }

  Listing listing = { argv[1], written };
  while (fgets (listing.line, sizeof (listing.line), stdin)) {
    g_strchomp (listing.line);
    list_case (device, &listing);
  }
  return EXIT_SUCCESS;
}
