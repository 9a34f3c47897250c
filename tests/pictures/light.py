#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's pictures of how histeq treats light, in docs/images."""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from general import ROOT, to_bytes
from skimage import data

SIZE = 192
LOW_LIGHT = "method=clahe tiles-x=1 tiles-y=1 clip-limit=5 linearity=0.4"

# These are the constants of PQ, from BT.2100.
M1, M2, C1, C2, C3 = 2610 / 16384, 78.84375, 0.8359375, 18.8515625, 18.6875


def save(name: str, *panels: np.ndarray) -> None:
    path = ROOT / f"docs/images/{name}.png"
    cv2.imwrite(
        str(path), to_bytes(np.hstack(panels)), [cv2.IMWRITE_PNG_COMPRESSION, 9]
    )


def equalise(settings: str, caps: str, clip: np.ndarray) -> np.ndarray:
    launch = f"filesrc location=in ! rawvideoparse width={SIZE} height={SIZE} {caps}"
    launch += f" ! histeq {settings} ! filesink location=out"
    with tempfile.TemporaryDirectory() as directory:
        clip.tofile(Path(directory, "in"))
        subprocess.run(
            ["gst-launch-1.0", "-q", *launch.split()], cwd=directory, check=True
        )
        return np.fromfile(Path(directory, "out"), clip.dtype).reshape(clip.shape)


def show_lit_face(portrait: np.ndarray) -> None:
    y, x = np.mgrid[:SIZE, :SIZE] / SIZE
    from_face = np.hypot((x - 0.5) / 0.24, (y - 0.37) / 0.3)
    scene = to_bytes(portrait * (0.1 + 0.8 * np.exp(-(from_face**4)))[..., None])
    settings = (f"{LOW_LIGHT} chroma=scale keep-lit={share}" for share in (0, 1))
    save("keep-lit", scene, *(equalise(s, "format=bgr", scene) for s in settings))


def show_hdr(gray: np.ndarray) -> None:
    """The scene reaches 20 nits beside a lamp. The picture's white is 406."""
    nits = 20 * (gray / 255) ** 2.4
    y, x = np.mgrid[:SIZE, :SIZE]
    nits[np.hypot(x - 24, y - 24) < 10] = 330
    power = (nits / 1e4) ** M1
    scene = np.rint(((C1 + C2 * power) / (1 + C3 * power)) ** M2 * 65535).astype("<u2")

    def on_screen(codes: np.ndarray) -> np.ndarray:
        root = (codes / 65535) ** (1 / M2)
        light = 1e4 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)
        return 255 * (light / 406) ** (1 / 2.4)

    results = [
        equalise(
            "linearity=0.7", f"format=gray16-le colorimetry=1:6:{transfer}:7", scene
        )
        for transfer in (5, 14)
    ]
    save("histeq-hdr", *map(on_screen, [scene, *results]))


def show_lamp(gray: np.ndarray) -> None:
    """The middle panel takes the lit frame through the dark frame's mapping."""
    clip = to_bytes([gray * 0.15, gray])
    result = equalise(f"{LOW_LIGHT} keep-lit=1 smoothing=0.5", "format=gray8", clip)
    levels, places = np.unique(clip[0], return_index=True)
    targets = result[0].flat[places]
    stale = np.interp(clip[1], [*levels, 255], [*targets, 255])
    save("histeq-lamp", result[0], stale, result[1])


def main() -> None:
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))
    photo = cv2.cvtColor(data.astronaut()[:320, 64:384], cv2.COLOR_RGB2BGR)
    portrait = cv2.resize(photo, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    gray = cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY)

    show_lit_face(portrait)
    show_hdr(gray)
    show_lamp(gray)


if __name__ == "__main__":
    main()
