# SPDX-License-Identifier: LGPL-2.1-or-later
"""NVIDIA's NPP through ctypes, so that nothing has to be built against it."""

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case

BORDER_REPLICATE = 2
HOST_TO_DEVICE = 1
DEVICE_TO_HOST = 2
ELEMENTS = ("medianfilter", "minmaxfilter", "extrema", "bilateral")
TYPES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}
# The peers' medians take seconds beyond this.
MAX_MEDIAN_RADIUS = 15
# These are StreamContext's fields, by their cudaDeviceAttr.
ATTRIBUTES = {
    "units": 16,
    "unit": 39,
    "block": 1,
    "shared": 8,
    "major": 75,
    "minor": 76,
}


class Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("units", c_int),
        ("unit", c_int),
        ("block", c_int),
        ("shared", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("flags", c_uint),
        ("reserved", c_int),
    )


def succeed(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA or NPP returned {status}")


class Npp:
    name = "NPP"

    def __init__(self) -> None:
        home = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64"
        self.cuda = ctypes.CDLL(str(home / "libcudart.so"))
        core = ctypes.CDLL(str(home / "libnppc.so"), ctypes.RTLD_GLOBAL)
        self.filters = ctypes.CDLL(str(home / "libnppif.so"))
        core.nppGetLibVersion.restype = ctypes.POINTER(Pair)
        version = core.nppGetLibVersion().contents
        self.version = f"{version.x}.{version.y}"
        self.allocations: list[c_void_p] = []
        self.context = StreamContext()
        for field, attribute in ATTRIBUTES.items():
            value = c_int()
            succeed(self.cuda.cudaDeviceGetAttribute(byref(value), attribute, 0))
            setattr(self.context, field, value.value)

    def finish(self) -> None:
        succeed(self.cuda.cudaDeviceSynchronize())

    def allocate(self, size: int) -> c_void_p:
        pointer = c_void_p()
        succeed(self.cuda.cudaMalloc(byref(pointer), c_size_t(max(size, 1))))
        self.allocations.append(pointer)
        return pointer

    def upload(self, frame: np.ndarray, rx: int, ry: int) -> tuple[c_void_p, int]:
        """Pads the frame, since most NPP filters read beyond it."""
        across = -(-rx // 128) * 128
        widths = [(ry, ry), (across, across), (0, 0)][: frame.ndim]
        padded = np.pad(frame, widths, mode="edge")
        base = self.allocate(padded.nbytes)
        host = c_void_p(padded.ctypes.data)
        size = c_size_t(padded.nbytes)
        succeed(self.cuda.cudaMemcpy(base, host, size, HOST_TO_DEVICE))
        start = ry * padded.strides[0] + across * padded.strides[1]
        return c_void_p((base.value or 0) + start), padded.strides[0]

    def output(self) -> np.ndarray:
        result = np.empty_like(self.frame)
        host, size = c_void_p(result.ctypes.data), c_size_t(result.nbytes)
        succeed(self.cuda.cudaMemcpy(host, self.dst, size, DEVICE_TO_HOST))
        return result

    def prepare(self, case: Case, frame: np.ndarray) -> Callable[[], object] | None:
        if case.text("shape", "box") != "box" or case.element not in ELEMENTS:
            return None
        while self.allocations:
            self.cuda.cudaFree(self.allocations.pop())
        channels = frame.shape[2] if frame.ndim > 2 else 1
        suffix = f"_{TYPES[frame.dtype.name]}_C{channels}R_Ctx"
        size, mask, anchor = Pair(*case.size), Pair(*case.window), Pair(*case.radii)
        src = self.upload(frame, *case.radii)
        self.frame = frame
        self.dst: c_void_p = self.allocate(frame.nbytes)
        dst = (self.dst, frame.strides[0])
        arguments: tuple[Any, ...] = (*src, *dst, size, mask, anchor)

        if case.element == "medianfilter" and case.radii[0] <= MAX_MEDIAN_RADIUS:
            name, needed = "nppiFilterMedian", c_uint()
            query = self.filters[f"{name}GetBufferSize{suffix}"]
            succeed(query(size, mask, byref(needed), self.context))
            arguments += (self.allocate(needed.value),)
        elif case.element in ("minmaxfilter", "extrema"):
            name = "nppiFilterMax"
        elif case.element == "bilateral" and channels < 4:
            name = "nppiFilterBilateralGaussBorder"
            arguments = (*src, size, Pair(), *dst, size, case.radii[0], 1)
            arguments += (*(c_float(s**2) for s in case.sigmas), BORDER_REPLICATE)
        else:
            return None
        function = self.filters[name + suffix]
        return lambda: succeed(function(*arguments, self.context))
