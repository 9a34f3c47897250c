# SPDX-License-Identifier: LGPL-2.1-or-later
# The lint runs without PyTorch, whose decorators then have no types.
# mypy: allow-untyped-decorators
"""What fit_noise.py and fit_denoiser.py share: footage, optimiser and files."""

import functools
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

Loss = Callable[[], Tensor]


@functools.cache
def load(path: Path) -> np.ndarray:
    """Up to 120 frames of BGR, no more than 540 high. A photograph is one frame."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    frames: list[np.ndarray] = []
    while len(frames) < 120 and (frame := capture.read()[1]) is not None:
        scale = min(540 / len(frame), 1)
        frames.append(cv2.resize(frame, None, None, scale, scale, cv2.INTER_AREA))
    if not frames:
        raise SystemExit(f"Cannot read {path}")
    return np.array(frames)


def load_all(paths: list[Path]) -> list[np.ndarray]:
    cv2.setNumThreads(0)  # The callers have threads or processes of their own.
    with ThreadPoolExecutor() as pool:
        return list(pool.map(load, paths))


def read_weights(path: Path) -> Tensor:
    body = path.read_text().split("#include")[1]
    return torch.tensor([float(v) for v in re.findall(r"-?\d+\.\d+", body)])


def write_weights(path: Path, tool: str, include: str, body: str) -> None:
    path.write_text(
        "/* SPDX-License-Identifier: LGPL-2.1-or-later */\n\n"
        f"/* tools/{tool} wrote this file. */\n\n"
        f'#pragma once\n\n#include "{include}"\n\n{body}\n'
    )


class Soap:
    """Adam in the eigenbasis of a layer's gradients (Vyas et al., 2024).

    The networks' inputs are strongly correlated, which slows plain Adam down.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        self.parts = [p for p in (layer.weight, layer.bias) if p is not None]
        shape = torch.column_stack(self.parts).shape
        self.mean, self.power = torch.zeros(shape), torch.zeros(shape)
        self.moments = [torch.zeros(n, n) for n in shape]
        self.bases = [torch.eye(n) for n in shape]

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        gradient = torch.column_stack([p.grad for p in self.parts])
        left, right = self.bases
        self.moments[0].lerp_(gradient @ gradient.T, 0.01)
        self.moments[1].lerp_(gradient.T @ gradient, 0.01)
        self.mean.lerp_(gradient, 0.07)
        self.power.lerp_((left.T @ gradient @ right) ** 2, 0.02)
        turned = left.T @ self.mean @ right / (self.power.sqrt() + 1e-7)
        change = rate * (left @ turned.clamp(-2, 2) @ right.T)
        for part, columns in zip(self.parts, change.split(self.parts[0].shape[1], 1)):
            part -= columns.view_as(part)

    def update_bases(self) -> None:
        for moment, basis in zip(self.moments, self.bases):
            basis.copy_(torch.linalg.qr(moment @ basis + 1e-10 * basis).Q)


class Fit:
    """Takes the optimiser's steps for one model.

    These networks are so small that a GPU would wait for Python. So there a step
    is recorded once as a graph, and each model replays its own beside the others.
    """

    def __init__(self, model: torch.nn.Module, loss: Loss) -> None:
        self.model, self.loss = model, loss
        layers = (m for m in model.modules() if isinstance(m, torch.nn.Linear))
        self.optimisers = [Soap(layer) for layer in layers]
        self.rate, self.mean_loss = torch.tensor(0.0), torch.tensor(0.0)
        self.graph = torch.cuda.CUDAGraph() if self.rate.is_cuda else None
        if self.graph:
            self.stream = torch.cuda.Stream()
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                self.descend()  # A graph cannot hold the libraries' first calls.
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.descend()

    def descend(self) -> None:
        self.model.zero_grad()
        loss = self.loss()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        for optimiser in self.optimisers:
            optimiser.step(self.rate)
        self.mean_loss.lerp_(loss.detach(), 0.01)

    def step(self, rate: float, updates_bases: bool) -> None:
        with torch.cuda.stream(self.stream if self.graph else None):
            self.rate.fill_(rate)
            (self.graph.replay if self.graph else self.descend)()
            for optimiser in self.optimisers if updates_bases else []:
                optimiser.update_bases()


def optimise(fits: list[Fit], rate: float, seconds: float) -> None:
    start, steps, reports = time.monotonic(), 0, 0
    while (progress := (time.monotonic() - start) / seconds) < 1:
        steps += 1
        share = min(steps / 40, 1, 1.5 * (1 - progress))
        for fit in fits:
            fit.step(rate * share, steps % 20 == 0 or steps < 20)
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        if progress * 10 > reports + 0.9:
            reports += 1
            losses = ", ".join(f"{fit.mean_loss:.4f}" for fit in fits)
            print(f"step {steps}: {losses}", flush=True)
