# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the weights as the C headers that the product compiles, and reads them."""

import re
from pathlib import Path

import numpy as np
from model import LAYER_INPUTS, Weights

FOLDER = Path(__file__).parents[1] / "kernels/denoise/weights"

HEAD = """/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* fitting/fit.py wrote this file, with {settings}. */

#pragma once

/* clang-format off */
"""


def table(name: str, rows: np.ndarray) -> str:
    lines = ["  { " + ", ".join(f"{w:.5f}f" for w in row) + " },\n" for row in rows]
    return f"\nCLF_TABLE clf_{name}[][{rows.shape[1]}] = {{\n{''.join(lines)}}};\n"


def write(weights: Weights, folder: Path, settings: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file, is_noise in ("noise.h", True), ("gains.h", False):
        names = [name for name in sorted(weights) if (name in LAYER_INPUTS) == is_noise]
        tables = "".join(table(name, np.asarray(weights[name])) for name in names)
        (folder / file).write_text(HEAD.format(settings=settings) + tables)


def read(folder: Path = FOLDER) -> Weights:
    text = "".join(path.read_text() for path in folder.glob("*.h"))
    return {
        name: np.array(re.findall(r"(-?[\d.]+)f", body), "f4").reshape(-1, int(width))
        for name, width, body in re.findall(r"clf_(\w+)\[\]\[(\d+)\] = ([^;]+)", text)
    }
