#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sends random clips through denoisers, and finds what comes out worse than it went in.

A case is hurt if, in any frame, the RMS error of a patch of 64x64 pixels is above
1.25 times the input's by more than 2 codes. That excess is counted in 8-bit codes.
The gain is the mean over the noisy cases, so a filter cannot pass by doing nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harm_cases import FORMATS, FRAMES, HEIGHT, WIDTH, Case, Clip, draw_case
from table import report

ROOT = Path(__file__).resolve().parents[2]

# Each has the least gain, in dB, that makes it worth running.
ELEMENTS = {
    "cameradenoise quality=fast": 4.6,
    "cameradenoise quality=best": 4.6,
    "bilateral": 1.5,
}
PEERS = ["hqdn3d", "hqdn3d=10:10:15:15", "atadenoise", "nlmeans=s=3", "nlmeans=s=6"]
PEER_FORMATS = {"GRAY8": "gray", "I420": "yuv420p"}

HURT, WORST_EXCESS, MOST_HURT = 2, 4, 0.01


class Outcome(NamedTuple):
    excess: float
    gain: float  # NaN without noise


class Result(NamedTuple):
    hurt: float
    worst: float
    gain: float

    def row(self) -> dict[str, str]:
        return {
            "hurt": f"{self.hurt:.1%}",
            "worst excess": f"{self.worst:.1f}",
            "gain, dB": f"{self.gain:.2f}",
        }


def summarise(outcomes: list[Outcome]) -> Result:
    return Result(
        float(np.mean([outcome.excess > HURT for outcome in outcomes])),
        max(outcome.excess for outcome in outcomes),
        float(np.nanmean([outcome.gain for outcome in outcomes])),
    )


def judge(outcomes: dict[str, list[Outcome]]) -> bool:
    """Prints TAP, and returns whether the tests pass."""
    lines = []
    for name, least_gain in ELEMENTS.items():
        result = summarise(outcomes[name])
        is_harmless = result.hurt <= MOST_HURT and result.worst <= WORST_EXCESS
        lines += [(result.gain >= least_gain, f"{name} gains")]
        lines += [(is_harmless, f"{name} does no harm")]
        print(f"# {name}: {result.row()}")
    for number, (holds, text) in enumerate(lines, 1):
        print("ok" if holds else "not ok", number, text)
    print(f"1..{len(lines)}")
    return all(holds for holds, _ in lines)


def load(path: Path) -> Clip:
    fill = f"scale={WIDTH}:{HEIGHT}:force_original_aspect_ratio=increase:flags=area"
    options = f"-vf {fill},crop={WIDTH}:{HEIGHT} -vsync 0 -f rawvideo -pix_fmt rgb24 -"
    command = ["ffmpeg", "-v", "error", "-i", str(path.resolve()), *options.split()]
    data = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(data, np.uint8).reshape(-1, HEIGHT, WIDTH, 3)


def denoise(name: str, case: Case) -> list[np.ndarray]:
    """`name` is one of the elements or one of FFmpeg's filters."""
    scale = case.format.scale
    frames = np.hstack([p.reshape(FRAMES, -1) for p in case.noisy]) * scale
    frames = frames.round().astype("u1" if scale == 1 else "<u2")
    if name in ELEMENTS:
        caps = f"{case.format.caps},width={WIDTH},height={HEIGHT},framerate=30/1"
        command = f"gst-launch-1.0 -q filesrc location=in blocksize={frames[0].nbytes}"
        command += f" ! {caps} ! {name} ! filesink location=out"
    else:
        raw = f"-f rawvideo -pix_fmt {PEER_FORMATS[case.format.caps.split('=')[1]]}"
        command = (
            f"ffmpeg -v error {raw} -s {WIDTH}x{HEIGHT} -i in -vf {name} {raw} out"
        )
    with tempfile.TemporaryDirectory() as folder:
        frames.tofile(Path(folder, "in"))
        subprocess.run(command.split(), cwd=folder, check=True)
        out = np.fromfile(Path(folder, "out"), frames.dtype).reshape(frames.shape)
    ends = np.cumsum([p[0].size for p in case.noisy])
    parts = np.split(out / scale, ends[:-1], 1)
    return [part.reshape(p.shape) for part, p in zip(parts, case.noisy)]


def patch_errors(planes: list[np.ndarray], case: Case) -> np.ndarray:
    """Returns the mean squared error of each patch of each frame of each plane."""
    down, across = HEIGHT // 64, WIDTH // 64
    squares = [(p - clean) ** 2 for p, clean in zip(planes, case.clean)]
    shapes = [(FRAMES, down, s.shape[1] // down, across, -1) for s in squares]
    return np.array(
        [s.reshape(shape).mean((2, 4)) for s, shape in zip(squares, shapes)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    add = parser.add_argument
    add("footage", nargs="*", type=Path, help="clean clips to draw scenes from too")
    add("--first", type=int, default=int(os.environ.get("CLFILTERS_TEST_SEED", 0)))
    add("--count", type=int, default=60, help="how many seeds to take")
    add("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    add("--peers", action="store_true", help="add FFmpeg, on formats that it takes")
    add("--tap", action="store_true", help="judge the elements, as a test")
    options = parser.parse_args()
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))

    footage = [load(path) for path in options.footage]
    names = [*ELEMENTS, *PEERS * options.peers]
    formats = list(PEER_FORMATS) if options.peers else options.formats
    outcomes: dict[str, list[Outcome]] = {name: [] for name in names}
    for seed in range(options.first, options.first + options.count):
        case = draw_case(seed, formats, footage)
        before = patch_errors(case.noisy, case)
        for name in names:
            after = patch_errors(denoise(name, case), case)
            excess = (np.sqrt(after) - 1.25 * np.sqrt(before)).max()
            gain = (
                10 * np.log10(before.mean() / after.mean()) if before.any() else np.nan
            )
            outcomes[name].append(Outcome(excess, gain))
            if excess > HURT and name in ELEMENTS:
                print(f"# {name} hurt seed {seed} ({case.name}) by {excess:.1f}")

    if options.tap:
        sys.exit(not judge(outcomes))
    report([{"filter": name} | summarise(outcomes[name]).row() for name in names], None)


if __name__ == "__main__":
    main()
