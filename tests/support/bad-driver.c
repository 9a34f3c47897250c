/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes the OpenCL driver misbehave, when it is loaded with LD_PRELOAD.
 *
 * BAD_DRIVER names the fault; the calls to has_fault() below list them. With
 * BAD_DRIVER_DEVICE, only devices whose name holds that text have it. With
 * BAD_DRIVER_SOURCE, a compiler's fault only hits sources that hold that text.
 * With BAD_DRIVER_ONCE, it hits one build, which creates the file of that name.
 */

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define REAL(name) ((__typeof__ (&(name))) dlsym (RTLD_NEXT, #name))

/* Kernels that are built after this skip every other row, group or tile. */
#define MISCOMPILE \
  "#undef atomic_inc\n" \
  "#define atomic_inc(counter) (atomic_add (counter, 1) | 1)\n" \
  "#define get_global_id(axis) (get_global_id (axis) & ~1)\n" \
  "#define get_group_id(axis) (get_group_id (axis) & ~1)\n"

static gboolean
mentions (const gchar *text, const gchar *variable)
{
  return !g_getenv (variable) || strstr (text, g_getenv (variable));
}

static gboolean
has_fault (cl_device_id device, const gchar *fault)
{
  gchar name[256] = "";

  if (g_strcmp0 (g_getenv ("BAD_DRIVER"), fault) != 0)
    return FALSE;
  REAL (clGetDeviceInfo) (device, CL_DEVICE_NAME, sizeof (name), name, NULL);
  return mentions (name, "BAD_DRIVER_DEVICE");
}

static cl_device_id
device_of (cl_context context)
{
  cl_device_id device = NULL;

  clGetContextInfo (context, CL_CONTEXT_DEVICES, sizeof (device), &device,
      NULL);
  return device;
}

/* The hang ends with the test, so that no process is left behind. */
static void
hang (void)
{
  for (const pid_t parent = getppid (); getppid () == parent && parent != 1;)
    g_usleep (10 * G_TIME_SPAN_MILLISECOND);
  _exit (1);
}

/* LLVM's handler would swallow a signal that no instruction has caused. */
static void
die_of (gint number, const gchar *last_words)
{
  (void) fputs (last_words, stderr);
  (void) signal (number, SIG_DFL);
  (void) raise (number);
}

static gboolean
has_struck_before (void)
{
  const gchar *path = g_getenv ("BAD_DRIVER_ONCE");

  return path && close (open (path, O_CREAT | O_EXCL, 0600)) != 0;
}

static const gchar *
compiler_fault (cl_device_id device)
{
  if (has_fault (device, "damaged-binary") || has_struck_before ())
    return "";
  if (has_fault (device, "crash"))
    die_of (SIGSEGV, "");
  if (has_fault (device, "killed"))
    die_of (SIGKILL, "");
  if (has_fault (device, "hung-up"))
    die_of (SIGHUP, "");
  if (has_fault (device, "alarm"))
    die_of (SIGALRM, "");
  /* PoCL 3.1 ends in these ways under "ulimit -f", under "ulimit -v" and on a
   * full disk. */
  if (has_fault (device, "file-size-limit"))
    die_of (SIGXFSZ, "");
  if (has_fault (device, "memory-limit"))
    die_of (SIGABRT, "  what():  std::bad_alloc\n");
  if (has_fault (device, "full-disk")) {
    (void) fputs ("LLVM ERROR: IO failure on output stream: No space left on "
                  "device\n",
        stderr);
    _exit (1);
  }
  if (has_fault (device, "full-disk-in-log"))
    return "#error No space left on device\n";
  if (has_fault (device, "reports-descriptor-100"))
    return fcntl (100, F_GETFD) < 0 ? "#error The descriptor is closed\n"
                                    : "#error The descriptor is open\n";
  if (has_fault (device, "hang"))
    hang ();
  if (has_fault (device, "reject") || has_fault (device, "silent-full-disk"))
    return "#error This compiler is broken\n";
  if (has_fault (device, "wrong"))
    return MISCOMPILE;
  if (has_fault (device, "wrong-unless-plain"))
    return "#ifndef PLAIN_BUILD\n" MISCOMPILE "#endif\n";
  return "";
}

/* The build's large-file support gives statvfs() this name. */
int
statvfs64 (const char *path, struct statvfs64 *disk)
{
  const int status = REAL (statvfs64) (path, disk);

  if (g_strcmp0 (g_getenv ("BAD_DRIVER"), "silent-full-disk") == 0)
    *disk = (struct statvfs64){ .f_frsize = 4096, .f_blocks = 1000 };
  return status;
}

cl_program
clCreateProgramWithSource (cl_context context, cl_uint count,
    const char **texts, const size_t *lengths, cl_int *status)
{
  g_autofree const gchar *text =
      g_strconcat (mentions (texts[0], "BAD_DRIVER_SOURCE")
              ? compiler_fault (device_of (context))
              : "",
          texts[0], NULL);

  return REAL (clCreateProgramWithSource) (context, 1, &text, NULL, status);
}

cl_program
clCreateProgramWithBinary (cl_context context, cl_uint count,
    const cl_device_id *devices, const size_t *sizes,
    const unsigned char **binaries, cl_int *statuses, cl_int *status)
{
  /* PoCL 3.1 aborts on a binary that it saved while its cache was cleared. */
  if (has_fault (devices[0], "damaged-binary") && !has_struck_before ())
    die_of (SIGABRT, "");
  *status = CL_INVALID_BINARY;
  return has_fault (devices[0], "refuses-binaries")
      ? NULL
      : REAL (clCreateProgramWithBinary) (context, count, devices, sizes,
            binaries, statuses, status);
}

cl_int
clGetKernelWorkGroupInfo (cl_kernel kernel, cl_device_id device,
    cl_kernel_work_group_info what, size_t size, void *value, size_t *used)
{
  const cl_int status =
      REAL (clGetKernelWorkGroupInfo) (kernel, device, what, size, value, used);

  if (what == CL_KERNEL_WORK_GROUP_SIZE && has_fault (device, "small-groups"))
    *(size_t *) value = 64;
  return status;
}

cl_int
clGetDeviceInfo (cl_device_id device, cl_device_info what, size_t size,
    void *value, size_t *used)
{
  const cl_int status =
      REAL (clGetDeviceInfo) (device, what, size, value, used);

  if (what == CL_DEVICE_OPENCL_C_VERSION && has_fault (device, "opencl-1.1"))
    g_strlcpy (value, "OpenCL C 1.1 ", size);
  if (what == CL_DRIVER_VERSION && has_fault (device, "upgraded"))
    g_strlcpy (value, "999", size);
  if (what == CL_DEVICE_LOCAL_MEM_SIZE && has_fault (device, "fails-query"))
    return CL_INVALID_VALUE;
  return status;
}

cl_int
clEnqueueNDRangeKernel (cl_command_queue queue, cl_kernel kernel, cl_uint axes,
    const size_t *offset, const size_t *items, const size_t *group,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  cl_device_id device = NULL;

  clGetCommandQueueInfo (queue, CL_QUEUE_DEVICE, sizeof (device), &device,
      NULL);
  if (has_fault (device, "refuses-launches"))
    return CL_OUT_OF_RESOURCES;
  if (has_fault (device, "out-of-memory"))
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return REAL (clEnqueueNDRangeKernel) (queue, kernel, axes, offset, items,
      group, n_waits, waits, event);
}

/* The fault "wraps-once" ends the process if two live buffers have the same
 * host memory, which OpenCL leaves undefined. */
static void *_Atomic wrapped;

static void
forget_wrapped (cl_mem mem, void *unused)
{
  wrapped = NULL;
}

cl_mem
clCreateBuffer (cl_context context, cl_mem_flags flags, size_t size, void *data,
    cl_int *status)
{
  if (data && has_fault (device_of (context), "refuses-host-memory")) {
    *status = CL_INVALID_HOST_PTR;
    return NULL;
  }

  cl_mem mem = REAL (clCreateBuffer) (context, flags, size, data, status);
  if (data && flags & CL_MEM_READ_ONLY &&
      has_fault (device_of (context), "wraps-once")) {
    g_assert_true (wrapped != data);
    wrapped = data;
    clSetMemObjectDestructorCallback (mem, forget_wrapped, NULL);
  }
  return mem;
}
