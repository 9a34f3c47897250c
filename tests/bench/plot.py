#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plots the table that `speed.py --radii` writes."""

import argparse
import csv
from pathlib import Path

import cases
from matplotlib.figure import Figure

COLOURS = {"u8": "#0072b2", "u16": "#d55e00", "f32": "#009e73"}
DASHES = {"box": "-", "cross": ":", "disk": "--"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    with options.tsv.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))

    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = dict(zip(cases.SWEPT_FILTERS, figure.subplots(1, 3, sharey=True)))
    for case in dict.fromkeys(row["case"] for row in rows):
        name, depth, shape = case.split()
        radii = [int(row["radius"]) for row in rows if row["case"] == case]
        times = [float(row["ours us"]) for row in rows if row["case"] == case]
        style = {"color": COLOURS[depth], "label": f"{depth} {shape}"}
        panels[name].loglog(radii, times, DASHES[shape], **style)
    for name, panel in panels.items():
        panel.set(title=name, xlabel="radius")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(alpha=0.3)
    panels["median"].set_ylabel("µs for a 3840x2160 plane")
    panels["bilateral"].legend(ncols=3, fontsize="x-small", loc="lower right")
    figure.savefig(options.picture, dpi=90)


if __name__ == "__main__":
    main()
