#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands of docs/live.md, as they are written there."""

import os
import re
import shutil
import subprocess
import textwrap
import time
import unittest
from pathlib import Path
from signal import SIGINT, SIGKILL

import numpy as np
from cameras import DEVICE, RED, NetworkCamera, end, started, wait_until, webcam
from harness import (
    ROOT,
    assert_colours,
    assert_tone,
    count_frames,
    decode,
    encode,
    ffmpeg,
    main,
    probe,
    run,
)

PAGE = (ROOT / "docs/live.md").read_text().replace("/dev/video0", DEVICE)
BLOCKS = re.findall(r"^    .*(?:\n+    .*)*", PAGE, re.M)
FRAME_BYTES = 64 * 48 * 2
# A server that knows no devices and no D-Bus. The test makes its links.
PIPEWIRE = """
context.properties = { core.daemon = true core.name = pipewire-0 support.dbus = false }
context.spa-libs = { support.* = support/libspa-support }
context.modules = [
  { name = libpipewire-module-protocol-native }
  { name = libpipewire-module-access }
  { name = libpipewire-module-client-node }
  { name = libpipewire-module-adapter }
  { name = libpipewire-module-link-factory }
]
"""


def documented(word, *replacements):
    """Gives the one block that has the word in it."""
    (block,) = (textwrap.dedent(block) for block in BLOCKS if word in block)
    for old, new in replacements:
        assert old in block, old
        block = block.replace(old, new)
    return block


def size(path):
    return os.path.getsize(path) if os.path.exists(path) else 0


def assert_card(path, matrix="bt601"):
    source = "-f rawvideo -pix_fmt yuyv422 -s 64x48 -i -"
    options = f"-vf scale=in_color_matrix={matrix} -pix_fmt rgb24 -f rawvideo -"
    frame = ffmpeg(f"{source} {options}", Path(path).read_bytes()[:FRAME_BYTES])
    assert_colours(np.frombuffer(frame, "u1").reshape(48, 64, 3).astype(int))


def watch_pipewire_camera(command, environment):
    def ports():
        return subprocess.run(["pw-link", "-io"], env=environment, capture_output=True)

    watch = "gst-launch-1.0 pipewiresrc client-name={} ! video/x-raw"
    watch += " ! filesink location=seen sync=false buffer-mode=unbuffered"
    with started("sh", "-c", f"exec {command}", env=environment) as camera:
        wait_until(lambda: b"denoised:out_0" in ports().stdout, camera)
        # The camera must outlast its first viewer.
        for name in "first", "second":
            Path("seen").unlink(missing_ok=True)
            port = f"{name}:in_0"
            with started(*watch.format(name).split(), env=environment) as viewer:
                wait_until(lambda port=port: port.encode() in ports().stdout, viewer)
                link = ["pw-link", "denoised:out_0", port]
                subprocess.run(link, env=environment, check=True, timeout=120)
                wait_until(lambda: size("seen") >= 5 * FRAME_BYTES, viewer)


def test_pipewire_camera():
    environment = webcam() | {"PIPEWIRE_RUNTIME_DIR": os.getcwd()}
    environment["PIPEWIRE_REMOTE"] = "pipewire-0"
    Path("server.conf").write_text(PIPEWIRE)
    raw = documented("pipewiresink")
    jpeg = documented("jpegdec") + raw[raw.index("\n") :]
    for command, matrix in (raw, "bt601"), (jpeg, "bt709"):
        Path("pipewire-0").unlink(missing_ok=True)
        configuration = os.path.abspath("server.conf")
        with started("pipewire", "-c", configuration, env=environment) as server:
            wait_until(Path("pipewire-0").exists, server)
            watch_pipewire_camera(command, environment)
        assert_card("seen", matrix)


def test_v4l2loopback_up_to_its_sink():
    sink = "v4l2sink device=/dev/video10", "filesink location=seen"
    command = documented("v4l2sink", sink)
    with started("sh", "-c", f"exec {command}", env=webcam()) as camera:
        wait_until(lambda: size("seen") >= FRAME_BYTES, camera)
        end(camera, SIGINT)
    assert_card("seen")


def segment_script(camera, *replacements):
    """Its segments have five frames, where the page's have ten minutes."""
    return documented(
        "splitmuxsink",
        ("rtsp://camera/stream", camera.uri),
        ("max-size-time=600000000000", "max-size-time=500000000"),
        ("key-int-max=50", "key-int-max=5"),
        *replacements,
    )


def segments():
    return sorted(Path().glob("door-*.mkv"))


def test_segments_and_a_restart():
    with NetworkCamera() as camera:
        # The first start may have to build the kernels, on a busy machine.
        script = segment_script(camera, ("timeout=30000", "timeout=300000"))
        with started("sh", "-c", script) as recorder:
            wait_until(lambda: len(segments()) >= 3, recorder)
            end(recorder, SIGKILL, -SIGKILL)
        first = {path: path.read_bytes() for path in segments()}
        time.sleep(1)
        with_sound = f"{script} \\\n{documented('files.audio_0')}"
        with started("sh", "-c", with_sound) as recorder:
            wait_until(lambda: len(segments()) >= len(first) + 3, recorder)
            end(recorder, SIGINT)
    assert all(path.read_bytes() == data for path, data in first.items())
    second = segments()[len(first) :]
    for path in segments()[0], second[1]:
        assert len(frames := decode(path)) == 5
        assert_colours(frames[-1], RED)
    assert_tone(second[1], 0.2)


def test_segments_fail_when_the_camera_freezes():
    with NetworkCamera() as camera:
        # Loading the filter's kernels could outlast so short a timeout.
        unfiltered = "cameradenoise", "identity"
        script = segment_script(camera, ("timeout=30000", "timeout=6000"), unfiltered)
        with started("sh", "-c", script) as recorder:
            wait_until(lambda: len(segments()) >= 2, recorder)
            camera.freeze("video")
            assert "Watchdog triggered" in end(recorder, status=1)
    assert count_frames(segments()[0]) == 5


def test_systemd_unit():
    if not shutil.which("systemd-analyze"):
        raise unittest.SkipTest("systemd is not installed")
    unit = documented("[Service]", ("/usr/local/bin/record-door", "/bin/true"))
    Path("record-door.service").write_text(unit + "\n")
    assert "record-door" not in run(
        "systemd-analyze", "verify", "./record-door.service"
    )


def test_archive_copy():
    for pixels, sound in ("yuv422p10le", "pcm_s24le"), ("yuv420p", "aac"):
        options = f"-f lavfi -i sine=440:d=0.5 -pix_fmt {pixels} -c:v ffv1 -c:a {sound}"
        encode("tape.mkv", options)
        run("sh", "-c", documented("avenc_ffv1"))
        streams = probe("archive.mkv", "stream=codec_name,pix_fmt").split()
        assert streams == [f"ffv1,{pixels}", sound], streams
        assert len(frames := decode("archive.mkv")) == 5
        assert_colours(frames[-1])
        packets = "-map 0:a -c copy -f data -"
        assert ffmpeg(f"-i archive.mkv {packets}") == ffmpeg(f"-i tape.mkv {packets}")


if __name__ == "__main__":
    main(globals())
