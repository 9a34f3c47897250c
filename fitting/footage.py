# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads the clean footage that a list names, and checks it against its hashes."""

import csv
import hashlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

BGR_TO_YUV = np.array(
    [[0.114, 0.587, 0.299, 0], [0.5, -0.331, -0.169, 128], [-0.081, -0.419, 0.5, 128]]
)


class Footage(NamedTuple):
    """The axes of each are Y, U and V; time; rows; and columns."""

    videos: list[np.ndarray]
    photos: list[np.ndarray]


def decode(path: Path, sha256: str) -> np.ndarray:
    if not path.is_file():
        raise SystemExit(f"{path} is in the list of footage, but is missing")
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise SystemExit(f"{path} does not have the hash that the list gives")
    capture, frames = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG), []
    while (frame := capture.read()[1]) is not None:
        frames.append(cv2.transform(frame, BGR_TO_YUV))
    if not frames:
        raise SystemExit(f"OpenCV cannot decode {path}")
    return np.moveaxis(np.array(frames), 3, 0).copy()


def load(listing: Path, folder: Path, use: str) -> Footage:
    """`use` is "training" or "validation"."""
    with listing.open(encoding="utf-8") as lines:
        rows = [r for r in csv.DictReader(lines, delimiter="\t") if r["use"] == use]
    # This takes no threads. One that is still ending can hold a lock of OpenCV's when
    # the fit forks, and the forked process would wait for that for ever.
    files = [decode(folder / row["file"], row["sha256"]) for row in rows]
    return Footage(
        [f for f in files if f.shape[1] > 1], [f for f in files if f.shape[1] == 1]
    )
