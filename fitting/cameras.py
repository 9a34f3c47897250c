# SPDX-License-Identifier: LGPL-2.1-or-later
"""Adds what sensors, their image processors and their encoders do to a clip."""

import subprocess
import tempfile

import cv2
import numpy as np
from dice import SIDE, Dice, linger


def coloured_noise(dice: Dice, frames: int, is_colour: bool) -> np.ndarray:
    """Returns noise with a sigma of 1 that has been blurred, sharpened or enlarged,
    and may have rows or linger."""
    kind = dice.random()
    if kind < 0.2:
        noise = dice.white(frames, SIDE, SIDE)
    elif kind < 0.3:
        side = int(SIDE / dice.spread(1.3, 4))
        small = dice.white(frames * side, side)
        noise = cv2.resize(small, (SIDE, frames * SIDE), interpolation=cv2.INTER_CUBIC)
        noise = noise.reshape(frames, SIDE, SIDE)
    else:
        noise = dice.grain(frames, dice.spread(0.45, 8 if is_colour else 1.8))
        if dice.chance(0.55):
            fine = dice.grain(frames, dice.pick([0.2, dice.spread(0.4, 1)]))
            noise += fine * dice.spread(0.2, 2)
    if dice.chance(0.12):
        rows = noise.reshape(-1, SIDE)
        rows -= cv2.GaussianBlur(rows, (0, 0), dice.uniform(1, 3)) * dice.uniform(
            0, 0.7
        )
    if dice.chance(0.1):
        lines = dice.white(frames, *dice.pick([(SIDE, 1), (SIDE, 1), (1, SIDE)]))
        noise += lines * dice.uniform(0.1, 1)
    if dice.chance(0.3):
        linger(noise, dice.pick([dice.uniform(0, 0.3), dice.uniform(0.2, 0.8)]))
    return roughen(dice, noise) if dice.chance(0.3) else noise / noise.std()


def roughen(dice: Dice, noise: np.ndarray) -> np.ndarray:
    """An image processor smooths some of the noise, and sharpens what it takes for
    edges. That leaves streaks and clumps, which lie elsewhere in each frame."""
    frames = len(noise)
    if dice.chance(0.5):
        rows, length = noise.reshape(-1, SIDE), dice.pick([3, 3, 5])
        across, down = (cv2.blur(rows, size) for size in ((length, 1), (1, length)))
        is_across = dice.grain(frames, dice.spread(1.5, 4)).reshape(rows.shape) > 0
        noise = np.where(is_across, across, down).reshape(noise.shape)
    noise *= np.exp(dice.grain(frames, dice.spread(0.8, 5)) * dice.uniform(0.1, 0.5))
    return noise / noise.std()


def unevenness(dice: Dice, luma: np.ndarray) -> np.ndarray:
    """Returns how the sigma varies with brightness, place and time."""
    gain = np.ones((len(luma), 1, 1), "f4")
    if dice.chance(0.55):
        shot = dice.random() ** 0.3
        gain = np.sqrt(1 - shot + shot * luma / (luma.mean() + 2))
    if dice.chance(0.25):  # A tone curve bends that law.
        curve = np.interp(range(256), [0, 20, 50, 110, 255], dice.normal(0, 0.35, 5))
        gain = gain * np.exp(curve).astype("f4")[luma.astype("u1")]
    if dice.chance(0.12):  # It may also flatten the shadows and the highlights.
        place = (luma - luma.min()) / (np.ptp(luma) + 1)
        gain = gain * (0.1 + 1.3 * np.sin(np.pi * place ** dice.uniform(0.4, 1)))
    if dice.chance(0.15):
        gain = gain * np.exp(dice.blobs(dice.pick([2, 3, 16])) * dice.uniform(0.1, 0.4))
    if dice.chance(0.15):
        gain[dice.integers(len(luma)) :] *= dice.spread(0.12, 3)
    return gain


def jpeg(dice: Dice, frames: np.ndarray) -> np.ndarray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(dice.integers(45, 93))]
    coded = cv2.imencode(".jpg", frames.reshape(-1, SIDE), quality)[1]
    return cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE).reshape(frames.shape)


def h264(dice: Dice, clip: np.ndarray) -> np.ndarray:
    planes = np.full((clip.shape[1], 2 * len(clip) - 1, SIDE, SIDE), 128, "u1")
    planes[:, : len(clip)] = clip.swapaxes(0, 1)
    colours = "i400" if len(clip) == 1 else "i444"
    options = (
        f"--quiet --no-progress --threads 1 --demuxer raw --fps 30 "
        f"--input-res {SIDE}x{SIDE} --input-csp {colours} --output-csp {colours} "
        f"--crf {dice.uniform(15, 30):.1f} --keyint {dice.pick([10, 25, 25, 60])} "
        f"--preset {dice.pick(['superfast', 'veryfast', 'veryfast', 'faster'])} "
        f"{'--tune zerolatency' * dice.chance(0.75)} --chroma-qp-offset -6"
    )
    with tempfile.NamedTemporaryFile() as decoded:
        command = ["x264", *options.split(), "--dump-yuv", decoded.name]
        command += ["-o", "/dev/null", "-"]
        subprocess.run(command, input=planes.tobytes(), check=True, capture_output=True)
        planes = np.fromfile(decoded.name, "u1").reshape(planes.shape)
    return planes.swapaxes(0, 1)[: len(clip)]


def encode(dice: Dice, clip: np.ndarray) -> np.ndarray:
    # The denoiser's margin puts its blocks 6 samples off the encoder's.
    codes = np.roll(clip, (-6, -6), (2, 3)).round().clip(0, 255).astype("u1")
    codes = jpeg(dice, codes) if dice.chance(0.25) else h264(dice, codes)
    return np.roll(codes, (6, 6), (2, 3)).astype("f4")


def skip_blocks(dice: Dice, noise: np.ndarray) -> None:
    """An encoder that is short of bits repeats most blocks of a still scene."""
    share, period = dice.uniform(0.1, 0.6), dice.integers(6, 30)
    for t in range(1, noise.shape[1]):
        renewed = dice.random((SIDE // 16, SIDE // 16)) < (share if t % period else 1)
        renewed = np.roll(renewed.repeat(16, 0).repeat(16, 1), (6, 6), (0, 1))
        noise[:, t] = np.where(renewed, noise[:, t], noise[:, t - 1])


def thermal_camera(dice: Dice, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An uncooled sensor has a strong fixed pattern, which counts as detail. Its
    noise has columns, and drifts."""
    frames, sigma = scene.shape[1], dice.spread(1, 5)
    pattern = dice.grain(1, dice.spread(0.3, 1.2)) + dice.white(SIDE) * dice.random()
    clean = (scene * 0.8 + 25 + pattern * sigma * dice.spread(1, 3)).clip(0, 255)
    noise = dice.grain(frames, dice.spread(0.2, 0.7))
    noise += dice.white(frames, 1, SIDE) * dice.random()
    linger(noise, 1 - dice.spread(0.03, 0.7))
    return clean, (clean + noise * sigma).clip(0, 255)


def shoot(
    dice: Dice, clean: np.ndarray, is_noisy: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Returns what the denoiser should give, and what the camera gives."""
    if not is_noisy:
        clean = encode(dice, clean) if dice.chance(0.33) else clean.round()
        return clean, clean.copy()
    channels, frames = clean.shape[:2]
    if channels == 1 and dice.chance(0.09):
        return thermal_camera(dice, clean)
    is_encoded = dice.chance(0.36)
    if dice.chance(0.25 if is_encoded else 0.42):
        sigma = dice.spread(2, 14) if is_encoded else dice.spread(1.2, 32)
        noise = dice.white(*clean.shape)
    else:
        sigma = dice.spread(2.5, 22) if is_encoded else dice.spread(1.2, 20)
        noise = np.array([coloured_noise(dice, frames, c > 0) for c in range(channels)])
        noise *= unevenness(dice, clean[0])
        noise[1:] *= dice.spread(0.35, 1.2)
    if not is_encoded and (clean[:, 0] == clean[:, -1]).all() and dice.chance(0.12):
        skip_blocks(dice, noise)
    if not is_encoded and dice.chance(0.15):
        # Fine detail that stays in place belongs to the scene, however like noise.
        pattern = dice.grain(1, dice.spread(0.2, 0.8))
        pattern += dice.white(SIDE) * dice.uniform(0, 1) * dice.chance(0.3)
        clean = (clean + pattern * min(sigma, 8) * dice.spread(0.4, 2)).clip(0, 255)
    noisy = (clean + noise * sigma).clip(0, 255)
    return clean, encode(dice, noisy) if is_encoded else noisy
