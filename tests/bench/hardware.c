/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "hardware.h"

#include <math.h>
#include <string.h>

#include "program/compile.h"
#include "filters/rank/network/generate.h"

#define GROUPS 4096
#define GROUP 256
#define OPERATIONS 4096
#define MAX_NETWORK_AREA 225

/* Eight chains keep the units full. No two of them compare with each other in
 * turn, as a compiler knows that min (a, max (a, b)) is a. */
static const gchar source[] =
    "#define KERNEL kernel __attribute__ ((reqd_work_group_size (256, 1, 1)))\n"
    "#define CHAINS(type, step) type v[8]; \\\n"
    "  for (int i = 0; i < 8; i++) v[i] = src[get_local_id (0) + i].x; \\\n"
    "  _Pragma (\"unroll 8\") for (int n = 0; n < 512; n++) \\\n"
    "    _Pragma (\"unroll\") for (int i = 0; i < 8; i++) v[i] = step; \\\n"
    "  for (int i = 1; i < 8; i++) v[0] += v[i]; \\\n"
    "  if (v[0] == count) dst->x = 1;\n"
    "#define ARGS (const global uint4 *src, global uint4 *dst, uint count)\n"
    "KERNEL void copy ARGS {\n"
    "  if (get_global_id (0) < count) dst[get_global_id (0)] = "
    "src[get_global_id (0)];\n"
    "}\n"
    "KERNEL void compare ARGS {\n"
    "  CHAINS (uint, n & 1 ? min (v[i], v[(i + 1) % 8])\n"
    "                      : max (v[i], v[(i + 2) % 8]))\n"
    "}\n"
    "KERNEL void exponential ARGS { CHAINS (float, native_exp2 (-v[i])) }\n";

gdouble
time_queued (cl_command_queue queue, void (*call) (gpointer data),
    gpointer data, gdouble budget)
{
  gdouble best = INFINITY;

  for (guint round = 0, calls = 2; round < 4; round++) {
    const gint64 start = g_get_monotonic_time ();
    for (guint i = 0; i < calls; i++)
      call (data);
    if (queue)
      g_assert_cmpint (clFinish (queue), ==, CL_SUCCESS);

    const gdouble each = (gdouble) (g_get_monotonic_time () - start) /
        G_USEC_PER_SEC / calls;
    best = round ? fmin (best, each) : best;
    calls = (guint) CLAMP (budget / 3 / each, 1, 2000);
  }
  return best;
}

typedef struct {
  cl_command_queue queue;
  const ClfProgram *kernels;
  const gchar *name;
  cl_mem buffers[2];
  cl_uint count;
  gsize groups;
} Probe;

static void
launch_probe (gpointer data)
{
  const Probe *probe = data;

  g_assert_true (clf_program_launch (probe->kernels, probe->name, probe->queue,
      probe->buffers, &probe->count, (const gsize[]){ probe->groups, 1, 1 },
      NULL));
}

static gdouble
time_probe (ClfDevice *device, const gchar *name, gsize bytes, gsize groups)
{
  static ClfProgram *program;

  if (!program)
    program = clf_program_compile (&device->compiler, "probes", source,
        sizeof (cl_uint), CLF_BUILD_NORMAL, NULL);
  g_assert_nonnull (program);

  Probe probe = { device->upload, program, name,
    { clf_device_allocate (device, device->upload, bytes, NULL),
        clf_device_allocate (device, device->upload, bytes, NULL) },
    bytes / 16, groups };

  const gdouble seconds = time_queued (probe.queue, launch_probe, &probe, 0.01);
  clf_mem_clear (&probe.buffers[0]);
  clf_mem_clear (&probe.buffers[1]);
  return seconds;
}

static gdouble
time_operation (ClfDevice *device, const gchar *name)
{
  return time_probe (device, name, 1 << 16, GROUPS) / GROUPS / GROUP /
      OPERATIONS;
}

static gdouble
comparisons_per_sample (const ClfWindowArgs *window)
{
  g_autoptr (GString) text = g_string_new (NULL);

  clf_network_write (&(const ClfNetwork){ .window = *window,
                         .tile_width = 4,
                         .tile_height = 4,
                         .percentile = CLF_WHOLE_PERCENTILE / 2 },
      text);
  return (g_string_replace (text, "LO (", "LO [", 0) +
             g_string_replace (text, "HI (", "HI [", 0)) /
      16.0;
}

gdouble
hardware_floor (ClfDevice *device, const Filter *filter,
    const ClfFrame *picture, guint outputs, const gchar **bound)
{
  const gsize bytes = picture->size * (1 + outputs) / 2;
  const gdouble copying =
      time_probe (device, "copy", bytes, bytes / 16 / GROUP + 1);
  const gboolean paired = picture->format.depth <=
      device->capabilities.paired_depth;
  const gboolean bilateral = filter->kind == FILTER_BILATERAL;
  gdouble operations = 0;

  for (guint i = 0;
       (bilateral || filter->kind == FILTER_MEDIAN) && i < picture->n_planes;
       i++) {
    const ClfPlane *plane = &picture->planes[i];
    const ClfWindowArgs window = {
      (cl_int) ceil (ldexp (filter->window.radius_x,
          -(gint) plane->log2_sub_x)),
      (cl_int) ceil (ldexp (filter->window.radius_y,
          -(gint) plane->log2_sub_y)),
      filter->window.shape
    };
    const gdouble samples = plane->role == CLF_ROLE_COPY
        ? 0
        : (gdouble) plane->width * plane->height;

    if (bilateral && (i == 0 || plane->role != picture->planes[i - 1].role))
      operations += samples * (clf_window_size (&window) - 1);
    else if (!bilateral && clf_window_area (&window) <= MAX_NETWORK_AREA)
      operations += samples * comparisons_per_sample (&window) / (1 + paired);
  }

  const gchar *name = bilateral ? "exponential" : "compare";
  const gdouble computing =
      operations > 0 ? operations * time_operation (device, name) : 0;
  *bound = computing > copying ? name : "copy";
  return fmax (copying, computing);
}

typedef struct {
  ClfDevice *device;
  ClfQueues queues;
  gsize bytes;
  cl_mem mems[2];
  gpointer up, down;
} Transfers;

static void
transfer_ten (gpointer data)
{
  const Transfers *t = data;

  for (guint i = 0; i < 10; i++) {
    clEnqueueWriteBuffer (t->device->upload, t->mems[0], CL_FALSE, 0, t->bytes,
        t->up, 0, NULL, NULL);
    if (t->down)
      clEnqueueReadBuffer (t->queues.download, t->mems[1], CL_FALSE, 0,
          t->bytes, t->down, 0, NULL, NULL);
    clFlush (t->device->upload);
    clFlush (t->queues.download);
  }
  g_assert_cmpint (clFinish (t->device->upload) | clFinish (t->queues.download),
      ==, CL_SUCCESS);
}

BusTimes
hardware_bus (ClfDevice *device, gsize bytes)
{
  g_autoptr (ClfBuffer) up = clf_buffer_new (device, bytes);
  g_autoptr (ClfBuffer) down = clf_buffer_new (device, bytes);
  g_autofree gpointer pageable = memset (g_malloc (bytes), 1, bytes);
  Transfers t = { device, { 0 }, bytes,
    { clf_device_allocate (device, device->upload, bytes, NULL),
        clf_device_allocate (device, device->upload, bytes, NULL) },
    clf_buffer_map (up, TRUE, NULL), clf_buffer_map (down, TRUE, NULL) };

  g_assert_true (clf_queues_open (&t.queues, device, NULL));
  BusTimes times = { .both_ways = time_queued (NULL, transfer_ten, &t, 0.3) /
        10 };

  t.up = pageable;
  t.down = NULL;
  times.pageable_up = time_queued (NULL, transfer_ten, &t, 0.3) / 10;
  clf_queues_close (&t.queues);
  clf_mem_clear (&t.mems[0]);
  clf_mem_clear (&t.mems[1]);
  return times;
}
