# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks and times the other implementations, on the same frames as ours."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import expected
import numpy as np
from cases import CLAHE_CLIP_LIMIT, CLAHE_TILES, FULL_SIZE, Case
from npp import MAX_MEDIAN_RADIUS, Npp

Call = Callable[[], object]

# The peers take these formats, each with its sample type and channels.
FORMATS = {
    "GRAY8": ("u1", ()),
    "GRAY16_LE": ("<u2", ()),
    "F32": ("f4", ()),
    "BGR": ("u1", (3,)),
    "RGBA": ("u1", (4,)),
}


class Peer(Protocol):
    name: str
    version: str

    def prepare(self, case: Case, frame: np.ndarray) -> Call | None:
        """Returns a call that queues the case once, or None if it cannot."""

    def finish(self) -> None: ...

    def output(self) -> np.ndarray:
        """Returns what the latest call has made, once it is finished."""


@dataclass
class Result:
    microseconds: float
    is_right: bool


class CuPy:
    name = "CuPy"

    def __init__(self) -> None:
        import cupy
        from cupyx.scipy import ndimage

        self.cupy, self.ndimage = cupy, ndimage
        self.version: str = cupy.__version__

    def finish(self) -> None:
        self.cupy.cuda.Device().synchronize()

    def output(self) -> np.ndarray:
        return self.cupy.asnumpy(self.dst)

    def prepare(self, case: Case, frame: np.ndarray) -> Call | None:
        if case.element == "medianfilter" and case.radii[0] <= 7:
            function = self.ndimage.median_filter
        elif case.element in ("minmaxfilter", "extrema"):
            function = self.ndimage.maximum_filter
        else:
            return None
        if frame.ndim > 2 or case.text("shape", "box") != "box":
            return None
        src = self.cupy.asarray(frame)
        dst = self.cupy.empty_like(src)
        self.dst: Any = dst
        return lambda: function(src, case.window[::-1], output=dst, mode="nearest")


class CvCuda:
    name = "CV-CUDA"
    HELD_CALLS = 50
    HOLD_MICROSECONDS = 10_000
    HOLD = """extern "C" __global__ void hold (int microseconds) {
        for (int i = 0; i < microseconds / 100; i++) __nanosleep (100000);
    }"""

    def __init__(self) -> None:
        import cupy
        import cvcuda

        self.cupy, self.cv = cupy, cvcuda
        self.version: str = cvcuda.__version__
        self.stream = cvcuda.Stream()
        self.hold = cupy.RawKernel(self.HOLD, "hold")

    def finish(self) -> None:
        self.stream.sync()

    def output(self) -> np.ndarray:
        return self.cupy.asnumpy(self.dst)

    def time_held(self, call: Call) -> float:
        """Returns the microseconds of a call without Python's, which exceed those
        of the shortest kernels. The stream is held up while the calls are queued."""
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        with self.cupy.cuda.ExternalStream(self.stream.handle):
            self.hold((1,), (1,), (np.int32(self.HOLD_MICROSECONDS),))
            start.record()
            for _ in range(self.HELD_CALLS):
                call()
            end.record()
        end.synchronize()
        return self.cupy.cuda.get_elapsed_time(start, end) * 1e3 / self.HELD_CALLS

    def choose(self, case: Case, frame: np.ndarray) -> tuple[Any, ...] | None:
        """Returns a function, and its arguments after the two tensors."""
        cv = self.cv
        # Like OpenCV's, its bilateral window is a smaller disk than ours.
        if case.element == "bilateral" and case.text("shape", "box") == "disk":
            function = partial(cv.bilateral_filter_into, border=cv.Border.REPLICATE)
            return function, case.window[0], *case.sigmas
        if case.text("shape", "box") != "box":
            return None
        if case.element == "medianfilter" and case.radii[0] <= MAX_MEDIAN_RADIUS:
            return cv.median_blur_into, case.window
        if case.element in ("minmaxfilter", "extrema"):
            function = partial(cv.morphology_into, border=cv.Border.REPLICATE)
            return function, cv.MorphologyType.DILATE, case.window, case.radii
        if case.element != "histeq" or frame.ndim > 2 or frame.dtype != np.uint8:
            return None
        if case.text("method", "global") == "clahe":
            return cv.clahe_into, CLAHE_CLIP_LIMIT, (CLAHE_TILES, CLAHE_TILES)
        return (cv.histogrameq_into,)

    def prepare(self, case: Case, frame: np.ndarray) -> Call | None:
        choice = self.choose(case, frame)
        if not choice:
            return None
        function, *arguments = choice
        arrays = [self.cupy.asarray(np.atleast_3d(frame)) for _ in range(2)]
        tensors = [self.cv.as_tensor(array, "HWC") for array in arrays]
        self.dst: Any = arrays[0]
        self.cupy.cuda.Device().synchronize()
        return partial(function, *tensors, *arguments, stream=self.stream)


class OpenCV:
    name = "OpenCV"

    def __init__(self, on_gpu: bool) -> None:
        import cv2

        self.cv: Any = cv2
        self.on_gpu = on_gpu
        self.cv.ocl.setUseOpenCL(on_gpu)
        if on_gpu and not self.cv.ocl.useOpenCL():
            raise RuntimeError("it has no OpenCL")
        place = self.cv.ocl.Device.getDefault().name() if on_gpu else "the CPU"
        self.version = f"{self.cv.__version__} on {place}"

    def finish(self) -> None:
        if self.on_gpu:
            self.cv.ocl.finish()

    def output(self) -> np.ndarray:
        return self.dst.get() if self.on_gpu else self.dst

    def prepare(self, case: Case, frame: np.ndarray) -> Call | None:
        cv, is_bytes = self.cv, frame.dtype == np.uint8
        src, dst = (cv.UMat(a) if self.on_gpu else a for a in (frame, frame.copy()))
        self.dst: Any = dst
        width, height = case.window
        # Its bilateral window is always a disk, and a smaller one than ours.
        if case.element == "bilateral" and case.text("shape", "box") == "disk":
            return lambda: cv.bilateralFilter(src, width, *case.sigmas, dst)
        if case.text("shape", "box") != "box":
            return None
        if case.element == "medianfilter":
            supported = width == height and (width <= 5 or is_bytes and not self.on_gpu)
            return (lambda: cv.medianBlur(src, width, dst)) if supported else None
        if case.element in ("minmaxfilter", "extrema"):
            box = np.ones((height, width), np.uint8)
            return lambda: cv.dilate(src, box, dst)
        if case.element != "histeq" or frame.ndim > 2:
            return None
        if case.text("method", "global") == "clahe":
            clahe = cv.createCLAHE(CLAHE_CLIP_LIMIT, (CLAHE_TILES, CLAHE_TILES))
            return lambda: clahe.apply(src, dst)
        return (lambda: cv.equalizeHist(src, dst)) if is_bytes else None


def installed(on_gpu: bool) -> list[Peer]:
    makers: list[Callable[[], Peer]] = [Npp, CvCuda, CuPy] if on_gpu else []
    peers = []
    for make in [*makers, lambda: OpenCV(on_gpu)]:
        try:
            peers.append(make())
        except (ImportError, OSError, RuntimeError) as error:
            print(f"A peer is left out: {error}", file=sys.stderr)
    return peers


def tool_versions() -> list[str]:
    """Names the peers that run on a CPU outside Python."""
    commands = {"FFmpeg": ["ffmpeg", "-version"]}
    commands["videomedian of GStreamer"] = ["gst-inspect-1.0", "--version"]
    return [
        f"{name} {subprocess.check_output(command, text=True).split()[2]}"
        for name, command in commands.items()
        if shutil.which(command[0])
    ]


def takes(case: Case) -> bool:
    """No peer has the format of a YUV frame, measures noise, or snaps."""
    is_automatic = case.element == "bilateral" and "sigma-range" not in case.properties
    snaps = case.text("mode", "") == "snap"
    return case.format in FORMATS and not is_automatic and not snaps


def warm_up(rivals: list[Peer], chosen: list[Case]) -> None:
    """Has the peers compile their kernels, by running each case on a small frame."""
    for peer, case in product(rivals, chosen):
        if takes(case):
            sample, channels = FORMATS[case.format]
            small = np.zeros((256, 256, *channels), sample)
            # measure() will meet the same failure, and report it.
            with suppress(Exception):
                if call := peer.prepare(case.at("256x256"), small):
                    call()
                    peer.finish()


def time_queued(call: Call, finish: Call, budget: float) -> float:
    """Returns the microseconds of a call, timed as bench-filters does."""
    times, calls = [], 1
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        finish()
        times.append((time.perf_counter() - start) / calls)
        # The first call may compile. After it, one that fills the budget is enough.
        if len(times) == 2 and times[1] > budget:
            return times[1] * 1e6
        calls = min(max(int(budget / 3 / times[-1]), 1), 2000)
    return min(times[2:]) * 1e6


def load_frame(case: Case, frames: Path) -> np.ndarray:
    sample, channels = FORMATS[case.format]
    frame = np.fromfile(frames / case.frame_file, sample)
    return frame.reshape(*case.size[::-1], *channels)


def time_peer(peer: Peer, call: Call, budget: float) -> float:
    queued = time_queued(call, peer.finish, budget)
    if isinstance(peer, CvCuda) and queued < peer.HOLD_MICROSECONDS / peer.HELD_CALLS:
        return min(queued, *(peer.time_held(call) for _ in range(3)))
    return queued


def measure(
    rivals: list[Peer], case: Case, frame: np.ndarray, budget: float
) -> dict[str, Result]:
    """Returns a result for each peer that has the case."""
    results, wanted = {}, None
    for peer in rivals:
        try:
            call = peer.prepare(case, frame) if takes(case) else None
            if not call:
                continue
            microseconds, output = time_peer(peer, call, budget), peer.output()
        # Each peer has exceptions of its own, and one must not end a long run.
        except Exception as error:
            print(f"{peer.name} fails on {case.name}: {error}", file=sys.stderr)
            continue
        wanted = wanted or expected.compute(case, frame)
        results[peer.name] = Result(microseconds, wanted.matches(output))
    return results


def time_ffmpeg(case: Case, frames: Path) -> float | None:
    """Times FFmpeg's median, less what it takes with no filter."""
    plain = case.format == "GRAY8" and case.text("shape", "box") == "box"
    if case.element != "medianfilter" or not plain or not shutil.which("ffmpeg"):
        return None
    # On smaller frames, its time would be lost in that of starting it.
    if case.text("size", FULL_SIZE) != FULL_SIZE:
        return None
    count, times = 4, []
    for graph in ("null", "median=radius={}:radiusV={}".format(*case.radii)):
        command = ["ffmpeg", "-nostdin", "-v", "error", "-stream_loop", str(count - 1)]
        command += [
            "-f",
            "rawvideo",
            "-pix_fmt",
            "gray",
            "-s",
            "{}x{}".format(*case.size),
        ]
        command += ["-i", str(frames / case.frame_file), "-vf", graph]
        start = time.perf_counter()
        subprocess.run([*command, "-f", "null", "-"], check=True)
        times.append(time.perf_counter() - start)
    return (times[1] - times[0]) / count * 1e6
