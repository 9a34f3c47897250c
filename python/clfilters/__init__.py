# SPDX-License-Identifier: LGPL-2.1-or-later
"""Median, min/max, bilateral, equalising and denoising filters on OpenCL.

An image is a NumPy array or a DeviceArray of uint8, uint16 or float32, with the
shape (height, width) or (height, width, channels). Each filter returns `out`, or
else a new array like its image. `device` is "auto", "gpu", "cpu", an index, a UUID
or part of a name. `clfilters.settings` lists the other keywords and their defaults.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from numpy.typing import NDArray

try:
    from ._native import VERSION as __version__
except ImportError as error:
    raise ImportError(
        f"{error}\nclfilters needs GLib, the OpenCL loader and a driver. On Debian and "
        "Ubuntu, install libglib2.0-0, ocl-icd-libopencl1, and your GPU's driver or "
        "pocl-opencl-icd to run on the CPU"
    ) from error

from . import _native, _streams
from ._arrays import DeviceArray, check_array, run, run_on_device
from .settings import (
    BilateralSettings,
    DenoiserSettings,
    FixedPatternSettings,
    HisteqSettings,
    MedianSettings,
    MinmaxSettings,
    WindowSettings,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Denoiser",
    "DeviceArray",
    "FixedPattern",
    "__version__",
    "bilateral",
    "device_name",
    "devices",
    "extrema",
    "histeq",
    "median",
    "minmax",
    "upload",
]

_Image = TypeVar("_Image", NDArray[Any], DeviceArray)
_Settings = TypeVar("_Settings", DenoiserSettings, FixedPatternSettings)


def median(
    image: _Image,
    *,
    out: _Image | None = None,
    device: str | int | None = None,
    **settings: Unpack[MedianSettings],
) -> _Image:
    """Takes the exact median, or another `percentile`, of each sample's window.

    The window is 2 * `radius` + 1 pixels across, and 3x3 by default.
    """
    return run_on_device(device, _native.FILTER_MEDIAN, settings, image, [out])[0]


def minmax(
    image: _Image,
    *,
    out: _Image | None = None,
    device: str | int | None = None,
    **settings: Unpack[MinmaxSettings],
) -> _Image:
    """Takes the minimum of each sample's window, or what `mode` says.

    The modes are "min", "max", "range", "open", "close", "tophat", "blackhat" and
    "snap", which puts the flying pixels of a depth map on a surface.
    """
    return run_on_device(device, _native.FILTER_MINMAX, settings, image, [out])[0]


def extrema(
    image: _Image,
    *,
    out: tuple[_Image, _Image] | None = None,
    device: str | int | None = None,
    **settings: Unpack[WindowSettings],
) -> tuple[_Image, _Image]:
    """Returns the minimum and the maximum of each sample's window, from one pass."""
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise TypeError("out must be a pair of arrays, for the minimum and the maximum")
    outs = out or (None, None)
    low, high = run_on_device(device, _native.FILTER_EXTREMA, settings, image, outs)
    return low, high


def bilateral(
    image: _Image,
    *,
    out: _Image | None = None,
    device: str | int | None = None,
    **settings: Unpack[BilateralSettings],
) -> _Image:
    """Smooths over `sigma_space` pixels, and keeps steps well above `sigma_range`.

    By default `sigma_range` follows the noise that is measured in the image.
    """
    return run_on_device(device, _native.FILTER_BILATERAL, settings, image, [out])[0]


def histeq(
    image: _Image,
    *,
    out: _Image | None = None,
    device: str | int | None = None,
    **settings: Unpack[HisteqSettings],
) -> _Image:
    """Equalises the histogram, of the whole image or with `method="clahe"` by tiles."""
    return run_on_device(device, _native.FILTER_HISTEQ, settings, image, [out])[0]


class _CameraFilter(Generic[_Settings]):
    """Filters one camera's frames of uint8 or uint16, with the help of earlier ones."""

    def __init__(self, kind: int, device: str | int, settings: _Settings) -> None:
        _native.check_settings(kind, settings)
        self.settings: _Settings = settings
        self._kind = kind
        self._stream = _native.open_stream(str(device))

    def __call__(self, frame: _Image, *, out: _Image | None = None) -> _Image:
        return run(self._stream, self._kind, self.settings, frame, [out])[0]

    def reset(self) -> None:
        """Forgets the frames seen so far, as after a seek."""
        _native.reset(self._stream)


class FixedPattern(_CameraFilter[FixedPatternSettings]):
    """Removes one sensor's column stripes, stuck columns, and hot and dead pixels.

    Call it with each frame of uint8 or uint16 in turn. A change to the dictionary
    `settings` takes effect on the next frame.
    """

    def __init__(
        self, *, device: str | int = "auto", **settings: Unpack[FixedPatternSettings]
    ) -> None:
        super().__init__(_native.FILTER_FIXED_PATTERN, device, settings)


class Denoiser(_CameraFilter[DenoiserSettings]):
    """Denoises one camera's frames of uint8 or uint16, with the help of earlier ones.

    Call it with each frame in turn. A change to the dictionary `settings` takes
    effect on the next frame.
    """

    def __init__(
        self, *, device: str | int = "auto", **settings: Unpack[DenoiserSettings]
    ) -> None:
        super().__init__(_native.FILTER_DENOISE, device, settings)

    @property
    def noise(self) -> float:
        """The sigma of the latest frame's noise, in sample units."""
        return _native.read_noise(self._stream)


def upload(
    image: NDArray[Any],
    *,
    out: DeviceArray | None = None,
    device: str | int | None = None,
) -> DeviceArray:
    """Copies an image to a device, where the results of filtering it then stay."""
    if out is None:
        check_array(image, "The image")
        device = "auto" if device is None else device
        stream = _streams.take(device)
        out = DeviceArray(stream, image.shape, image.dtype)
        _streams.give_back(device, stream)
    run_on_device(device, _native.FILTER_COPY, {}, image, [out])
    return out


def devices() -> list[str]:
    """Returns a line for each device, and one for each driver that offers none."""
    return _native.list_devices().splitlines()


def device_name(device: str | int = "auto") -> str:
    """Returns the name of the device that `device` selects."""
    stream = _streams.take(device)
    _streams.give_back(device, stream)
    return _native.get_device(stream)[1]
