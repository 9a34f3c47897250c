/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes what the noise model's probes see, for fit_noise.py.
 *
 *   noise-features WIDTH HEIGHT FRAMES
 *
 * It reads clips of that many 16-bit gray frames. For each frame it writes each
 * probe's features, its level and whether it is usable, as floats. */

#include <stdio.h>

#include "filters/noise/noise.h"

static void
write_probes (ClfStream *stream)
{
  static ClfProbes probes;
  const ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);

  if (clEnqueueReadBuffer (stream->queues.compute, state->probes[0].mem,
          CL_TRUE, 0, sizeof (probes), &probes, 0, NULL, NULL) != CL_SUCCESS)
    g_error ("Cannot read the probes");
  for (guint i = 0; i < CLF_MAX_PROBES; i++) {
    gfloat row[CLF_PROBE_FEATURES + 2] = {
      [CLF_PROBE_FEATURES] = probes.level[i], (gfloat) probes.usable[i]
    };

    for (guint n = 0; n < CLF_PROBE_FEATURES; n++)
      row[n] = probes.features[n / 4][i][n % 4];
    if (!fwrite (row, sizeof (row), 1, stdout))
      g_error ("Cannot write the features");
  }
  (void) fflush (stdout);
}

int
main (int argc, char **argv)
{
  if (argc != 4) {
    g_printerr ("Usage: %s WIDTH HEIGHT FRAMES\n", argv[0]);
    return 2;
  }

  g_autoptr (GError) error = NULL;
  g_autoptr (ClfDevice) device = clf_device_open (NULL, &error);
  if (!device)
    g_error ("%s", error->message);

  g_autoptr (ClfStream) stream = clf_stream_new (device);
  const guint width = (guint) g_ascii_strtoull (argv[1], NULL, 10);
  const guint height = (guint) g_ascii_strtoull (argv[2], NULL, 10);
  const guint64 frames = MAX (g_ascii_strtoull (argv[3], NULL, 10), 1);
  const gsize size = sizeof (guint16) * width * height;
  g_autofree gpointer input = g_malloc (size);
  g_autofree gpointer output = g_malloc (size);
  const ClfFrame src = { .data = input,
    .size = size,
    .format = { CLF_SAMPLE_U16 },
    .n_planes = 1,
    .planes = { { .width = width, .height = height } } };
  ClfFrame dst = src;
  const ClfBilateralParams params = { { 1, CLF_RADIUS_NONE } };

  dst.data = output;
  for (guint64 i = 0; fread (input, size, 1, stdin); i++) {
    if (i % frames == 0)
      clf_stream_reset (stream);
    if (!clf_bilateral (stream, &src, &dst, &params, &error))
      g_error ("%s", error->message);
    write_probes (stream);
  }
  return 0;
}
