# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark's cases."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """`line` is what bench-filters reads."""

    name: str
    line: str

    def text(self, key: str, otherwise: str) -> str:
        found = re.findall(rf" {key}=(\S+)", self.line)
        return found[-1] if found else otherwise

    @property
    def element(self) -> str:
        return self.line.split()[0]

    @property
    def format(self) -> str:
        return self.text("format", "GRAY8")

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.text("size", "3840x2160").split("x")
        return int(width), int(height)

    @property
    def radii(self) -> tuple[int, int]:
        radius = self.text("radius", "1")
        return int(self.text("radius-x", radius)), int(self.text("radius-y", radius))

    @property
    def window(self) -> tuple[int, int]:
        return 2 * self.radii[0] + 1, 2 * self.radii[1] + 1

    @property
    def sigmas(self) -> tuple[float, float]:
        """The bilateral filter's, for range and for space."""
        sigma_range = float(self.text("sigma-range", "20"))
        return sigma_range, float(self.text("sigma-space", "2"))

    @property
    def frame_file(self) -> str:
        content = self.text("content", "photo")
        holes = "-holes" if self.text("holes", "") == "true" else ""
        return f"{self.format}-{self.size[0]}x{self.size[1]}-{content}{holes}.raw"


U16 = "format=GRAY16_LE"
F32 = "format=F32"
MEDIAN = "medianfilter radius"
MAX = "minmaxfilter mode=max radius"
BILATERAL = "bilateral sigma-range=20 radius"
CLAHE = "histeq method=clahe"
DENOISE = "cameradenoise quality="
HOLES = f"valid-min=1 | {U16} holes=true"
NV12_1080P = "format=NV12 size=1920x1080"

# Each of these series is one panel of the plot.
BY_RADIUS = {
    "Median, box": [
        Case(f"median {2 * r + 1}x{2 * r + 1} u8", f"{MEDIAN}={r} |")
        for r in (1, 2, 3, 4, 7, 15, 50)
    ],
    "Maximum, box": [
        Case(f"max {2 * r + 1}x{2 * r + 1} u8", f"{MAX}={r} |") for r in (1, 4, 15, 50)
    ],
    "Bilateral, disk": [
        Case(
            f"bilateral r={r} disk u8", f"{BILATERAL}={r} shape=disk sigma-space={s} |"
        )
        for r, s in [(2, 2), (5, 2), (15, 7.5)]
    ],
}

PHOTOGRAPH = [
    *(case for series in BY_RADIUS.values() for case in series),
    Case("median 5x5 cross u8", f"{MEDIAN}=2 shape=cross |"),
    Case("median 101 cross u8", f"{MEDIAN}=50 shape=cross |"),
    Case("median 9x9 disk u8", f"{MEDIAN}=4 shape=disk |"),
    Case("median 31 disk u8", f"{MEDIAN}=15 shape=disk |"),
    Case("median 3x3 u16", f"{MEDIAN}=1 | {U16}"),
    Case("median 5x5 u16", f"{MEDIAN}=2 | {U16}"),
    Case("median 9x9 u16", f"{MEDIAN}=4 | {U16}"),
    Case("median 31x31 u16", f"{MEDIAN}=15 | {U16}"),
    Case("median 101x101 u16", f"{MEDIAN}=50 | {U16}"),
    Case("median 3x3 f32", f"{MEDIAN}=1 | {F32}"),
    Case("median 9x9 f32", f"{MEDIAN}=4 | {F32}"),
    Case("median 17x17 f32", f"{MEDIAN}=8 | {F32}"),
    Case("median 5x5 1080p", f"{MEDIAN}=2 | size=1920x1080"),
    Case("median 5x5 NV12", f"{MEDIAN}=2 | format=NV12"),
    Case("median 5x5 YUY2", f"{MEDIAN}=2 | format=YUY2"),
    Case("median 5x5 RGBA", f"{MEDIAN}=2 | format=RGBA"),
    Case("median 3x3 u16, holes", f"{MEDIAN}=1 {HOLES}"),
    Case("median 5x5 u16, holes", f"{MEDIAN}=2 {HOLES}"),
    Case("median 5x5 u16, min-valid", f"{MEDIAN}=2 min-valid=0.5 {HOLES}"),
    Case("median 3x3 u8, isolated", f"{MEDIAN}=1 threshold=60 isolated=true |"),
    Case("max 31x19 u8", f"{MAX}-x=15 radius-y=9 |"),
    Case("max 31x19 RGBA", f"{MAX}-x=15 radius-y=9 | format=RGBA"),
    Case("max 51 disk u8", f"{MAX}=25 shape=disk |"),
    Case(
        "min and max 31x19 f32, holes",
        f"extrema radius-x=15 radius-y=9 valid-min=0.001 | {F32} holes=true",
    ),
    Case("bilateral r=2 u8", f"{BILATERAL}=2 |"),
    Case("bilateral r=5 u8", f"{BILATERAL}=5 |"),
    Case("bilateral r=5 disk RGB", f"{BILATERAL}=5 shape=disk | format=BGR"),
    Case("bilateral r=2 NV12", f"{BILATERAL}=2 | format=NV12"),
    Case("bilateral automatic 1080p NV12", f"bilateral | {NV12_1080P}"),
    Case("histeq u8", "histeq |"),
    Case("histeq 1080p", "histeq | size=1920x1080"),
    Case("histeq NV12", "histeq | format=NV12"),
    Case("histeq RGBA", "histeq | format=RGBA"),
    Case("histeq u16", f"histeq | {U16}"),
    Case("histeq u16 640x512", f"histeq | {U16} size=640x512"),
    Case("CLAHE 8x8 u8", f"{CLAHE} |"),
    Case("CLAHE 8x8 u16", f"{CLAHE} | {U16}"),
    Case("CLAHE 8x8 u16 640x512", f"{CLAHE} | {U16} size=640x512"),
    Case("denoise fast 1080p NV12", f"{DENOISE}fast | {NV12_1080P}"),
    Case("denoise best 1080p NV12", f"{DENOISE}best | {NV12_1080P}"),
]

# One photograph could flatter a filter, or a peer. So a case of each algorithm
# is timed on other pictures too.
PICTURES = ("smooth", "random", "flat", "narrow")
ON_ALL_PICTURES = (
    "median 5x5 u8",
    "median 31x31 u16",
    "max 31x19 u8",
    "bilateral r=2 disk u8",
    "histeq u8",
    "CLAHE 8x8 u8",
    "histeq u16 640x512",
    "CLAHE 8x8 u16 640x512",
)
BY_NAME = {case.name: case for case in PHOTOGRAPH}

ALL = PHOTOGRAPH + [
    Case(f"{name}, {picture}", f"{BY_NAME[name].line} content={picture}")
    for picture in PICTURES
    for name in ON_ALL_PICTURES
]
