# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws a random scene, motion, noise and format from a seed, for harm.py."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

FRAMES, HEIGHT, WIDTH = 16, 192, 256
DATA = Path(__file__).resolve().parents[1] / "data"

Random = np.random.Generator
# The axes are time, rows, columns, and R, G and B.
Clip = np.ndarray


class Format(NamedTuple):
    caps: str
    scale: int  # codes for each 8-bit code
    split: Callable[[Clip], list[np.ndarray]]  # into planes, as they lie in memory


class Case(NamedTuple):
    name: str
    format: Format
    clean: list[np.ndarray]
    noisy: list[np.ndarray]


def gray(clip: Clip) -> list[np.ndarray]:
    return [clip @ [0.299, 0.587, 0.114]]


def i420(clip: Clip) -> list[np.ndarray]:
    small = clip.reshape(FRAMES, HEIGHT // 2, 2, WIDTH // 2, 2, 3).mean((2, 4))
    return gray(clip) + [128 + (small[..., i] - gray(small)[0]) * 0.6 for i in (2, 0)]


def rggb(clip: Clip) -> list[np.ndarray]:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    colour = y % 2 + x % 2
    return [clip[:, y, x, colour] * np.array([0.6, 1, 0.5])[colour]]


FORMATS = {
    "GRAY8": Format("video/x-raw,format=GRAY8", 1, gray),
    "I420": Format("video/x-raw,format=I420", 1, i420),
    "RGB": Format("video/x-raw,format=RGB", 1, lambda clip: [clip]),
    "GRAY16_LE": Format("video/x-raw,format=GRAY16_LE", 16, gray),
    "rggb": Format("video/x-bayer,format=rggb", 1, rggb),
    "rggb16le": Format("video/x-bayer,format=rggb16le", 200, rggb),
}


def grain(random: Random, shape: tuple[int, ...], blur: float) -> np.ndarray:
    """Returns noise with a sigma of 1, which is blurred within each frame."""
    noise = random.standard_normal(shape, np.float32)
    if blur:
        noise = np.array([cv2.GaussianBlur(f, (0, 0), blur) for f in noise])
    return noise / noise.std()


def draw_picture(random: Random, kind: str) -> np.ndarray:
    if kind in ("cat", "coffee"):
        return cv2.imread(str(DATA / f"{kind}.png"))[..., ::-1].copy()
    picture = np.full((512, 512, 3), random.integers(20, 240, 3), np.uint8)
    if kind == "text":
        for y in range(10, 512, 13):
            letters = "".join(map(chr, random.integers(48, 123, 80)))
            ink = random.integers(256, size=3).tolist()
            cv2.putText(picture, letters, (0, y), 0, 0.4, ink, 1, cv2.LINE_AA)
        return picture
    for _ in range(9000):
        start = random.integers(512, size=2)
        end = start + random.integers(-9, 10, 2)
        shade = (random.uniform(30, 250) * np.array([0.8, 1, 0.5])).tolist()
        cv2.line(picture, start.tolist(), end.tolist(), shade, 1, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.6)


def film(random: Random, picture: np.ndarray, motion: str) -> Clip:
    t = np.arange(FRAMES)
    slow, fast = random.uniform(0.2, 12), random.uniform(25, 128)
    distances = {
        "pan": t * slow,
        "fast pan": t * fast,
        "jerks": t // 3 * fast,
        "start and stop": (t - 5).clip(0, 6) * fast,
        "shake": random.normal(0, slow, FRAMES),
    }.get(motion, t * 0.0)
    heading = random.normal(size=2)
    heading /= np.linalg.norm(heading)
    turn = random.uniform(1, 5) * (motion == "turn")
    zoom = random.uniform(0.95, 0.99) if motion == "zoom" else 1
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (WIDTH, HEIGHT)
    frames = []
    for i, distance in enumerate(distances):
        view = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), turn * i, zoom**i)
        view[:, 2] += 90 + distance * heading
        frames += [cv2.warpAffine(picture, view, size, None, flags, cv2.BORDER_REFLECT)]
    return np.array(frames, np.float32)


def draw_scene(random: Random, footage: list[Clip]) -> tuple[str, Clip]:
    if footage and random.random() < 0.4:
        index = random.integers(len(footage))
        start = random.integers(len(footage[index]) - FRAMES + 1)
        return f"clip {index}", footage[index][start : start + FRAMES].astype("f4")
    kind = random.choice(["cat", "coffee", "text", "straw"])
    motions = "still, still, pan, fast pan, jerks, start and stop, shake, turn, zoom"
    motion = random.choice(motions.split(", "))
    return f"{kind}, {motion}", film(random, draw_picture(random, kind), motion)


def draw_event(random: Random, clip: Clip, footage: list[Clip]) -> str:
    """Changes a part of the clip, or nothing, and says what it did."""
    event = random.choice(["", "", "", "", "cut to", "beside", "lamp", "ripples"])
    if event == "lamp":
        clip[: FRAMES // 2] *= 0.35
    elif event == "ripples":
        waves = grain(random, (FRAMES + 2, 80, WIDTH), 1.5)
        waves = waves[2:] + waves[1:-1] + waves[:-2]
        clip[:, -80:] += (waves * np.exp(grain(random, (1, 80, WIDTH), 8) / 2))[
            ..., None
        ] * 6
    elif event:
        name, other = draw_scene(random, footage)
        start, left = (FRAMES // 2, 0) if event == "cut to" else (0, 140)
        clip[start:, :, left:] = other[start:, :, left:]
        return f", {event} {name}"
    return f", {event}" if event else ""


def add_noise(random: Random, plane: np.ndarray, kind: str, sigma: float) -> np.ndarray:
    noise = grain(random, plane.shape, 0.9 * (kind == "coarse")) * sigma
    if kind == "shot":
        noise *= np.sqrt(plane / plane.mean())
    return plane + noise


def draw_case(seed: int, formats: list[str], footage: list[Clip]) -> Case:
    random = np.random.default_rng(seed)
    scene, clip = draw_scene(random, footage)
    scene += draw_event(random, clip, footage)
    clip = clip.clip(0, 255) * random.choice([0.85, 0.85, 0.35]) + 18
    name = formats[seed % len(formats)]
    scale = FORMATS[name].scale
    sigma = random.choice([0, 0, 2, 4, 8, 14])
    kind = random.choice(["white", "shot", "coarse"])
    clean = [(p * scale).round() / scale for p in FORMATS[name].split(clip)]
    noisy = [add_noise(random, p, kind, sigma) for p in clean]
    noisy = [(p.clip(0, 255) * scale).round() / scale for p in noisy]
    noise = f"{kind} noise of {sigma}" if sigma else "no noise"
    return Case(f"{name}; {scene}; {noise}", FORMATS[name], clean, noisy)
