#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Inputs that stop sending and do not end. Each takes ten seconds or more to show."""

import contextlib
import os
import time
from signal import SIGINT

from cameras import DEVICE, RED, NetworkCamera, end, started, wait_until, webcam
from harness import PLAY, assert_colours, count_frames, decode, encode, main


def test_frozen_inputs_fail_and_leave_their_recordings():
    with contextlib.ExitStack() as stack:

        def start(*command, **options):
            return stack.enter_context(started(*command, **options))

        # GStreamer takes this video for MPEG-2, and waits for a frame of that.
        encode("a.mpg", "-f lavfi -i sine=d=45 -c:v libx264 -pix_fmt yuv420p")
        players = [(start(*PLAY, "a.mpg", "file.mkv"), "no frame")]

        frozen = webcam() | {"CAMERA_FRAMES": "5"}
        players += [(start(*PLAY, DEVICE, "webcam.mp4", env=frozen), "no frame")]

        os.mkfifo("pipe.raw")
        caps = PLAY[1] + ",width=64,height=48"
        players += [(start(PLAY[0], caps, PLAY[2], "pipe.raw", "pipe.mkv"), "no frame")]
        stack.enter_context(open("pipe.raw", "wb", 0)).write(bytes(5 * 64 * 48 * 2))

        camera = stack.enter_context(NetworkCamera())
        for path, streams, reason in (
            ("both.mp4", ["video", "sound"], "no frame"),
            ("video.mkv", ["video"], "no frame"),
            ("sound.mkv", ["sound"], "no sound"),
        ):
            player = start(*PLAY, camera.uri, path)
            wait_until(lambda path=path: count_frames(path) >= 3, player)
            camera.freeze(*streams)
            players += [(player, reason)]

        for player, reason in players:
            assert reason in (said := end(player, status=1)), said
    assert len(decode("webcam.mp4")) == len(decode("pipe.mkv")) == 5
    for path in "both.mp4", "video.mkv", "sound.mkv":
        assert_colours(decode(path)[-1], RED)


def test_slow_output_is_no_freeze():
    """The pipe fills, and then holds the camera back for longer than a freeze."""
    os.mkfifo("o.raw")
    with (
        started(*PLAY, DEVICE, "o.raw", env=webcam()) as player,
        open("o.raw", "rb") as pipe,
    ):
        time.sleep(14)
        assert len(pipe.read(400 * 64 * 48 * 2)) == 400 * 64 * 48 * 2
        player.send_signal(SIGINT)
        pipe.read()
        end(player)


if __name__ == "__main__":
    main(globals())
