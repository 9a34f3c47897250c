#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fits all of the denoiser's weights from scratch; see fitting/README.md."""

import argparse
import ctypes
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import footage
import jax
import jax.numpy as jnp
import model
import numpy as np
import optimiser
import reference
import weights_file
from clips import Reel, start_reel
from dice import SIDE, Dice
from loss import STREAMS, run_batch
from model import Array, State, Weights
from optimiser import Progress

BATCH = sum(STREAMS.values())
# All streams start afresh with each round, so a fit can resume between two.
ROUND = 250  # steps
VALIDATION_CHUNKS = 1120

Step = Callable[..., tuple[Progress, State, Array]]


class Stage(NamedTuple):
    rounds: range
    chunks: int  # in its reel, of 1.2 MB each
    pace: float  # its share of the learning rates
    confines: bool  # Some of its noise stops at an edge, or at some frame.


# Noise in one part of a frame is much like water. Networks that see it from the start
# smooth water too, so it comes in only at the end, and at a low pace.
STAGES = [Stage(range(30), 20000, 1, False), Stage(range(30, 32), 7000, 0.3, True)]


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
    add("--pause-after", type=float, default=np.inf, metavar="SECONDS")
    return parser.parse_args()


def prepare(
    args: argparse.Namespace, progress: Progress, done: int
) -> tuple[Step, dict[Stage, Reel], Reel]:
    """Compiles the step while it makes a reel for each stage that is still to do,
    and one for validation."""
    module = ctypes.CDLL(str(args.module.resolve()))

    # Neither OpenCV nor JAX may have threads yet when the workers are forked.
    cv2.setNumThreads(1)
    unseen = footage.load(args.list, args.footage, "validation")
    sources = footage.load(args.list, args.footage, "training")
    validation_reel = start_reel(unseen, module, 0, VALIDATION_CHUNKS, False)
    reels = {
        stage: start_reel(sources, module, args.seed + i, stage.chunks, stage.confines)
        for i, stage in enumerate(STAGES)
        if done < stage.rounds.stop
    }
    validation = jax.device_put(validation_reel())
    example = take_chunks(validation, np.arange(BATCH))
    step = jax.jit(take_step).lower(progress, empty_states(), example, np.float32(0))
    return (
        step.compile(),
        {s: jax.device_put(r()) for s, r in reels.items()},
        validation,
    )


def play_round(
    step: Step, progress: Progress, stage: Stage, reel: Reel, seed: int, number: int
) -> tuple[Progress, np.ndarray]:
    first, steps = (number - stage.rounds.start) * ROUND, len(stage.rounds) * ROUND
    if first == 0:
        progress = optimiser.begin(progress.weights)
    paces = [stage.pace * optimiser.pace(first + i, steps) for i in range(ROUND)]
    starts = Dice(seed, 0, number).choice(np.flatnonzero(reel.starts_clip), BATCH)
    return play(step, progress, reel, starts, paces)


def main() -> None:
    args, began = parse_arguments(), time.monotonic()
    settings = f"--seed {args.seed}"
    progress, done = optimiser.begin(model.initial_weights(args.seed)), 0
    if args.checkpoint.exists():
        earlier, done, progress = pickle.loads(args.checkpoint.read_bytes())
        if earlier != settings:
            raise SystemExit(f"{args.checkpoint} is from a fit with {earlier}")

    step, reels, validation = prepare(args, progress, done)
    for stage, reel in reels.items():
        while done in stage.rounds:
            if time.monotonic() - began > args.pause_after:
                raise SystemExit("Paused. The same command goes on from here.")
            progress, scores = play_round(step, progress, stage, reel, args.seed, done)
            done += 1
            state = settings, done, jax.device_get(progress)
            partial = args.checkpoint.with_suffix(".part")
            partial.write_bytes(pickle.dumps(state))
            partial.replace(args.checkpoint)
            seconds = time.monotonic() - began
            print(f"Round {done}, {seconds:.0f} s: {summarise(scores)}", flush=True)
        print(f"Validation: {validate(step, progress, validation)}", flush=True)
    weights_file.write(progress.weights, args.output, settings)
    args.checkpoint.unlink()


if __name__ == "__main__":
    main()
