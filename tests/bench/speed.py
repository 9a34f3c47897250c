#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks and times the filters beside whichever peers are installed.

Run it through with-opencv to compare with the newest OpenCV."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cases
import numpy as np
import peers
from cases import Case
from package import Package
from peers import Peer
from table import Rows, report

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))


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

    def warm_up(self, pool: ThreadPoolExecutor, lines: list[str]) -> Iterator[object]:
        """Starts to build the kernels and draw the frames, with a process on each
        core. Iterating over the result waits for them."""
        shares = filter(None, (lines[core::CORES] for core in range(CORES)))
        return pool.map(lambda share: self.run(share, "--seconds=0"), shares)

    def time(self, lines: list[str], *flags: str) -> list[Timing]:
        rows = self.run(lines, f"--seconds={self.seconds}", *flags)[1:]
        return [Timing(float(r[1]), r[2], float(r[3]), r[4]) for r in rows]


def figure(value: float | None, digits: int = 1) -> str:
    return f"{value:.{digits}f}" if value else ""


def portable_lines(chosen: list[Case]) -> dict[Case, str]:
    """Returns lines that time the plot's cases without NVIDIA's instructions."""
    return {c: f"{c.line} variant=portable" for c in chosen if c in cases.PLOTTED}


def time_videomedian(case: Case, ours: Ours) -> float | None:
    """GStreamer's own median is 3x3 at most, and takes only the luma of I420."""
    if case.name != "median 3x3 u8":
        return None
    line = "videomedian filtersize=9 | format=I420 through=element"
    return ours.time([line])[0].microseconds


def time_copy(path: Path) -> float:
    """Returns the microseconds that one core takes to copy a frame."""
    frame = np.fromfile(path, np.uint8)
    copy = partial(np.copyto, frame.copy(), frame)
    return peers.time_queued(copy, lambda: None, 0.01)


def peer_columns(
    case: Case, ours: Ours, rivals: list[Peer], package: Package | None, frames: Path
) -> tuple[dict[str, float | None], str]:
    """Returns each one's microseconds, and the verdict on the peers' outputs."""
    times: dict[str, float | None] = dict.fromkeys(
        ["package"] * bool(package) + [peer.name for peer in rivals]
    )
    results = {}
    if case.format in peers.FORMATS:
        frame = peers.load_frame(case, frames)
        if package:
            call = package.prepare(case, frame)
            times["package"] = peers.time_queued(call, lambda: None, ours.seconds)
        results = peers.measure(rivals, case, frame, ours.seconds)
    times |= {name: result.microseconds for name, result in results.items()}
    if not ours.on_gpu:
        times["FFmpeg"] = peers.time_ffmpeg(case, frames)
        times["videomedian"] = time_videomedian(case, ours)
    wrong = ", ".join(name for name, result in results.items() if not result.is_right)
    return times, f"differs: {wrong}" if wrong else "right" * bool(results)


def compare(
    chosen: list[Case],
    ours: Ours,
    rivals: list[Peer],
    package: Package | None,
    frames: Path,
) -> Rows:
    # In this order bench-filters loads each frame once.
    by_frame = sorted(chosen, key=lambda case: case.frame_file)
    portable = portable_lines(by_frame) if ours.on_gpu else {}
    with ThreadPoolExecutor(CORES) as pool:
        builds = ours.warm_up(pool, [*(c.line for c in chosen), *portable.values()])
        peers.warm_up(rivals if ours.on_gpu else [], chosen)
        list(builds)

    lines = [
        c.line + " through=element" * (c.suits_element and not ours.on_gpu)
        for c in by_frame
    ]
    print("Timing the filters", flush=True)
    timings = dict(zip(by_frame, ours.time(lines, "--limits")))
    portable_timings = dict(zip(portable, ours.time(list(portable.values()))))

    print("Timing the peers", flush=True)
    rows = []
    for case in chosen:
        timing = timings[case]
        times, peer_verdict = peer_columns(case, ours, rivals, package, frames)
        row = {"case": case.name, "ours us": figure(timing.microseconds)}
        row |= {f"{name} us": figure(time) for name, time in times.items()}
        own = times.pop("package", None)
        fastest = min(filter(None, times.values()), default=None)
        row["ratio"] = figure(fastest and fastest / timing.microseconds, 2)
        second = portable_timings.get(case)
        if ours.on_gpu:
            row["portable us"] = figure(second.microseconds if second else None)
        else:
            row["package ratio"] = figure(fastest and own and fastest / own, 2)
            timing.floor, timing.bound = time_copy(frames / case.frame_file), "copy"
        row["of limit"] = f"{timing.floor / timing.microseconds:.1%} {timing.bound}"
        wrong = second and second.verdict == "WRONG"
        row["output"] = "WRONG" if wrong else timing.verdict
        rows.append(row | {"peers' output": peer_verdict, "setting": case.line})
    return rows


def describe(ours: Ours, rivals: list[Peer], driver: str) -> dict[str, str]:
    versions = [f"{peer.name} {peer.version}" for peer in rivals]
    return {
        "Device": f"{ours.device}, {ours.units} compute units",
        "Driver": driver,
        "Peers": ", ".join(versions + ([] if ours.on_gpu else peers.tool_versions())),
        "Seconds for each measurement": f"{ours.seconds:g}",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="only cases that match this regex")
    add("--build", type=Path, default=ROOT / "build", help="the build directory")
    add("--photo", type=Path, default=ROOT / "tests/data/coffee.png", help="your frame")
    add("--noise", type=float, default=10, help="the sigma to add to it")
    add("--seconds", type=float, default=0.1, help="for each measurement")
    add("--tsv", type=Path, help="write the table here too")
    add("--driver", default="not stated", help="its name and version, for that file")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        ours = Ours(options, Path(directory))
        known = cases.ON_GPU if ours.on_gpu else cases.ON_CPU
        chosen = [c for c in known if re.search(options.pattern, c.name, re.IGNORECASE)]
        if not chosen:
            parser.error("no case matches; they are listed in tests/bench/cases.py")
        package = None if ours.on_gpu else Package(options.build)
        rivals = peers.installed(ours.on_gpu)
        notes = describe(ours, rivals, options.driver)
        print(
            *(f"{name}: {text}" for name, text in notes.items()), sep="\n", flush=True
        )
        rows = compare(chosen, ours, rivals, package, Path(directory))
    report(rows, options.tsv, notes)
    return any(row["output"] == "WRONG" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
