# SPDX-License-Identifier: LGPL-2.1-or-later
"""Films scenes with simulated cameras and encoders, for fit_noise.py.

It needs the x264 program.
"""

import math
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from fitting import load
from scipy import fft, ndimage

FRAMES, HEIGHT, WIDTH = 32, 144, 256
DOWN, ACROSS = HEIGHT // 16, WIDTH // 16
FREQUENCY = np.add.outer(range(8), range(8))
BANDS = np.digitize(FREQUENCY, [1, 3, 7])
BASIS = fft.dct(np.eye(8, dtype="f4"), norm="ortho")

Clip = np.ndarray
rng = np.random.default_rng(1)


def chance(share: float) -> bool:
    return rng.random() < share


def spread(low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def gaussian(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)


def blur(clip: Clip, sigma: float) -> Clip:
    return np.array([cv2.GaussianBlur(f, (0, 0), sigma) for f in clip])


def draw_picture() -> np.ndarray:
    """A texture with no flat part, or lettering with nothing else."""
    if chance(0.2):
        page = np.full((400, 600), rng.integers(256), np.uint8)
        for y in range(20, 400, rng.integers(12, 60)):
            text = "".join(map(chr, rng.integers(32, 127, 80)))
            style = (spread(0.3, 1), int(rng.integers(256)), 1, 8 << rng.integers(2))
            cv2.putText(page, text, (0, y), 0, *style)
        return page.astype("f4")
    texture = gaussian(400, 600)
    if chance(0.2):
        texture = cv2.blur(texture, (int(rng.integers(2, 6)),) * 2)
    elif chance(0.25):
        texture = cv2.GaussianBlur(texture, (0, 0), spread(0.6, 2))
    else:
        radius = np.hypot(fft.fftfreq(400)[:, None], fft.rfftfreq(600))
        falloff = (radius + spread(0.01, 0.2)) ** rng.uniform(0.6, 2.2)
        texture = fft.irfft2(fft.rfft2(texture) / falloff).astype("f4")
    return 128 + texture / texture.std() * spread(10, 45)


def draw_panels() -> np.ndarray:
    """Walls, doors and signs are flat, each with a brightness of its own."""
    picture = np.full((400, 600), rng.integers(128), "f4")
    for y, x in rng.integers(0, picture.shape, (150, 2)):
        height, width = rng.integers(8, 90, 2)
        picture[y : y + height, x : x + width] = 255 * rng.random() ** 2
    return cv2.GaussianBlur(picture, (0, 0), spread(0.5, 1.5))


def film_picture(picture: np.ndarray, pans: bool = False) -> Clip:
    """A camera stands, pans or shakes before a picture that may ripple."""
    speed = np.tile(gaussian(2) * spread(0.2, 20) * (pans or chance(0.65)), (FRAMES, 1))
    speed[:, rng.integers(2)] *= chance(0.7)
    if pans and chance(0.6):
        speed *= spread(6, 28) / (np.abs(speed).max() + 1e-6)
    speed[: rng.integers(FRAMES)] *= chance(0.4 if pans else 0.8)
    path = np.cumsum(speed + gaussian(FRAMES, 2) * spread(0.05, 2) * chance(0.25), 0)
    path = (path.round() if chance(0.3) else path) + rng.integers(200, size=2)
    grid = np.dstack(np.meshgrid(range(WIDTH), range(HEIGHT))).astype("f4")
    ripples, cells = np.zeros_like(grid), rng.integers(12, 100)
    wet = cv2.resize(gaussian(3, 4) + rng.uniform(-0.5, 1.5), (WIDTH, HEIGHT))
    wet, is_wet = wet.clip(0, 1)[..., None] * spread(0.3, 5), chance(0.25)
    # A sensor sums the light over each pixel, or skips some, and so aliases texture.
    fineness = 2 if chance(0.4) else 1
    picture = cv2.blur(picture, (fineness if chance(0.75) else 1,) * 2)
    smoothness = cv2.INTER_LINEAR if chance(0.3) else cv2.INTER_CUBIC
    frames = []
    for shift in path.astype("f4"):
        places = cv2.add(grid, (*map(float, shift), 0, 0))
        if is_wet:
            wave = cv2.resize(gaussian(cells // 2, cells, 2), (WIDTH, HEIGHT))
            ripples = 0.7 * ripples + 0.7 * wave
            places += ripples * wet
        options = None, smoothness, None, cv2.BORDER_REFLECT
        frames.append(cv2.remap(picture, places * fineness, *options))
    return np.array(frames)


def add_churn(clip: Clip) -> Clip:
    """Water, leaves and fire change at random, and yet they are no noise."""
    churn, memory = gaussian(*clip.shape), rng.uniform(0.3, 0.95)
    churn = blur(churn, spread(0.6, 1.2)) + blur(churn, spread(2, 5)) * spread(2, 12)
    flow = rng.integers(-3, 4, 2)
    for t in range(1, FRAMES):
        carried = np.roll(churn[t - 1], flow, (0, 1))
        churn[t] = memory * carried + math.sqrt(1 - memory**2) * churn[t]
    extent = cv2.resize(gaussian(4, 6) + rng.uniform(-0.5, 1), (WIDTH, HEIGHT))
    return clip + churn / churn.std() * extent.clip(0, 1.5) ** 2 * spread(3, 25)


def film_scene(paths: list[Path], pans: bool = False) -> Clip:
    if chance(0.6 if pans else 0.25):
        return film_picture(draw_picture(), pans)
    videos = chance(0.45) and not pans
    fitting = [p for p in paths if (len(load(p)) > 1) == videos]
    source = load(fitting[rng.integers(len(fitting))])
    channel = rng.integers(1, 3) if videos and chance(0.25) else 0
    least = max(HEIGHT / source.shape[1], WIDTH / source.shape[2])
    scale = max(rng.choice([0.35, 0.5, 0.75, 1]), least * 1.01)
    # A slow camera sees larger steps. The clip then runs back and forth.
    gap = rng.integers(2, 7) if chance(0.25) else 1
    times = rng.integers(max(len(source) - gap * FRAMES, 1)) + gap * np.arange(FRAMES)
    last = max(len(source) - 1, 1)
    times = last - abs(times % (2 * last) - last) if videos else np.zeros(1, int)
    height, width = (int(n / scale) for n in (HEIGHT, WIDTH))
    y, x = rng.integers(np.subtract(source.shape[1:3], (height - 1, width - 1)))
    crop = np.s_[y : y + height, x : x + width] if videos else np.s_[:, :]
    size = (WIDTH, HEIGHT) if videos else None
    frames = [cv2.cvtColor(source[t][crop], cv2.COLOR_BGR2YCrCb) for t in times]
    frames = [f[..., channel].astype("f4") for f in frames]
    clip = [cv2.resize(f, size, None, scale, scale, cv2.INTER_AREA) for f in frames]
    return np.array(clip) if videos else film_picture(clip[0], pans)


def make_noise(clean: Clip, patchiness: float, harsh: bool) -> Clip:
    """The noise of a sensor, after a camera's own processing."""
    noise = gaussian(*clean.shape)
    if harsh or chance(0.45):
        smooth = blur(noise, spread(0.6, 1.2) if harsh else spread(0.4, 1.8))
        noise = smooth / smooth.std() + noise * spread(0.02, 0.6) * chance(0.6)
    patches = [cv2.resize(p, (WIDTH, HEIGHT)) for p in gaussian(FRAMES, 24, 43)]
    noise *= np.exp(1.4 * patchiness * np.array(patches))
    if chance(0.08):
        noise += gaussian(FRAMES, HEIGHT, 1) * spread(0.1, 0.6)
    linger = rng.uniform(0.1, 0.4) if harsh else 1 - spread(0.13, 0.8)
    linger *= chance(0.75 if harsh else 0.3)
    for t in range(1, FRAMES):
        noise[t] = linger * noise[t - 1] + math.sqrt(1 - linger**2) * noise[t]
    if chance(0.75 if harsh else 0.08):  # A tone curve stretches some levels.
        levels = np.linspace(0, 1, 5) ** 2 * np.ptp(clean) + clean.min()
        noise *= np.interp(clean, levels, np.exp(0.55 * gaussian(5))).astype("f4")
    elif chance(0.35):
        light = (clean - clean.min()) / (np.ptp(clean) + 1) + spread(0.01, 0.4)
        noise *= light ** rng.choice([0.5, 0.5, 0.5, 1, -0.3])
    if chance(0.4 if harsh else 0.15):
        noise *= np.exp(0.4 * cv2.resize(gaussian(2, 3), (WIDTH, HEIGHT)))
    sigma = spread(4, 20) if harsh else spread(rng.choice([0.5, 2]), 30) * chance(0.93)
    return noise * (sigma / noise.std())


def add_quiet_region(clean: Clip, noise: Clip, other: Clip) -> None:
    """A bar, a blurred fill, an overlay or another camera in a mosaic."""
    across = slice(rng.integers(24, 180))
    region = np.s_[:, :, across] if chance(0.6) else np.s_[:, rng.integers(50, 128) :]
    fills = other, other, other[:1], blur(other[:1], 10), other * 0 + rng.integers(50)
    kind = rng.integers(len(fills))
    clean[region] = fills[kind][region]
    quieter = noise.std() * spread(0.05, 0.6) * (kind < 2 or chance(0.4))
    noise[region] = gaussian(*noise[region].shape) * quieter


def add_clock(clean: Clip, noise: Clip) -> None:
    """A camera prints changing digits over its picture, without noise."""
    x, y, size = int(rng.integers(120)), int(rng.integers(30, 142)), spread(0.4, 1)
    box = np.s_[:, y - int(26 * size) : y + 3, x : x + int(200 * size)]
    if chance(0.6):
        clean[box], noise[box] = 16, 0
    start, step = rng.integers(10**9, 9 * 10**9), rng.choice([0.1, 1, 37, 1111])
    for t in range(FRAMES):
        ink = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.putText(
            ink, str(int(start + t * step)), (x, y), 0, size, 1, 1 + (size > 0.7)
        )
        clean[t, ink > 0], noise[t, ink > 0] = 235, 0


def compress(clip: Clip) -> Clip:
    """Returns what a decoder makes of the clip as MJPEG or H.264."""
    if chance(0.25):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 93))]
        files = (cv2.imencode(".jpg", f, quality)[1] for f in clip.astype("u1"))
        return np.array([cv2.imdecode(file, 0) for file in files])
    options = f"--preset veryfast --keyint {rng.choice([10, 15, 25, 30, 250])}"
    options += " --tune zerolatency" * chance(0.7) + f" --crf {rng.integers(17, 31)}"
    options += f" --input-res {WIDTH}x{HEIGHT} --fps 30 --demuxer raw --threads 1"
    raw = np.hstack([clip, np.full((FRAMES, HEIGHT // 2, WIDTH), 128)]).astype("u1")
    with tempfile.NamedTemporaryFile() as file:
        command = ["x264", *options.split(), "--dump-yuv", file.name, "-o", "-", "-"]
        subprocess.run(command, input=raw.tobytes(), capture_output=True, check=True)
        return np.fromfile(file.name, "u1").reshape(raw.shape)[:, :HEIGHT]


def band_powers(clip: Clip) -> np.ndarray:
    """Returns the mean power in each band of each probe."""
    rows = (clip.astype("f4").reshape(-1, 8) @ BASIS).reshape(-1, 8, WIDTH)
    power = ((BASIS.T @ rows) ** 2).reshape(-1, DOWN, 2, 8, ACROSS, 2, 8)
    power = power[:, :, 0] + power[:, :, 1]
    power = (power[..., 0, :] + power[..., 1, :]).transpose(0, 1, 3, 2, 4)
    members = BANDS.reshape(64, 1) == np.arange(4)
    weights = (members / members.sum(0) / 4).astype("f4")
    return (power.reshape(-1, 64) @ weights).reshape(-1, DOWN, ACROSS, 4)


def simulate(paths: list[Path], seed: int) -> tuple[Clip, Clip, np.ndarray, bool, bool]:
    """Returns a scene, a camera's frames of it, the power of their noise at each
    probe in each band, whether they have been through an encoder, and whether
    the camera is a cheap one at night."""
    rng.bit_generator.state = np.random.PCG64(seed).state
    # A scene that looks like noise has most to lose where there is little noise.
    trap = rng.choice(["", "pan", "churn"], p=[0.76, 0.18, 0.06])
    harsh = chance(0.35) and not trap  # a cheap camera at night
    clean, event = film_scene(paths, trap == "pan"), rng.integers(4, FRAMES - 4)
    if chance(0.3 if harsh else 0.03):
        clean = film_picture(draw_panels())
    if trap == "churn" or chance(0.12) and not harsh:
        clean = add_churn(clean)
    if chance(0.04):  # a batch of unrelated photographs
        for start in range(1, 4):
            clean[start::4] = film_scene(paths)[start::4]
    if chance(0.1):
        clean[event:] = film_scene(paths)[event:]
    clean = clean * (contrast := min(spread(0.5 if trap else 0.15, 2), 1))
    clean += rng.uniform(-0.1, 1) ** 3 * 255 * (1 - contrast)
    clean *= 1 + gaussian(FRAMES, 1, 1) * spread(0.003, 0.03) * chance(0.08)
    patchiness = rng.uniform(0.25, 0.65) if harsh else spread(0.15, 0.5) * chance(0.2)
    noise = make_noise(clean, patchiness, harsh)
    noise *= min(spread(0.7, 5) / (noise.std() + 1e-6), 1) if trap else 1
    noise[event:] *= spread(0.3, 3) if chance(0.15) else 1
    if chance(0.4):
        add_quiet_region(clean, noise, film_scene(paths))
    if chance(0.15):
        add_clock(clean, noise)
    deep = chance(0.15)
    gain, top = (spread(1, 64), 65535) if deep else (1, 255)
    noisy = ((clean + noise) * gain).round().clip(0, top)
    clean = (clean * gain).clip(0, top).astype("f4")
    power = band_powers(noisy - clean)
    if is_coded := not deep and chance(0.45):
        # An encoder's own error counts as noise only as far as noise causes it.
        noisy = compress(noisy)
        power = np.minimum(band_powers(noisy - clean), 3 * power) * 1.5
    # A filter needs a margin for noise that comes in bursts, as an encoder's does.
    power *= 1 + (5 if harsh else 2) * patchiness
    parts = np.split(power, [event])
    power = np.concatenate([ndimage.uniform_filter1d(p, 13, 0) for p in parts])
    if not is_coded and not harsh:
        # It needs one too where the noise varies within a block, as shot noise does.
        steps = np.abs(np.diff(np.log2(power[..., 2].clip(0.05)), axis=2))
        power *= 2 ** np.clip(4 * np.median(steps) - 0.35, 0.05, 0.9)
    # The model is interpolated between probes, so it must reach into a quiet part.
    power = np.maximum(power, 0.55 * ndimage.maximum_filter(power, (1, 3, 3, 1)))
    order = np.arange(FRAMES)
    if chance(0.08):
        order = order // rng.integers(2, 5)
    elif chance(0.05):
        order = np.concatenate([order[:event], [event] * 12, order[event:]])[:FRAMES]
    frames = noisy[order].astype("u2")
    return clean[order], frames, power[order].clip(0), is_coded, harsh
