#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# The lint runs without PyTorch, whose classes then have no types.
# mypy: allow-subclassing-any
"""Fits the network of the noise model to footage from simulated cameras.

The model below is kernels/noise/estimate.cl in PyTorch; the two must change
together. It writes kernels/noise/weights.cl, for clang-format to lay out.
It needs the x264 program.
"""

import argparse
import functools
import math
import multiprocessing
import subprocess
import tempfile
import time
from pathlib import Path
from subprocess import PIPE

import cv2
import numpy as np
import torch
from scipy import fft, ndimage
from torch import Tensor
from torch.nn import functional

FRAMES, HEIGHT, WIDTH = 32, 192, 320
DOWN, ACROSS = HEIGHT // 16, WIDTH // 16
PROBE_BYTES = 512 * 34 * 4  # what noise-features writes for a frame
FREQUENCY = np.add.outer(range(8), range(8))
BANDS = np.digitize(FREQUENCY, [1, 3, 7])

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


@functools.cache
def load(path: Path) -> Clip:
    """Up to 120 frames, no more than 540 high, as Y, Cr and Cb."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    frames: list[np.ndarray] = []
    while len(frames) < 120 and (frame := capture.read()[1]) is not None:
        scale = min(540 / len(frame), 1)
        frame = cv2.resize(frame, None, None, scale, scale, cv2.INTER_AREA)
        frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2YCrCb))
    return np.array(frames)


def draw_picture() -> np.ndarray:
    """A texture with no flat part, or lettering with nothing else."""
    if chance(0.3):
        page = np.full((400, 600), rng.integers(256), np.uint8)
        for y in range(20, 400, rng.integers(12, 60)):
            text = "".join(map(chr, rng.integers(32, 127, 80)))
            style = (spread(0.3, 1), int(rng.integers(256)), 1, 8 << rng.integers(2))
            cv2.putText(page, text, (0, y), 0, *style)
        return page.astype("f4")
    radius = np.hypot(fft.fftfreq(400)[:, None], fft.rfftfreq(600)) + spread(0.01, 0.2)
    shaped = fft.rfft2(gaussian(400, 600)) / radius ** rng.uniform(0.6, 2.2)
    texture = fft.irfft2(shaped).astype("f4")
    return 128 + texture / texture.std() * spread(10, 45)


def film_picture(picture: np.ndarray) -> Clip:
    """A camera stands, pans or shakes before a picture that may ripple."""
    speed = gaussian(2) * spread(0.1, 20) * chance(0.55)
    path = np.cumsum(speed + gaussian(FRAMES, 2) * spread(0.05, 2) * chance(0.25), 0)
    path = (path.round() if chance(0.3) else path) + rng.integers(200, size=2)
    grid = np.dstack(np.meshgrid(range(WIDTH), range(HEIGHT))).astype("f4")
    ripples, cells = np.zeros_like(grid), rng.integers(12, 100)
    wet = cv2.resize(gaussian(3, 4) + rng.uniform(-0.5, 1.5), (WIDTH, HEIGHT))
    wet = wet.clip(0, 1)[..., None] * spread(0.3, 5) * chance(0.25)
    # A sensor sums the light over each pixel, which aliases fine texture.
    fineness = 2 if chance(0.4) else 1
    frames = []
    for shift in path.astype("f4"):
        wave = cv2.resize(gaussian(cells // 2, cells, 2), (WIDTH, HEIGHT))
        ripples = 0.7 * ripples + 0.7 * wave
        places = (grid + shift + ripples * wet) * fineness
        options = None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
        parts = np.array(list(np.ndindex(fineness, fineness)), "f4")
        frames.append(
            np.mean([cv2.remap(picture, places + p, *options) for p in parts], 0)
        )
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


def film_scene(paths: list[Path]) -> Clip:
    if chance(0.15):
        return film_picture(draw_picture())
    videos = chance(0.55)
    fitting = [p for p in paths if (len(load(p)) > 1) == videos]
    source = load(fitting[rng.integers(len(fitting))])
    source = source[..., rng.integers(1, 3) if videos and chance(0.25) else 0]
    least = max(HEIGHT / source.shape[1], WIDTH / source.shape[2])
    scale = max(rng.choice([0.5, 0.75, 1]), least * 1.01)
    # A slow camera sees larger steps. The clip then runs back and forth.
    gap = rng.integers(2, 7) if chance(0.25) else 1
    times = rng.integers(max(len(source) - gap * FRAMES, 1)) + gap * np.arange(FRAMES)
    frames = np.concatenate([source, source[-2:0:-1]]) if gap > 1 else source
    frames = frames[times[: FRAMES if videos else 1] % len(frames)].astype("f4")
    clip = np.array([cv2.resize(f, None, None, scale, scale, 3) for f in frames])
    if not videos:
        return film_picture(clip[0])
    y, x = rng.integers(np.subtract(clip.shape[1:], (HEIGHT - 1, WIDTH - 1)))
    return clip[:, y : y + HEIGHT, x : x + WIDTH]


def make_noise(clean: Clip, patchiness: float, harsh: bool) -> Clip:
    """The noise of a sensor, after a camera's own processing."""
    noise = gaussian(*clean.shape)
    if harsh or chance(0.45):
        smooth = blur(noise, spread(0.6, 1.2) if harsh else spread(0.4, 1.8))
        noise = smooth / smooth.std() + noise * spread(0.02, 0.6) * chance(0.6)
    patches = [cv2.resize(p, (WIDTH, HEIGHT)) for p in gaussian(FRAMES, 32, 53)]
    noise *= np.exp(1.4 * patchiness * np.array(patches))
    if chance(0.08):
        noise += gaussian(FRAMES, HEIGHT, 1) * spread(0.1, 0.6)
    linger = rng.uniform(0.1, 0.4) if harsh else 1 - spread(0.13, 0.8)
    linger *= chance(0.6 if harsh else 0.3)
    for t in range(1, FRAMES):
        noise[t] = linger * noise[t - 1] + math.sqrt(1 - linger**2) * noise[t]
    if chance(0.35):
        light = (clean - clean.min()) / (np.ptp(clean) + 1) + spread(0.01, 0.4)
        noise *= light ** rng.choice([0.5, 0.5, 0.5, 1, -0.3])
    if chance(0.15):
        noise *= np.exp(0.4 * cv2.resize(gaussian(2, 3), (WIDTH, HEIGHT)))
    sigma = spread(4, 20) if harsh else spread(rng.choice([0.5, 2]), 30) * chance(0.93)
    return noise * (sigma / noise.std())


def add_quiet_region(clean: Clip, noise: Clip, other: Clip) -> None:
    """A bar, a blurred fill, an overlay or another camera in a mosaic."""
    across = slice(rng.integers(30, 220))
    region = np.s_[:, :, across] if chance(0.6) else np.s_[:, rng.integers(70, 170) :]
    fills = other, other, other[:1], blur(other[:1], 10), other * 0 + rng.integers(50)
    kind = rng.integers(len(fills))
    clean[region] = fills[kind][region]
    quieter = noise.std() * spread(0.05, 0.6) * (kind < 2 or chance(0.4))
    noise[region] = gaussian(*noise[region].shape) * quieter


def add_clock(clean: Clip, noise: Clip) -> None:
    """A camera prints changing digits over its picture, without noise."""
    x, y, size = int(rng.integers(150)), int(rng.integers(30, 190)), spread(0.4, 1)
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
    blocks = clip.astype("f4").reshape(FRAMES, DOWN, 2, 8, ACROSS, 2, 8)
    power = (fft.dctn(blocks, axes=(3, 6), norm="ortho") ** 2).mean((2, 5))
    power = power.transpose(0, 1, 3, 2, 4)
    return np.stack([power[..., band == BANDS].mean(-1) for band in range(4)], -1)


def simulate(paths: list[Path], seed: int) -> tuple[Clip, np.ndarray]:
    """A camera's frames, and the power of the noise at each probe in each band."""
    rng.bit_generator.state = np.random.PCG64(seed).state
    clean, event = film_scene(paths), rng.integers(4, FRAMES - 4)
    if chance(0.12):
        clean = add_churn(clean)
    if chance(0.04):  # a batch of unrelated photographs
        for start in range(1, 4):
            clean[start::4] = film_scene(paths)[start::4]
    if chance(0.1):
        clean[event:] = film_scene(paths)[event:]
    clean = clean * (contrast := min(spread(0.15, 2), 1))
    clean += rng.uniform(-0.1, 1) ** 3 * 255 * (1 - contrast)
    clean *= 1 + gaussian(FRAMES, 1, 1) * spread(0.003, 0.03) * chance(0.08)
    harsh = chance(0.15)  # a cheap camera at night
    patchiness = rng.uniform(0.15, 0.5) * (harsh or chance(0.2))
    noise = make_noise(clean, patchiness, harsh)
    noise[event:] *= spread(0.3, 3) if chance(0.15) else 1
    if chance(0.3):
        add_quiet_region(clean, noise, film_scene(paths))
    if chance(0.15):
        add_clock(clean, noise)
    deep = chance(0.15)
    gain, top = (spread(1, 64), 65535) if deep else (1, 255)
    noisy = ((clean + noise) * gain).round().clip(0, top)
    clean = (clean * gain).clip(0, top)
    power = band_powers(noisy - clean)
    if not deep and chance(0.45):
        # An encoder's own error counts as noise only as far as noise causes it.
        noisy = compress(noisy)
        power = np.minimum(band_powers(noisy - clean), 3 * power) * 1.5
    # A filter needs a margin for noise that comes in bursts, as an encoder's does.
    power *= 1 + 2 * patchiness
    parts = np.split(power, [event])
    power = np.concatenate([ndimage.uniform_filter1d(p, 13, 0) for p in parts])
    order = np.arange(FRAMES)
    if chance(0.08):
        order = order // rng.integers(2, 5)
    elif chance(0.05):
        order = np.concatenate([order[:event], [event] * 12, order[event:]])[:FRAMES]
    return noisy[order].astype(np.uint16), power[order]


def gather_examples(paths: list[Path], clips: int, tool: Path) -> list[Tensor]:
    """Returns what the probes see in some frames of each clip, and the truth."""
    command = [str(tool), str(WIDTH), str(HEIGHT), str(FRAMES)]
    seen, truths = [], []
    cv2.setNumThreads(0)
    for path in paths:
        load(path)  # The workers inherit this.
    with (
        multiprocessing.Pool() as pool,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE) as probes,
    ):
        assert probes.stdin and probes.stdout
        for clip in pool.imap(functools.partial(simulate, paths), range(clips)):
            kept = {0, 1, 2, 4, *rng.choice(FRAMES, 12)}
            for t, (frame, truth) in enumerate(zip(*clip)):
                probes.stdin.write(frame.tobytes())
                probes.stdin.flush()
                values = np.frombuffer(probes.stdout.read(PROBE_BYTES), "f4")
                values = values.reshape(-1, 34)[: DOWN * ACROSS]
                if t in kept and values[:, 33].any():
                    seen.append(values.reshape(DOWN, ACROSS, 34).copy())
                    truths.append(truth.clip(0))
    return [torch.tensor(np.array(v)) for v in (seen, truths)]


def pool_neighbours(values: Tensor, side: float) -> Tensor:
    """Adds `side` times its two neighbours to each probe, along both axes."""

    def matrix(size: int) -> Tensor:
        index, own = torch.arange(size), torch.eye(size)
        return own + side * sum(own[(index + i).clamp(0, size - 1)] for i in (-1, 1))

    rows = matrix(DOWN) @ values.flatten(2)
    return matrix(ACROSS) @ rows.view(values.shape)


def frame_sum(values: Tensor) -> Tensor:
    return values.sum((1, 2), keepdim=True)


class Estimator(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = (32, 16), (3 * 16, 16), (16, 16)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*s) for s in sizes)
        # The inputs are scaled for the optimiser's sake; table() undoes that.
        self.scale = torch.tensor([0.3] * 26 + [2.0] * 5 + [0.3])

    def forward(self, seen: Tensor) -> Tensor:
        """Log2 of the noise that the model has for each probe and band."""
        features, level, usable = seen.split([32, 1, 1], -1)
        features, reference = features * usable, features[..., 14:15] * usable
        mean = frame_sum(reference) / frame_sum(usable)
        inputs = [
            features[..., :24] - reference,
            features[..., 24:31],
            reference - mean,
        ]
        hidden = self.layers[0](torch.cat(inputs, -1).clamp(-12, 12) * self.scale)
        hidden = hidden.relu() * usable
        near = pool_neighbours(hidden, 1) / 9
        frame = (frame_sum(hidden) / frame_sum(usable)).expand(hidden.shape)
        out = self.layers[2](
            self.layers[1](torch.cat([hidden, near, frame], -1)).relu()
        )
        bands = out[..., :4].clamp(-16, 8) + reference
        weight, place = (torch.exp2(out[..., 4:6].clamp(-12, 12)) * usable).split(1, -1)

        amount = bands[..., 1:].mean(-1, keepdim=True)
        loud = weight * torch.exp2((amount.detach() - mean).clamp(-16, 16) / 2)
        colour = frame_sum(loud * (bands - amount)) / frame_sum(loud)
        darkest = level.masked_fill(usable == 0, 1e9).amin((1, 2), keepdim=True)
        share = (level - darkest).clamp(min=0) * usable
        share = share / (share.amax((1, 2), keepdim=True) + 1e-9)
        distance = torch.arange(16) - 15 * share.sqrt()
        nearness = weight * (1 / (1 + distance**2) ** 3 + 0.002)
        curve = frame_sum(nearness * amount) / frame_sum(nearness)
        curve = (curve * (1 - distance.abs()).relu()).sum(-1, keepdim=True)
        votes = torch.cat([place * (amount - curve), place], -1)
        is_live = features[..., 28:29] < 1
        sums = torch.where(
            is_live,
            pool_neighbours(votes * is_live, 0.25),
            pool_neighbours(votes, 0.25),
        )
        return colour + curve + sums[..., :1] / (sums[..., 1:] + 1)

    def table(self) -> str:
        layers = []
        for layer, scale in zip(self.layers, (self.scale, 1, 1)):
            rows = torch.cat([(layer.weight * scale).T, layer.bias[None]])
            rows = rows[:, :6] if layer is self.layers[2] else rows
            lines = (", ".join(f"{v:.3f}f" for v in row) for row in rows.tolist())
            layers.append("{ " + ", ".join(f"{{ {line} }}" for line in lines) + " }")
        return "{ " + ",\n".join(layers) + " }"


def loss_of(guess: Tensor, truth: Tensor, seen: Tensor) -> Tensor:
    """The noisier parts of a frame count most, as they do in its error. Where
    there is no detail to lose, too high a guess does less harm than too low a one.
    """
    usable = seen[..., 33:]
    guess, truth = torch.exp2(guess) + 0.15, truth + 0.15
    error = torch.log2(guess / truth)
    stake = (guess + truth).detach()[..., 1:].mean(-1, keepdim=True) * usable
    stake = (stake / frame_sum(stake) * frame_sum(usable)).sqrt().clamp(0.2, 1.5)
    cost = functional.smooth_l1_loss(error, 0 * error, reduction="none", beta=0.3)
    detail = ((seen[..., 2:3] - torch.log2(truth[..., 2:3])) / 4).clamp(0, 1)
    cost = (
        cost * torch.tensor([0.4, 1, 1.3, 1.3]) * (1 - 0.3 * (1 - detail) * (error > 0))
    )
    return (cost * stake * usable).mean()


def fit(model: Estimator, examples: list[Tensor], seconds: float) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98))
    # A single picture is the hardest case, so it is practised more.
    youth, usable = (examples[0][..., i] for i in (28, 33))
    odds = 1.0 + 2.5 * ((youth * usable).sum((1, 2)) == usable.sum((1, 2)))
    start, losses = time.monotonic(), []
    while (progress := (time.monotonic() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = 0.005 * min(1, 1.5 * (1 - progress))
        chosen = torch.multinomial(odds, 24, replacement=True)
        seen, truth = (e[chosen] for e in examples)
        loss = loss_of(model(seen), truth, seen)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        losses.append(loss.detach())
        if len(losses) % 1000 == 0:
            mean = torch.stack(losses[-1000:]).mean()
            print(f"step {len(losses)}: {mean:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("footage", nargs="+", type=Path, help="clean clips and photographs")
    add("--output", type=Path, required=True)
    add("--tool", type=Path, default=Path("build/tools/noise-features"))
    add("--clips", type=int, default=2000, help="how many to simulate")
    add("--seconds", type=float, default=900)
    options = parser.parse_args()

    examples = gather_examples(options.footage, options.clips, options.tool)
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
        examples = [e.cuda() for e in examples]
    torch.manual_seed(1)
    model = Estimator()
    fit(model, examples, options.seconds)
    options.output.write_text(
        "/* SPDX-License-Identifier: LGPL-2.1-or-later */\n\n"
        "/* tools/fit_noise.py wrote this file. */\n\n"
        '#pragma once\n\n#include "noise/layers.cl"\n\n'
        f"constant Network network = {model.table()};\n"
    )


if __name__ == "__main__":
    main()
