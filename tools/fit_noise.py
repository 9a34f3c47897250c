#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# The lint runs without PyTorch, whose classes then have no types.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""Fits the network of the noise model to footage from simulated cameras.

A guess of the noise is judged by the error that the filters leave with it, which
is measured by running them at several strengths, and by its distance from the
true noise. The strengths lie around the guess of the network that is compiled in,
so a second round improves on a poor one.

The model below is kernels/noise/estimate.cl in PyTorch; the two must change
together. It lacks the kernel's guard against drift and those of doubt.cl, which the
network would learn to undo. It writes candidates for kernels/noise/weights.cl, for
clang-format to lay out.
"""

import argparse
import functools
import multiprocessing
import os
import subprocess
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

import cv2
import numpy as np
import torch
from fitting import Fit, load_all, optimise, read_weights, write_weights
from scipy import interpolate
from simulated_cameras import (
    ACROSS,
    BANDS,
    DOWN,
    FRAMES,
    HEIGHT,
    WIDTH,
    Clip,
    band_powers,
    rng,
    simulate,
)
from torch import Tensor
from torch.nn import functional

# This is what noise-features writes for a frame.
ANSWER = np.dtype(
    [
        ("probes", "f4", (DOWN, ACROSS, 36)),
        ("per_spectrum", "f4", (8, 8)),
        ("output", "u2", (HEIGHT, WIDTH)),
    ]
)
OCTAVES = np.arange(-8.0, 5)  # of the guessed power, at which errors are kept
BILATERAL_RANGE = 2.75  # sigmas, as clf_bilateral_range_per_noise() has it
INVISIBLE = 0.2  # No smaller squared error is worth reducing.
HARM = 4  # A loss against the input counts this many times more.
# An octave from the true noise costs these dB. After an encoder, truth is vaguer.
ANCHOR, CODED_ANCHOR = 4.5, 1.5


class Examples(NamedTuple):
    """Each row is a frame. Errors are log2 of the mean square, at each of OCTAVES
    above their origin, which is log2 of a guessed power."""

    seen: Tensor  # a probe's features, level, whether it is usable, the new motion
    truth: Tensor  # the power of the noise at each probe in each band
    origins: Tensor
    errors: Tensor  # of the denoiser at each probe in each band
    bilateral_origin: Tensor
    bilateral_errors: Tensor  # in the whole frame; 0 if they were not measured
    is_coded: Tensor


@functools.cache
def start_tool(tool: Path) -> subprocess.Popen[bytes]:
    command = [str(tool), str(WIDTH), str(HEIGHT), str(FRAMES)]
    one_thread = os.environ | {"POCL_MAX_PTHREAD_COUNT": "1"}
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=one_thread)


def denoise(tool: Path, noisy: Clip, octaves: float) -> np.ndarray:
    process, answers = start_tool(tool), []
    assert process.stdin and process.stdout
    process.stdin.write(np.float32(2 ** (octaves / 2)).tobytes())
    for frame in noisy:
        process.stdin.write(frame.tobytes())
        process.stdin.flush()
        answers.append(process.stdout.read(ANSWER.itemsize))
    return np.frombuffer(b"".join(answers), ANSWER)


def resample(octaves: list[float], errors: list[np.ndarray]) -> np.ndarray:
    """Returns log2 of the errors at OCTAVES. An error that rises at the highest
    octave given goes on rising."""
    order = np.argsort(octaves)
    known = np.take(octaves, order)
    logs = np.log2(np.stack(errors, -1)[..., order] + 1e-3)
    curve = interpolate.PchipInterpolator(known, logs, -1)
    inside = OCTAVES.clip(known[0], known[-1])
    slope = (curve(known[-1:]) - curve(known[-1:] - 1)).clip(0, 1)
    return (curve(inside) + slope * (OCTAVES - inside).clip(0)).astype("f2")


def try_bilateral(noisy: np.ndarray, clean: np.ndarray, origin: float) -> np.ndarray:
    octaves = [-8.0, -5, -3, -1.5, 0, 1.5, 4]
    ranges = (BILATERAL_RANGE * 2 ** ((origin + v) / 2) for v in octaves)
    outputs = (cv2.bilateralFilter(noisy.astype("f4"), 9, r, 2) for r in ranges)
    return resample(octaves, [np.mean((v - clean) ** 2) + INVISIBLE for v in outputs])


def measure_clip(paths: list[Path], tool: Path, seed: int) -> list[np.ndarray]:
    """Returns the Examples of some frames of a new clip."""
    clean, noisy, truth, is_coded, is_harsh = simulate(paths, seed)
    answers = denoise(tool, noisy, 0)
    left, had = (np.mean((v - clean) ** 2, (1, 2)) for v in (answers["output"], noisy))
    worst = 3 + np.argmax(((left + INVISIBLE) / (had + INVISIBLE))[3:])
    # A single picture is the hardest case, so it is practised more.
    kept = np.array([0, 0, 1, 2, 4, worst, *rng.choice(FRAMES, 9)])
    kept = kept[answers["probes"][kept, ..., 33].any((1, 2))]
    if not kept.size:
        return []
    answers, clean, truth = answers[kept], clean[kept], truth[kept]
    seen, sigma = answers["probes"][..., :35], answers["probes"][..., 35:]
    spectrum = 1 / answers["per_spectrum"][:, None, None]
    colour = np.stack([spectrum[..., b == BANDS].mean(-1) for b in range(4)], -1)
    guess = np.log2(sigma**2 * colour + 1e-4)

    # No filter at all stands for the weakest.
    miss = np.log2(truth + 0.02) - guess
    centre = np.median(miss[..., 1:][seen[..., 33] > 0]).clip(-6, 2)
    steps = np.array([-3, -1.1, 1.1, 3]) + rng.uniform(-0.5, 0.5, 4)
    octaves = [0, *np.minimum(centre + steps, 4)]  # The highest strength is 4.
    outputs = [denoise(tool, noisy, v)["output"][kept] for v in octaves[1:]]
    outputs = [answers["output"], *outputs, noisy[kept]]
    octaves = [v - centre for v in [*octaves, min(octaves) - 4]]
    errors = resample(octaves, [band_powers(v - clean) for v in outputs])

    origin = np.log2(had[kept] + 0.05)
    bilateral = np.zeros((len(kept), len(OCTAVES)), "f2")
    for i in rng.choice(len(kept), 4):
        bilateral[i] = try_bilateral(noisy[kept[i]], clean[i], origin[i])
    # A real camera's noise at night is more uneven than this, more like motion, and
    # lingers more. The network must not know the simulation by those features.
    offsets = rng.random((len(kept), 1, 1, 3)) * (0.9, 1.4, 0.3) * is_harsh
    seen[..., [24, 25, 31]] += offsets * (seen[..., 28:29] < 1)
    parts = seen, truth, guess + centre, errors, origin, bilateral
    narrow = [v if v.dtype == "f2" else v.astype("f4") for v in parts]
    return [*narrow, np.full(len(kept), is_coded)]


def gather_examples(paths: list[Path], tool: Path, seeds: range) -> Examples:
    load_all(paths)  # The workers inherit the footage.
    with multiprocessing.get_context("fork").Pool() as pool:
        clips = pool.map(functools.partial(measure_clip, paths, tool), seeds, 1)
    columns = zip(*filter(None, clips))
    return Examples(*(torch.tensor(np.concatenate(column)) for column in columns))


def pool_neighbours(values: Tensor, side: float) -> Tensor:
    """Adds `side` times its two neighbours to each probe, along both axes."""
    rows = torch.cat([values[:, :1], values, values[:, -1:]], 1)
    values = values + side * (rows[:, :-2] + rows[:, 2:])
    columns = torch.cat([values[:, :, :1], values, values[:, :, -1:]], 2)
    return values + side * (columns[:, :, :-2] + columns[:, :, 2:])


def frame_sum(values: Tensor) -> Tensor:
    return values.sum((1, 2), keepdim=True)


def is_single(seen: Tensor) -> Tensor:
    """Whether no usable probe has changed yet."""
    return frame_sum((seen[..., 28:29] < 1) * seen[..., 33:34]) == 0


class Estimator(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = (33, 16), (3 * 16, 16), (16, 16), (16, 7)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*s) for s in sizes)
        # The inputs are scaled for the optimiser's sake; table() undoes that.
        self.scale = torch.tensor([0.3] * 26 + [2.0] * 5 + [1.0, 0.5])
        self.band_shares = torch.tensor(np.bincount(BANDS.flat) / 64).float()

    def forward(self, seen: Tensor) -> tuple[Tensor, ...]:
        """Returns log2 of the noise at each probe in each band, log2 of the noise
        that a bilateral filter should assume, how far the probes' weights exceed
        their range, and log2 of the noise that is reported for the frame."""
        features, level, usable, new_motion = seen.split([32, 1, 1, 1], -1)
        features, reference = features * usable, features[..., 14:15] * usable
        mean = frame_sum(reference) / frame_sum(usable)
        powers = features[..., :24] - reference
        inputs = [powers[..., :14], reference - mean, powers[..., 15:]]
        inputs += [features[..., 24:], new_motion]
        hidden = self.layers[0](torch.cat(inputs, -1).clamp(-12, 12) * self.scale)
        hidden = hidden.relu() * usable
        near = pool_neighbours(hidden, 1) / 9
        frame = (frame_sum(hidden) / frame_sum(usable)).expand(hidden.shape)
        hidden = self.layers[1](torch.cat([hidden, near, frame], -1)).relu()
        out = self.layers[3](self.layers[2](hidden).relu())
        bands = out[..., :4].clamp(-16, 8) + reference
        weight, place = (torch.exp2(out[..., 4:6].clamp(-12, 12)) * usable).split(1, -1)

        amount = bands[..., 1:].mean(-1, keepdim=True)
        loud = weight * torch.exp2((amount.detach() - mean).clamp(-16, 16) / 2)
        single = is_single(seen)
        unclipped = torch.where(features[..., 30:31] > 0.35, 0.01 * weight, weight)
        loud = torch.where(single, unclipped, loud)
        typical = frame_sum(loud * amount) / frame_sum(loud)
        colour = frame_sum(loud * (bands - amount)) / frame_sum(loud)
        loud = loud.detach()
        smoothing = frame_sum(loud * (amount.detach() + out[..., 6:])) / frame_sum(loud)
        darkest = level.masked_fill(usable == 0, 1e9).amin((1, 2), keepdim=True)
        share = (level - darkest).clamp(min=0) * usable
        share = share / (share.amax((1, 2), keepdim=True) + 1e-9)
        distance = torch.arange(16) - 15 * share.sqrt()
        nearness = weight * (1 / (1 + distance**2) ** 3 + 0.002)
        curve = frame_sum(nearness * amount) / frame_sum(nearness)

        def look_up(curve: Tensor, offset: Tensor | float) -> Tensor:
            position = (15 * share.sqrt() + offset).clamp(0, 15)
            nearest = (1 - (torch.arange(16) - position).abs()).relu()
            return (curve * nearest).sum(-1, keepdim=True)

        votes = torch.cat([place * (amount - look_up(curve, 0)), place], -1)
        curve = torch.where(single, curve.minimum(typical + 0.6), curve)
        is_live = features[..., 28:29] < 1
        sums = torch.where(
            is_live,
            pool_neighbours(votes * is_live, 0.25),
            pool_neighbours(votes, 0.25),
        )
        # The filter looks the model up between the probes, and at other levels than
        # theirs. So the network must gain nothing by suiting a probe's own content.
        sigmas = torch.exp2((sums[..., :1] / (sums[..., 1:] + 1) / 2).clamp(-8, 8))
        sigmas = torch.where(single, sigmas.clamp(max=2**0.1), sigmas)
        beside = torch.cat([sigmas[:, :, 1:], sigmas[:, :, -1:]], 2)
        above = torch.cat([sigmas[:, :1], sigmas[:, :-1]], 1)
        near = torch.where(torch.rand_like(sigmas) < 0.5, beside, above)
        sigmas = sigmas.lerp(near, 0.8 * torch.rand_like(sigmas))
        guess = colour + look_up(curve, 0.7 * torch.randn_like(share))
        guess = guess + 2 * sigmas.log2()
        overshoot = ((out[..., 4:6].abs() - 10).relu() * usable).mean()
        reported = typical + (colour.exp2() * self.band_shares).sum(-1, True).log2()
        return guess, smoothing.flatten(), overshoot, reported

    @torch.no_grad()
    def restore(self, numbers: Tensor) -> None:
        """Undoes table()."""
        sizes = [v.weight.numel() + v.bias.numel() for v in self.layers]
        scales = self.scale, 1, 1, 1
        for layer, part, scale in zip(self.layers, numbers.split(sizes), scales):
            rows = part.view(-1, layer.out_features)
            layer.weight.copy_(rows[:-1].T / scale)
            layer.bias.copy_(rows[-1])

    def table(self) -> str:
        layers = []
        for layer, scale in zip(self.layers, (self.scale, 1, 1, 1)):
            rows = torch.cat([(layer.weight * scale).T, layer.bias[None]])
            lines = (", ".join(f"{v:.3f}f" for v in row) for row in rows.tolist())
            layers.append("{ " + ", ".join(f"{{ {line} }}" for line in lines) + " }")
        return "{ " + ",\n".join(layers) + " }"


def error_at(errors: Tensor, octaves: Tensor) -> Tensor:
    position = (octaves - OCTAVES[0]).clamp(0, 20)[..., None]
    index = position.long().clamp(max=len(OCTAVES) - 2)
    below, above = (errors.gather(-1, index + i).float() for i in (0, 1))
    share, slope = position - index, above - below
    return (below + slope * share.clamp(max=1) + slope.relu() * (share - 1).relu())[
        ..., 0
    ]


class Loss:
    """The cost of a model on a random batch, in dB."""

    def __init__(self, model: Estimator, examples: Examples, count: int) -> None:
        self.model, self.examples, self.count = model, examples, count
        self.band_weights = torch.tensor([0.8, 1, 1.1, 1.1])

    def with_harm(self, error: Tensor, unfiltered: Tensor) -> Tensor:
        """Returns the change in dB. A loss counts for more than a gain."""
        change = 3.01 * (error - unfiltered)
        return change + HARM * change.clamp(0, 10)

    def distance(self, guess: Tensor, batch: Examples) -> Tensor:
        """In octaves from the truth. The noisier parts of a frame count most."""
        usable = batch.seen[..., 33:34]
        # In a single picture, coarse noise cannot be told from a texture. So the
        # coarser it is, the less of it should be believed.
        middle, fine = (batch.truth[..., 2:] + 0.05).mean((1, 2), True).split(1, -1)
        belief = 0.8 * (2 * fine / middle).clamp(max=1) ** 2
        nearly_white = batch.truth.minimum(2 * batch.truth[..., 3:]) * belief
        truth = torch.where(is_single(batch.seen), nearly_white, batch.truth) + 0.15
        guess = torch.exp2(guess) + 0.15
        error = torch.log2(guess / truth)
        stake = (guess + truth).detach()[..., 1:].mean(-1, keepdim=True) * usable
        stake = (stake / frame_sum(stake) * frame_sum(usable)).sqrt().clamp(0.2, 1.5)
        cost = functional.smooth_l1_loss(error, 0 * error, reduction="none", beta=0.3)
        return (cost * self.band_weights * stake * usable).mean((1, 2, 3))

    def denoising(self, guess: Tensor, batch: Examples) -> Tensor:
        """A frame counts as a whole, and so that no quiet part suffers, by probe."""
        logs = error_at(batch.errors, guess - batch.origins), batch.errors[..., 0]
        errors = [(v.float().exp2() * self.model.band_shares).sum(-1) for v in logs]
        whole = self.with_harm(*((v.mean((1, 2)) + INVISIBLE).log2() for v in errors))
        parts = self.with_harm(*((v + 5 * INVISIBLE).log2() for v in errors))
        return 0.7 * whole + 0.3 * parts.mean((1, 2))

    def terms(self, batch: Examples) -> tuple[Tensor, ...]:
        guess, smoothing, overshoot, reported = self.model(batch.seen)
        errors = batch.bilateral_errors
        smoothed = error_at(errors, smoothing - batch.bilateral_origin)
        bilateral = self.with_harm(smoothed, errors[:, 0].float())
        denoising = self.denoising(guess, batch)
        # The limits on a single picture would hide a reported noise that is too high.
        excess = reported.flatten() - batch.bilateral_origin - 0.1
        excess = excess.clamp(0, 2) * is_single(batch.seen).flatten()
        distance = self.distance(guess, batch) + 1.5 * excess
        return distance, denoising, bilateral, overshoot

    def __call__(self) -> Tensor:
        chosen = torch.randint(len(self.examples.seen), (self.count,))
        batch = Examples(*(column[chosen] for column in self.examples))
        distance, denoising, bilateral, overshoot = self.terms(batch)
        anchor = torch.where(batch.is_coded, CODED_ANCHOR, ANCHOR)
        return (denoising + anchor * distance + bilateral).mean() + 0.1 * overshoot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("footage", nargs="+", type=Path, help="clean clips and photographs")
    add("--output", type=Path, required=True, help="a directory")
    add("--start", type=Path, help="weights to go on from")
    add("--tool", type=Path, default=Path("build/tools/noise-features"))
    add("--clips", type=int, default=3000, help="how many to simulate")
    add("--candidates", type=int, default=1)
    add("--batch", type=int, default=256)
    add("--rate", type=float, default=0.008, help="the highest learning rate")
    add("--seconds", type=float, default=120)
    add("--seed", type=int, default=1)
    options = parser.parse_args()

    seeds = range(options.seed * options.clips, (options.seed + 1) * options.clips)
    examples = gather_examples(options.footage, options.tool, seeds)
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
        examples = Examples(*(column.cuda() for column in examples))
    torch.manual_seed(options.seed)
    models = [Estimator() for _ in range(options.candidates)]
    for model in models if options.start else []:
        model.restore(read_weights(options.start))
    fits = [Fit(model, Loss(model, examples, options.batch)) for model in models]
    optimise(fits, options.rate, options.seconds)
    for i, model in enumerate(models):
        body = f"constant Network network = {model.table()};"
        path = options.output / f"weights_{i}.cl"
        write_weights(path, "fit_noise.py", "noise/layers.cl", body)


if __name__ == "__main__":
    main()
