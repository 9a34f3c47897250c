/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer's CUDA headers include the CUDA toolkit's cuda.h. This file stands
 * in for it, so that building needs no toolkit. */

#pragma once

#include <stdint.h>

#define CUDAAPI

/* The plugin uses these, whose values and layouts are the driver's ABI. */

#define CUDA_SUCCESS 0
#define CUDA_ERROR_NOT_READY 600
#define CU_STREAM_DEFAULT 0
#define CU_EVENT_DISABLE_TIMING 2
#define CU_MEM_ALLOCATION_TYPE_PINNED 1
#define CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR 1
#define CU_MEM_LOCATION_TYPE_DEVICE 1
#define CU_MEM_ACCESS_FLAGS_PROT_READWRITE 3
#define CU_MEM_ALLOC_GRANULARITY_MINIMUM 0

typedef int CUresult, CUdevice;
typedef uintptr_t CUdeviceptr;
typedef unsigned long long CUmemGenericAllocationHandle;
typedef void *CUcontext, *CUstream, *CUevent;

typedef struct {
  unsigned char bytes[16];
} CUuuid;

typedef struct {
  int type, id;
} CUmemLocation;

typedef struct {
  int type, requestedHandleTypes;
  CUmemLocation location;
  void *win32HandleMetaData;
  unsigned char allocFlags[8];
} CUmemAllocationProp;

typedef struct {
  CUmemLocation location;
  int flags;
} CUmemAccessDesc;

/* GStreamer names the rest only in declarations that the plugin does not use.
 */

typedef int CUdevice_attribute, CUfilter_mode, CUgraphicsMapResourceFlags,
    CUgraphicsRegisterFlags, CUlimit, CUmemAllocationGranularity_flags,
    CUmemAllocationHandleType, CUmemPool_attribute;
typedef unsigned long long CUtexObject;
typedef void *CUarray, *CUexternalMemory, *CUexternalSemaphore, *CUfunction,
    *CUgraphicsResource, *CUmemoryPool, *CUmipmappedArray, *CUmodule;
typedef struct CUopaque CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC, CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC,
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC, CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS,
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, CUDA_MEMCPY2D, CUDA_RESOURCE_DESC,
    CUDA_RESOURCE_VIEW_DESC, CUDA_TEXTURE_DESC, CUipcEventHandle,
    CUipcMemHandle, CUmemPoolProps;
