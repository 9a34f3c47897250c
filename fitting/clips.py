# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the reel that the denoiser is fitted on: simulated clips, end to end, in
chunks of a few frames. A clip depends only on the footage, the seed and its number.
"""

import ctypes
import math
import mmap
import multiprocessing
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from cameras import shoot
from dice import SIDE, Dice
from footage import Footage
from reference import find_motion
from scenes import scene

CHUNK = 8  # frames
LENGTHS = [1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 8]  # chunks
UNIT = 256  # The reel stores samples in this many parts of a code.


class Reel(NamedTuple):
    """The first axis of each member counts chunks."""

    clean: Any
    noisy: Any
    vectors: Any
    brightness: Any
    starts_clip: Any
    is_colour: Any
    stated_sigma: Any  # 0: none
    scale: Any  # Deep samples are this many times the 8-bit ones.


def part_of_frame(dice: Dice) -> tuple[Any, ...]:
    """Returns a strip along one side, or a window."""
    edge = dice.integers(24, SIDE - 24)
    strip = dice.pick([slice(edge), slice(edge, None)])
    window = slice(edge // 3, edge // 3 + dice.integers(48, 128))
    return dice.pick(
        [np.s_[..., strip], np.s_[..., strip, :], np.s_[..., window, window]]
    )


def make_clip(
    dice: Dice, footage: Footage, channels: list[int], frames: int, is_rushing: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the clean and the noisy clip. Some have a cut or a second scene, which
    the same camera or another may film, and some have a bar."""
    first = scene(dice, footage, channels, frames, is_rushing)
    is_noisy = dice.chance(0.5 if is_rushing else 0.84)
    if dice.chance(0.68):
        return shoot(dice, first, is_noisy)
    is_cut = dice.chance(0.42)
    part = np.s_[:, dice.integers(1, frames) :] if is_cut else part_of_frame(dice)
    if dice.chance(0.2 if is_rushing else 0.45):
        # That is a camera's change of mode at a cut, and otherwise a bar.
        second = (first * dice.spread(0.4, 2) * is_cut + 16).clip(0, 255)
        second[1:] = 128
        if not is_cut and dice.chance(0.7):
            second[0] += dice.blobs(2).clip(0, 3) * dice.spread(10, 70)
    else:
        second = scene(dice, footage, channels, frames, is_rushing)
    if dice.chance(0.6 if is_rushing else 0.37):
        first[part] = second[part]
        return shoot(dice, first, is_noisy)
    clean, noisy = shoot(dice, first, is_noisy)
    other = shoot(dice, second, dice.chance(0.5))
    clean[part], noisy[part] = other[0][part], other[1][part]
    return clean, noisy


def confine_noise(dice: Dice, clean: np.ndarray) -> np.ndarray:
    """Returns the clip with plain noise that stops at an edge or at some frame, as
    with a camera's picture on a screen, or when an infrared lamp comes on."""
    channels, frames = clean.shape[:2]
    blur = dice.pick([0.2, dice.spread(0.45, 1.1), dice.spread(0.45, 1.1)])
    noise = np.array([dice.grain(frames, blur) for _ in range(channels)])
    gain = np.full(clean.shape[1:], dice.spread(0.08, 0.3), "f4")
    if dice.chance(0.4):
        gain[: dice.integers(frames // 3, frames)] = 1
    else:
        gain *= dice.chance(0.4)
        gain[part_of_frame(dice)] = 1
    return (clean + noise * gain * dice.spread(3, 18)).clip(0, 255)


def stand_in_for_output(clean: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """The denoiser matches a frame with its last output, which is not known before
    the fit. This has about as much noise, and the first frames have more."""
    share = np.maximum(0.75 ** np.arange(1, len(clean) + 1), 0.4).astype("f4")
    left = ((noisy - clean) * share[:, None, None]).reshape(-1, SIDE)
    return clean + cv2.GaussianBlur(left, (3, 3), 0.6).reshape(clean.shape)


def shared(kind: str, *shape: int) -> np.ndarray:
    """Returns an array that forked processes can fill."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(kind).itemsize)
    return np.frombuffer(memory, kind).reshape(shape)


def record(
    dice: Dice,
    footage: Footage,
    module: ctypes.CDLL,
    reel: Reel,
    place: slice,
    confines: bool,
) -> None:
    frames = CHUNK * (place.stop - place.start)
    # The fit needs many different clips of that kind, so they are the short ones.
    is_rushing = frames <= 2 * CHUNK and dice.chance(0.3)
    has_colour = dice.chance(0.5 if is_rushing else 0.22)
    channels = [0, dice.pick([1, 2])] if has_colour else [0]
    reel.stated_sigma[place] = sigma = dice.spread(1.2, 32) * dice.chance(0.05)
    if sigma:
        clean = scene(dice, footage, channels, frames, is_rushing)
        noisy = (clean + dice.white(*clean.shape) * sigma).clip(0, 255)
    elif confines and not is_rushing and dice.chance(0.25):
        clean = scene(dice, footage, channels, frames, is_rushing)
        noisy = confine_noise(dice, clean)
    else:
        clean, noisy = make_clip(dice, footage, channels, frames, is_rushing)
    scale = dice.spread(4, 256) if dice.chance(0.15) else 1
    # The mean and the differences of R, G and B have finer steps than a code.
    steps = scale * dice.pick([1, 1, 1, 3])
    noisy = np.ascontiguousarray((noisy * steps).round() / steps)
    past = np.ascontiguousarray(stand_in_for_output(clean[0], noisy[0]))
    if dice.chance(0.03):
        # An output that has lost its detail misleads the search, and must recover.
        past = cv2.blur(past.reshape(-1, SIDE), (15, 15)).reshape(past.shape)
    tiles = noisy[0].reshape(frames, SIDE // 16, 16, SIDE // 16, 16)
    for member, values in (
        (reel.clean, clean[-1] * UNIT + 0.5),
        (reel.noisy, noisy[-1] * UNIT + 0.5),
        (reel.vectors, find_motion(module, noisy[0], past)),
        (reel.brightness, tiles.sum(2).sum(3) / 256),
    ):
        member[place] = values.reshape(member[place].shape)
    reel.is_colour[place], reel.scale[place] = len(channels) > 1, scale


def start_reel(
    footage: Footage, module: ctypes.CDLL, seed: int, chunks: int, confines: bool
) -> Callable[[], Reel]:
    """Forks a process for each core, and returns a function that waits for them.
    With `confines`, some of the clips come from confine_noise()."""
    ends = np.cumsum(Dice(seed).choice(LENGTHS, chunks))
    bounds = [0, *ends[ends < chunks].tolist(), chunks]
    reel = Reel(
        shared("u2", chunks, CHUNK, SIDE, SIDE),
        shared("u2", chunks, CHUNK, SIDE, SIDE),
        shared("f4", chunks, CHUNK, SIDE // 8, SIDE // 8, 2),
        shared("f4", chunks, CHUNK, SIDE // 16, SIDE // 16),
        np.isin(np.arange(chunks), bounds),
        shared("?", chunks),
        shared("f4", chunks),
        shared("f4", chunks),
    )
    cores = len(os.sched_getaffinity(0))

    def work(first: int) -> None:
        for n in range(first, len(bounds) - 1, cores):
            place = slice(*bounds[n : n + 2])
            record(Dice(seed, n + 1), footage, module, reel, place, confines)

    def finish() -> Reel:
        for worker in workers:
            worker.join()
            if worker.exitcode:
                raise SystemExit("A process that simulates clips has failed")
        return reel

    fork = multiprocessing.get_context("fork").Process
    workers = [fork(target=work, args=[i], daemon=True) for i in range(cores)]
    for worker in workers:
        worker.start()
    return finish
