# SPDX-License-Identifier: LGPL-2.1-or-later
"""Computes a few pixels of what a peer is asked for, to check its output.

The C reference cannot serve, as the peers know no holes, and have their own disk
and their own CLAHE. These definitions follow OpenCV's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from cases import CLAHE_CLIP_LIMIT, CLAHE_TILES, Case

PIXELS = 64
# Where a filter has to round, a peer may be off by this share of the full scale.
TOLERANCE = 1.5 / 255

Definition = Callable[[int, int], object]


def bilateral(case: Case, window: np.ndarray) -> np.ndarray:
    sigma_range, sigma_space = case.sigmas
    radius = case.radii[0]
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    taps = np.atleast_3d(window).astype(float)
    distances = abs(taps - taps[radius, radius]).sum(axis=2)
    squares = x * x + y * y
    weights = np.exp(-(squares / sigma_space**2 + (distances / sigma_range) ** 2) / 2)
    if case.text("shape", "box") == "disk":
        weights *= squares <= radius**2
    return np.tensordot(weights, taps) / weights.sum()


def window_filter(case: Case, frame: np.ndarray) -> Definition:
    rx, ry = case.radii

    def pixel(y: int, x: int) -> object:
        window = frame[y - ry : y + ry + 1, x - rx : x + rx + 1]
        if case.element == "bilateral":
            return bilateral(case, window)
        if case.element == "medianfilter":
            return np.median(window, axis=(0, 1))
        return window.max(axis=(0, 1))

    return pixel


def equaliser(frame: np.ndarray) -> Definition:
    below = np.bincount(frame.ravel()).cumsum()
    lowest = below[frame.min()]
    if lowest == frame.size:
        return lambda y, x: frame[y, x]
    return lambda y, x: 255 * (below[frame[y, x]] - lowest) / (frame.size - lowest)


def clahe(frame: np.ndarray) -> Definition:
    levels = np.iinfo(frame.dtype).max + 1
    if any(side % CLAHE_TILES for side in frame.shape):
        padding = [(0, CLAHE_TILES - side % CLAHE_TILES) for side in frame.shape]
        frame = np.pad(frame, padding, "reflect")
    height, width = (side // CLAHE_TILES for side in frame.shape)
    limit = max(CLAHE_CLIP_LIMIT * height * width // levels, 1)

    @cache
    def table(row: int, column: int) -> np.ndarray:
        tile = frame[row * height :, column * width :][:height, :width]
        counts = np.bincount(tile.ravel(), minlength=levels).clip(max=limit)
        each, rest = divmod(tile.size - counts.sum(), levels)
        counts[:: levels // max(rest, 1)][:rest] += 1
        return (counts + each).cumsum() * (levels - 1) / tile.size

    def nearest_tiles(place: float) -> list[tuple[int, float]]:
        first, share = divmod(min(max(place - 0.5, 0), CLAHE_TILES - 1), 1)
        return [(int(first), 1 - share), (min(int(first) + 1, CLAHE_TILES - 1), share)]

    return lambda y, x: sum(
        down * across * table(row, column)[frame[y, x]]
        for row, down in nearest_tiles(y / height)
        for column, across in nearest_tiles(x / width)
    )


@dataclass
class Expected:
    places: tuple[np.ndarray, np.ndarray]
    values: np.ndarray
    tolerance: float

    def matches(self, output: np.ndarray) -> bool:
        found = output[self.places].reshape(self.values.shape)
        return bool((abs(found - self.values) <= self.tolerance).all())


def compute(case: Case, frame: np.ndarray) -> Expected:
    """The pixels lie away from the borders, which the peers treat differently."""
    (width, height), (rx, ry) = case.size, case.radii
    random = np.random.default_rng(1)
    rows = random.integers(ry, height - ry, PIXELS)
    columns = random.integers(rx, width - rx, PIXELS)
    if case.element != "histeq":
        pixel = window_filter(case, frame)
    elif case.text("method", "global") == "clahe":
        pixel = clahe(frame)
    else:
        pixel = equaliser(frame)
    values = np.array([pixel(y, x) for y, x in zip(rows, columns)], float)
    peak = 1 if frame.dtype.kind == "f" else np.iinfo(frame.dtype).max
    rounds = case.element in ("bilateral", "histeq")
    return Expected((rows, columns), values, TOLERANCE * peak * rounds)
