#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures how much of a faint, still source's light comes through the denoiser."""

import itertools
import os

import numpy as np
from quality import HEIGHT, ROOT, WIDTH, element
from table import report

SIGMA, SKY, GAP, APERTURE = 8, 50, 23, 2.5
FRAMES = (1, 8, 60)


def main() -> None:
    os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build/gst"))
    y, x = np.mgrid[:HEIGHT, :WIDTH] % GAP - GAP // 2
    radius = np.hypot(x, y)
    rows = []
    for quality, peak in itertools.product(("fast", "best"), (1, 2, 4, 8)):
        stars = peak * SIGMA * np.exp(-((radius / 0.8) ** 2) / 2)
        noise = np.random.default_rng(peak).normal(0, SIGMA, (FRAMES[-1], *x.shape))
        noisy = np.rint(SKY + stars + noise).clip(0, 255).astype("u1")
        out = element(f"cameradenoise quality={quality}")(noisy) - float(SKY)
        row = {"quality": quality, "peak, sigmas": str(peak)}
        for count in FRAMES:
            parts = radius == 0, radius < APERTURE
            kept = (out[count - 1][part].sum() / stars[part].sum() for part in parts)
            row[f"peak / flux after {count}"] = " / ".join(f"{k:.0%}" for k in kept)
        rows.append(row)
    report(rows, None)


if __name__ == "__main__":
    main()
