/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The module clfilters._native, whose functions _native.pyi describes. Streams
 * and buffers are capsules. No call into the library holds the GIL. */

#include "filters.h"
#include "frame.h"

#include <pthread.h>

#define STREAM_CAPSULE "clfilters stream"
#define BUFFER_CAPSULE "clfilters buffer"
#define MAX_FRAMES 3

typedef struct {
  ClfDevice *device;
  ClfStream *stream;
  GMutex lock; /* Threads may share a Denoiser. */
  gchar *warnings; /* those of the call in progress, or NULL */
} Stream;

/* A child of fork() has none of the driver's threads, and would wait for them
 * for ever. It must not even free what it has inherited. */
static gboolean has_used_driver, has_lost_driver;

static void
note_fork (void)
{
  has_lost_driver = has_used_driver;
}

static gboolean
claim_driver (void)
{
  has_used_driver = TRUE;
  if (has_lost_driver)
    PyErr_SetString (PyExc_RuntimeError,
        "OpenCL does not work in a process that was forked after its parent "
        "had "
        "used clfilters. Fork before the first call, or use "
        "multiprocessing.get_context('spawn') or threads");
  return !has_lost_driver;
}

static PyObject *
raise_error (const GError *error)
{
  return PyErr_Format (g_error_matches (error, CLF_ERROR, CLF_ERROR_INVALID)
          ? PyExc_ValueError
          : PyExc_RuntimeError,
      "%s", error->message);
}

static void
keep_warning (const gchar *message, gpointer data)
{
  Stream *self = data;
  g_autofree gchar *earlier = self->warnings;

  self->warnings = earlier ? g_strjoin ("\n", earlier, message, NULL)
                           : g_strdup (message);
}

static void
free_stream (PyObject *capsule)
{
  Stream *self = PyCapsule_GetPointer (capsule, STREAM_CAPSULE);

  if (has_lost_driver)
    return;

  PyThreadState *thread = PyEval_SaveThread ();
  clf_stream_free (self->stream);
  clf_device_unref (self->device);
  PyEval_RestoreThread (thread);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
free_buffer (PyObject *capsule)
{
  ClfBuffer *buffer = PyCapsule_GetPointer (capsule, BUFFER_CAPSULE);

  if (has_lost_driver)
    return;

  PyThreadState *thread = PyEval_SaveThread ();
  clf_buffer_free (buffer);
  PyEval_RestoreThread (thread);
}

/* This is a converter for PyArg_ParseTuple(). Every use of a stream passes it.
 */
static int
to_stream (PyObject *capsule, Stream **stream)
{
  *stream = PyCapsule_GetPointer (capsule, STREAM_CAPSULE);
  return *stream && claim_driver ();
}

static PyObject *
list_devices (PyObject *module, PyObject *unused)
{
  g_autoptr (GError) error = NULL;

  if (!claim_driver ())
    return NULL;

  PyThreadState *thread = PyEval_SaveThread ();
  g_autofree gchar *list = clf_device_list (&error);
  PyEval_RestoreThread (thread);
  return list ? PyUnicode_FromFormat ("%s", list) : raise_error (error);
}

static PyObject *
open_stream (PyObject *module, PyObject *args)
{
  g_autoptr (GError) error = NULL;
  const gchar *selector;

  if (!PyArg_ParseTuple (args, "s", &selector) || !claim_driver ())
    return NULL;

  PyThreadState *thread = PyEval_SaveThread ();
  ClfDevice *device = clf_device_open (selector, &error);
  PyEval_RestoreThread (thread);
  if (!device)
    return raise_error (error);

  Stream *self = g_new0 (Stream, 1);
  self->device = device;
  self->stream = clf_stream_new (device);
  g_mutex_init (&self->lock);
  clf_stream_set_warning_func (self->stream, keep_warning, self);
  return PyCapsule_New (self, STREAM_CAPSULE, free_stream);
}

static PyObject *
get_device (PyObject *module, PyObject *args)
{
  Stream *self;

  if (!PyArg_ParseTuple (args, "O&", to_stream, &self))
    return NULL;
  return Py_BuildValue ("IN", clf_device_get_index (self->device),
      PyUnicode_FromFormat ("%s", clf_device_get_name (self->device)));
}

static PyObject *
new_buffer (PyObject *module, PyObject *args)
{
  Stream *self;
  Py_ssize_t size;

  if (!PyArg_ParseTuple (args, "O&n", to_stream, &self, &size))
    return NULL;
  return PyCapsule_New (clf_buffer_new (self->device, size), BUFFER_CAPSULE,
      free_buffer);
}

static PyObject *
reset (PyObject *module, PyObject *args)
{
  Stream *self;

  if (!PyArg_ParseTuple (args, "O&", to_stream, &self))
    return NULL;

  PyThreadState *thread = PyEval_SaveThread ();
  g_mutex_lock (&self->lock);
  clf_stream_reset (self->stream);
  g_mutex_unlock (&self->lock);
  PyEval_RestoreThread (thread);
  Py_RETURN_NONE;
}

static PyObject *
read_noise (PyObject *module, PyObject *args)
{
  g_autoptr (GError) error = NULL;
  Stream *self;
  gdouble sigma;

  if (!PyArg_ParseTuple (args, "O&", to_stream, &self))
    return NULL;

  PyThreadState *thread = PyEval_SaveThread ();
  g_mutex_lock (&self->lock);
  const gboolean ok = clf_stream_read_noise (self->stream, &sigma, &error);
  g_mutex_unlock (&self->lock);
  PyEval_RestoreThread (thread);
  return ok ? PyFloat_FromDouble (sigma) : raise_error (error);
}

static PyObject *
check_settings (PyObject *module, PyObject *args)
{
  Settings settings;
  PyObject *given;
  gint filter;

  if (!PyArg_ParseTuple (args, "iO!", &filter, &PyDict_Type, &given) ||
      !settings_read (filter, given, &settings))
    return NULL;
  Py_RETURN_NONE;
}

static gboolean
run_on_frames (Stream *self, Filter filter, const ClfFrame *frames,
    const Settings *settings)
{
  g_autoptr (GError) error = NULL;
  PyThreadState *thread = PyEval_SaveThread ();

  g_mutex_lock (&self->lock);
  /* A result in a buffer is only queued, and a loop must not queue without end.
   */
  const gboolean ok =
      filter_run (filter, self->stream, frames, settings, &error) &&
      (!frames[1].buffer || clf_stream_throttle (self->stream, &error));
  g_autofree gchar *warnings = g_steal_pointer (&self->warnings);
  g_mutex_unlock (&self->lock);
  PyEval_RestoreThread (thread);

  if (warnings &&
      PyErr_WarnFormat (PyExc_RuntimeWarning, 1, "%s", warnings) < 0)
    return FALSE;
  if (!ok)
    raise_error (error);
  return ok;
}

static PyObject *
run (PyObject *module, PyObject *args)
{
  PyObject *memory[MAX_FRAMES] = { NULL };
  Py_buffer views[MAX_FRAMES] = { 0 };
  ClfFrame frames[MAX_FRAMES] = { 0 };
  Geometry geometry;
  Settings settings;
  PyObject *given;
  Stream *self;
  gint filter;
  gboolean ok = PyArg_ParseTuple (args, "O&iO!(nnnnp)OO|O", to_stream, &self,
                    &filter, &PyDict_Type, &given, &geometry.height,
                    &geometry.width, &geometry.channels, &geometry.sample_bytes,
                    &geometry.swapped, &memory[0], &memory[1], &memory[2]) &&
      settings_read (filter, given, &settings);

  for (guint i = 0; ok && i < MAX_FRAMES && memory[i]; i++) {
    if (PyCapsule_IsValid (memory[i], BUFFER_CAPSULE)) {
      ok = frame_describe (&frames[i], &geometry, &settings, NULL);
      frames[i].buffer = PyCapsule_GetPointer (memory[i], BUFFER_CAPSULE);
    } else {
      ok = PyObject_GetBuffer (memory[i], &views[i],
               i == 0 ? PyBUF_STRIDED_RO : PyBUF_STRIDED) == 0 &&
          frame_describe (&frames[i], &geometry, &settings, &views[i]);
    }
  }
  ok = ok && run_on_frames (self, filter, frames, &settings);
  for (guint i = 0; i < MAX_FRAMES; i++)
    PyBuffer_Release (&views[i]);
  return ok ? Py_NewRef (Py_None) : NULL;
}

static PyMethodDef functions[] = {
  { "list_devices", list_devices, METH_NOARGS },
  { "open_stream", open_stream, METH_VARARGS },
  { "get_device", get_device, METH_VARARGS },
  { "new_buffer", new_buffer, METH_VARARGS },
  { "reset", reset, METH_VARARGS },
  { "read_noise", read_noise, METH_VARARGS },
  { "check_settings", check_settings, METH_VARARGS },
  { "run", run, METH_VARARGS },
  { NULL },
};

PyMODINIT_FUNC PyInit__native (void);

PyMODINIT_FUNC
PyInit__native (void)
{
  static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "clfilters._native",
    .m_size = -1, .m_methods = functions };
  PyObject *module = PyModule_Create (&definition);

  if (module &&
      (PyModule_AddStringMacro (module, VERSION) < 0 ||
          PyModule_AddIntMacro (module, FILTER_COPY) < 0 ||
          PyModule_AddIntMacro (module, FILTER_MEDIAN) < 0 ||
          PyModule_AddIntMacro (module, FILTER_MINMAX) < 0 ||
          PyModule_AddIntMacro (module, FILTER_EXTREMA) < 0 ||
          PyModule_AddIntMacro (module, FILTER_BILATERAL) < 0 ||
          PyModule_AddIntMacro (module, FILTER_HISTEQ) < 0 ||
          PyModule_AddIntMacro (module, FILTER_DENOISE) < 0 ||
          PyModule_AddIntMacro (module, FILTER_FIXED_PATTERN) < 0))
    Py_CLEAR (module);
  pthread_atfork (NULL, NULL, note_fork);
  return module;
}
