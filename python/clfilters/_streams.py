# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keeps idle streams, so that a call reuses the scratch memory of an earlier one.

A list's pop() and append() are atomic. A lock would be one more thing that a
forked child could wait for.
"""

from __future__ import annotations

from . import _native

_idle: dict[str | int, list[_native.Stream]] = {}


def take(device: str | int) -> _native.Stream:
    try:
        return _idle[device].pop()
    except LookupError:
        pass
    return _native.open_stream(str(device))


def give_back(device: str | int, stream: _native.Stream) -> None:
    _idle.setdefault(device, []).append(stream)
