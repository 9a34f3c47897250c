#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# The lint runs without PyTorch, whose classes then have no types.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""Fits the denoiser's gain networks to clean footage with synthetic noise.

The model below is kernels/denoise/dct_filter.cl in PyTorch; the two must change
together. It writes weights_fast.cl and weights_best.cl of kernels/denoise/network,
for clang-format to lay out.
"""

import argparse
import functools
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from fitting import Fit, load, load_all, optimise, read_weights, write_weights
from torch import Tensor
from torch.nn import functional

FRAMES = 10
SIZE = 80
WINDOW = (0.15, 0.38, 0.62, 0.85, 0.85, 0.62, 0.38, 0.15)
GRIDS = {"fast": ((0, 0), (4, 4)), "best": ((0, 0), (4, 4), (0, 4), (4, 0))}
SIZES = {"fast": (4, 4), "best": (24, 5)}  # hidden units, coefficient features
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def drift(picture: np.ndarray, rng: np.random.Generator, pace: float) -> np.ndarray:
    """FRAMES views of a picture that turns, zooms and moves at a changing speed."""
    unit = np.array([0.002, 0.002, 2]) * pace
    speeds = rng.normal(0, 1, (2, 3)) + rng.normal(0, 0.2, (FRAMES, 2, 3)).cumsum(0)
    options = picture.shape[1::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    shifts = np.eye(2, 3) + (speeds * unit).cumsum(0)
    return np.array([cv2.warpAffine(picture, shift, *options) for shift in shifts])


def film_photograph(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A camera stands or drifts, and pieces of the picture may pass before it."""
    shot = drift(photo, rng, rng.choice([0, 0, 0, 0.3, 1, 3]))
    if rng.random() < 0.5:
        shapes = rng.normal(-0.5, 1, (7, 7)).astype("f4")
        shapes = cv2.resize(shapes, photo.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        pieces = np.dstack([photo[::-1, ::-1], (shapes * 40).clip(0, 1)])
        pieces = drift(pieces, rng, rng.choice([0.5, 1, 3]))
        shot += (pieces[..., :3] - shot) * pieces[..., 3:]
    return shot


def read_shot(path: Path, rng: np.random.Generator) -> np.ndarray:
    source, gap = load(path), rng.choice([1, 1, 2])
    if len(source) == 1:
        frames = film_photograph(source[0].astype("f4"), rng)
    else:
        frames = source[rng.integers(len(source) - gap * FRAMES) :: gap][:FRAMES]
    scale = min(rng.choice([240, 360, 360]) / frames[0].shape[0], 1)
    options = {"fx": scale, "fy": scale, "interpolation": cv2.INTER_AREA}
    return np.array([cv2.resize(f.astype("f4"), None, **options) for f in frames])


def find_motion(gray: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """OpenCV's flow on noisy frames stands in for the kernels' own search."""
    noisy = (gray + rng.normal(0, sigma, gray.shape)).clip(0, 255).astype("u1")
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    pairs = zip(noisy, [noisy[0], *noisy])
    flow = np.array([search.calc(now, before, None) for now, before in pairs])
    return flow * (np.abs(flow).sum(-1, keepdims=True) > 0.15 + sigma / 50)


def cut_shot(path: Path, seed: int) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """Crops of one opponent colour each, with their cells' vectors and a sigma."""
    rng = np.random.default_rng(seed)
    shot = read_shot(path, rng)
    sigma = math.exp(rng.uniform(math.log(1.5), math.log(35)))
    flow = find_motion(shot.mean(-1), sigma * 0.6, rng)
    examples = []
    for _ in range(24):
        y, x = (rng.integers(n - SIZE) for n in shot.shape[1:3])
        colour = OPPONENT[rng.choice([0, 0, 0, 1, 2])] * rng.uniform(0.4, 1)
        crop = shot[:, y : y + SIZE, x : x + SIZE] @ colour.astype("f4")
        vectors = flow[:, y + 4 : y + SIZE : 8, x + 4 : x + SIZE : 8].copy()
        examples.append((crop, vectors, sigma))
    return examples


def cut_examples(paths: list[Path], shots: int) -> list[Tensor]:
    load_all(paths)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cut = pool.map(cut_shot, paths * shots, range(shots))
        examples = [example for shot in cut for example in shot]
    return [torch.tensor(np.array(column, "f4")) for column in zip(*examples)]


def to_blocks(planes: Tensor, y: int, x: int) -> Tensor:
    return planes[..., y:, x:].unfold(-2, 8, 8).unfold(-2, 8, 8)


def from_blocks(blocks: Tensor, y: int, x: int) -> Tensor:
    planes = blocks.transpose(-3, -2).flatten(-4, -3).flatten(-2)
    return functional.pad(planes, (x, x, y, y))


def block_mean(blocks: Tensor) -> Tensor:
    return blocks.mean((-2, -1), keepdim=True)


def level(power: Tensor) -> Tensor:
    return torch.log2(power + 1 / 32)


def warp(planes: Tensor, vectors: Tensor) -> Tensor:
    """Moves each 8x8 cell by its vector, with Keys's six-point cubic."""
    whole = vectors.floor()
    s = torch.stack([vectors - whole, 1 - vectors + whole], -1)
    near = (4 / 3 * s - 7 / 3) * s * s + 1
    middle = ((-7 / 12 * s + 5 / 4) * s - 2 / 3) * s
    far = ((s / 12 - 1 / 6) * s + 1 / 12) * s
    taps = torch.cat([far[..., :1], middle[..., :1], near], -1)
    taps = torch.cat([taps, middle[..., 1:], far[..., 1:]], -1)[..., None, None, :]
    reach = torch.arange(0, SIZE, 8)[:, None] + torch.arange(-2, 11)
    x = (whole[..., :1].long() + reach).clamp(0, SIZE - 1)
    y = (whole[..., 1:].long() + reach[:, None]).clamp(0, SIZE - 1)
    places = y[..., None] * SIZE + x[..., None, :]
    cells = planes.flatten(1).gather(1, places.flatten(1)).view(places.shape)
    cells = (cells.unfold(-1, 6, 1) * taps[:, :, :, 0]).sum(-1)
    return from_blocks((cells.unfold(-2, 6, 1) * taps[:, :, :, 1]).sum(-1), 0, 0)


class Network(torch.nn.Module):
    """One hidden layer over the features of a coefficient and of its block."""

    def __init__(self, units: int, features: int) -> None:
        super().__init__()
        self.features = features
        self.own = torch.nn.Linear(features, units, bias=False)
        self.shared = torch.nn.Linear(5, units)
        self.out = torch.nn.Linear(units, 1)

    def forward(self, own: list[Tensor], shared: list[Tensor]) -> Tensor:
        stacked = torch.stack(torch.broadcast_tensors(*own[: self.features]), -1)
        own_part = self.own(stacked / 4)
        hidden = own_part + self.shared(torch.stack(shared, -1) / 4)
        return 4 * self.out(hidden.relu())[..., 0]

    @torch.no_grad()
    def restore(self, numbers: Tensor) -> None:
        """Undoes table()."""
        units = numbers[1:].view(-1, self.features + 7)
        own, shared, bias, out = units.split([self.features, 5, 1, 1], 1)
        self.own.weight.copy_(4 * own)
        self.shared.weight.copy_(4 * shared)
        self.shared.bias.copy_(bias[:, 0])
        self.out.weight.copy_(out.T / 4)
        self.out.bias.copy_(numbers[:1] / 4)

    def table(self) -> str:
        parts = [self.own.weight / 4, self.shared.weight / 4, self.shared.bias[None].T]
        text = f"{{ .bias = {4 * self.out.bias.item():.4f}f }},\n"
        for unit in torch.cat([*parts, 4 * self.out.weight.T], 1).tolist():
            groups = unit[:-7], unit[-7:-2], unit[-2:]
            own, shared, rest = (", ".join(f"{v:.4f}f" for v in g) for g in groups)
            text += f"{{ {{ {own} }}, {{ {shared} }}, {rest} }},\n"
        return f"{{\n{text}}}"


@dataclass
class Batch:
    clean: Tensor  # example, frame, y, x
    noisy: Tensor
    vectors: Tensor
    spectrum: Tensor  # what the filter is told of the noise
    importance: Tensor  # each sample's weight in the loss
    average: Tensor  # the state before the second frame
    uncertainty: Tensor


class Denoiser(torch.nn.Module):
    def __init__(self, quality: str) -> None:
        super().__init__()
        self.grids = GRIDS[quality]
        self.temporal, self.spatial = Network(*SIZES[quality]), Network(*SIZES[quality])
        k = torch.arange(8.0)
        self.basis = torch.cos(k[:, None] * (k + 0.5) * math.pi / 8) / 2
        self.basis[0] /= math.sqrt(2)
        self.coarseness = 8 / (1 + k + k[:, None])
        self.window = torch.outer(torch.tensor(WINDOW), torch.tensor(WINDOW))
        beside = ((k - k[:, None]).abs() == 1).float()
        beside /= 2 * beside.sum(1, keepdim=True)
        self.beside = torch.kron(beside, torch.eye(8)) + torch.kron(
            torch.eye(8), beside
        )
        self.transform = torch.kron(self.basis, self.basis)

    def dct(self, blocks: Tensor) -> Tensor:
        return (blocks.flatten(-2) @ self.transform.T).view(blocks.shape)

    def inverse_dct(self, blocks: Tensor) -> Tensor:
        return (blocks.flatten(-2) @ self.transform).view(blocks.shape)

    def neighbours(self, blocks: Tensor) -> Tensor:
        return (blocks.flatten(-2) @ self.beside.T).view(blocks.shape)

    def power(self, coefficients: Tensor, variance: Tensor) -> Tensor:
        """In variances of the noise, with the mean of the block left out."""
        power = (coefficients**2 / variance).clamp(max=4096)
        return power.masked_fill(self.coarseness == 8, 1)

    def filter_blocks(
        self, now: Tensor, past: Tensor, noise: Tensor, cell: Tensor, first: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        uncertainty, change, motion = cell[..., None, None].unbind(-3)
        variance = block_mean(noise)
        peak = ((now - past) ** 2).amax((-2, -1), keepdim=True) / variance
        peak = level(peak.clamp(max=4096))
        repeated = (change < 1e-5) & ~first
        first = first | (repeated & (uncertainty == 1))
        change = level((change / variance).clamp(max=16).masked_fill(repeated, 2))
        step, past = self.dct(now - past), self.dct(past)
        excess = step**2 / (noise * (1 + uncertainty))
        surprise = excess.clamp(max=4096)
        near = self.neighbours(surprise)
        overall = level(block_mean(surprise.clamp(max=32)))
        detail = self.neighbours(self.power(past, noise))
        own = [level(p) for p in (surprise, near, detail, self.neighbours(near))]
        shared = [overall, change, peak, level(uncertainty), motion]
        growth = self.temporal([self.coarseness, *own], shared)
        prior = uncertainty * torch.exp2(growth.clamp(-20, 20))
        excess = torch.where(
            self.coarseness >= 4, (excess - 4).relu() / 5, excess / 128
        )
        prior = prior + 0.002 + excess**2
        gain = (prior / (1 + prior)).masked_fill(first, 1)
        average = past + (gain * step).masked_fill(repeated & ~first, 0)
        gain = torch.where(repeated, uncertainty, gain)

        power = self.power(average, noise * gain)
        near = self.neighbours(power)
        own = [level(p) for p in (power, near, gain, self.neighbours(near))]
        seen = [v * ~first for v in (overall, change, peak)]
        shared = [
            *seen,
            level(block_mean(gain)),
            level(block_mean(power.clamp(max=32))),
        ]
        odds = self.spatial([self.coarseness, *own], shared)
        odds = odds + level(average**2 / (noise * gain))
        kept = torch.sigmoid(odds * math.log(2)).masked_fill(self.coarseness == 8, 1)
        return average, average * kept, block_mean(gain)[..., 0, 0]

    def overlap(self, coefficients: Tensor, shapes: list[torch.Size]) -> Tensor:
        blocks = self.inverse_dct(coefficients)
        parts = (blocks * self.window).split([s[1] * s[2] for s in shapes], 1)
        total = weight = torch.zeros(())
        for part, shape, grid in zip(parts, shapes, self.grids):
            total = total + from_blocks(part.reshape(shape), *grid)
            weight = weight + from_blocks(self.window.expand(shape[1:]), *grid)
        return total / weight

    def forward(self, batch: Batch) -> Tensor:
        """The mean PSNR, but for its sign and a constant."""
        average, count = batch.average, len(batch.average)
        shapes = [to_blocks(average, *grid).shape for grid in self.grids]
        maps = [batch.uncertainty.expand(s[:3]) for s in shapes]
        first = batch.uncertainty[..., None] == 1
        errors = []
        for t in range(1, FRAMES):
            now, vectors = batch.noisy[:, t], batch.vectors[:, t]
            past = warp(average, vectors)
            change = functional.avg_pool2d((now - batch.noisy[:, t - 1]) ** 2, 8)
            cells = []
            for (y, x), before in zip(self.grids, maps):
                y, x = y // 4, x // 4
                moves, (down, across) = vectors[:, y:, x:], before.shape[1:]
                hops = (moves / 8).round().long()
                column = (hops[..., 0] + torch.arange(across)).clamp(0, across - 1)
                row = (hops[..., 1] + torch.arange(down)[:, None]).clamp(0, down - 1)
                found = before.flatten(1).gather(1, (row * across + column).flatten(1))
                changed = functional.avg_pool2d(change, (1 + y, 1 + x), 1).flatten(1)
                speed = (4 * moves.abs().sum(-1)).clamp(max=4).flatten(1)
                cells.append(torch.stack([found, changed, speed], -1))
            blocks = [
                torch.cat([to_blocks(p, *g).flatten(1, 2) for g in self.grids], 1)
                for p in (now, past)
            ]
            average, output, gains = self.filter_blocks(
                blocks[0], blocks[1], batch.spectrum, torch.cat(cells, 1), first
            )
            average, output = (
                self.overlap(average, shapes),
                self.overlap(output, shapes),
            )
            parts = gains.split([s[1] * s[2] for s in shapes], 1)
            maps = [p.view(count, *s[1:3]) for p, s in zip(parts, shapes)]
            error = (output - batch.clean[:, t]) ** 2 * batch.importance[:, t]
            errors.append(error[:, 8:-8, 8:-8].mean((1, 2)))
            first = torch.zeros_like(first)
        floor = 0.02 + batch.spectrum.mean((1, 2, 3)) / 200
        return 10 * torch.log10(torch.stack(errors) + floor).mean()


def compress(noisy: Tensor, vectors: Tensor, steps: Tensor, model: Denoiser) -> Tensor:
    """Quantises what motion does not predict, as MJPEG and H.264 do."""
    count = len(noisy)
    intra = torch.rand(count, 1, 1) < 0.25
    refresh = torch.randint(2 * FRAMES, (count, 1, 1))
    steps = steps[..., None] * torch.where(
        intra[..., None, None], 4 / model.coarseness, 1
    )
    frames = [noisy[:, 0]]
    for t in range(FRAMES):
        predicts = ~intra & (refresh != t) & (t > 0)
        guess = warp(frames[-1], vectors[:, t]) * predicts
        rest = model.dct(to_blocks((noisy[:, t] - guess).roll((2, 2), (1, 2)), 0, 0))
        rounding = torch.where(predicts, 0.15, 0.4)[..., None, None]
        codes = (rest.abs() / steps + rounding).floor()
        codes = codes * ((block_mean(codes) > 2 / 64) | (rounding > 0.2))
        rest = from_blocks(model.inverse_dct(codes * steps * rest.sign()), 0, 0)
        frames.append(guess + rest.roll((-2, -2), (1, 2)))
    return torch.stack(frames[1:], 1)


def make_batch(examples: list[Tensor], count: int, model: Denoiser) -> Batch:
    def uniform(low: float, high: float, share: float = 1) -> Tensor:
        """A value for `share` of the examples, and 0 for the others."""
        values = low + (high - low) * torch.rand(count, 1, 1, 1)
        return values * (torch.rand(count, 1, 1, 1) < share)

    chosen = torch.randint(len(examples[0]), (count,))
    clean, vectors, sigma = (e[chosen] for e in examples)
    sigma, frame = sigma.view(-1, 1, 1, 1), torch.arange(FRAMES).view(-1, 1, 1)
    clean = clean * (1 + uniform(-0.02, 0.02, 0.15) * frame)

    # A camera's processing and its encoder blur the noise, and make it linger.
    f = torch.fft.fftfreq(SIZE) ** 2 * 2 * math.pi**2
    blur = (f + f[:, None] * uniform(0.7, 1.4)) * uniform(0.3, 1.5, 0.45) ** 2
    shape = torch.exp(-blur) + torch.exp(uniform(-3.9, -1.15))
    noise = torch.fft.ifft2(torch.fft.fft2(torch.randn(clean.shape)) * shape).real
    noise = noise * sigma / noise.std((1, 2, 3), keepdim=True)
    patchiness, patches = uniform(0.15, 0.5, 0.2), torch.randn(count, FRAMES, 12, 12)
    patches = functional.interpolate(patches, SIZE, mode="bicubic")
    noise = noise * torch.exp(patchiness * patches - patchiness**2)
    linger = uniform(0, 0.8, 0.25)
    for t in range(1, FRAMES):
        fresh = noise[:, t : t + 1] * torch.sqrt(1 - linger**2)
        noise[:, t : t + 1] = linger * noise[:, t - 1 : t] + fresh

    # Specks in flight matter far more to a viewer than to the PSNR.
    seeds = (torch.rand(clean.shape) < uniform(0, 0.002, 0.2)).float()
    dot = torch.exp(-(f + f[:, None]) * uniform(0.6, 1.1) ** 2)
    specks = torch.fft.ifft2(torch.fft.fft2(seeds) * dot / dot.mean((2, 3), True)).real
    clean = clean + specks * sigma * uniform(6, 12) * uniform(-1, 1).sign()

    steps = sigma * uniform(0.8, 4)
    coded = compress(clean + noise, vectors, steps, model) - clean
    is_coded = uniform(1, 1, 0.3) * (sigma < 14)
    noise = torch.where(is_coded > 0, coded, noise)

    # The noise model adds a margin for noise that comes in bursts.
    margin = (1 + 0.5 * is_coded) * (1 + 2 * patchiness)
    spectrum = (model.dct(to_blocks(noise, 0, 0)) ** 2).mean((1, 2, 3))[:, None]
    spectrum = (spectrum + sigma**2 / 1600) * margin * torch.exp(uniform(-0.25, 0.2))

    # Most examples join a running average, and a few of those are at a cut.
    uncertainty = torch.exp(uniform(-3.45, -0.23, 0.7))
    start = torch.where(uniform(1, 1, 0.05) > 0, clean.roll(1, 0), clean)
    average = (start + noise * uncertainty.sqrt())[:, 0]
    importance = 1 + 6 * specks.clamp(min=0) ** 2
    state = average, uncertainty[..., 0]
    return Batch(clean, clean + noise, vectors, spectrum, importance, *state)


def loss_of(model: Denoiser, examples: list[Tensor], count: int) -> Tensor:
    return model(make_batch(examples, count, model))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("footage", nargs="+", type=Path, help="clean clips and photographs")
    add("--output", type=Path, required=True, help="a directory")
    add("--start", type=Path, help="a directory with weights to go on from")
    add("--shots", type=int, default=300, help="each gives 24 examples")
    add("--batch", type=int, default=32)
    add("--rate", type=float, default=0.015, help="the highest learning rate")
    add("--seconds", type=float, default=180)
    add("--seed", type=int, default=1)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    examples = cut_examples(options.footage, options.shots)
    if torch.cuda.is_available():
        torch.set_default_device("cuda")
        examples = [e.cuda() for e in examples]
    models = {quality: Denoiser(quality) for quality in GRIDS}
    fits = []
    for name, model in models.items():
        if options.start:
            halves = read_weights(options.start / f"weights_{name}.cl").chunk(2)
            model.temporal.restore(halves[0])
            model.spatial.restore(halves[1])
        loss = functools.partial(loss_of, model, examples, options.batch)
        fits.append(Fit(model, loss))
    optimise(fits, options.rate, options.seconds)
    for name, model in models.items():
        write_weights(
            options.output / f"weights_{name}.cl",
            "fit_denoiser.py",
            "denoise/network/unit.cl",
            f"constant Unit {name}_temporal[] = {model.temporal.table()};\n\n"
            f"constant Unit {name}_spatial[] = {model.spatial.table()};",
        )


if __name__ == "__main__":
    main()
