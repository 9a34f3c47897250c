#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's pictures of flying pixels and of an approaching surface."""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 200, 136
ZOOM = 2
SIGMA = 8  # millimetres


def run(element: str, depths: np.ndarray) -> np.ndarray:
    """Returns the last frame that the element makes of a clip."""
    launch = f"filesrc location=in ! rawvideoparse format=gray16-le width={WIDTH}"
    launch += f" height={HEIGHT} ! {element} ! filesink location=out"
    with tempfile.TemporaryDirectory() as directory:
        np.rint(depths).astype("<u2").tofile(Path(directory, "in"))
        subprocess.run(
            ["gst-launch-1.0", "-q", *launch.split()], cwd=directory, check=True
        )
        return np.fromfile(Path(directory, "out"), "<u2").reshape(depths.shape)[-1]


def save(name: str, picture: np.ndarray) -> None:
    enlarged = picture.repeat(ZOOM, 0).repeat(ZOOM, 1)
    path = ROOT / f"docs/images/{name}.png"
    cv2.imwrite(str(path), enlarged, [cv2.IMWRITE_PNG_COMPRESSION, 9])


def from_front_and_above(depths: np.ndarray) -> np.ndarray:
    farness = ((depths - 800.0) / 1700).clip(0, 1)
    shades = np.rint((1 - farness) * 51).astype(np.uint8) * 5
    front = cv2.applyColorMap(shades, cv2.COLORMAP_TURBO)
    above = np.full_like(front, 255)
    rows = np.rint((1 - farness) * (HEIGHT - 1)).astype(int)
    above[rows, np.arange(WIDTH)] = front
    return np.vstack([front, above])


def show_flying_pixels() -> None:
    """A disk and a cable before a slanted wall, with pixels that mix their depths."""
    fine = 4
    y, x = np.mgrid[: HEIGHT * fine, : WIDTH * fine] / fine
    scene = 2000 + 2 * x
    disk = np.hypot(x - 70, y - 68) < 45
    scene[disk] = (950 + 2 * x)[disk]
    scene[np.abs(x - 160 - 12 * np.sin(y / 30)) < 1.5] = 1500
    mixed = cv2.resize(scene, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    before = np.random.default_rng(1).normal(mixed, SIGMA / 2)
    after = run("minmaxfilter mode=snap radius=5 threshold=100", before[None])
    save("flying-pixels", np.hstack([from_front_and_above(d) for d in (before, after)]))


def show_approach() -> None:
    """A ball comes two sigmas closer in each frame. Gray is no error."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    bulge = np.sqrt(np.maximum(55**2 - (x - 100) ** 2 - (y - 68) ** 2, 0))
    ball = [2000 - 4 * bulge - 2 * SIGMA * frame for frame in range(30)]
    scene = np.where(bulge > 0, ball, 3000)
    clip = np.random.default_rng(1).normal(scene, SIGMA)
    errors = np.hstack([clip[-1], run("cameradenoise valid-min=1", clip)])
    errors -= np.tile(scene[-1], 2)
    save("approach", (128 + 16 * np.rint(errors / 3)).clip(0, 255).astype(np.uint8))


if __name__ == "__main__":
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))
    show_flying_pixels()
    show_approach()
