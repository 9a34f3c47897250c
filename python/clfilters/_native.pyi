# SPDX-License-Identifier: LGPL-2.1-or-later
from collections.abc import Mapping
from typing import NewType

Stream = NewType("Stream", object)
Buffer = NewType("Buffer", object)

VERSION: str
FILTER_COPY: int
FILTER_MEDIAN: int
FILTER_MINMAX: int
FILTER_EXTREMA: int
FILTER_BILATERAL: int
FILTER_HISTEQ: int
FILTER_DENOISE: int
FILTER_FIXED_PATTERN: int

def list_devices() -> str: ...
def open_stream(selector: str, /) -> Stream: ...

# Returns the index and the name.
def get_device(stream: Stream, /) -> tuple[int, str]: ...
def new_buffer(stream: Stream, size: int, /) -> Buffer: ...
def reset(stream: Stream, /) -> None: ...
def read_noise(stream: Stream, /) -> float: ...
def check_settings(kind: int, settings: Mapping[str, object], /) -> None: ...

# The geometry is the height, the width, the channels, the bytes of a sample and
# whether they are swapped. The memory is the input's and then each output's: a
# Buffer, or an array with contiguous rows. The caller vouches that they agree.
def run(
    stream: Stream,
    kind: int,
    settings: Mapping[str, object],
    geometry: tuple[int, int, int, int, bool],
    /,
    *memory: object,
) -> None: ...
