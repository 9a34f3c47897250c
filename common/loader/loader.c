/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives streams only programs that have passed their proof. */

#include "device/affinity.h"
#include "loader/request.h"
#include "program/builder.h"
#include "program/shortage.h"

static gboolean
fetch_binary (ClfStream *stream, const ClfSource *source, gboolean specialised,
    ClfBuildResult *result)
{
  g_autoptr (GBytes) request = clf_request_new (stream->job, specialised);
  const ClfBuildOrder order = {
    .source = *source,
    .driver = stream->device->identity,
    .request = request,
    .proof_hash = clf_request_hash (request),
    /* A plain build of a specialised program would gain little or nothing. */
    .last_level = specialised ? CLF_BUILD_NORMAL : CLF_BUILD_UNOPTIMISED,
    .deadline_seconds = stream->build_deadline_seconds,
    .ignores_cache = stream->ignores_disk_cache,
  };

  if (!specialised || stream->capabilities.specialise == CLF_SPECIALISE_AT_ONCE)
    clf_builder_wait (&order, &stream->flushing, result);
  else if (!clf_builder_poll (&order, result))
    return FALSE;

  if (result->error && result->error->domain == G_SPAWN_ERROR) {
    clf_stream_warn (stream,
        "Kernels are built inside this process, which holds up its streams: %s",
        result->error->message);
    clf_build_result_clear (result);
    clf_builder_run_here (&order, clf_request_serve, result);
  }
  return TRUE;
}

static ClfProgram *
load_binary (ClfStream *stream, const ClfSource *source, GBytes *binary,
    GError **error)
{
  /* Streams that start together would all load the same binary. */
  g_autoptr (GMutexLocker)
      locker = g_mutex_locker_new (&stream->device->load_lock);
  const ClfCompiler *compiler = &stream->device->compiler;
  const ClfSourceKind *kind = source->kind;
  ClfProgram *program = NULL;

  if (clf_program_cache_find (stream->cache, source, &program) && program)
    return program;

  /* The helper never gets here. PoCL compiles on its threads, so those of two
   * helpers must not be tied to one core. */
  clf_spread_driver_threads (stream->device);
  program =
      clf_program_load (compiler, kind->file, binary, kind->args_size, NULL);
  if (!program) {
    /* A driver may refuse its own binary. The source is still proven. */
    g_autofree gchar *text = clf_source_to_text (source);
    program = clf_program_compile (compiler, kind->file, text, kind->args_size,
        clf_binary_level (binary), error);
    clf_name_shortage (*error);
  }
  if (program)
    clf_program_cache_add (stream->cache, source, program);
  return program;
}

static void
report_build (ClfStream *stream, const ClfSource *source,
    const ClfBuildResult *result)
{
  g_autofree gchar *description = clf_source_describe (source);

  clf_stream_log (stream, "%s in %.2f s: %s",
      result->from_cache ? "Found in the cache" : "Built and proven",
      result->seconds, description);
  if (clf_binary_level (result->binary) != CLF_BUILD_NORMAL)
    clf_stream_warn (stream,
        "The %s filter uses a plainer, slower build, because the usual one "
        "failed its test on %s%s%s\n\"clfilters-devices --check\" gives the "
        "usual one another try.",
        stream->job->filter->name, stream->device->identity,
        result->first_failure ? ": " : "",
        result->first_failure ? result->first_failure : "");
}

/* Looks in memory, then on disk, and then has the program built and proven for
 * the stream's current job. */
static ClfProgram *
load_proven (ClfStream *stream, const ClfSource *source, gboolean specialised)
{
  g_auto (ClfBuildResult) result = { 0 };
  ClfProgram *program = NULL;

  if (clf_program_cache_find (stream->cache, source, &program) ||
      !fetch_binary (stream, source, specialised, &result))
    return program;
  if (result.binary)
    program = load_binary (stream, source, result.binary, &result.error);

  if (program) {
    report_build (stream, source, &result);
  } else if (specialised &&
      !g_error_matches (result.error, CLF_ERROR, CLF_ERROR_CANCELLED)) {
    clf_program_cache_add (stream->cache, source, NULL);
    clf_stream_warn (stream,
        "The %s filter goes on with its general, slower kernel, because the "
        "one for this setting failed on %s: %s",
        stream->job->filter->name, stream->device->identity,
        result.error->message);
  } else {
    stream->error = g_steal_pointer (&result.error);
  }
  return program;
}

ClfStream *
clf_stream_new (ClfDevice *device)
{
  g_return_val_if_fail (device, NULL);
  return clf_stream_new_with_loader (device, load_proven);
}
