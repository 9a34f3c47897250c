/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Exact median, min/max, bilateral, equalising and denoising filters for
 * planes of u8, u16 and float samples, on any OpenCL 1.2 device.
 *
 * Start each struct from zeros. A zero member means the default, which is what
 * the GStreamer element does, and NULL parameters mean all the defaults. Later
 * versions put new members in the `reserved` space, so built programs go on
 * working.
 *
 * A function that takes a GError returns FALSE or NULL when it fails. A NULL
 * handle is refused, except that the functions that free one ignore it. Devices
 * and buffers are thread-safe; a stream belongs to one thread at a time. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define CLF_API __attribute__ ((visibility ("default")))

#define CLF_VERSION_ENCODE(major, minor, micro) \
  ((major) *10000 + (minor) *100 + (micro))

/* The version of this header. */
#define CLF_VERSION CLF_VERSION_ENCODE (0, 3, 0)

/* Returns the CLF_VERSION of the library that is running. */
CLF_API guint clf_version (void);

#define CLF_MAX_SIZE 16384
#define CLF_MAX_PLANES 4
#define CLF_MAX_MEDIAN_RADIUS 127
#define CLF_MAX_MINMAX_RADIUS 255
#define CLF_MAX_BILATERAL_RADIUS 31
#define CLF_MAX_ITERATIONS 32
#define CLF_MAX_TILES 64
#define CLF_MAX_DENOISE_STRENGTH 4
#define CLF_MAX_DENOISE_SIGMA 65535

#define CLF_ERROR (clf_error_quark ())
CLF_API GQuark clf_error_quark (void);

typedef enum {
  CLF_ERROR_NO_DEVICE,
  CLF_ERROR_INVALID, /* A handle, a frame or a parameter is wrong. */
  CLF_ERROR_OPENCL, /* An allocation, a transfer or a launch failed. */
  /* The driver cannot build kernels that give the right answer. From then on
   * "auto" prefers every other device to this one. */
  CLF_ERROR_DRIVER,
  CLF_ERROR_CANCELLED, /* See clf_stream_set_flushing(). */
} ClfError;

/* Receives one warning, or one line of a report or a log. */
typedef void (*ClfMessageFunc) (const gchar *message, gpointer user_data);

/* Devices */

typedef struct ClfDevice ClfDevice;

typedef enum {
  CLF_DEVICE_GPU,
  CLF_DEVICE_CPU,
  CLF_DEVICE_ACCELERATOR
} ClfDeviceKind;

/* Only the library allocates this struct, so later versions may append to it.
 */
typedef struct {
  guint index;
  ClfDeviceKind kind;
  const gchar *name;
  const gchar *driver; /* its name and version */
  const gchar *problem; /* why the device cannot be used, or NULL */
} ClfDeviceDescription;

/* Returns a ClfDeviceDescription for each device. Free the array with
 * g_ptr_array_unref(). Having no device is an error, which says why. */
CLF_API GPtrArray *clf_device_enumerate (GError **error);

/* Returns one "index: name (kind)" line for each device, and a line for each
 * driver that offers none. Free the text with g_free(). */
CLF_API gchar *clf_device_list (GError **error);

/* `selector` is "auto" (or NULL), "gpu", "cpu", an index, a UUID or part of a
 * name, in any letter case. Everyone who opens a device shares its context. */
CLF_API ClfDevice *clf_device_open (const gchar *selector, GError **error);
CLF_API ClfDevice *clf_device_ref (ClfDevice *device);
CLF_API void clf_device_unref (ClfDevice *device);
CLF_API const gchar *clf_device_get_name (const ClfDevice *device);
CLF_API guint clf_device_get_index (const ClfDevice *device);

/* Returns the UUID by which other APIs know the device, in lower case with
 * hyphens, or NULL if the driver gives none. */
CLF_API const gchar *clf_device_get_uuid (const ClfDevice *device);

/* Tests every filter on small frames against its definition, and passes each
 * line of the report to `func`. This can take a minute or two. Builds that have
 * failed before, on any device, are tried again from then on. */
CLF_API gboolean clf_device_check (ClfDevice *device, ClfMessageFunc func,
    gpointer user_data, GError **error);

/* Buffers hold bytes that move between host and device only when they must.
 * Each side is allocated when it is first used. */

typedef struct ClfBuffer ClfBuffer;

/* The buffer keeps the device open. Its contents start as zeros. */
CLF_API ClfBuffer *clf_buffer_new (ClfDevice *device, gsize size);
CLF_API void clf_buffer_free (ClfBuffer *buffer);

/* Waits for the contents and returns them in pinned host memory, always at the
 * same address. Every successful map needs an unmap with the same `write`. */
CLF_API gpointer clf_buffer_map (ClfBuffer *buffer, gboolean write,
    GError **error);
CLF_API void clf_buffer_unmap (ClfBuffer *buffer, gboolean write);

/* Keeps a copy on the device, so that several filters share one upload. */
CLF_API gboolean clf_buffer_upload (ClfBuffer *buffer, GError **error);

/* Starts the download that the next map would wait for. */
CLF_API gboolean clf_buffer_prefetch (ClfBuffer *buffer, GError **error);

/* Declares the contents unwanted, so that the next map downloads nothing. */
CLF_API void clf_buffer_discard (ClfBuffer *buffer);

/* Returns whether a filter on `device` can read the buffer without an upload.
 */
CLF_API gboolean clf_buffer_is_on_device (ClfBuffer *buffer,
    const ClfDevice *device);

/* Another API can share its device memory with the filters. */

typedef enum {
  CLF_HANDLE_OPAQUE_FD, /* as CUDA and Vulkan export it */
} ClfHandleType;

CLF_API gboolean clf_device_can_import (const ClfDevice *device,
    ClfHandleType type);

/* Returns a buffer whose device side is the `size` bytes that `fd` stands for.
 * They must be on the same device. This takes over `fd`, also when it fails.
 *
 * The other API has the memory at first, and after each clf_buffer_hand_back().
 * Any other use of the buffer takes it, so the other API's work must be
 * complete by then. */
CLF_API ClfBuffer *clf_buffer_import (ClfDevice *device, ClfHandleType type,
    gint fd, gsize size, GError **error);

/* Waits until an imported buffer's contents are in the other API's memory, and
 * no filter uses it. */
CLF_API gboolean clf_buffer_hand_back (ClfBuffer *buffer, GError **error);

/* Frames */

typedef enum { CLF_SAMPLE_U8, CLF_SAMPLE_U16, CLF_SAMPLE_F32 } ClfSampleType;

typedef struct {
  ClfSampleType type;
  guint depth; /* significant bits, the rest being ignored; 0: all */
  guint shift; /* unused low bits */
  gboolean swapped; /* not in the host's byte order */
  gboolean limited_range; /* black is 16 and white 235, scaled to the depth */
  gboolean green_first; /* A Bayer mosaic is GRBG or GBRG. */
  guint64 reserved[2];
} ClfFormat;

typedef enum {
  CLF_ROLE_GRAY, /* Each site of a Bayer mosaic is gray too. */
  CLF_ROLE_LUMA,
  CLF_ROLE_CHROMA, /* A frame has two of these, alike in size and step. */
  CLF_ROLE_RGB, /* A frame has three, alike, in the order R, G, B. */
  CLF_ROLE_COPY, /* Alpha and filler pass unchanged. */
} ClfRole;

/* A plane is one component. Interleaved components are planes that overlap. */
typedef struct {
  gsize offset; /* bytes to the first sample */
  gssize stride; /* bytes from row to row; 0: no padding */
  guint width, height;
  guint step; /* samples from pixel to pixel, up to 4; 0: 1 */
  ClfRole role;
  guint log2_sub_x, log2_sub_y; /* subsampling */
  guint64 reserved[2];
} ClfPlane;

typedef struct {
  ClfBuffer *buffer; /* where the samples are; NULL: in `data` */
  gpointer data; /* host memory, which is only used during the call */
  gsize size; /* of `data`, in bytes */
  ClfFormat format;
  gboolean interlaced; /* Even and odd rows are filtered apart. */
  guint n_planes;
  ClfPlane planes[CLF_MAX_PLANES];
  guint64 reserved[4];
} ClfFrame;

/* A stream holds the scratch memory and the history of one sequence of frames.
 */

typedef struct ClfStream ClfStream;

/* The stream keeps the device open. */
CLF_API ClfStream *clf_stream_new (ClfDevice *device);
CLF_API void clf_stream_free (ClfStream *stream);

/* Forgets the frames seen so far, as after a seek. */
CLF_API void clf_stream_reset (ClfStream *stream);

/* A warning says that a filter gives the right result in a slower way. `func`
 * is called from within the filter's call, in place of g_warning(). */
CLF_API void clf_stream_set_warning_func (ClfStream *stream,
    ClfMessageFunc func, gpointer user_data);

/* The log says which algorithms and programs the stream runs, and how long each
 * build has taken. `func` is called from within the filter's call. The lines
 * also go to g_debug(), and their wording may change. */
CLF_API void clf_stream_set_log_func (ClfStream *stream, ClfMessageFunc func,
    gpointer user_data);

/* While a stream is flushing, a filter that would wait for a compiler fails
 * with CLF_ERROR_CANCELLED instead. Any thread may call this at any time. */
CLF_API void clf_stream_set_flushing (ClfStream *stream, gboolean flushing);

/* Call this once a frame to keep at most two frames queued on the device. */
CLF_API gboolean clf_stream_throttle (ClfStream *stream, GError **error);

/* Waits for the latest gray or luma noise sigma that clf_denoise() or an
 * automatic clf_bilateral() has measured, in sample units; 0 before that. */
CLF_API gboolean clf_stream_read_noise (ClfStream *stream, gdouble *sigma,
    GError **error);

/* Filters
 *
 * `src` and `dst` do not overlap and differ only in where their planes lie. A
 * `dst` in host memory is complete on return. A `dst` in a buffer is written
 * in the background, and its bytes outside the planes become unspecified. */

/* Copies the samples unchanged, which moves them to another layout. */
CLF_API gboolean clf_copy (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, GError **error);

typedef enum { CLF_SHAPE_BOX, CLF_SHAPE_CROSS, CLF_SHAPE_DISK } ClfShape;

typedef enum {
  CLF_BORDER_REPLICATE,
  CLF_BORDER_MIRROR,
  CLF_BORDER_CONSTANT
} ClfBorder;

/* Samples outside the range are holes, and so is every NaN. Only gray planes
 * can have a valid range. */
typedef struct {
  gboolean enabled;
  gdouble min, max; /* inclusive */
} ClfValidRange;

/* This radius reaches no neighbour along its axis. */
#define CLF_RADIUS_NONE G_MAXUINT

typedef struct {
  /* The radii count samples of a plane without subsampling. If both are 0, the
   * filter takes its default: 1, or twice the bilateral filter's sigma_space.
   * If only one is 0, the window is a row or a column. */
  guint radius_x, radius_y;
  ClfShape shape;
  ClfBorder border;
  gdouble border_value;
  gboolean luma_only;
  ClfValidRange valid;
  gboolean fill_holes;
  gboolean holes_only; /* Holes are filled, and nothing else changes. */
  /* Where less than this share of a window is valid, a hole is not filled and a
   * valid sample becomes one: 0 if that is a hole, or else NaN or the top code.
   */
  gdouble min_valid;
  guint64 reserved[5];
} ClfWindow;

/* This is the percentile 0, which picks a window's lowest sample. */
#define CLF_PERCENTILE_LOWEST (-1.0)

typedef struct {
  ClfWindow window;
  gdouble percentile; /* up to 100, to six decimals; 0: 50, the median */
  gdouble threshold; /* A sample this close to the result is kept. */
  gboolean isolated; /* It is also kept unless it stands out all alone. */
  guint64 reserved[5];
} ClfMedianParams;

CLF_API gboolean clf_median (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfMedianParams *params, GError **error);

typedef enum {
  CLF_MINMAX_MIN,
  CLF_MINMAX_MAX,
  CLF_MINMAX_RANGE,
  CLF_MINMAX_OPEN,
  CLF_MINMAX_CLOSE,
  CLF_MINMAX_TOPHAT,
  CLF_MINMAX_BLACKHAT,
  /* A sample within an edge joins the nearer side. The radius is the most
   * samples that an edge has within it. Colour frames have to be floats. */
  CLF_MINMAX_SNAP,
} ClfMinmaxMode;

typedef struct {
  ClfWindow window;
  ClfMinmaxMode mode;
  gdouble threshold; /* An edge to snap has a step higher than this. */
  guint64 reserved[5];
} ClfMinmaxParams;

CLF_API gboolean clf_minmax (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfMinmaxParams *params, GError **error);

/* Finds the minimum and the maximum in one pass. Each goes to memory of its
 * own. */
CLF_API gboolean clf_extrema (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *min, const ClfFrame *max, const ClfWindow *window,
    GError **error);

typedef struct {
  ClfWindow window;
  gdouble sigma_space; /* pixels; 0: 2 */
  gdouble sigma_range; /* sample units; 0: follow the measured noise */
  guint iterations; /* 0: 1 */
  guint64 reserved[6];
} ClfBilateralParams;

/* This filter takes infinities for holes too. */
CLF_API gboolean clf_bilateral (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfBilateralParams *params, GError **error);

typedef enum { CLF_HISTEQ_GLOBAL, CLF_HISTEQ_CLAHE } ClfHisteqMethod;

typedef enum { CLF_MAPPING_STRETCH, CLF_MAPPING_CDF } ClfMapping;

typedef enum { CLF_CHROMA_KEEP, CLF_CHROMA_SCALE } ClfChroma;

/* These are the transfer functions of BT.2100. */
typedef enum { CLF_HDR_NONE, CLF_HDR_PQ, CLF_HDR_HLG } ClfHdr;

typedef struct {
  guint x, y, width, height; /* A size of 0 reaches to the frame's edge. */
} ClfRegion;

/* This clip limit lets a bin hold any count. */
#define CLF_CLIP_LIMIT_NONE (-1.0)

typedef struct {
  ClfHisteqMethod method;
  ClfMapping mapping;
  gdouble clip_limit; /* in mean bins; 0: 2 for CLAHE, and otherwise none */
  guint tiles_x, tiles_y; /* 0: 8 */
  gdouble input_weight; /* 0 to 1: the share of the input in the output */
  gdouble history_weight; /* 0 to 1: the share of the previous mapping */
  ClfRegion region;
  ClfValidRange valid;
  gdouble linearity; /* 0 to 1: the share of a plain stretch in the mapping */
  ClfChroma chroma; /* Scaling keeps hue and saturation as luma changes. */
  gdouble keep_lit; /* 0 to 1: how far a lit subject is left as it is */
  ClfHdr hdr; /* The output reaches reference white, and highlights stay. */
  guint32 reserved[9];
} ClfHisteqParams;

/* With a history weight, a shift of the whole scene is followed at once, and so
 * is a change that the previous mapping would wash out. Scaling chroma needs
 * integer samples.
 *
 * Floats are equalised in 65,536 levels from 0 to 1, or across the valid range
 * where that is finite. A range that reaches FLT_MAX is open: the levels then
 * span its part of 0 to 1, and having no such part is an error. */
CLF_API gboolean clf_histeq (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfHisteqParams *params, GError **error);

typedef enum {
  CLF_DENOISE_AUTO, /* the best on a discrete GPU, and otherwise the fast one */
  CLF_DENOISE_FAST,
  CLF_DENOISE_BEST,
} ClfDenoiseQuality;

/* This strength removes nothing. */
#define CLF_STRENGTH_NONE (-1.0)

typedef struct {
  gdouble strength; /* scales the noise; 0: 1 */
  gdouble sigma; /* of white noise, in sample units; 0: measure the noise */
  ClfValidRange valid; /* With this, samples are averaged only over time. */
  ClfDenoiseQuality quality;
  gdouble chroma_strength; /* for the noise in colours; 0: as `strength` */
  guint64 reserved[6];
} ClfDenoiseParams;

/* This filter takes integer samples only. */
CLF_API gboolean clf_denoise (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfDenoiseParams *params, GError **error);

typedef struct {
  gboolean keep_stripes; /* The columns' offsets are not removed. */
  gboolean keep_defects; /* Hot and dead pixels and stuck columns are not. */
  guint64 reserved[7];
} ClfFixedPatternParams;

/* Removes what the sensor adds to every frame, which it finds in the frames of
 * this stream. It takes integer samples only, and leaves chroma unchanged. */
CLF_API gboolean clf_fixed_pattern (ClfStream *stream, const ClfFrame *src,
    const ClfFrame *dst, const ClfFixedPatternParams *params, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfDevice, clf_device_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfBuffer, clf_buffer_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ClfStream, clf_stream_free)

G_END_DECLS
