#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records cameras, streams and pipes, and ends the recordings in every way."""

import contextlib
import os
from pathlib import Path
from signal import SIG_DFL, SIGHUP, SIGINT, SIGKILL, SIGTERM, signal

import numpy as np
from cameras import (
    CAPS_FROM_1_26,
    CAPS_UNTIL_1_24,
    DEVICE,
    JPEG,
    RED,
    NetworkCamera,
    end,
    started,
    wait_until,
    webcam,
)
from harness import (
    COLOURS,
    PLAY,
    PROGRAMS,
    RECIPES,
    assert_colours,
    assert_tone,
    count_frames,
    decode,
    encode,
    main,
    probe,
    random,
    run,
)

FRAME_BYTES = 64 * 48 * 2
PLAY_RAW = [PLAY[0], PLAY[1] + ",width=64,height=48,framerate=25/1", PLAY[2]]


@contextlib.contextmanager
def recording_a_pipe(output, *launcher):
    """Yields the player, and the pipe that it reads."""
    Path("pipe.raw").unlink(missing_ok=True)
    os.mkfifo("pipe.raw")
    with (
        started(*launcher, *PLAY_RAW, "pipe.raw", output) as player,
        open("pipe.raw", "wb", 0) as pipe,
    ):
        yield player, pipe


def test_cameras_of_each_gstreamer_version():
    demo = [PROGRAMS / "demo", "-f", "identity"]
    side_by_side = np.tile(COLOURS, (1, 2, 1))
    for caps, command, colours in (
        (CAPS_UNTIL_1_24, demo, side_by_side),
        (CAPS_FROM_1_26, demo, side_by_side),
        (JPEG, demo, side_by_side),
        (CAPS_FROM_1_26, [RECIPES / "webcam-yuy2"], COLOURS),
        (CAPS_FROM_1_26, [RECIPES / "webcam-mjpeg"], COLOURS),
    ):
        with started(*command, "-o", "o.mkv", DEVICE, env=webcam(caps)) as player:
            wait_until(lambda: count_frames("o.mkv") >= 10, player)
            end(player, SIGINT)
        # In the demo's first and last frames, one half may still be black.
        assert_colours(max(decode("o.mkv"), key=np.sum), colours)
        Path("o.mkv").unlink()


def test_killed_recording_plays():
    """Of two seconds, at most the last is lost."""
    for path in "o.mp4", "o.mov", "o.mkv", "o.webm":
        with recording_a_pipe(path) as (player, pipe):
            pipe.write(random.bytes(50 * FRAME_BYTES))
            wait_until(lambda path=path: count_frames(path) >= 25, player)
            end(player, SIGKILL, -SIGKILL)
        assert count_frames(path) >= 25
        # A power cut may end the file anywhere.
        os.truncate(path, os.path.getsize(path) * 3 // 4)
        assert count_frames(path) >= 12


def test_stopped_conversion_plays_and_fails():
    encode("long.mkv", "-f lavfi -i sine=440:d=60 -pix_fmt yuv420p -c:a mp2", 600)
    slowly = [*PLAY[:2], "identity sleep-time=50000", "long.mkv"]
    for path, stop, status in ("a.mp4", SIGKILL, -SIGKILL), ("b.mp4", SIGTERM, 1):
        with started(*slowly, path) as player:
            wait_until(lambda path=path: count_frames(path) >= 5, player)
            said = end(player, stop, status)
        assert count_frames(path) >= 5
    assert "Stopped before the end" in said


def test_hangup_completes_the_recording():
    with recording_a_pipe("o.mp4") as (player, pipe):
        pipe.write(random.bytes(20 * FRAME_BYTES))
        wait_until(lambda: count_frames("o.mp4") > 0, player)
        said = end(player, SIGHUP)
    assert f"{len(decode('o.mp4'))} frames" in said


def test_nohup_records_on():
    with recording_a_pipe("o.mkv", "nohup") as (player, pipe):
        for total in 10, 20, 30:
            pipe.write(random.bytes(10 * FRAME_BYTES))
            wait_until(lambda n=total: count_frames("o.mkv") > n - 5, player)
            player.send_signal(SIGHUP)
        pipe.close()
        end(player)
    assert count_frames("o.mkv") == 30


def test_live_input_takes_the_next_free_name():
    Path("a.b.MKV").write_text("kept")
    for frames in 2, 3:
        with recording_a_pipe("a.b.MKV") as (player, pipe):
            pipe.write(bytes(frames * FRAME_BYTES))
            pipe.close()
            assert f"this recording is a.b-{frames}.MKV" in end(player)
    assert Path("a.b.MKV").read_text() == "kept"
    assert count_frames("a.b-2.MKV") == 2 and count_frames("a.b-3.MKV") == 3


def test_pipe_that_ends_within_a_frame():
    with recording_a_pipe("o.mkv") as (player, pipe):
        pipe.write(bytes(2 * FRAME_BYTES + 100))
        pipe.close()
        assert "last frame is truncated" in end(player, status=1)
    assert count_frames("o.mkv") == 2


def test_rtsp_until_ctrl_c():
    with NetworkCamera() as camera:
        with started(*PLAY, camera.uri, "o.mp4") as player:
            wait_until(lambda: count_frames("o.mp4") >= 10, player)
            player.send_signal(SIGINT)
            end(player, SIGTERM)
        assert "Not found" in run(*PLAY, camera.uri + "-2", "o.mp4", succeeds=False)
    frames = decode("o.mp4")
    assert len(frames) >= 10 and not Path("o-2.mp4").exists()
    assert_colours(frames[-1], RED)
    assert_tone("o.mp4", 0.5)
    assert probe("o.mp4", "stream=codec_type").split() == ["video", "audio"]


def test_lost_connection_is_a_failure():
    with NetworkCamera() as camera, started(*PLAY, camera.uri, "o.mkv") as player:
        wait_until(lambda: count_frames("o.mkv") >= 3, player)
        camera.hang_up()
        end(player, status=1)
    assert_colours(decode("o.mkv")[-1], RED)


if __name__ == "__main__":
    # The players must not inherit it if the tests themselves run under nohup.
    signal(SIGHUP, SIG_DFL)
    main(globals())
