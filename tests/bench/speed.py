#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks and times the filters beside whichever peers are installed."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cases
import peers
from cases import Case
from table import report

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Timing:
    microseconds: float
    verdict: str
    floor: float
    bound: str


class Ours:
    """Runs bench-filters, which leaves each input frame in `frames`."""

    def __init__(self, options: argparse.Namespace, frames: Path) -> None:
        self.command = [str(options.build / "tests/bench-filters")]
        self.command += ["--photo", str(options.photo), "--frames", str(frames)]
        self.command += ["--noise", str(options.noise)]
        self.seconds = options.seconds
        self.environment = {
            "GST_PLUGIN_PATH": str(options.build / "gst"),
            "CLFILTERS_HELPER": str(options.build / "common/clfilters-precompile"),
            **os.environ,
        }
        self.device, kind, self.units = self.run([])[0]
        self.on_gpu = kind == "gpu"

    def run(self, lines: list[str], *flags: str) -> list[list[str]]:
        result = subprocess.run(
            [*self.command, *flags],
            input="".join(f"{line}\n" for line in lines),
            stdout=subprocess.PIPE,
            env=self.environment,
            text=True,
            check=False,
        )
        rows = [row.split("\t") for row in result.stdout.splitlines()]
        if len(rows) != 1 + len(lines):
            sys.exit("bench-filters failed")
        return rows

    def time(self, lines: list[str], *flags: str) -> list[Timing]:
        # Fills the driver's kernel cache on every core first.
        cores = min(len(lines), len(os.sched_getaffinity(0)))
        with ThreadPoolExecutor(max(cores, 1)) as pool:
            shares = [lines[core::cores] for core in range(cores)]
            list(pool.map(lambda share: self.run(share, "--seconds=0"), shares))
        rows = self.run(lines, f"--seconds={self.seconds}", *flags)[1:]
        return [Timing(float(r[1]), r[2], float(r[3]), r[4]) for r in rows]


def figure(value: float | None, digits: int = 1) -> str:
    return f"{value:.{digits}f}" if value else ""


def compare(chosen: list[Case], ours: Ours, frames: Path) -> list[dict[str, str]]:
    lines = [
        c.line if ours.on_gpu or c.format == "F32" else f"{c.line} through=element"
        for c in chosen
    ]
    rivals = peers.installed(ours.on_gpu)
    print("Peers:", ", ".join(f"{peer.name} {peer.version}" for peer in rivals))
    rows = []
    for case, timing in zip(chosen, ours.time(lines, "--limits")):
        times = {p.name: peers.time_peer(p, case, frames, ours.seconds) for p in rivals}
        fastest = min(filter(None, times.values()), default=None)
        ratio = fastest and fastest / timing.microseconds
        row = {"case": case.name, "output": timing.verdict}
        row["ours us"] = figure(timing.microseconds)
        row |= {f"{name} us": figure(time) for name, time in times.items()}
        row["ratio"] = figure(ratio, 2)
        if ours.on_gpu:
            row["of limit"] = f"{timing.floor / timing.microseconds:.0%} {timing.bound}"
        else:
            row["FFmpeg us"] = figure(peers.time_ffmpeg(case, frames))
            row["videomedian us"] = figure(time_videomedian(case, ours))
        rows.append(row)

    if ours.on_gpu:
        portable = ours.time(
            [f"{c.line} variant=portable,{c.text('variant', '')}" for c in chosen]
        )
        for row, timing in zip(rows, portable):
            row["portable us"] = figure(timing.microseconds)
            row["output"] = "WRONG" if timing.verdict == "WRONG" else row["output"]
    return rows


def time_videomedian(case: Case, ours: Ours) -> float | None:
    if case.name != "median 3x3 u8":
        return None
    line = "videomedian filtersize=9 | format=I420 through=element"
    return ours.time([line])[0].microseconds


def sweep(chosen: list[Case], ours: Ours) -> list[dict[str, str]]:
    return [
        {
            "case": case.name,
            "radius": str(case.radii[0]),
            "output": timing.verdict,
            "ours us": figure(timing.microseconds),
        }
        for case, timing in zip(chosen, ours.time([case.line for case in chosen]))
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="only cases that match this regex")
    add("--build", type=Path, default=ROOT / "build", help="the build directory")
    add("--photo", type=Path, default=ROOT / "tests/data/coffee.png", help="your frame")
    add("--noise", type=float, default=10, help="the sigma to add to it")
    add("--seconds", type=float, default=0.2, help="for each measurement")
    add("--radii", action="store_true", help="sweep the radius, for plot.py")
    add("--tsv", type=Path, help="write the table here too")
    options = parser.parse_args()

    table = cases.RADIUS_SWEEP if options.radii else cases.ALL
    chosen = [c for c in table if re.search(options.pattern, c.name, re.IGNORECASE)]
    if not chosen:
        parser.error("no case matches; they are listed in tests/bench/cases.py")
    with tempfile.TemporaryDirectory() as directory:
        ours = Ours(options, Path(directory))
        print(f"Device: {ours.device}, {ours.units} compute units")
        if options.radii:
            rows = sweep(chosen, ours)
        else:
            rows = compare(chosen, ours, Path(directory))
    report(rows, options.tsv)
    return any(row["output"] == "WRONG" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
