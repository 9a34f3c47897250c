/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Loads the functions of NVIDIA's driver that GStreamer 1.22 does not wrap. */

#pragma once

#include <gst/video/video.h>

/* From this version on, CUDA memory names the stream that works on it. */
#define GST_CLF_CUDA_HAS_STREAMS GST_CHECK_VERSION (1, 24, 0)
/* From this version on, it can be of a kind that OpenCL imports. */
#define GST_CLF_CUDA_CAN_EXPORT GST_CHECK_VERSION (1, 24, 0)

/* GStreamer's development branch no longer has these include each other. */
#include <gst/cuda/cuda-gst.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudacontext.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>
#if GST_CLF_CUDA_HAS_STREAMS
#include <gst/cuda/gstcudastream.h>
#endif

#include "clfilters.h"

/* clang-format off */
#define GST_CLF_CUDA_FUNCTIONS(F) \
  F (cuDeviceGetUuid, CUuuid *, CUdevice) \
  F (cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *, int) \
  F (cuMemCreate, CUmemGenericAllocationHandle *, size_t, \
      const CUmemAllocationProp *, guint64) \
  F (cuMemRelease, CUmemGenericAllocationHandle) \
  F (cuMemExportToShareableHandle, void *, CUmemGenericAllocationHandle, int, \
      guint64) \
  F (cuMemAddressReserve, CUdeviceptr *, size_t, size_t, CUdeviceptr, guint64) \
  F (cuMemAddressFree, CUdeviceptr, size_t) \
  F (cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, \
      guint64) \
  F (cuMemUnmap, CUdeviceptr, size_t) \
  F (cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t) \
  F (cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream) \
  F (cuStreamQuery, CUstream) \
  F (cuEventCreate, CUevent *, guint) \
  F (cuEventDestroy_v2, CUevent) \
  F (cuEventRecord, CUevent, CUstream) \
  F (cuEventQuery, CUevent)

typedef struct {
#define DECLARE(name, ...) CUresult (*name) (__VA_ARGS__);
  GST_CLF_CUDA_FUNCTIONS (DECLARE)
#undef DECLARE
} GstClfCudaDriver;
/* clang-format on */

/* Returns NULL if the driver is missing or too old, or if GStreamer's CUDA
 * library differs from the one that the plugin was built for. */
const GstClfCudaDriver *gst_clf_cuda_driver (void);

/* Sets `error` to "Could not <action>: <reason>" unless `result` is success. */
gboolean gst_clf_cuda_check (CUresult result, const gchar *action,
    GError **error);

/* Returns CUDA's number for the GPU of a context. */
gint gst_clf_cuda_ordinal_of_context (GstCudaContext *context);

/* Describes memory that OpenCL can import, on the GPU of a context. */
CUmemAllocationProp gst_clf_cuda_exportable (GstCudaContext *context);

/* Returns CUDA's number for an OpenCL device, or -1 if CUDA does not see it. */
gint gst_clf_cuda_ordinal_of_device (const ClfDevice *device);

/* Returns a GPU's UUID as clf_device_get_uuid() writes it, or NULL. Free it
 * with g_free(). */
gchar *gst_clf_cuda_uuid (gint ordinal);
