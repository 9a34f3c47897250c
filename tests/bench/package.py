# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls the Python package of a build directory with the benchmark's cases."""

import importlib
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from cases import Case

FUNCTIONS = {"medianfilter": "median", "minmaxfilter": "minmax"}
CLASSES = {"cameradenoise": "Denoiser", "fixedpattern": "FixedPattern"}


def keyword_value(text: str) -> object:
    if text in ("true", "false"):
        return text == "true"
    if text.isalpha():
        return text
    return int(text) if text.isdigit() else float(text)


class Package:
    def __init__(self, build: Path) -> None:
        os.environ["CLFILTERS_DEBUG"] = ",".join(
            ["specialised", os.environ.get("CLFILTERS_DEBUG", "")]
        )
        sys.path.insert(0, str(build / "python"))
        self.module = importlib.import_module("clfilters")

    def prepare(self, case: Case, frame: np.ndarray) -> Callable[[], object]:
        settings = {
            name.replace("-", "_"): keyword_value(text)
            for name, text in case.properties.items()
        }
        if frame.ndim > 2:
            settings["layout"] = case.format
        out = frame.copy()
        if case.element in CLASSES:
            stream = getattr(self.module, CLASSES[case.element])(**settings)
            return partial(stream, frame, out=out)
        function = getattr(self.module, FUNCTIONS.get(case.element, case.element))
        outs = (out, frame.copy()) if case.element == "extrema" else out
        return partial(function, frame, out=outs, **settings)
