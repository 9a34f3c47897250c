#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a seeded random draw of formats, sizes and settings, to find slow kinds.

Each case stands beside a copy of its frame, and beside its neighbour: the same
filter in the form that it is tuned for. That is a square box or the default
settings, on one aligned gray plane with as many samples of the same type."""

import argparse
import math
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import Case
from speed import CORES, ROOT, Ours, figure
from table import report

# Each format has its neighbour's format, and its number of samples a pixel.
FORMATS = {
    "GRAY8": ("GRAY8", 1.0),
    "GRAY16_LE": ("GRAY16_LE", 1.0),
    "GRAY16_BE": ("GRAY16_LE", 1.0),
    "F32": ("F32", 1.0),
    "I420": ("GRAY8", 1.5),
    "NV12": ("GRAY8", 1.5),
    "YUY2": ("GRAY8", 2.0),
    "I422_10LE": ("GRAY16_LE", 2.0),
    "P010_10LE": ("GRAY16_LE", 1.5),
    "BGR": ("GRAY8", 3.0),
    "RGBA": ("GRAY8", 4.0),
    "RGBA64_LE": ("GRAY16_LE", 4.0),
    "bayer8": ("GRAY8", 1.0),
    "bayer14le": ("GRAY16_LE", 1.0),
}
SIZES = ["640x480", "1366x768", "1920x1080", "2028x1520", "3838x2159", "3840x2160"]
ELEMENTS = ["medianfilter"] * 4 + ["minmaxfilter", "bilateral", "histeq"] * 2
RADII = {
    "medianfilter": [1, 1, 2, 2, 3, 4, 5, 7, 10, 15, 30],
    "minmaxfilter": [1, 2, 3, 5, 10, 25, 60],
    "bilateral": [1, 2, 3, 4, 6, 10],
}
BATCH = 4


def maybe(dice: random.Random, chance: float, *choices: str) -> str:
    return f" {dice.choice(choices)}" if dice.random() < chance else ""


def draw_window(dice: random.Random, element: str, gray: bool) -> tuple[str, str]:
    """Returns the settings of a case and of its neighbour."""
    rx = dice.choice(RADII[element])
    ry = rx if dice.random() < 0.7 else dice.choice([0, *RADII[element]])
    rx, ry = dice.sample([rx, ry], 2)
    side = math.sqrt((2 * rx + 1) * (2 * ry + 1))
    plain = f" radius={max(1, round((side - 1) / 2))}"
    own = f" radius-x={rx} radius-y={ry}"
    own += maybe(dice, 0.3, "shape=disk", "shape=cross")
    own += maybe(dice, 0.3, "border=mirror", "border=constant")
    if gray and dice.random() < 0.4:
        own += " valid-min=1"
        own += maybe(dice, 0.6, "fill-holes=true", "holes-only=true", "min-valid=0.3")
    if element == "medianfilter":
        own += maybe(dice, 0.3, "percentile=25", "threshold=20", "isolated=true")
    elif element == "minmaxfilter":
        mode = f" mode={dice.choice(['min', 'max', 'range', 'open', 'tophat'])}"
        own, plain = own + mode, plain + mode
    else:
        own += maybe(dice, 0.7, "sigma-range=20")
        plain += " sigma-range=20" * ("sigma-range" in own)
    return own, plain


def draw_histeq(dice: random.Random, gray: bool) -> tuple[str, str]:
    plain = maybe(dice, 0.5, "method=clahe")
    own = plain + maybe(dice, 0.4, "clip-limit=4", "linearity=0.4", "strength=0.5")
    if plain:
        own += maybe(dice, 0.4, "tiles-x=1 tiles-y=1", "tiles-x=16 tiles-y=9")
    return own + maybe(dice, 0.4, "valid-min=1" if gray else "chroma=scale"), plain


def draw_case(dice: random.Random) -> tuple[Case, Case]:
    """Returns a case and its neighbour."""
    element = dice.choice(ELEMENTS)
    name = dice.choice([f for f in FORMATS if element != "histeq" or "bayer" not in f])
    plain_format, samples = FORMATS[name]
    gray = samples == 1 and name != "F32"
    own, plain = (
        draw_histeq(dice, gray)
        if element == "histeq"
        else draw_window(dice, element, gray)
    )
    holes = " holes=true" * ("valid-min" in own)
    case = Case("", f"{element}{own} | format={name} size={dice.choice(SIZES)}{holes}")
    width = round(case.size[0] * samples / 64) * 64
    frame = f"format={plain_format} size={width}x{case.size[1]}"
    return case, Case("", f"{element}{plain} | {frame}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="changes the draw")
    add("--cases", type=int, default=100, help="how many to draw")
    add("--build", type=Path, default=ROOT / "build", help="the build directory")
    add("--seconds", type=float, default=0.01, help="for each measurement")
    add("--tsv", type=Path, help="write the table here too")
    parser.set_defaults(photo=ROOT / "tests/data/coffee.png", noise=10)
    options = parser.parse_args()

    dice = random.Random(options.seed)
    pairs = [draw_case(dice) for _ in range(options.cases)]
    # The limit of a minimum is the time of a copy, whatever its radius.
    copies = [Case("", f"minmaxfilter |{c.line.split('|')[1]}") for c, _ in pairs]
    # In this order bench-filters loads each frame once.
    cases = sorted({*copies, *sum(pairs, ())}, key=lambda c: (c.frame_file, c.line))
    lines = [case.line for case in cases]
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(CORES) as pool:
        ours = Ours(options, Path(directory))
        ours.command.append("--unchecked")
        # The kernels are built, and the frames drawn, on all cores beforehand.
        batches = (lines[i : i + BATCH] for i in range(0, len(lines), BATCH))
        list(pool.map(lambda batch: ours.run(batch, "--seconds=0"), batches))
        timings = dict(zip(cases, ours.time(lines, "--limits")))

    rows = []
    for (case, neighbour), copy in zip(pairs, copies):
        time, plain = timings[case].microseconds, timings[neighbour].microseconds
        floor = timings[copy].floor
        rows.append(
            {
                "ours us": figure(time),
                "neighbours": figure(time / plain, 2),
                "copies": figure(floor and time / floor),
                "setting": case.line,
                "neighbour": neighbour.line,
            }
        )
    rows.sort(key=lambda row: -float(row["neighbours"]))
    report(rows, options.tsv, {"Device": ours.device, "Seed": str(options.seed)})


if __name__ == "__main__":
    main()
