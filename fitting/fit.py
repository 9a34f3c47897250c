#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fits all of the denoiser's weights from scratch; see fitting/README.md."""

import argparse
import ctypes
import pickle
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import footage
import jax
import jax.numpy as jnp
import model
import numpy as np
import optimiser
import reference
import weights_file
from clips import CHUNK, Reel, start_reel
from dice import SIDE, Dice
from loss import STREAMS, run_batch
from model import Array, State, Weights
from optimiser import Progress

BATCH = sum(STREAMS.values())
# All streams start afresh with each round, so a fit can resume between two.
ROUND = 250  # steps
VALIDATION_CHUNKS = 1120

Step = Callable[..., tuple[Progress, State, Array]]


def take_step(
    progress: Progress, states: State, batch: Reel, pace: Array
) -> tuple[Progress, State, Array]:
    def mean_loss(weights: Weights) -> tuple[Array, tuple[State, Array]]:
        after, scores = run_batch(weights, states, batch)
        return scores[..., 0].mean(), (after, scores)

    gradients, (states, scores) = jax.grad(mean_loss, has_aux=True)(progress.weights)
    return optimiser.descend(progress, gradients, pace), states, scores


@jax.jit
def take_chunks(reel: Reel, places: Array) -> Reel:
    return Reel(*(member[places % len(member)] for member in reel))


def empty_states() -> State:
    return State(*(jnp.stack([a] * BATCH) for a in model.empty_state(SIDE, SIDE)))


def play(
    step: Step, progress: Progress, reel: Reel, starts: np.ndarray, paces: list[float]
) -> tuple[Progress, np.ndarray]:
    """Each stream of the batch plays the reel from its own start. Returns the new
    progress and all the scores."""
    states, scores = empty_states(), []
    for i, pace in enumerate(paces):
        batch = take_chunks(reel, starts + i)
        progress, states, score = step(progress, states, batch, np.float32(pace))
        scores.append(score)
    return progress, np.concatenate(jax.device_get(scores))


def summarise(scores: np.ndarray) -> str:
    parts = np.split(scores, np.cumsum(list(STREAMS.values()))[:-1], 1)
    return "; ".join(
        f"{quality} loss {part[..., 0].mean():.3f}, gain {part[..., 1].mean():.2f} dB, "
        f"{100 * (part[..., 2] > 1.5).mean():.2f}% of frames harmed"
        for quality, part in zip(STREAMS, parts)
    )


def validate(step: Step, progress: Progress, reel: Reel) -> str:
    clips = np.flatnonzero(reel.starts_clip)
    starts = np.concatenate(
        [clips[np.arange(n) * len(clips) // n] for n in STREAMS.values()]
    )
    paces = [0.0] * (len(reel.clean) // min(STREAMS.values()))
    return summarise(play(step, progress, reel, starts, paces)[1])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("footage", type=Path, help="the folder that has the listed files")
    add("--list", type=Path, default=Path(__file__).with_name("footage.tsv"))
    add("--module", type=Path, default=reference.MODULE, help="the scalar definition")
    add("--output", type=Path, default=weights_file.FOLDER)
    add("--checkpoint", type=Path, default=reference.MODULE.with_name("checkpoint"))
    add("--seed", type=int, default=1)
    add("--rounds", type=int, default=30, help=f"of {ROUND} steps")
    add("--chunks", type=int, default=20000, help=f"of {CHUNK} frames and 1.2 MB")
    add("--pause-after", type=float, default=np.inf, metavar="SECONDS")
    return parser.parse_args()


def prepare(args: argparse.Namespace, progress: Progress) -> tuple[Step, Reel, Reel]:
    """Compiles the step while it makes the reels for training and for validation."""
    module = ctypes.CDLL(str(args.module.resolve()))

    def start(use: str, seed: int, chunks: int) -> Callable[[], Reel]:
        sources = footage.load(args.list, args.footage, use)
        return start_reel(sources, module, seed, chunks)

    # Neither OpenCV nor JAX may have threads yet when the workers are forked.
    cv2.setNumThreads(1)
    validation_reel = start("validation", 0, min(VALIDATION_CHUNKS, args.chunks))
    training_reel = start("training", args.seed, args.chunks)
    validation = jax.device_put(validation_reel())
    example = take_chunks(validation, np.arange(BATCH))
    step = jax.jit(take_step).lower(progress, empty_states(), example, np.float32(0))
    return step.compile(), jax.device_put(training_reel()), validation


def main() -> None:
    args, began = parse_arguments(), time.monotonic()
    settings = f"--seed {args.seed} --rounds {args.rounds} --chunks {args.chunks}"
    progress, done = optimiser.begin(model.initial_weights(args.seed)), 0
    if args.checkpoint.exists():
        earlier, done, progress = pickle.loads(args.checkpoint.read_bytes())
        if earlier != settings:
            raise SystemExit(f"{args.checkpoint} is from a fit with {earlier}")

    step, training, validation = prepare(args, progress)
    clips = np.flatnonzero(training.starts_clip)
    while done < args.rounds:
        if time.monotonic() - began > args.pause_after:
            raise SystemExit("Paused. The same command goes on from here.")
        steps = range(done * ROUND, (done + 1) * ROUND)
        paces = [optimiser.pace(i, args.rounds * ROUND) for i in steps]
        starts = Dice(args.seed, 0, done).choice(clips, BATCH)
        progress, scores = play(step, progress, training, starts, paces)
        done += 1
        partial = args.checkpoint.with_suffix(".part")
        partial.write_bytes(pickle.dumps((settings, done, jax.device_get(progress))))
        partial.replace(args.checkpoint)
        print(f"Round {done}, {time.monotonic() - began:.0f} s: {summarise(scores)}")
        if done % 16 == 0 or done == args.rounds:
            print(f"Validation: {validate(step, progress, validation)}", flush=True)
    weights_file.write(progress.weights, args.output, settings)
    args.checkpoint.unlink()


if __name__ == "__main__":
    main()
