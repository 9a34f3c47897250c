#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's before and after pictures, in docs/images."""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 420, 280


def show(
    name: str, settings: str, frames: list[np.ndarray], kind: str = "Y444"
) -> None:
    clip = np.rint(frames).clip(0, 255).astype(np.uint8)
    launch = f"filesrc location=in ! rawvideoparse format=bgr width={WIDTH}"
    launch += f" height={HEIGHT} ! videoconvert ! video/x-raw,format={kind}"
    launch += f" ! {name} {settings} ! videoconvert ! video/x-raw,format=BGR"
    command = ["gst-launch-1.0", "-q", *launch.split(), "!", "filesink", "location=out"]
    with tempfile.TemporaryDirectory() as directory:
        clip.tofile(Path(directory, "in"))
        subprocess.run(command, cwd=directory, check=True)
        result = np.fromfile(Path(directory, "out"), np.uint8).reshape(clip.shape)
    path = ROOT / f"docs/images/{name}.jpg"
    cv2.imwrite(
        str(path), np.hstack([clip[-1], result[-1]]), [cv2.IMWRITE_JPEG_QUALITY, 90]
    )


def main() -> None:
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))
    random = np.random.default_rng(1)
    cat = cv2.imread(str(ROOT / "tests/data/cat.png"))[:HEIGHT, :WIDTH]
    coffee = cv2.imread(str(ROOT / "tests/data/coffee.png"))

    speckled, dice = cat.copy(), random.random((HEIGHT, WIDTH))
    speckled[dice < 0.06], speckled[dice > 0.94] = 0, 255
    show("medianfilter", "", [speckled])

    cup = coffee[20 : 20 + HEIGHT, 90 : 90 + WIDTH]
    scratched = cup.copy()
    for ends in random.integers(0, (WIDTH, HEIGHT), (14, 2, 2)).tolist():
        cv2.line(scratched, *ends, (0, 0, 0))
    show("minmaxfilter", "mode=close", [scratched], "BGR")

    show("bilateral", "", [cup + random.normal(0, 16, cup.shape)])
    show("histeq", "method=clahe clip-limit=3", [cat * 0.45 + 10])
    pan = (coffee[20 : 20 + HEIGHT, 2 * x : 2 * x + WIDTH] for x in range(45))
    show("cameradenoise", "", [f + random.normal(0, 28, f.shape) for f in pan])


if __name__ == "__main__":
    main()
