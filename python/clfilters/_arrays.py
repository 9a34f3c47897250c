# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks a call's arrays, and copies those that the library cannot use as they are."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native, _streams

# This is the library's longest stride. It also keeps a view within its 4 GiB.
_MAX_VIEW_SPAN = 2**30 - 1

_Result = TypeVar("_Result")


class DeviceArray:
    """An image in a device's memory. `upload` makes one, and so do filters of one."""

    def __init__(
        self, stream: _native.Stream, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> None:
        self._shape, self._dtype = shape, dtype
        self._device = _native.get_device(stream)[0]
        self._buffer = _native.new_buffer(stream, math.prod(shape) * dtype.itemsize)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def device(self) -> int:
        """The index of the device that holds the image."""
        return self._device

    def download(self, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Waits for the image, and returns it as a NumPy array."""
        out = np.empty(self._shape, self._dtype) if out is None else out
        run_on_device(None, _native.FILTER_COPY, {}, self, [out])
        return out

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        if copy is False:
            raise ValueError("A DeviceArray has to be copied to become a NumPy array")
        return np.asarray(self.download(), dtype)

    def __repr__(self) -> str:
        return f"<DeviceArray {self.shape} of {self.dtype} on device {self.device}>"


def check_array(array: object, name: str) -> None:
    if type(array) is np.ndarray:
        return
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(
            f"{name} is a masked array, whose mask would be ignored. Use its filled() "
            "with NaN, or with a value outside valid_min and valid_max"
        )
    if not isinstance(array, np.ndarray | DeviceArray):
        raise TypeError(
            f"{name} is of type {type(array).__name__}, but must be a NumPy array "
            "or a DeviceArray"
        )


def _geometry(image: Any) -> tuple[int, int, int, int, bool]:
    check_array(image, "The image")
    shape, dtype = image.shape, image.dtype
    if dtype.char not in "BHf":
        raise TypeError(
            f"The image's dtype is {dtype}, but must be uint8, uint16 or float32"
        )
    if len(shape) == 2:
        return shape[0], shape[1], 1, dtype.itemsize, not dtype.isnative
    if len(shape) == 3 and shape[2] in (1, 3, 4):
        return shape[0], shape[1], shape[2], dtype.itemsize, not dtype.isnative
    raise ValueError(
        f"The image's shape is {shape}, but must be (height, width) or "
        "(height, width, channels) with 1, 3 or 4 channels"
    )


def _readable(image: NDArray[Any]) -> NDArray[Any]:
    """Returns the image if each of its rows is contiguous, and otherwise a copy."""
    if image.flags.c_contiguous:
        return image
    row, stride = image[0], abs(image.strides[0])
    if row.flags.c_contiguous and row.nbytes <= stride <= _MAX_VIEW_SPAN / len(image):
        return image
    return np.ascontiguousarray(image)


def _check_out(out: Any, image: Any) -> None:
    check_array(out, "out")
    if out.dtype.char != image.dtype.char:
        raise TypeError(f"out has the dtype {out.dtype}, but the image {image.dtype}")
    if out.shape != image.shape:
        raise ValueError(f"out has the shape {out.shape}, but the image {image.shape}")
    if isinstance(out, DeviceArray):
        if out.dtype != image.dtype:
            raise TypeError("out is a DeviceArray in another byte order than the image")
    elif not out.flags.writeable:
        raise ValueError("out is read-only")


def _overlap(a: Any, b: Any) -> bool:
    if isinstance(a, DeviceArray) or isinstance(b, DeviceArray):
        return a is b
    return np.may_share_memory(a, b)


def _target(stream: _native.Stream, image: Any, out: Any) -> Any:
    """Returns `out` if the library can write to it, and otherwise a new array."""
    if out is not None:
        _check_out(out, image)
        # The library may read and write back what lies between a crop's rows.
        # That would undo the work of a thread that fills the crop next to it.
        is_whole = isinstance(out, DeviceArray) or out.flags.c_contiguous
        if is_whole and out.dtype == image.dtype and not _overlap(image, out):
            return out
    if isinstance(image if out is None else out, DeviceArray):
        return DeviceArray(stream, image.shape, image.dtype)
    return np.empty(image.shape, image.dtype)


def _memory(array: Any) -> object:
    return array._buffer if isinstance(array, DeviceArray) else array


def run(
    stream: _native.Stream,
    kind: int,
    settings: Mapping[str, object],
    image: Any,
    outs: Sequence[_Result | None],
) -> list[_Result]:
    """Returns the filter's results: each of `outs`, or a new array for a None."""
    geometry = _geometry(image)
    if not isinstance(image, DeviceArray):
        image = _readable(image)
    results: list[Any] = [_target(stream, image, out) for out in outs]
    _native.run(
        stream, kind, settings, geometry, _memory(image), *map(_memory, results)
    )

    for place, out in enumerate(outs):
        if out is None or out is results[place]:
            continue
        if isinstance(out, DeviceArray):
            memory = results[place]._buffer, out._buffer
            _native.run(stream, _native.FILTER_COPY, {}, geometry, *memory)
        elif isinstance(out, np.ndarray):
            np.copyto(out, results[place])
        results[place] = out
    return results


def run_on_device(
    device: str | int | None,
    kind: int,
    settings: Mapping[str, object],
    image: Any,
    outs: Sequence[_Result | None],
) -> list[_Result]:
    """Does the same on an idle stream. With no device, it goes where the arrays are."""
    if device is None:
        holder = outs[0] if isinstance(outs[0], DeviceArray) else image
        device = holder.device if isinstance(holder, DeviceArray) else "auto"
    stream = _streams.take(device)
    try:
        results = run(stream, kind, settings, image, outs)
    except (TypeError, ValueError):
        _streams.give_back(device, stream)
        raise
    # After any other error the stream is dropped, so that "auto" chooses again.
    _streams.give_back(device, stream)
    return results
