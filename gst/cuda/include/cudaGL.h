/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GStreamer's CUDA headers include this file too; see cuda.h. */

#pragma once

typedef int CUGLDeviceList;
