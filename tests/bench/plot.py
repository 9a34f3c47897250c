#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plots time against radius, with a row of panels for each file of speed.py."""

import argparse
from pathlib import Path

import cases
import table
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Each column of times has its label, and its colour, marker and line.
LINES = {
    "ours us": ("gst-clfilters", "#000000", "o-"),
    "portable us": ("the same, without NVIDIA's instructions", "#000000", ":"),
    "NPP us": ("NPP", "#009e73", "s-"),
    "CV-CUDA us": ("CV-CUDA", "#0072b2", "^-"),
    "CuPy us": ("CuPy", "#cc79a7", "v-"),
    "OpenCV us": ("OpenCV", "#d55e00", "D-"),
    "FFmpeg us": ("FFmpeg", "#e69f00", "P-"),
}


def draw(panel: Axes, series: list[cases.Case], rows: table.Rows) -> None:
    radii = {case.name: case.radii[0] for case in series}
    for column, (label, colour, style) in LINES.items():
        timed = [row for row in rows if row["case"] in radii and row.get(column)]
        if timed:
            x = [radii[row["case"]] for row in timed]
            y = [float(row[column]) / 1000 for row in timed]
            panel.loglog(x, y, style, color=colour, label=label, markersize=4)
    panel.set_xticks(list(radii.values()), [str(r) for r in radii.values()])
    panel.minorticks_off()
    panel.yaxis.set_major_formatter("{x:g}")
    panel.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tsv", type=Path, nargs="+")
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()

    figure = Figure(figsize=(10, 0.5 + 3 * len(options.tsv)), layout="constrained")
    strips = figure.subfigures(len(options.tsv), squeeze=False)[:, 0]
    legend: dict[object, Line2D] = {}
    for strip, path in zip(strips, options.tsv):
        rows, notes = table.read(path)
        strip.suptitle(notes["Device"], fontweight="bold")
        panels = strip.subplots(1, len(cases.BY_RADIUS), sharey=True)
        panels[0].set_ylabel("ms for an 8-bit 4K plane")
        for panel, (title, series) in zip(panels, cases.BY_RADIUS.items()):
            panel.set(title=title, xlabel="radius")
            draw(panel, series, rows)
            legend |= {line.get_label(): line for line in panel.lines}
    figure.legend(
        handles=list(legend.values()),
        loc="outside lower center",
        ncols=len(legend),
        fontsize="small",
        frameon=False,
    )
    figure.savefig(options.picture, dpi=90)


if __name__ == "__main__":
    main()
