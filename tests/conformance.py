# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares the elements with SciPy and OpenCV. Prints TAP."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

MODES = {"replicate": "nearest", "mirror": "mirror", "constant": "constant"}
MORPHOLOGY = {
    "min": cv2.MORPH_ERODE,
    "max": cv2.MORPH_DILATE,
    "range": cv2.MORPH_GRADIENT,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
    "tophat": cv2.MORPH_TOPHAT,
    "blackhat": cv2.MORPH_BLACKHAT,
}
random = np.random.default_rng(1)
photo = cv2.imread(str(Path(__file__).parent / "data/coffee.png"), cv2.IMREAD_GRAYSCALE)


def run_all(frame, elements, kernels):
    """Runs one pipeline with a branch for each element. Returns the outputs."""
    flags = f"{os.environ.get('CLFILTERS_DEBUG', '')},{kernels}"
    env = {**os.environ, "CLFILTERS_DEBUG": flags, "G_MESSAGES_DEBUG": "clfilters"}
    height, width = frame.shape
    kind = "gray8" if frame.itemsize == 1 else "gray16-le"
    launch = f"filesrc location=in ! rawvideoparse format={kind} width={width}"
    launch += f" height={height} plane-strides=<{frame.strides[0]}> ! tee name=t"
    for i, element in enumerate(elements):
        launch += f" t. ! queue ! {element} ! filesink location={i}"
    with tempfile.TemporaryDirectory() as name:
        frame.tofile(Path(name, "in"))
        log = subprocess.run(
            ["gst-launch-1.0", *launch.split()],
            cwd=name,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert log.returncode == 0 and "WARNING: from" not in log.stdout, log.stdout
        outputs = [
            np.fromfile(Path(name, str(i)), frame.dtype) for i in range(len(elements))
        ]
    if kernels == "specialised":
        ran = re.findall(r"Running .* \(specialised\)", log.stdout)
        assert len(ran) >= len(elements), log.stdout
    return [output.reshape(height, -1)[:, :width] for output in outputs]


def footprint(shape, rx, ry):
    y, x = np.mgrid[-ry : ry + 1, -rx : rx + 1]
    if shape == "cross":
        return (x == 0) | (y == 0)
    return ((x / (rx + 0.5)) ** 2 + (y / (ry + 0.5)) ** 2 <= 1) | (shape == "box")


def windows():
    radii = [(1, 1), (2, 2), (4, 1), (9, 12)]
    borders = itertools.cycle(MODES)
    for shape, (rx, ry) in itertools.product(("box", "cross", "disk"), radii):
        border = next(borders)
        settings = f"radius-x={rx} radius-y={ry} shape={shape} border={border}"
        window = {"footprint": footprint(shape, rx, ry), "mode": MODES[border]}
        yield f"{settings} border-value=90", {**window, "cval": 90}


def scipy_medians(frame):
    for settings, window in windows():
        yield f"medianfilter {settings}", ndimage.median_filter(frame, **window), 0


def scipy_percentiles(frame):
    for (settings, window), p in zip(
        windows(), itertools.cycle((0, 10, 33.3, 80, 100))
    ):
        expected = ndimage.percentile_filter(frame, p, **window)
        yield f"medianfilter percentile={p} {settings}", expected, 0


def scipy_extremes(frame):
    for settings, window in windows():
        yield f"minmaxfilter {settings}", ndimage.minimum_filter(frame, **window), 0
        expected = ndimage.maximum_filter(frame, **window)
        yield f"minmaxfilter mode=max {settings}", expected, 0


def opencv_morphology(frame):
    for mode, shape in itertools.product(MORPHOLOGY, ("box", "disk")):
        kernel = footprint(shape, 15, 9).astype(np.uint8)
        replicate = {"borderType": cv2.BORDER_REPLICATE}
        expected = cv2.morphologyEx(frame, MORPHOLOGY[mode], kernel, **replicate)
        settings = f"mode={mode} shape={shape} radius-x=15 radius-y=9"
        yield f"minmaxfilter {settings}", expected, 0


def opencv_equalisation(frame):
    yield "histeq", cv2.equalizeHist(frame), 0
    for limit, (x, y) in itertools.product(
        (0, 1, 2, 3.7, 40), ((8, 8), (1, 1), (5, 3))
    ):
        expected = cv2.createCLAHE(limit, (x, y)).apply(frame)
        yield (
            f"histeq method=clahe clip-limit={limit} tiles-x={x} tiles-y={y}",
            expected,
            1,
        )


def small_windows(cases, first):
    """Picks the cases for the specialised kernels, which take seconds to build.

    Every device has such kernels up to a radius of 2. This takes one case
    for each of the three shapes, and `first` lets the two depths differ.
    """
    small = [case for case in cases if re.search(r"radius-x=[12] ", case[0])]
    return small[first :: len(small) // 3]


def main():
    bytes_ = random.integers(0, 256, (61, 83), np.uint8)
    deep = random.integers(0, 65536, (61, 83), np.uint16)
    windowed = scipy_medians, scipy_percentiles, scipy_extremes, opencv_morphology
    histograms = {
        "photo": photo,
        "odd photo": photo[:333, :501].copy(),
        "dim photo": photo[:, :597] // 9 + 30,
        "flat": np.full((48, 64), 77, np.uint8),
    }
    frames = {"8-bit": bytes_, "16-bit": deep}
    # A stream starts on the general kernels and goes on with specialised ones.
    tests = [
        (f"{cases.__name__} {name}", frame, "general", list(cases(frame)))
        for cases, (name, frame) in (
            *itertools.product(windowed, frames.items()),
            *itertools.product([opencv_equalisation], histograms.items()),
        )
    ]
    for first, (name, frame) in enumerate(frames.items()):
        for cases in scipy_medians, scipy_percentiles, scipy_extremes:
            picked = small_windows(cases(frame), first)
            tests.append((f"{cases.__name__} {name}", frame, "specialised", picked))

    print(f"1..{len(tests)}")
    failed = False
    for number, (name, frame, kernels, cases) in enumerate(tests, 1):
        elements, expected, tolerances = zip(*cases)
        outputs = run_all(frame, elements, kernels)
        results = zip(elements, outputs, expected, tolerances)
        wrong = [e for e, a, b, most in results if cv2.absdiff(a, b).max() > most]
        print("not ok" if wrong else "ok", number, name, kernels)
        for element in wrong:
            print("#", element)
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
