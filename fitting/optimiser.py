# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes a step of Muon (Jordan et al., 2024) for the hidden layers, and of Adam
(Kingma and Ba, 2015) for the rest."""

from typing import NamedTuple

import jax.numpy as jnp
from model import Array, Weights

HIDDEN_LAYERS = ("describe_1", "describe_2", "decide_1", "decide_2")
MUON_RATE, ADAM_RATE, DECAY = 0.012, 0.004, 2e-4
MOMENTUM, POWER_MOMENTUM = 0.9, 0.98


class Progress(NamedTuple):
    weights: Weights
    # These are running means of the gradient and of its square.
    momentum: Weights
    power: Weights


def begin(weights: Weights) -> Progress:
    zeros = {name: w * 0 for name, w in weights.items()}
    return Progress(weights, zeros, {name: w + 1e-4 for name, w in zeros.items()})


def pace(step: int, steps: int) -> float:
    """Returns the share of the full learning rates: a warm-up, then a long fall."""
    return min((step + 5) / 100, 1, 0.005 + (1 - step / steps) / 0.8)


def orthogonalise(matrix: Array) -> Array:
    matrix /= jnp.linalg.norm(matrix) + 1e-12
    for _ in range(5):
        square = matrix.T @ matrix
        matrix = 3.4445 * matrix + matrix @ (2.0315 * square @ square - 4.775 * square)
    return matrix


def descend(before: Progress, gradients: Weights, share: Array) -> Progress:
    after = Progress({}, {}, {})
    norm = jnp.sqrt(sum((g**2).sum() for g in gradients.values()))
    for name, weights in before.weights.items():
        # One clip that is badly harmed must not throw the fit off.
        gradient = jnp.nan_to_num(gradients[name] / jnp.maximum(norm, 1))
        momentum = gradient + MOMENTUM * (before.momentum[name] - gradient)
        power = gradient**2 + POWER_MOMENTUM * (before.power[name] - gradient**2)
        if name in HIDDEN_LAYERS:
            ahead = gradient + MOMENTUM * (momentum - gradient)
            step = MUON_RATE * orthogonalise(ahead) + DECAY * weights
        else:
            step = ADAM_RATE * momentum / (jnp.sqrt(power) + 1e-9)
        after.weights[name] = weights - share * step
        after.momentum[name], after.power[name] = momentum, power
    return after
