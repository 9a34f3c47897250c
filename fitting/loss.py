# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the model on a batch of chunks, and scores what comes out."""

from functools import partial

import jax
import jax.numpy as jnp
import model
from clips import CHUNK, UNIT, Reel
from jax import lax
from model import Array, Frame, State, Weights

# The batch has this many chunks for each quality. They share the noise estimate.
STREAMS = {"fast": 48, "best": 8}

# A smaller squared error, in 8-bit codes, gains little.
INVISIBLE = 0.25
HARM_WEIGHT = 2.3
DETAIL_WEIGHT = 2.5
SPECTRUM_WEIGHT = 0.03
SIGMA_WEIGHT = 0.06


def patch_means(values: Array) -> Array:
    """The outermost samples are margin, which only one grid of blocks covers."""
    return model.split(jnp.pad(values[4:-4, 4:-4], 4), 32).mean(2)


def fine_part(picture: Array) -> Array:
    around = [jnp.roll(picture, by, axis) for by in (-1, 1) for axis in (0, 1)]
    return (picture - sum(around) / 4) / 1.25**0.5


def find_still_cells(first: Array, last: Array) -> Array:
    change, detail = (
        model.split(fine_part(a) ** 2, 8).sum(2) for a in (last - first, last)
    )
    return model.enlarge(change < detail / 20, 8)


def score(
    output: Array, noise: Array, clean: Array, noisy: Array, is_still: Array
) -> Array:
    """Returns one frame's loss, its gain in dB, and its worst harm in 8-bit codes.

    The errors count by their logarithm, over the frame and over each patch, so a
    decibel is worth the same at any noise level. Three terms are added:

    - A patch that comes out worse than it went in costs far more.
    - The least error would leave detail faded. Where the scene is still, the share
      of its contrast that is lost counts too.
    - The noise estimate is drawn towards the true noise, in each band and in sum.
      That gives `sigma`, `noise` and `strength` their meaning.
    """
    error, given = (patch_means((a - clean) ** 2) for a in (output, noisy))
    harm = jnp.sqrt(error + 0.01) - 1.1 * jnp.sqrt(given + 0.01) - 0.5
    detail = fine_part(clean) * is_still
    faded = patch_means(detail * fine_part(clean - output))
    faded /= patch_means(detail**2) + given + INVISIBLE
    spectrum = model.matmul(model.split(noisy - clean, 8), model.DCT.T) ** 2
    power = model.matmul(model.split(spectrum, 2).mean(2), model.BAND_MEAN)
    miss = noise - jnp.log2(power + model.LEAST_POWER)
    total, true_total = (a @ model.IN_BAND.mean(0) for a in (2**noise, power))
    total_miss = jnp.log2((total + INVISIBLE) / (true_total + INVISIBLE))
    loss = (
        0.6 * jnp.log(error.mean() + INVISIBLE)
        + 0.4 * jnp.log(error + INVISIBLE).mean()
        + HARM_WEIGHT * jax.nn.relu(harm).mean()
        + DETAIL_WEIGHT * jax.nn.relu(faded).mean()
        + SPECTRUM_WEIGHT * jnp.sqrt(miss**2 + 1).mean()
        + SIGMA_WEIGHT * jnp.sqrt(total_miss**2 + 0.04).mean()
    )
    gain = 10 * jnp.log10((given.mean() + INVISIBLE) / (error.mean() + INVISIBLE))
    return jnp.stack([loss, gain, harm.max()])


def run_batch(weights: Weights, states: State, batch: Reel) -> tuple[State, Array]:
    """Returns the new states, and the score() of each frame of each chunk."""
    scale = batch.scale[:, None, None]
    is_still = jax.vmap(find_still_cells)(
        batch.clean[:, 0] / UNIT, batch.clean[:, -1] / UNIT
    )
    # A clip's first chunk is too short for detail to emerge.
    is_still &= ~batch.starts_clip[:, None, None]

    def advance(states: State, t: Array) -> tuple[State, Array]:
        clean, noisy = batch.clean[:, t] / UNIT, batch.noisy[:, t] / UNIT
        frames = Frame(
            noisy * scale,
            batch.vectors[:, t],
            batch.brightness[:, t] * scale,
            batch.starts_clip & (t == 0),
            batch.is_colour,
            (batch.stated_sigma * batch.scale) ** 2,
        )
        known, memory = jax.vmap(partial(model.estimate, weights))(states, frames)
        results, start = [], 0
        for quality, count in STREAMS.items():
            part = slice(start, start := start + count)
            inputs = jax.tree.map(lambda a, part=part: a[part], (frames, known))
            results += [
                jax.vmap(partial(model.filter_frame, weights, quality))(*inputs)
            ]
        output, average, variance = (jnp.concatenate(a) for a in zip(*results))
        noise = known.noise - 2 * jnp.log2(scale[..., None])
        scores = jax.vmap(score)(output / scale, noise, clean, noisy, is_still)
        return State(frames.samples, average, variance, known.noise, memory), scores

    return lax.scan(advance, states, jnp.arange(CHUNK))
