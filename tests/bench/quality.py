#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Denoises clips with real or synthetic noise, beside peers that are tuned for each."""

import argparse
import itertools
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from table import report

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 640, 360
RAW = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{WIDTH}x{HEIGHT}"]

Clip = np.ndarray
Filter = Callable[[Clip], Clip]


def through(command: list[str], data: bytes = b"") -> bytes:
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, check=True
    ).stdout


def ffmpeg(*arguments: str, data: bytes = b"") -> bytes:
    return through(["ffmpeg", "-v", "error", *arguments, "-"], data)


def as_clip(data: bytes) -> Clip:
    return np.frombuffer(data, np.uint8).reshape(-1, HEIGHT, WIDTH)


def load(name: str, frames: int) -> Clip:
    path, start = name.rsplit("@", 1) if "@" in name else (name, "0")
    source = ["-ss", start, "-i", str(Path(path).resolve()), "-vsync", "passthrough"]
    return as_clip(ffmpeg(*source, "-frames:v", str(frames), *RAW))


def encode(clip: Clip, crf: int) -> tuple[int, Clip]:
    """Returns the size of the clip in a live camera's H.264, and what that shows."""
    full_range = ["-pix_fmt", "yuvj420p"]
    codec = f"-c:v libx264 -preset veryfast -tune zerolatency -g 25 -crf {crf} -f h264"
    coded = ffmpeg(*RAW, "-i", "-", *full_range, *codec.split(), data=clip.tobytes())
    return len(coded), as_clip(ffmpeg("-f", "h264", "-i", "-", *RAW, data=coded))


def add_noise(clean: Clip, kind: str) -> Clip:
    """`kind` is a word and a sigma, such as white10."""
    word = kind.rstrip("0123456789")
    noise = np.random.default_rng(1).standard_normal(clean.shape, np.float32)
    if word == "shot":
        noise *= np.sqrt((clean + 8.0) / (clean.mean() + 8))
    elif word == "demosaiced":
        # Luma of a mosaic that is interpolated bilinearly.
        mosaics = (noise * 1000 + 30000).astype(np.uint16)
        noise = np.array([cv2.cvtColor(m, cv2.COLOR_BayerRG2GRAY) for m in mosaics])
        noise = (noise - noise.mean()) / noise.std()
    elif word not in ("white", "jpeg", "avc"):
        raise SystemExit(f"Unknown noise: {kind}")
    noisy = np.rint(clean + float(kind[len(word) :]) * noise).clip(0, 255).astype("u1")
    if word == "jpeg":
        files = (cv2.imencode(".jpg", f, [cv2.IMWRITE_JPEG_QUALITY, 80]) for f in noisy)
        noisy = np.array([cv2.imdecode(data, 0) for _, data in files])
    return encode(noisy, 25)[1] if word == "avc" else noisy


def element(description: str) -> Filter:
    def run(clip: Clip) -> Clip:
        with tempfile.NamedTemporaryFile() as file:
            clip.tofile(file.name)
            parse = f"rawvideoparse format=gray8 width={WIDTH} height={HEIGHT}"
            rest = f"! {parse} ! {description} ! fdsink".split()
            source = ["filesrc", f"location={file.name}"]
            return as_clip(through(["gst-launch-1.0", "-q", *source, *rest]))

    return run


def ffmpeg_filter(graph: str) -> Filter:
    return lambda c: as_clip(
        ffmpeg(*RAW, "-i", "-", "-vf", graph, *RAW, data=c.tobytes())
    )


def opencv_bilateral(space: float, colour: float) -> Filter:
    size = 2 * round(2 * space) + 1
    return lambda c: np.array([cv2.bilateralFilter(f, size, colour, space) for f in c])


def psnr(clean: Clip, clip: Clip) -> float:
    error = np.mean(np.square(clean.astype(np.float32) - clip), dtype=np.float64)
    return float(10 * np.log10(255**2 / max(float(error), 1e-6)))


def ssim(clean: Clip, clip: Clip) -> float:
    def blur(frame: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(frame, (11, 11), 1.5)

    scores = []
    for a, b in zip(clean.astype(np.float64), clip.astype(np.float64)):
        product, squares = blur(a) * blur(b), blur(a) ** 2 + blur(b) ** 2
        brightness = (2 * product + 6.5) / (squares + 6.5)
        shared, total = blur(a * b) - product, blur(a * a + b * b) - squares
        scores.append(np.mean(brightness * (2 * shared + 58.5) / (total + 58.5)))
    return float(np.mean(scores))


def flicker(clean: Clip, clip: Clip) -> float:
    """The RMS change of the error from one frame to the next."""
    change = np.diff(clip.astype(np.float32) - clean, axis=0)
    return float(np.sqrt(np.mean(np.square(change), dtype=np.float64)))


def best_of(filters: Iterable[Filter], clean: Clip, noisy: Clip, stride: int) -> Clip:
    """Spatial filters are tried on every `stride`-th frame only."""
    return max(filters, key=lambda f: psnr(clean[::stride], f(noisy[::stride])))(noisy)


def contenders(clean: Clip, noisy: Clip) -> dict[str, Clip]:
    sigma = 255 / 10 ** (psnr(clean, noisy) / 20)
    grid = itertools.product
    nlmeans = (
        f"nlmeans=s={min(max(k * sigma, 1), 30)}:p={patch}"
        for k, patch in grid((0.5, 0.65, 0.8, 0.95, 1.15, 1.4), (3, 5, 7))
    )
    hqdn3d = (
        f"hqdn3d={min(space * sigma, 250)}:0:{min(time * sigma, 250)}:0"
        for space, time in grid((0.5, 1, 2, 3, 4.5), (1, 2, 3, 5))
    )
    # This one hangs on a clip that is shorter than its window.
    windows = [size for size in (5, 9, 25) if size < len(noisy)]
    atadenoise = [
        f"atadenoise=0a={min(a * sigma / 255, 0.3)}:0b={b * sigma / 255}:s={size}"
        for a, b, size in grid((3, 5), (6, 14, 40), windows)
    ] or ["null"]
    bilateral = grid((1, 1.5, 2, 3), (2, 2.5, 3, 4, 5))
    return {
        "fast": element("cameradenoise quality=fast")(noisy),
        "best": element("cameradenoise quality=best")(noisy),
        "nlmeans": best_of(map(ffmpeg_filter, nlmeans), clean, noisy, 30),
        "hqdn3d": best_of(map(ffmpeg_filter, hqdn3d), clean, noisy, 1),
        "atadenoise": best_of(map(ffmpeg_filter, atadenoise), clean, noisy, 1),
        "bilateral": element("bilateral")(noisy),
        "OpenCV bilateral": best_of(
            (opencv_bilateral(s, k * sigma) for s, k in bilateral), clean, noisy, 15
        ),
        "noisy": noisy,
    }


def bits_saved(clean: Clip, noisy: Clip, denoised: Clip) -> float:
    """Returns the share of H.264's bits that denoising saves at an equal PSNR.

    An encoder removes noise too, so that PSNR is the best that it reaches alone.
    """

    def curve(clip: Clip) -> list[tuple[float, int]]:
        codings = (encode(clip, crf) for crf in range(18, 46, 3))
        return sorted((psnr(clean, shown), size) for size, shown in codings)

    quality, size = curve(noisy)[-1]
    qualities, sizes = zip(*curve(denoised))
    return 1 - float(np.exp(np.interp(quality, qualities, np.log(sizes)))) / size


def load_still(name: str, frames: int) -> tuple[Clip, Clip]:
    """Returns the mean of a still scene's later frames, and the first `frames`."""
    crop = ["-vf", f"crop={WIDTH}:{HEIGHT},extractplanes=y", "-vsync", "passthrough"]
    clip = as_clip(ffmpeg("-i", str(Path(name).resolve()), *crop, *RAW))
    return np.repeat(clip[frames:].mean(0)[None], frames, 0), clip[:frames]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clips", nargs="+", metavar="FILE[@SECONDS]", help="clean footage")
    kinds = "avc6,jpeg10,demosaiced10,shot10,white5,white10,white20"
    add("--noise", default=kinds, help="or real, for still scenes that have their own")
    add("--frames", type=int, default=60)
    add("--build", type=Path, default=ROOT / "build", help="the build directory")
    add("--stills", type=Path, help="a directory for each result's last frame")
    add("--tsv", type=Path, help="write the table here too")
    options = parser.parse_args()
    os.environ.setdefault("GST_PLUGIN_PATH", str(options.build / "gst"))

    rows = []
    for name in options.clips:
        stem = Path(name).stem
        for kind in options.noise.split(","):
            if kind == "real":
                clean, noisy = load_still(name, options.frames)
            else:
                clean = load(name, options.frames)
                noisy = add_noise(clean, kind)
            for filter_name, clip in contenders(clean, noisy).items():
                # A real clip is too short for more than its last frame to count.
                judged = slice(-1 if kind == "real" else 0, None)
                encodes = kind != "real" and filter_name == "fast"
                row = {"clip": stem, "noise": kind, "filter": filter_name}
                row["PSNR"] = f"{psnr(clean[judged], clip[judged]):.2f}"
                row["SSIM"] = f"{ssim(clean[judged], clip[judged]):.4f}"
                row["flicker"] = f"{flicker(clean, clip):.2f}"
                saved = f"{bits_saved(clean, noisy, clip):.0%}" if encodes else ""
                rows.append(row | {"bits saved": saved})
                if options.stills:
                    still = options.stills / f"{stem} {kind} {filter_name}.png"
                    cv2.imwrite(str(still), clip[-1])
    report(rows, options.tsv)


if __name__ == "__main__":
    main()
