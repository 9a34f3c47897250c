/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Denoises clips for fit_noise.py, and tells it what the noise model saw.
 *
 *   noise-features WIDTH HEIGHT FRAMES
 *
 * Each clip is a float, which is the strength, and that many 16-bit gray
 * frames. The answer has three parts for each frame: for each probe its
 * features, level, whether it is usable, the frame's new motion and its sigma;
 * the spectrum; and the denoised frame. */

#include <math.h>
#include <stdio.h>

#include "filters/noise/noise.h"

static void
read_back (ClfStream *stream, cl_mem memory, gpointer data, gsize size)
{
  if (clEnqueueReadBuffer (stream->queues.compute, memory, CL_TRUE, 0, size,
          data, 0, NULL, NULL) != CL_SUCCESS)
    g_error ("Cannot read the model");
}

static void
write_out (gconstpointer data, gsize size)
{
  if (!fwrite (data, size, 1, stdout))
    g_error ("Cannot write the answer");
}

static gfloat
sigma_at_level (const ClfNoise *noise, gfloat level)
{
  const gfloat share = (level - noise->darkest) * noise->per_range;
  const gfloat position = (CLF_NOISE_KNOTS - 1.001F) *
      sqrtf (CLAMP (share, 0, 1));
  const gfloat *knot = &noise->curve[(guint) position];

  return knot[0] + (knot[1] - knot[0]) * fmodf (position, 1);
}

static void
write_model (ClfStream *stream)
{
  static ClfProbes probes;
  const ClfNoiseState *state = clf_stream_state (stream, &clf_noise_state_kind);
  ClfNoise noise;

  read_back (stream, state->probes[0].mem, &probes, sizeof (probes));
  read_back (stream, state->models[0].mem, &noise, sizeof (noise));
  for (gint i = 0; i < noise.probes_x * noise.probes_y; i++) {
    gfloat row[CLF_PROBE_FEATURES + 4] = { [CLF_PROBE_FEATURES] =
                                               probes.level[i],
      (gfloat) probes.usable[i],
      noise.new_motion,
      sigma_at_level (&noise, probes.level[i]) * noise.map[i] };

    for (guint n = 0; n < CLF_PROBE_FEATURES; n++)
      row[n] = probes.features[n / 4][i][n % 4];
    write_out (row, sizeof (row));
  }
  write_out (noise.per_spectrum, sizeof (noise.per_spectrum));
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
  gfloat strength;

  dst.data = output;
  while (fread (&strength, sizeof (strength), 1, stdin)) {
    const ClfDenoiseParams params = { strength, .quality = CLF_DENOISE_FAST };

    clf_stream_reset (stream);
    for (guint64 i = 0; i < frames && fread (input, size, 1, stdin); i++) {
      if (!clf_denoise (stream, &src, &dst, &params, &error))
        g_error ("%s", error->message);
      write_model (stream);
      write_out (output, size);
      (void) fflush (stdout);
    }
  }
  return 0;
}
