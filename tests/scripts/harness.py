# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the recipes share. FFmpeg makes inputs and decodes outputs.

Tests of inputs and outputs use the player with no filter, which builds no kernel.
"""

import os
import re
import subprocess
import sys
import tempfile
import traceback
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
RECIPES = ROOT / "pipelines"
BUILD = Path(sys.argv[1]).resolve()
PROGRAMS = BUILD / "pipelines"
PLAY = [PROGRAMS / "clfilters-play", "video/x-raw,format=YUY2", "identity"]
# A wrong range or matrix shifts these colours, and any turn or flip moves them.
COLOURS = np.array([[(0, 0, 0), (255, 255, 255)], [(192, 48, 32), (30, 30, 30)]], "u1")
CARD = COLOURS.repeat(24, 0).repeat(32, 1)
random = np.random.default_rng(1)


def run(*command, succeeds=True):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    said = done.stdout + done.stderr
    assert done.returncode in ((0,) if succeeds else (1, 2)), (done.returncode, said)
    assert "CRITICAL" not in said, said
    return said


def recipe(name, *arguments, succeeds=True):
    return run(RECIPES / name, *arguments, succeeds=succeeds)


def ffmpeg(arguments, given=b""):
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split()]
    done = subprocess.run(command, input=given, capture_output=True, timeout=300)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def encode(path, options="", frames=5):
    source = "-f rawvideo -pix_fmt rgb24 -s 64x48 -r 10 -i -"
    ffmpeg(f"{source} {options} {path}", given=CARD.tobytes() * frames)
    return path


def decode(path):
    options = "-vf setpts=N/TB -vsync 0 -pix_fmt rgb24 -c:v ppm -f image2pipe -"
    # FFmpeg would read a pattern into some names.
    Path("copy").write_bytes(Path(path).read_bytes())
    data = ffmpeg(f"-i copy {options}")
    width, height = map(int, data.split(b"\n", 2)[1].split())
    header = len(f"P6\n{width} {height}\n255\n")
    frames = np.frombuffer(data, "u1").reshape(-1, header + height * width * 3)
    return frames[:, header:].reshape(-1, height, width, 3).astype(int)


def probe(path, entries):
    return run(
        "ffprobe", "-v", "error", "-show_entries", entries, "-of", "csv=p=0", path
    )


def assert_colours(frame, colours=COLOURS, tolerance=5):
    rows, columns = (size // n for size, n in zip(frame.shape, colours.shape[:2]))
    centres = frame[rows // 2 :: rows, columns // 2 :: columns]
    assert np.abs(centres - colours).max() <= tolerance, centres


def assert_tone(path, seconds):
    sound = np.frombuffer(ffmpeg(f"-i {path} -ar 8000 -ac 1 -f s16le -"), "<i2")
    assert len(sound) >= seconds * 8000, len(sound)
    pitch = np.abs(np.fft.rfft(sound)).argmax() * 8000 / len(sound)
    assert abs(pitch - 440) < 10, pitch


def phone_clip():
    if not Path("phone.mp4").exists():
        encode("flat.mp4", "-f lavfi -i sine=440:d=0.5 -pix_fmt yuv420p")
        ffmpeg("-i flat.mp4 -c copy -metadata:s:v rotate=90 phone.mp4")
    return "phone.mp4"


def yuy2(luma):
    return np.stack([luma, np.full(luma.shape, 128)], -1).round().astype("u1")


def count_frames(path):
    """Counts what decodes, even of a file that is cut off or still being written."""
    command = "ffprobe -v quiet -select_streams v:0 -count_frames -of csv=p=0"
    command += " -show_entries stream=nb_read_frames"
    said = subprocess.run([*command.split(), path], capture_output=True).stdout
    return int(re.match(rb"\d*", said)[0] or 0)


def main(names):
    """Runs the functions in `names` that start with test_, and prints TAP.

    An argument after the build directory is a pattern that selects some.
    """
    pattern = "^test_.*" + "".join(sys.argv[2:])
    tests = {name: test for name, test in names.items() if re.match(pattern, name)}
    failures = 0
    print(f"1..{len(tests)}")
    for number, (name, test) in enumerate(tests.items(), 1):
        title = f"{number} {name[5:].replace('_', ' ')}"
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            try:
                test()
                print("ok", title, flush=True)
            except unittest.SkipTest as reason:
                print("ok", title, "# SKIP", reason, flush=True)
            except Exception:
                failures += 1
                print("not ok", title)
                print("#", traceback.format_exc().replace("\n", "\n# "), flush=True)
    sys.exit(failures > 0)
