# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds model.py to the scalar definition, with the committed weights. Prints TAP."""

import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import jax
import model
import numpy as np
import weights_file
from reference import Picture, find_motion

HEIGHT, WIDTH = 96, 128
# In 8-bit codes, this is as much as the rounding of a result, on average.
TOLERANCE = 0.25

module = ctypes.CDLL(sys.argv[1])
module.clf_channel_new.restype = ctypes.c_void_p
module.clf_channel_filter.restype = ctypes.POINTER(Picture)


class Settings(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int) for name in ("is_first", "is_colour", "best")),
        *((name, ctypes.c_float) for name in ("strength", "stated_power")),
    ]


def make_clip(scale: float) -> np.ndarray:
    """A photograph turns and pans under noise, beside a bar, and then is cut."""
    path = Path(__file__).parents[1] / "tests/data/coffee.png"
    photo = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    views = [
        cv2.getRotationMatrix2D((0, 0), t, 1) - [0, 0, 50 + 9 * t] for t in range(6)
    ]
    clip = np.array([cv2.warpAffine(photo, view, (WIDTH, HEIGHT)) for view in views])
    clip = clip + np.random.default_rng(1).normal(0, 7, clip.shape)
    clip[4:], clip[:, :, -20:] = clip[4:, ::-1].copy(), 16
    return (clip * scale).round().astype("f4")


def defined(
    clip: np.ndarray, vectors: np.ndarray, settings: Settings
) -> Iterator[np.ndarray]:
    channel = ctypes.c_void_p(module.clf_channel_new(WIDTH, HEIGHT))
    for t, frame in enumerate(clip):
        settings.is_first = t == 0
        given = ctypes.byref(settings), ctypes.byref(Picture.of(frame))
        module.clf_channel_take_frame(channel, *given)
        motion = ctypes.c_void_p(vectors[t].ctypes.data)
        module.clf_channel_follow(channel, channel, motion, 0, 0)
        output = module.clf_channel_filter(channel).contents.samples
        samples = ctypes.string_at(output, frame.nbytes)
        yield np.frombuffer(samples, "f4").reshape(frame.shape)
    module.clf_channel_free(channel)


def modelled(
    clip: np.ndarray, vectors: np.ndarray, settings: Settings
) -> Iterator[np.ndarray]:
    weights, state = weights_file.read(), model.empty_state(HEIGHT, WIDTH)
    quality = "best" if settings.best else "fast"
    for t, samples in enumerate(clip):
        frame = model.Frame(
            samples,
            vectors[t],
            model.split(samples, 16).mean(2),
            np.bool_(t == 0),
            np.bool_(settings.is_colour),
            np.float32(settings.stated_power),
        )
        known, memory = estimate(weights, state, frame)
        output, average, variance = filter_frame(weights, quality, frame, known)
        state = model.State(samples, average, variance, known.noise, memory)
        yield np.asarray(output)


estimate = jax.jit(model.estimate)
filter_frame = jax.jit(model.filter_frame, static_argnums=1)
cases = {
    "fast": (1, Settings(strength=1)),
    "best": (1, Settings(strength=1, best=True)),
    "deep colour": (200, Settings(strength=1, is_colour=True)),
    "stated sigma": (1, Settings(strength=1, stated_power=49)),
}
failures = 0
for number, (name, (scale, settings)) in enumerate(cases.items(), 1):
    clip = make_clip(scale)
    vectors = find_motion(module, clip, clip)
    wanted, got = (np.array([*f(clip, vectors, settings)]) for f in (defined, modelled))
    distance, removed = abs(got - wanted).max() / scale, (clip - wanted).std() / scale
    # A filter that did nothing would agree too.
    holds = distance < TOLERANCE and removed > 2
    failures += not holds
    print(f"{'ok' if holds else 'not ok'} {number} {name}\n# {distance:.4f} apart")
print(f"1..{len(cases)}")
sys.exit(failures > 0)
