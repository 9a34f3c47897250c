# SPDX-License-Identifier: LGPL-2.1-or-later
"""The fitted part of the denoiser in JAX, for one channel of one frame.

docs/denoiser.md explains it. common/filters/denoise/reference/ is the definition,
and tests/model.py holds this file to that. Pictures are in sample units, and their
sides are multiples of a tile's.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Array = Any
Weights = dict[str, Array]

# kernels/denoise/constants.h explains these.
BANDS, WIDTH, FEATURES, MEMORY, KNOTS = 6, 32, 24, 12, 16
LEAST_POWER, LEAST_SQUARE = 0.02, 0.1
MAX_RATIO, LEAST_VARIANCE, LOG_BIAS = 4096.0, 0.002, 126.957

# The last row of a layer is its bias.
LAYER_INPUTS = {
    "describe_1": 58,
    "describe_2": WIDTH,
    "decide_1": 93,
    "decide_2": WIDTH,
    "decide_3": WIDTH,
}
UNITS = {"fast": 5, "best": 25}
GRIDS = {"fast": [(0, 0), (4, 4)], "best": [(0, 0), (4, 4), (0, 4), (4, 0)]}

EIGHT = np.arange(8)
DCT_1D = np.cos((EIGHT + 0.5) * EIGHT[:, None] * np.pi / 8) / 2
DCT_1D[0] /= np.sqrt(2)
DCT = np.kron(DCT_1D, DCT_1D).astype("f4")
FREQUENCY = (EIGHT[:, None] + EIGHT).ravel()
IN_BAND = np.eye(BANDS, dtype="f4")[np.digitize(FREQUENCY, [1, 2, 4, 7, 10])]
BAND_MEAN = IN_BAND / IN_BAND.sum(0)
ADJACENT = np.eye(8)[abs(EIGHT - 1)] + np.eye(8)[7 - abs(6 - EIGHT)]
BLUR = ((np.kron(ADJACENT, np.eye(8)) + np.kron(np.eye(8), ADJACENT)).T / 4).astype(
    "f4"
)


class Frame(NamedTuple):
    samples: Array
    vectors: Array  # for each cell
    brightness: Array  # for each tile
    is_first: Array
    is_colour: Array
    stated_power: Array  # of white noise; 0: estimate it


class State(NamedTuple):
    samples: Array
    average: Array
    variance: Array  # for each cell, as a share of one frame's noise
    noise: Array  # for each tile, log2 of the power in each band
    memory: Array  # for each tile


class Estimate(NamedTuple):
    """What the filter needs beside the frame."""

    past: Array
    variance: Array
    change: Array
    noise: Array
    biases: Array
    shape: Array


def empty_state(height: int, width: int) -> State:
    plane, tiles = jnp.zeros((height, width)), (height // 16, width // 16)
    return State(
        plane,
        plane,
        jnp.ones((height // 8, width // 8)),
        jnp.zeros((*tiles, BANDS)),
        jnp.zeros((*tiles, MEMORY)),
    )


def initial_weights(seed: int) -> Weights:
    """The start is a plain Kalman and Wiener filter, with small random changes."""
    rng = np.random.default_rng(seed)
    weights = {}
    for name, inputs in LAYER_INPUTS.items():
        weights[name] = rng.normal(0, np.sqrt(2 / inputs), (inputs + 1, WIDTH))
        weights[name][-1] = 0
    weights["describe_2"][:, FEATURES:] *= 0.1
    weights["describe_2"][-1, FEATURES : FEATURES + BANDS] = -1
    weights["decide_3"] *= 0.03
    for quality, count in UNITS.items():
        for name, slopes in ("temporal", (0.3, 0.8, 0.0)), ("spatial", (0.0, 1.0, 0.0)):
            # A unit has five own weights, four shared ones, a bias and a factor.
            units = rng.normal(0, 0.2, (count, 11))
            units[0] = [0, *slopes, 0, 0, 0, 0, 0, -(name == "spatial"), 1]
            units[:, 4] *= quality == "best"
            weights[f"{quality}_{name}"] = units
    return {name: w.astype("f4") for name, w in weights.items()}


@jax.custom_jvp
def log2(x: Array) -> Array:
    return lax.bitcast_convert_type(x, jnp.int32) * 2.0**-23 - LOG_BIAS


@jax.custom_jvp
def exp2(x: Array) -> Array:
    return lax.bitcast_convert_type(((x + LOG_BIAS) * 2.0**23).astype("i4"), "f4")


# The kernels' approximations have the slopes of the functions that they stand for.
log2.defjvps(lambda dx, _, x: dx / (x * np.log(2).item()))
exp2.defjvps(lambda dx, y, _: dx * y * np.log(2).item())


def level(ratio: Array) -> Array:
    return log2(ratio + 1 / 32)


def matmul(a: Array, b: Array) -> Array:
    return jnp.matmul(a, b, precision="highest")


def split(picture: Array, side: int) -> Array:
    """Returns the squares of a picture, with the members of each on the third axis."""
    height, width, *rest = picture.shape
    squares = picture.reshape(height // side, side, width // side, side, *rest)
    return squares.swapaxes(1, 2).reshape(height // side, width // side, -1, *rest)


def join(blocks: Array) -> Array:
    down, across, _ = blocks.shape
    return blocks.reshape(down, across, 8, 8).swapaxes(1, 2).reshape(8 * down, -1)


def enlarge(values: Array, times: int) -> Array:
    return values.repeat(times, 0).repeat(times, 1)


def nearest(value: Array) -> Array:
    return (value + 1024.5).astype("i4") - 1024


def follow(values: Array, vectors: Array) -> Array:
    """Fetches each value from the nearest place to which its vector points."""
    down, across = values.shape[:2]
    y = jnp.clip(np.arange(down)[:, None] + nearest(vectors[..., 1]), 0, down - 1)
    x = jnp.clip(np.arange(across) + nearest(vectors[..., 0]), 0, across - 1)
    return values[y, x]


def warp(picture: Array, vectors: Array) -> Array:
    height, width = picture.shape
    whole = nearest(vectors - 0.5)
    d = abs((whole - vectors)[..., None] + np.arange(-2, 4))
    taps = jnp.select(
        [d < 1, d < 2],
        [
            (4 / 3 * d - 7 / 3) * d * d + 1,
            ((-7 / 12 * d + 3) * d - 59 / 12) * d + 2.5,
        ],
        ((d / 12 - 2 / 3) * d + 7 / 4) * d - 1.5,
    )[..., None, None]
    top = np.arange(0, height, 8)[:, None] + whole[..., 1] - 2
    left = np.arange(0, width, 8) + whole[..., 0] - 2
    rows = jnp.clip(top[..., None] + np.arange(13), 0, height - 1)
    starts = jnp.clip(rows * width + left[..., None], 0, height * width - 13)
    patches = picture.ravel()[starts[..., None] + np.arange(13)]
    patches = sum(patches[..., i : i + 8] * taps[:, :, 0, i] for i in range(6))
    blocks = sum(patches[:, :, i : i + 8] * taps[:, :, 1, i] for i in range(6))
    return join(blocks.reshape(*vectors.shape[:2], 64))


def layer(weights: Array, *parts: Array) -> Array:
    return matmul(jnp.concatenate(parts, -1), weights[:-1]) + weights[-1]


def octaves(difference: Array) -> Array:
    return jnp.clip(difference, -16, 16) / 4


def measure(frame: Frame, past: Array) -> tuple[Array, Array]:
    """Returns log2 of five measures of each band of each tile, and the spectrum
    of the tile's step relative to its bands."""
    mean = enlarge(split(frame.samples, 16).mean(2), 16)
    now = split(matmul(split(frame.samples - mean, 8), DCT.T), 2)
    before = split(matmul(split(past - mean, 8), DCT.T), 2) * ~frame.is_first
    step = now - before
    spectra = jnp.stack([step**2, now**2, before**2, abs(step), abs(now)], 2).mean(3)
    bands = matmul(spectra, BAND_MEAN)
    powers = bands.at[:, :, 3:].multiply(bands[:, :, 3:]) + LEAST_POWER
    shape = (spectra[:, :, 0] + LEAST_POWER) / matmul(powers[:, :, 0], IN_BAND.T)
    return log2(powers), shape


def describe(
    weights: Weights, frame: Frame, moved: State, change: Array, levels: Array
) -> Array:
    """Returns each tile's summary. `moved` is the state along the motion."""
    step, now, before, step_size, now_size = jnp.moveaxis(levels, 2, 0)
    origin = step[..., 1:].mean(2, keepdims=True)
    squares = split((frame.samples - moved.average) ** 2, 16)
    peak = squares.max(2)
    rows = frame.samples.reshape(-1, 8, frame.samples.shape[1])
    slopes = (rows - rows[:, abs(EIGHT - 1)]).reshape(frame.samples.shape)
    vectors = split(frame.vectors, 2)
    velocity = vectors.mean(2)
    scalars = [
        octaves(log2(split(change, 2).mean(2) + LEAST_POWER) - origin[..., 0]),
        octaves(log2(peak + LEAST_POWER) - origin[..., 0]),
        octaves(level(split(moved.variance, 2).mean(2) * 16)),
        octaves(level(abs(velocity).sum(2))),
        octaves(level(abs(vectors - velocity[:, :, None]).sum(3).mean(2))),
        octaves(jnp.minimum(origin[..., 0], 0)),
        *(
            octaves(log2(a + LEAST_SQUARE).mean(2) - origin[..., 0])
            for a in (squares, split(slopes**2, 16))
        ),
        jnp.full_like(peak, frame.is_first),
        jnp.full_like(peak, frame.is_colour),
    ]
    hidden = layer(
        weights["describe_1"],
        *(octaves(a - origin) for a in (step, now, before)),
        step_size - step + 0.65,  # That is 0 for Gaussian noise.
        now_size - now + 0.65,
        lax.stop_gradient(jnp.stack(scalars, 2)),
        octaves(moved.noise - origin) * ~frame.is_first,
        moved.memory,
    )
    out = layer(weights["describe_2"], jax.nn.relu(hidden))
    proposal = step + 2 * out[..., FEATURES : FEATURES + BANDS]
    weight = exp2(10 * soft_sign(out[..., FEATURES + BANDS, None] / 4))
    # A stated sigma is a proposal of the greatest weight.
    proposal = jnp.where(frame.stated_power > 0, log2(frame.stated_power), proposal)
    weight = jnp.where(frame.stated_power > 0, 1024, weight)
    return jnp.concatenate(
        [jax.nn.relu(out[..., :FEATURES]), weight * proposal, weight], 2
    )


def soft_sign(x: Array) -> Array:
    return x / (1 + abs(x))


def gate(x: Array) -> Array:
    return 1 / (1 + exp2(jnp.clip(-4 * x, -20, 20)))


def proposal_of(summary: Array) -> Array:
    return summary[..., FEATURES:-1] / summary[..., -1:]


def noise_by_brightness(summary: Array, brightness: Array) -> tuple[Array, Array]:
    """Returns what the frame says of the noise at each tile's brightness, and the
    weight of that evidence."""
    share = (brightness - brightness.min()) / (jnp.ptp(brightness) + 1e-3)
    distance = (KNOTS - 1) * jnp.sqrt(abs(share))[..., None] - np.arange(KNOTS)
    weight = summary[..., -1:] * ((1 + distance**2) ** -3 + 0.002)
    amount = proposal_of(summary)[..., 1:].mean(2, keepdims=True)
    hat = jax.nn.relu(1 - abs(distance))
    sums, total = (
        (hat * a.mean((0, 1))).sum(2, keepdims=True) for a in (weight * amount, weight)
    )
    colour = proposal_of(summary.mean((0, 1)))
    return colour - colour[1:].mean() + sums / total, total


def decide(
    weights: Weights, frame: Frame, summary: Array, last_noise: Array
) -> tuple[Array, Array, Array]:
    """Returns each tile's noise, its biases for the gains, and its memory."""
    down, across, _ = summary.shape
    padded = jnp.pad(summary, ((1, 1), (1, 1), (0, 0)), "edge")
    near = sum(padded[y : y + down, x : x + across] for y, x in np.ndindex(3, 3)) / 9
    whole = jnp.broadcast_to(summary.mean((0, 1)), summary.shape)
    near_noise = proposal_of(near)
    frame_noise, frame_weight = noise_by_brightness(summary, frame.brightness)
    last_noise = jnp.where(frame.is_first, near_noise, last_noise)
    contrast = log2(jnp.ptp(frame.brightness) ** 2 + LEAST_POWER)
    hidden = layer(
        weights["decide_1"],
        *(a[..., :FEATURES] for a in (summary, near, whole)),
        *(
            octaves(a - near_noise)
            for a in (proposal_of(summary), frame_noise, last_noise)
        ),
        octaves(log2(near[..., -1:])),
        octaves(log2(frame_weight)),
        octaves(contrast - 8 - near_noise[..., 1:].mean(2, keepdims=True)),
    )
    hidden = layer(weights["decide_2"], jax.nn.relu(hidden))
    out = layer(weights["decide_3"], jax.nn.relu(hidden))
    noise = near_noise + (frame_noise - near_noise) * gate(out[..., -1:])
    noise += (last_noise - noise) * gate(out[..., -2:-1]) * ~frame.is_first
    noise = jnp.clip(noise + out[..., :BANDS], -8, 36)
    noise = jnp.where(frame.stated_power > 0, log2(frame.stated_power), noise)
    return noise, 4 * out[..., BANDS : 3 * BANDS], soft_sign(out[..., 3 * BANDS : -2])


def estimate(weights: Weights, state: State, frame: Frame) -> tuple[Estimate, Array]:
    """Moves the past along the motion and estimates the noise. Also returns the
    tiles' new memory."""
    seen = ~frame.is_first
    change = split((frame.samples - state.samples) ** 2, 8).mean(2) * seen
    frame = frame._replace(vectors=frame.vectors * (change > 0)[..., None])
    velocity = split(frame.vectors, 2).mean(2)
    moved = State(
        state.samples,
        jnp.where(seen, warp(state.average, frame.vectors), frame.samples),
        jnp.where(seen, follow(state.variance, frame.vectors / 8), 1),
        follow(state.noise, velocity / 16),
        follow(state.memory, velocity / 16) * seen,
    )
    levels, shape = measure(frame, lax.stop_gradient(moved.average))
    summary = describe(weights, frame, moved, change, levels)
    noise, biases, memory = decide(weights, frame, summary, moved.noise)
    weight = summary[..., -1:]
    shape = ((weight * shape).mean((0, 1)) + 0.01) / (weight.mean() + 0.01)
    shape = jnp.where(frame.stated_power > 0, 1, shape)
    return Estimate(moved.average, moved.variance, change, noise, biases, shape), memory


def gain_network(units: Array, own: list[Array], shared: list[Array]) -> Array:
    """Returns log2 of a factor. The first unit is linear, and the rest rectify."""
    w = units.T.reshape(11, -1, *[1] * own[0].ndim)
    is_linear = np.arange(len(units)).reshape(w[0].shape) == 0

    @jax.checkpoint
    def add_units(w: Array, biases: Array, own: list[Array]) -> Array:
        sums = biases + w[0] * (8 / (FREQUENCY + 1)).astype("f4")
        sums += sum(w[1 + i] * feature for i, feature in enumerate(own))
        return (w[10] * jnp.where(is_linear | (sums > 0), sums, 0)).sum(0)

    biases = w[9] + sum(w[5 + i] * feature for i, feature in enumerate(shared))
    # Without the barriers, XLA works out the features again for every unit.
    inputs = lax.optimization_barrier((biases, own))
    return lax.optimization_barrier(add_units(w, *inputs))


def power_features(ratio: Array, third: Array, quality: str) -> list[Array]:
    near = matmul(ratio, BLUR)
    far = [level(matmul(near, BLUR))] if quality == "best" else []
    return [level(ratio), level(near), level(third), *far]


def mean_level(ratio: Array) -> Array:
    return level(jnp.minimum(ratio, 32).mean(-1, keepdims=True))


def detail(ratio: Array) -> Array:
    """A block's mean is no detail, so it counts as if it were noise."""
    return jnp.where(FREQUENCY == 0, 1, jnp.minimum(ratio, MAX_RATIO))


def blend_shares(size: tuple[int, int], grid: tuple[int, int]) -> Array:
    """Returns the share of a grid's blocks in the blend with the grids before it."""
    window = 0.15 + np.minimum(EIGHT, 7 - EIGHT) * 0.7 / 3
    own, opposite = np.outer(window, window), np.outer(1 - window, 1 - window)
    total = {(4, 4): own + opposite, (0, 4): 1 - opposite, (4, 0): 1}[grid]
    (height, width), (top, left) = size, grid
    shares = np.tile(own / total, (height // 8 - top // 4, width // 8 - left // 4))
    return np.pad(shares, ((top, top), (left, left))).astype("f4")


def filter_frame(
    weights: Weights, quality: str, frame: Frame, known: Estimate
) -> tuple[Array, Array, Array]:
    """Returns the output, the new average, and the variance of that."""
    grids = GRIDS[quality]

    def blocks(picture: Array) -> Array:
        return jnp.stack(
            [split(jnp.roll(picture, (-y, -x), (0, 1)), 8) for y, x in grids]
        )

    def at_block(cells: Array, y: int, x: int) -> Array:
        return jnp.roll(cells, (-y // 4, -x // 4), (0, 1))

    def cell_means(cells: Array) -> Array:
        corners = [[(0, 0), (y, 0), (0, x), (y, x)] for y, x in grids]
        means = [sum(at_block(cells, *at) for at in four) / 4 for four in corners]
        return jnp.stack(means)[..., None]

    def by_band(tiles: Array) -> Array:
        return jnp.stack([at_block(enlarge(tiles, 2), *grid) for grid in grids])

    power = by_band(exp2(known.noise))
    noise = matmul(power, IN_BAND.T) * known.shape
    white = matmul(power, IN_BAND.mean(0))[..., None]
    biases = by_band(known.biases)
    step = blocks(frame.samples - known.past)
    peak = lax.stop_gradient(step**2).max(-1, keepdims=True)
    peak = level(jnp.minimum(peak / white, MAX_RATIO))
    step, past = matmul(step, DCT.T), matmul(blocks(known.past), DCT.T)
    variance = cell_means(known.variance)

    surprise = jnp.minimum(step**2 / (noise * (1 + variance)), MAX_RATIO)
    change = level(jnp.minimum(cell_means(known.change) / white, 16))
    exponent = matmul(biases[..., :BANDS], IN_BAND.T) + gain_network(
        weights[f"{quality}_temporal"],
        power_features(surprise, matmul(detail(past**2 / noise), BLUR), quality),
        [mean_level(surprise), peak, level(16 * variance), change],
    )
    prior = (variance + LEAST_VARIANCE) * exp2(jnp.clip(exponent, -20, 20))
    prior += (surprise / 128) ** 2
    gain = jnp.where(frame.is_first, 1, prior / (1 + prior))
    average = past + gain * step
    left = (1 - gain) ** 2 * variance + gain**2
    variance = left.mean(-1, keepdims=True)

    ratio = jnp.minimum(average**2 / (noise * left), 1e12)
    exponent = matmul(biases[..., BANDS:], IN_BAND.T) + gain_network(
        weights[f"{quality}_spatial"],
        power_features(detail(ratio), 16 * left, quality),
        [mean_level(surprise), peak, level(16 * variance), mean_level(detail(ratio))],
    )
    odds = (ratio + 1 / 32) * exp2(jnp.clip(exponent, -20, 20))
    removed = average * (FREQUENCY > 0) / (1 + odds)

    def blend(spectra: Array) -> Array:
        result, *others = (join(a) for a in matmul(spectra, DCT))
        for grid, other in zip(grids[1:], others):
            share = blend_shares(result.shape, grid)
            result += (jnp.roll(other, grid, (0, 1)) - result) * share
        return result

    average = known.past + blend(gain * step)
    return average - blend(removed), average, variance[0, ..., 0]
