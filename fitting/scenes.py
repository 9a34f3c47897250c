# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes clean clips: footage, filmed photographs, and scenes that look like noise.

A clip's axes are channels, time, rows and columns. Its channels are luma, and
perhaps one colour difference around 128.
"""

import cv2
import numpy as np
from dice import SIDE, Dice, linger
from footage import Footage

CANVAS = 384  # the side of a drawn picture


def colourise(dice: Dice, luma: np.ndarray, channels: list[int]) -> np.ndarray:
    colour = 128 + (luma - luma.mean()) * dice.uniform(-0.5, 0.5)
    return np.array([luma, colour][: len(channels)], "f4")


def scribble(dice: Dice, y: int, size: float) -> np.ndarray:
    """Returns the strokes of a line of made-up letters, as fonts are few."""
    lefts = np.arange(0, CANVAS, size)
    strokes = dice.integers(3, size=(len(lefts), 5, 2)) * size * [0.35, -0.5]
    strokes[..., 0] += lefts[:, None]
    return (strokes + [0, y]).astype("i4")


def page(dice: Dice) -> np.ndarray:
    picture = np.full((CANVAS, CANVAS), dice.pick([240, 30, 128]), "u1")
    for _ in range(dice.pick([0, 0, 4, 12])):
        corners = dice.integers(CANVAS, size=(2, 2)).tolist()
        cv2.rectangle(picture, *corners, dice.uniform(0, 255), dice.pick([-1, 1]))
    size, font = dice.spread(0.3, 1), int(dice.integers(4))
    line = dice.pick([cv2.LINE_AA, cv2.LINE_AA, cv2.LINE_8])
    is_scribbled = dice.chance(0.5)
    for y in range(8, CANVAS, int(size * dice.uniform(26, 55))):
        ink = dice.uniform(0, 255)
        if is_scribbled:
            cv2.polylines(picture, scribble(dice, y, size * 20), False, ink, 1, line)
        else:
            text = "".join(map(chr, dice.integers(32, 127, 80)))
            cv2.putText(picture, text, (0, y), font, size, ink, 1, line)
    return picture.astype("f4")


def texture(dice: Dice) -> np.ndarray:
    """Returns something like straw, cloth, wood or gravel."""
    y, x = np.mgrid[:CANVAS, :CANVAS].astype("f4")
    kind, angle = dice.random(), dice.uniform(0, np.pi)
    if kind < 0.4:
        canvas = np.full((CANVAS, CANVAS), dice.integers(256), "u1")
        count = int(dice.spread(80, 600))
        starts = dice.integers(CANVAS, size=(16, count, 1, 2))
        strokes = dice.normal(0, dice.spread(1.5, 8), (16, count, 2, 2))
        for lines in (starts + strokes).astype("i4"):
            cv2.polylines(canvas, lines, False, dice.uniform(0, 255), 1, cv2.LINE_AA)
        field = cv2.GaussianBlur(canvas.astype("f4"), (0, 0), dice.spread(0.3, 0.9))
    elif kind < 0.55:
        along = (x * np.cos(angle) + y * np.sin(angle)) * dice.spread(0.5, 3)
        across = (y * np.cos(angle) - x * np.sin(angle)) * dice.spread(0.05, 3)
        field = np.sin(along + dice.blobs(9, CANVAS) * 3) * np.sin(across)
        field += dice.grain(1, 0.7, CANVAS)[0] * dice.spread(0.1, 0.6)
    else:
        v = (np.arange(CANVAS)[:, None] / CANVAS + 0.5) % 1 - 0.5
        u = np.arange(CANVAS // 2 + 1) / CANVAS
        along = u * np.cos(angle) + v * np.sin(angle)
        radius = np.sqrt(u * u + v * v + dice.pick([0, 0, 3, 30]) * along**2)
        slope = (radius + dice.spread(0.01, 0.15)) ** -dice.uniform(1, 2.2)
        field = np.fft.irfft2(np.fft.rfft2(dice.white(CANVAS, CANVAS)) * slope)
        field = np.sinh(field / field.std() * dice.spread(0.1, 1)).clip(-20, 20)
    field = (field - field.mean()) / field.std()
    if dice.chance(0.15):  # print, or a halftone
        field = np.tanh((field - dice.uniform(0, 1)) * dice.spread(3, 50)) * 1.5
    field *= np.exp(dice.blobs(12, CANVAS) * dice.uniform(0, 0.4))
    return 128 + field * dice.spread(8, 50) + dice.blobs(6, CANVAS) * dice.spread(1, 25)


def specks(dice: Dice, side: int) -> np.ndarray:
    """Returns stars, snow or insects, with peaks up to 1."""
    points = (dice.random((side, side)) < dice.spread(5e-4, 5e-3)).astype("f4")
    points *= dice.uniform(0.3, 1, points.shape)
    points = cv2.GaussianBlur(points, (0, 0), dice.spread(0.4, 1.2))
    return points / max(points.max(), 1e-3)


def film(
    dice: Dice, picture: np.ndarray, frames: int, speed: float, pitch: int = 1
) -> np.ndarray:
    """A camera pans, turns, zooms or shakes before a picture, and may start, stop
    or move in jerks. Its pixels lie `pitch` of the picture's apart."""
    t, size = np.arange(frames), np.array(picture.shape[:0:-1])
    on = (t >= dice.integers(frames) * dice.chance(0.25)) * 1.0
    on *= t < (dice.integers(frames) if dice.chance(0.25) else frames)
    on *= t % dice.integers(2, 7) == 0 if dice.chance(0.2) and speed > 8 else 1
    heading = np.exp(1j * dice.uniform(0, 2 * np.pi))
    shake = dice.normal(0, 0.5, (frames, 2)) @ [1, 1j] * dice.chance(0.35)
    path = np.cumsum(on * speed * pitch * (heading + shake))
    path = np.c_[path.real, path.imag] + dice.random(2) * size
    turn = dice.normal() * dice.spread(0.004, 0.1) * dice.chance(0.3)
    zoom = dice.normal() * dice.spread(0.003, 0.04) * dice.chance(0.3)
    twist = np.exp(np.cumsum(on) * (zoom + 1j * turn) * (speed > 0))
    twist *= np.clip(abs(twist), 0.35, 1.6) / abs(twist)
    if speed == 0 or dice.chance(0.35 if speed > 3 else 0.1):
        path, twist = path.round(), np.ones(frames, complex)
    clip = np.empty((len(picture), frames, SIDE, SIDE), "f4")
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    # The picture is mirrored without end, so the path can be folded into one period.
    for i, (centre, k) in enumerate(zip((path + size / 2) % (2 * size), twist * pitch)):
        matrix = np.array([[k.real, -k.imag, 0], [k.imag, k.real, 0]])
        matrix[:, 2] = centre - size // 2 - matrix[:, :2].sum(1) * SIDE / 2
        for plane, out in zip(picture, clip[:, i]):
            cv2.warpAffine(plane, matrix, (SIDE, SIDE), out, flags, cv2.BORDER_REFLECT)
    return clip


def photo(dice: Dice, footage: Footage, channels: list[int]) -> np.ndarray:
    planes = dice.pick(footage.photos)[channels, 0].astype("f4")
    size = np.array(planes.shape[:0:-1]) * dice.pick([1, 1, dice.spread(0.5, 1.5)])
    method = dice.pick([cv2.INTER_AREA, cv2.INTER_CUBIC])
    even = (size // 2 * 2).astype(int).tolist()
    return np.array([cv2.resize(p, even, interpolation=method) for p in planes])


def add_sand(dice: Dice, luma: np.ndarray) -> None:
    """In a single picture, sand or a carpet looks much like noise."""
    side = max(luma.shape)
    sand = dice.grain(1, dice.spread(0.45, 0.9), side)[0] * dice.patches(side)
    luma += sand[: luma.shape[0], : luma.shape[1]] * dice.spread(2, 12)


def video(dice: Dice, footage: Footage, channels: list[int], frames: int) -> np.ndarray:
    source = dice.pick(footage.videos)
    _, length, height, width = source.shape
    t = dice.integers(length) + np.arange(frames) * dice.pick([1, 1, 1, 1, 2, 3])
    t = length - 1 - abs(t % (2 * length - 2) - (length - 1))
    side = min(dice.pick([SIDE, SIDE, 240, 320]), height, width)
    y, x = dice.integers(height - side + 1), dice.integers(width - side + 1)
    # Shrinking without a filter aliases, as many cameras do.
    method = dice.pick([cv2.INTER_AREA, cv2.INTER_CUBIC])
    crops = source[:, :, y : y + side, x : x + side]
    return np.array(
        [
            [
                cv2.resize(f, (SIDE, SIDE), interpolation=method)
                for f in crops[c, t].astype("f4")
            ]
            for c in channels
        ]
    )


def ripple(dice: Dice, clip: np.ndarray) -> None:
    """Water and leaves move in ways that no search follows."""
    frames = clip.shape[1]
    mask = dice.patches(SIDE)
    correlation = dice.pick([dice.uniform(0, 0.8), dice.uniform(0.8, 0.97)])
    if dice.chance(0.6):
        # Unlike noise, waves last, or else they are patchy and have long tails.
        oddness = dice.uniform(0.35, 0.9)
        if correlation > 0.8 and dice.chance(0.6):
            oddness, mask = 0.02, (dice.blobs(3) / 2 + 0.3).clip(0, 1)
        waves = linger(dice.grain(frames, dice.spread(0.5, 2.5)), correlation)
        waves = np.exp(waves * oddness * dice.uniform(0.3, 1))
        waves = (waves - waves.mean()) / waves.std()
        patchiness = dice.blobs(int(dice.spread(7, 30))) * oddness
        clip[0] += waves * mask * np.exp(patchiness) * dice.spread(4, 35)
        return
    blur, reach = dice.spread(1.5, 12), dice.spread(0.3, 3)
    shifts = [linger(dice.grain(frames, blur), correlation) for _ in "xy"]
    y, x = np.mgrid[:SIDE, :SIDE].astype("f4")
    for c, t in np.ndindex(clip.shape[:2]):
        places = x + shifts[0][t] * mask * reach, y + shifts[1][t] * mask * reach
        clip[c, t] = cv2.remap(
            clip[c, t], *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
        )


def cover(dice: Dice, clip: np.ndarray, front: np.ndarray) -> None:
    """Moves pieces of a picture across the clip."""
    outline = dice.blobs(int(dice.spread(4, 40)), max(front.shape))
    alpha = (outline[: front.shape[1], : front.shape[2]] - dice.uniform(0.3, 1.8)) * 20
    layers = np.concatenate([front, alpha.clip(0, 1)[None]])
    moved = film(dice, layers, clip.shape[1], dice.spread(0.2, 20))
    clip += (moved[:-1] - clip) * moved[-1].clip(0, 1)


def lighting(dice: Dice, frames: int) -> np.ndarray:
    """Returns the gain of a light that flickers, rolls, fades or is switched."""
    t, rows = np.arange(frames)[:, None, None], np.arange(SIDE)[:, None]
    gain = dice.pick(
        [
            dice.normal(0, dice.spread(0.005, 0.06), t.shape),
            np.sin(t * dice.uniform(0.5, 3) + rows / dice.spread(8, 60)) * 0.06,
            -t / frames * dice.spread(0.05, 0.7),
            (t < dice.integers(frames)) * -dice.spread(0.15, 1.5),
            (t != dice.integers(frames)) * -dice.spread(0.1, 1),
        ]
    )
    return np.exp(gain).astype("f4")


def film_aliased(
    dice: Dice, picture: np.ndarray, frames: int, speed: float
) -> np.ndarray:
    """A site of a mosaic takes every second pixel, and subsampled chroma hardly more.
    Fine detail then looks like white noise, and changes when it moves."""
    if dice.chance(0.35):
        picture = np.array([cv2.blur(plane, (2, 2)) for plane in picture])
    elif dice.chance(0.25 if len(picture) == 1 else 0.5):
        # The denoiser takes the mean and the difference of the two greens.
        a, b = np.roll(picture[0], 1, 0), np.roll(picture[0], 1, 1)
        picture = np.array([(a + b) / 2, (a - b) / 2 + 128][: len(picture)])
    return film(dice, picture, frames, speed, 2)


def subject(
    dice: Dice, footage: Footage, channels: list[int], frames: int
) -> np.ndarray:
    # Long clips are there to teach convergence, so most of them are still.
    is_still = dice.chance(0.75 if frames > 32 else 0.25)
    speed = 0 if is_still else dice.spread(0.1, 130)
    kind = dice.uniform(0.3 * (frames > 32), 1)
    if kind < 0.4:
        return video(dice, footage, channels, frames)
    if kind < 0.63:
        drawn = page(dice) if kind < 0.48 else texture(dice)
        is_aliased = dice.chance(0.4)
        picture = colourise(dice, drawn, channels)
        if is_aliased:
            return film_aliased(dice, picture, frames, speed)
        return film(dice, picture, frames, speed)
    picture = photo(dice, footage, channels)
    if kind < (0.74 if is_still else 0.64):
        picture[0] = cv2.GaussianBlur(picture[0], (0, 0), 6) * 0.15 + 25
        stars = specks(dice, max(picture.shape))[: picture.shape[1], : picture.shape[2]]
        picture[0] += stars * dice.spread(6, 80)
    if dice.chance(0.2):
        return film_aliased(dice, picture, frames, speed)
    if dice.chance(0.14):
        add_sand(dice, picture[0])
    return film(dice, picture, frames, speed)


def rushing_detail(
    dice: Dice, footage: Footage, channels: list[int], frames: int
) -> np.ndarray:
    """Fine detail that the search loses is the easiest thing to take for noise."""
    kind = dice.random()
    if kind < 0.12:
        picture = photo(dice, footage, channels)
    else:
        picture = colourise(
            dice, page(dice) if kind < 0.55 else texture(dice), channels
        )
    is_aliased, speed = dice.chance(0.75), dice.spread(10, 130)
    if is_aliased:
        return film_aliased(dice, picture, frames, speed)
    return film(dice, picture, frames, speed)


def scene(
    dice: Dice, footage: Footage, channels: list[int], frames: int, is_rushing: bool
) -> np.ndarray:
    clip = (rushing_detail if is_rushing else subject)(dice, footage, channels, frames)
    if dice.chance(0.15):
        ripple(dice, clip)
    if dice.chance(0.25):
        cover(dice, clip, photo(dice, footage, channels))
    if dice.chance(0.08):
        flying = film(dice, specks(dice, CANVAS)[None], frames, dice.spread(1, 12))
        clip[0] += flying[0] * dice.spread(25, 120)
    clip[0] = clip[0].clip(0, 255)
    if dice.chance(0.1):  # linear light, as a raw sensor gives it
        clip[0] = 255 * (clip[0] / 255) ** 2.2
    gain = dice.spread(0.15, 1) if dice.chance(0.45) else 1
    clip[1:] -= 128
    light: np.ndarray | int = lighting(dice, frames) if dice.chance(0.14) else 1
    clip *= gain * light
    clip[0] += dice.uniform(0, 25) * dice.chance(0.6)
    clip[1:] *= dice.pick([-1, 1]) * dice.spread(0.6, 1.5)
    clip[1:] += 128
    clip = clip[..., :: dice.pick([1, -1]), :: dice.pick([1, -1])]
    return (clip.swapaxes(2, 3) if dice.chance(0.3) else clip).clip(0, 255)
