#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the manual's before and after pictures, in docs/images."""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 420, 280


def save(name: str, *panels: np.ndarray) -> None:
    path = ROOT / f"docs/images/{name}.jpg"
    cv2.imwrite(str(path), np.hstack(panels), [cv2.IMWRITE_JPEG_QUALITY, 90])


def to_bytes(frames: ArrayLike) -> np.ndarray:
    return np.rint(frames).clip(0, 255).astype(np.uint8)


def show(
    name: str, settings: str, frames: list[np.ndarray], kind: str = "Y444"
) -> None:
    clip = to_bytes(frames)
    launch = f"filesrc location=in ! rawvideoparse format=bgr width={WIDTH}"
    launch += f" height={HEIGHT} ! videoconvert ! video/x-raw,format={kind}"
    launch += f" ! {name} {settings} ! videoconvert ! video/x-raw,format=BGR"
    command = ["gst-launch-1.0", "-q", *launch.split(), "!", "filesink", "location=out"]
    with tempfile.TemporaryDirectory() as directory:
        clip.tofile(Path(directory, "in"))
        subprocess.run(command, cwd=directory, check=True)
        result = np.fromfile(Path(directory, "out"), np.uint8).reshape(clip.shape)
    save(name, clip[-1], result[-1])


def show_elements(cat: np.ndarray, coffee: np.ndarray) -> None:
    random = np.random.default_rng(1)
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

    flawed = cv2.cvtColor(cup, cv2.COLOR_BGR2GRAY) * 0.7 + 30
    flawed = cv2.GaussianBlur(flawed, (0, 0), 0.7) + random.normal(0, 9, WIDTH)
    flawed = random.normal(flawed, 2, (4, HEIGHT, WIDTH))
    hot = random.random((HEIGHT, WIDTH)) < 0.0005
    hot[:, 330] = True
    flawed[:, hot | np.roll(hot, 1, 0)] = 255
    show("fixedpattern", "", [np.dstack([frame] * 3) for frame in flawed], "GRAY8")


def run_recipe(command: str, data: bytes, name: str = "in.raw") -> np.ndarray:
    """Returns the last frame that a recipe makes of a file with this data."""
    recipe, *options = command.split()
    options += ["-s", f"{WIDTH}x{HEIGHT}", "-o", "out.png", name]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, name).write_bytes(data)
        subprocess.run(
            [ROOT / "pipelines" / recipe, *options], cwd=directory, check=True
        )
        return cv2.imread(f"{directory}/out.png", cv2.IMREAD_UNCHANGED)


def show_yuy2(recipe: str, photo: np.ndarray, sigma: float) -> None:
    bgr_to_yuv = [
        [0.098, 0.504, 0.257],
        [0.439, -0.291, -0.148],
        [-0.071, -0.368, 0.439],
    ]
    yuv = photo @ np.transpose(bgr_to_yuv) + (16, 128, 128)
    chroma = (yuv[:, ::2, 1:] + yuv[:, 1::2, 1:]).reshape(HEIGHT, WIDTH) / 2
    clean = np.dstack([yuv[..., 0], chroma])
    clip = to_bytes(np.random.default_rng(1).normal(clean, sigma, (45, *clean.shape)))
    before = cv2.cvtColor(clip[-1], cv2.COLOR_YUV2BGR_YUY2)
    save(recipe, before, run_recipe(recipe, clip.tobytes()))


def show_mjpeg(photo: np.ndarray) -> None:
    clip = to_bytes(np.random.default_rng(1).normal(photo, 14, (45, *photo.shape)))
    coded = [cv2.imencode(".jpg", f, [cv2.IMWRITE_JPEG_QUALITY, 75])[1] for f in clip]
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    stream = b"".join(part % (jpeg.size, jpeg.tobytes()) for jpeg in coded)
    after = run_recipe("webcam-mjpeg", stream, "in.mjpeg")
    save("webcam-mjpeg", cv2.imdecode(coded[-1], cv2.IMREAD_COLOR), after)


def show_depth() -> None:
    """A ball and a cable before a floor and a wall, as a stereo camera sees them."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    z = np.minimum(3600.0 + 2 * x, 330000 / np.maximum(y - 70, 1))
    ball = 70**2 - (x - 140) ** 2 - (y - 160) ** 2
    z[ball > 0] = 1700 - 5 * np.sqrt(ball[ball > 0])
    z[np.abs(x - 300 - 30 * np.sin(y / 60)) < 1.2] = 1200
    clip = random.normal(z, z * z * 6e-6, (20, HEIGHT, WIDTH))
    clip[random.random(clip.shape) < 0.06] = 0
    clip[:, 25:85, 335:400] = 0
    stray = random.random(clip.shape) < 0.003
    clip[stray] = random.uniform(1000, 4500, stray.sum())

    def coloured(depths: np.ndarray) -> np.ndarray:
        colours = cv2.applyColorMap(
            to_bytes((4700.0 - depths) / 14), cv2.COLORMAP_TURBO
        )
        return colours * (depths > 0)[..., None]

    after = run_recipe("depth-cleanup", clip.astype("<u2").tobytes())
    save("depth-cleanup", coloured(clip[-1]), coloured(after))


def show_thermal(cup: np.ndarray) -> None:
    """The photograph's shades stand in for temperatures, and the coffee is hot."""
    drink = cv2.ellipse(np.zeros((HEIGHT, WIDTH)), ((197, 123), (156, 98), 0), (1,), -1)
    shades = cv2.GaussianBlur(cup.mean(2), (0, 0), 1)
    counts = (
        3000 + 0.4 * shades + (500 + 2 * shades) * cv2.GaussianBlur(drink, (0, 0), 2)
    )
    clip = np.random.default_rng(1).normal(counts, 5, (45, HEIGHT, WIDTH))
    clip = (clip + np.random.default_rng(2).normal(0, 6, WIDTH)).astype("<u2")
    stretched = to_bytes((clip[-1] - clip[-1].min()) / np.ptp(clip[-1]) * 255)
    gray = to_bytes(run_recipe("thermal-viewer", clip.tobytes()) / 257)
    colour = run_recipe("thermal-viewer -c", clip.tobytes())
    save("thermal-viewer", np.dstack([stretched] * 3), np.dstack([gray] * 3), colour)


def show_bayer(photo: np.ndarray) -> None:
    random = np.random.default_rng(1)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    mosaic = photo[y, x, 2 - y % 2 - x % 2] * 0.7
    clip = to_bytes(random.normal(mosaic, 8, (20, HEIGHT, WIDTH)))
    clip[:, random.random(mosaic.shape) < 0.001] = 255
    clip[:, :, 301] = 255
    before = cv2.cvtColor(clip[-1], cv2.COLOR_BayerRGGB2BGR)
    save("bayer-hot-pixels", before, run_recipe("bayer-hot-pixels", clip.tobytes()))


def main() -> None:
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))
    cat = cv2.imread(str(ROOT / "tests/data/cat.png"))[:HEIGHT, :WIDTH]
    coffee = cv2.imread(str(ROOT / "tests/data/coffee.png"))
    cup = coffee[20 : 20 + HEIGHT, 90 : 90 + WIDTH]

    show_elements(cat, coffee)
    show_yuy2("webcam-yuy2", cat, sigma=9)
    show_mjpeg(cup)
    show_yuy2("low-light", cup * 0.2, sigma=2)
    show_depth()
    show_thermal(cup)
    show_bayer(cat)


if __name__ == "__main__":
    main()
