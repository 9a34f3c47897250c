#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Passes NumPy frames of any width through the elements."""

from collections.abc import Iterable, Iterator

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

# The keys are a frame's type, and its shape after the height and the width.
FORMATS: dict[tuple[str, tuple[int, ...]], str] = {
    ("|u1", ()): "GRAY8",
    ("<u2", ()): "GRAY16_LE",
    ("|u1", (3,)): "RGB",
}


def filtered(elements: str, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yields the result of each frame, in the same shape and type."""
    Gst.init(None)
    pipeline = Gst.parse_launch(
        f"appsrc name=source format=time ! {elements} ! appsink name=sink sync=false"
    )
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for number, frame in enumerate(frames):
            height, width = frame.shape[:2]
            source.props.caps = Gst.Caps.from_string(
                f"video/x-raw,format={FORMATS[frame.dtype.str, frame.shape[2:]]},"
                f"width={width},height={height},framerate=30/1"
            )
            # GStreamer pads each row to a multiple of four bytes.
            rows = np.frombuffer(frame.tobytes(), np.uint8).reshape(height, -1)
            padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
            buffer = Gst.Buffer.new_wrapped(padded.tobytes())
            buffer.pts = number * Gst.SECOND // 30
            source.emit("push-buffer", buffer)

            while not (sample := sink.emit("try-pull-sample", Gst.SECOND // 10)):
                if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                    raise message.parse_error().gerror
            data = sample.get_buffer().extract_dup(0, padded.size)
            padded = np.frombuffer(data, np.uint8).reshape(padded.shape)
            result = padded[:, : rows.shape[1]].copy()
            yield result.view(frame.dtype).reshape(frame.shape)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    ramp = np.tile(np.arange(101, dtype=np.uint8), (50, 1))
    speckled = ramp.copy()
    speckled[5::10, 5::10] = 255
    for clean in filtered("minmaxfilter mode=open", [speckled]):
        error = np.abs(clean.astype(int) - ramp).max()
        print(f"The largest error falls from {(speckled - ramp).max()} to {error}")
