# SPDX-License-Identifier: LGPL-2.1-or-later
"""Live inputs for the tests, and ways to watch the programs that record them."""

import contextlib
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import gi
import numpy as np
from harness import BUILD, CARD, encode, ffmpeg

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

RED = np.array([[(255, 0, 0)]])
MODE = "width=64,height=48,framerate=25/1"
YUY2 = f"video/x-raw,format=YUY2,{MODE}"
JPEG = f"image/jpeg,{MODE}"
DMABUF = f"video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=YUYV,{MODE}"
# What v4l2src offers for a webcam, in its order.
CAPS_UNTIL_1_24 = f"{YUY2};{JPEG}"
CAPS_FROM_1_26 = f"{DMABUF};{YUY2};{JPEG}"
# The stand-in ignores its device, but the player wants a character device.
DEVICE = "/dev/null"


def webcam(caps=CAPS_FROM_1_26):
    """Gives an environment in which v4l2src is a stand-in that films the test card."""
    if not Path("plugins").exists():
        Path("plugins").mkdir()
        stand_in = BUILD / "tests/libstand-in-camera.so"
        Path("plugins/libgstvideo4linux2.so").symlink_to(stand_in)
        encode("frame.jpg", "-q:v 1 -pix_fmt yuvj422p", frames=1)
        source = "-f rawvideo -pix_fmt rgb24 -s 64x48 -i -"
        ffmpeg(f"{source} -pix_fmt yuyv422 -f rawvideo frame.yuy2", CARD.tobytes())
        # A copy spares GStreamer from scanning all the other plugins again.
        with contextlib.suppress(KeyError, FileNotFoundError):
            shutil.copy(os.environ["GST_REGISTRY"], "registry")
    return os.environ | {
        "CAMERA_CAPS": caps,
        "GST_PLUGIN_PATH": f"{BUILD / 'gst'}:{Path('plugins').resolve()}",
        "GST_REGISTRY": str(Path("registry").resolve()),
    }


class NetworkCamera:
    """An RTSP server on loopback, with an endless red picture and a tone."""

    def __enter__(self):
        Gst.init(None)
        self.pipelines = []
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(
            "videotestsrc is-live=true pattern=red ! "
            "video/x-raw,format=I420,width=64,height=48,framerate=10/1 ! "
            "x264enc tune=zerolatency key-int-max=2 ! valve name=video ! "
            "rtph264pay name=pay0 "
            "audiotestsrc is-live=true ! mulawenc ! valve name=sound ! "
            "rtppcmupay name=pay1"
        )
        factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
        factory.connect(
            "media-configure",
            lambda _, media: self.pipelines.append(media.get_element()),
        )
        self.server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
        self.server.get_mount_points().add_factory("/camera", factory)
        self.server.attach(None)
        self.uri = f"rtsp://127.0.0.1:{self.server.get_bound_port()}/camera"
        self.loop = GLib.MainLoop()
        threading.Thread(target=self.loop.run, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.loop.quit()

    def freeze(self, *streams):
        """Stops the video or the sound for the latest client, which stays connected."""
        for stream in streams:
            self.pipelines[-1].get_by_name(stream).set_property("drop", True)

    def hang_up(self):
        self.server.client_filter(lambda *_: GstRtspServer.RTSPFilterResult.REMOVE)


@contextlib.contextmanager
def started(*command, **options):
    """Runs a program beside the test, and kills it if it is left running."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **output, **options) as program:
        try:
            yield program
        finally:
            program.kill()


def wait_until(condition, program):
    deadline = time.monotonic() + 120
    while not condition():
        assert program.poll() is None, program.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.3)


def end(program, signal=None, status=0):
    """Waits for the program, after any signal, and returns what it said."""
    if signal:
        program.send_signal(signal)
    said, _ = program.communicate(timeout=120)
    assert program.returncode == status, (program.returncode, said)
    assert "CRITICAL" not in said, said
    return said
