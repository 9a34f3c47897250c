# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the random numbers and fields from which a clip is made."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

SIDE = 192  # of a clip's frames, with the denoiser's margins

T = TypeVar("T")


class Dice(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.SFC64(seed))

    def chance(self, share: float) -> bool:
        return self.random() < share

    def spread(self, low: float, high: float) -> float:
        """Returns a number whose logarithm is uniform."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.integers(len(choices))]

    def white(self, *shape: int) -> np.ndarray:
        return self.standard_normal(shape, np.float32)

    def blobs(self, cells: int, side: int = SIDE) -> np.ndarray:
        """Returns a smooth field with a sigma near 1 and `cells` features a side."""
        coarse = self.white(cells, cells)
        return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)

    def patches(self, side: int) -> np.ndarray:
        """Returns a mask with soft edges, which mostly covers a part of a frame."""
        cells = int(self.spread(3, 7) * side / SIDE)
        return (self.blobs(cells, side) * 3 + self.normal(0, 2)).clip(0, 1)

    def grain(self, frames: int, blur: float, side: int = SIDE) -> np.ndarray:
        """Returns blurred white noise with a sigma of 1."""
        shrink = max(int(blur / 1.5), 1)
        small = self.white(frames * (side // shrink), side // shrink + 16)
        small = cv2.GaussianBlur(small, (0, 0), blur / shrink)[:, 8:-8]
        grain = cv2.resize(small, (side, frames * side), interpolation=cv2.INTER_CUBIC)
        return grain.reshape(frames, side, side) / grain.std()


def linger(fields: np.ndarray, correlation: float) -> np.ndarray:
    """Makes each field resemble the one before it, at the same power."""
    for t in range(1, len(fields)):
        fields[t] *= (1 - correlation**2) ** 0.5
        fields[t] += correlation * fields[t - 1]
    return fields
