# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls the denoiser's scalar definition, which the build makes into a module."""

import ctypes
from pathlib import Path

import numpy as np

MODULE = Path(__file__).parents[1] / "build/fitting/libdenoise-reference.so"


class Picture(ctypes.Structure):
    _fields_ = [
        ("samples", ctypes.c_void_p),
        ("width", ctypes.c_int),
        ("height", ctypes.c_int),
    ]

    @classmethod
    def of(cls, samples: np.ndarray) -> "Picture":
        assert samples.dtype == "f4" and samples.flags.c_contiguous
        return cls(samples.ctypes.data, samples.shape[1], samples.shape[0])


def find_motion(
    module: ctypes.CDLL, frames: np.ndarray, past: np.ndarray
) -> np.ndarray:
    """Returns the vectors of each frame, which is matched with the one before it in
    `past`."""
    count, height, width = frames.shape
    vectors = np.zeros((count, height // 8, width // 8, 2), "f4")
    for t in range(1, count):
        vectors[t] = vectors[t - 1]
        module.clf_reference_motion(
            ctypes.byref(Picture.of(frames[t])),
            ctypes.byref(Picture.of(past[t - 1])),
            ctypes.c_void_p(vectors[t].ctypes.data),
        )
    return vectors
