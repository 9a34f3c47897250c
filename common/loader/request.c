/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "loader/request.h"

#include <string.h>

#include "filters/filters.h"
#include "program/disk-cache.h"
#include "proof/proof.h"

#define MAX_PARAMS_SIZE 256

/* A request names its filter by the index in this list. */
#define LIST_FILTER(name, ...) &clf_##name##_filter,
static const ClfFilter *const filters[] = { &clf_copy_filter,
  &clf_extrema_filter, CLF_FOR_EACH_ELEMENT_FILTER (LIST_FILTER) };

typedef struct {
  guint version, device_index;
  guint device_hash; /* of its identity */
  guint filter_index;
  gboolean specialised;
  ClfCapabilities capabilities;
  ClfLayouts layouts;
  guint64 params[MAX_PARAMS_SIZE / sizeof (guint64)];
} Request;

GBytes *
clf_request_new (const ClfJob *job, gboolean specialised)
{
  const ClfDevice *device = job->stream->device;
  Request *request = g_new0 (Request, 1);

  request->version = CLF_VERSION;
  request->device_index = device->info.index;
  request->device_hash = g_str_hash (device->identity);
  while (filters[request->filter_index] != job->filter)
    request->filter_index++;
  request->specialised = specialised;
  request->capabilities = job->stream->capabilities;
  clf_layouts_of_job (&request->layouts, job);
  g_assert (job->filter->params_size <= sizeof (request->params));
  memcpy (request->params, job->params, job->filter->params_size);
  return g_bytes_new_take (request, sizeof (Request));
}

guint
clf_request_hash (GBytes *bytes)
{
  const Request *request = g_bytes_get_data (bytes, NULL);
  g_autoptr (GBytes) layouts =
      g_bytes_new_static (&request->layouts, sizeof (request->layouts));
  /* The capabilities have padding, whose bytes may differ from run to run. */
  g_autofree gchar *variants =
      clf_capabilities_describe (&request->capabilities);

  return g_str_hash (filters[request->filter_index]->name) ^
      g_str_hash (variants) ^ g_bytes_hash (layouts);
}

/* A program that the proof has asked for. */
typedef struct {
  ClfSource source;
  ClfProgram *program;
  gchar *key;
  GBytes *cached_binary;
  gboolean specialised;
} Candidate;

typedef struct {
  const ClfCompiler *compiler;
  ClfBuildLevel level;
  GArray *candidates;
} Attempt;

static void
candidate_clear (gpointer data)
{
  Candidate *candidate = data;

  g_clear_pointer (&candidate->program, clf_program_unref);
  g_clear_pointer (&candidate->cached_binary, g_bytes_unref);
  g_free (candidate->key);
}

static ClfProgram *
load_candidate (ClfStream *stream, const ClfSource *source,
    gboolean specialised)
{
  const Attempt *attempt = stream->load_data;
  const ClfCompiler *compiler = attempt->compiler;
  const ClfSourceKind *kind = source->kind;

  for (guint i = 0; i < attempt->candidates->len; i++) {
    const Candidate *known = &g_array_index (attempt->candidates, Candidate, i);
    if (clf_source_equal (&known->source, source))
      return clf_program_ref (known->program);
  }

  g_autofree gchar *text = clf_source_to_text (source);
  Candidate candidate = { *source, .specialised = specialised,
    .key = clf_disk_cache_key (stream->device->identity, text) };
  candidate.cached_binary = clf_disk_cache_load (candidate.key);
  if (candidate.cached_binary)
    candidate.program = clf_program_load (compiler, kind->file,
        candidate.cached_binary, kind->args_size, NULL);
  if (!candidate.program) {
    g_clear_pointer (&candidate.cached_binary, g_bytes_unref);
    candidate.program = clf_program_compile (compiler, kind->file, text,
        kind->args_size, attempt->level, &stream->error);
  }
  if (!candidate.program) {
    candidate_clear (&candidate);
    return NULL;
  }
  g_array_append_val (attempt->candidates, candidate);
  return clf_program_ref (candidate.program);
}

/* A driver can save a binary so badly that loading it ends the process. That
 * has to happen here, before the binary reaches the cache or the application. A
 * driver that merely refuses its binaries does no harm. */
static GBytes *
save_binary (const ClfCompiler *compiler, const Candidate *candidate,
    GError **error)
{
  const ClfSourceKind *kind = candidate->source.kind;
  GBytes *binary = clf_program_get_binary (candidate->program, error);

  if (!binary)
    return NULL;

  ClfProgram *loaded =
      clf_program_load (compiler, kind->file, binary, kind->args_size, NULL);
  g_clear_pointer (&loaded, clf_program_unref);
  clf_disk_cache_store (candidate->key, binary);
  return binary;
}

/* Only a program that ran in the proof of its own kind is proven. */
static gboolean
add_proven (GVariantBuilder *binaries, const Attempt *attempt,
    GPtrArray *launched, gboolean specialised, GError **error)
{
  for (guint i = 0; i < attempt->candidates->len; i++) {
    const Candidate *candidate =
        &g_array_index (attempt->candidates, Candidate, i);
    if (candidate->specialised != specialised ||
        !g_ptr_array_find (launched, candidate->program, NULL))
      continue;

    g_autoptr (GBytes) binary = candidate->cached_binary
        ? g_bytes_ref (candidate->cached_binary)
        : save_binary (attempt->compiler, candidate, error);
    if (!binary)
      return FALSE;
    g_variant_builder_add (binaries, "{s@ay}", candidate->key,
        g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, binary, TRUE));
  }
  return TRUE;
}

static ClfDevice *
open_device (const Request *request, gsize size, GError **error)
{
  if (size != sizeof (Request) || request->version != CLF_VERSION) {
    g_set_error_literal (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
        "the helper is from another version");
    return NULL;
  }

  /* A driver that failed in one process only has shifted the indices. */
  g_autoptr (GString) notes = g_string_new (NULL);
  g_autoptr (GArray) infos = clf_discover (notes, NULL);
  for (guint i = 0; infos && i < infos->len; i++) {
    g_autofree gchar *index =
        g_strdup_printf ("%u", (request->device_index + i) % infos->len);
    g_autoptr (ClfDevice) device = clf_device_open (index, NULL);

    if (device && g_str_hash (device->identity) == request->device_hash)
      return g_steal_pointer (&device);
  }
  g_set_error_literal (error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
      "the helper cannot open the OpenCL device");
  return NULL;
}

GVariant *
clf_request_serve (GBytes *bytes, ClfBuildLevel level, GError **error)
{
  gsize size;
  const Request *request = g_bytes_get_data (bytes, &size);
  g_autoptr (ClfDevice) device = open_device (request, size, error);

  if (!device)
    return NULL;

  const ClfFilter *filter = filters[request->filter_index];
  g_autoptr (GArray)
      candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  Attempt attempt = { &device->compiler, level, candidates };
  g_autoptr (ClfStream)
      stream = clf_stream_new_with_loader (device, load_candidate);
  g_auto (GVariantBuilder)
      binaries = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{say}"));

  g_array_set_clear_func (candidates, candidate_clear);
  stream->capabilities = request->capabilities;
  stream->load_data = &attempt;

  /* The general programs are the yardstick of the specialised ones, so they are
   * proven first in either case. */
  g_autoptr (GPtrArray) general = clf_prove_general (stream, filter,
      &clf_copy_filter, &request->layouts, error);
  if (!general || !add_proven (&binaries, &attempt, general, FALSE, error))
    return NULL;
  if (request->specialised) {
    g_autoptr (GPtrArray) specialised = clf_prove_specialised (stream, filter,
        request->params, &request->layouts, error);
    if (!specialised ||
        !add_proven (&binaries, &attempt, specialised, TRUE, error))
      return NULL;
  }
  return g_variant_ref_sink (g_variant_builder_end (&binaries));
}
