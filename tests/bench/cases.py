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
HOLES = f"valid-min=1 | {U16} holes=true"

PLANES = [
    Case("median 3x3 u8", f"{MEDIAN}=1 |"),
    Case("median 5x5 u8", f"{MEDIAN}=2 |"),
    Case("median 7x7 u8", f"{MEDIAN}=3 |"),
    Case("median 9x9 u8", f"{MEDIAN}=4 |"),
    Case("median 15x15 u8", f"{MEDIAN}=7 |"),
    Case("median 31x31 u8", f"{MEDIAN}=15 |"),
    Case("median 101x101 u8", f"{MEDIAN}=50 |"),
    Case("median 31 disk u8", f"{MEDIAN}=15 shape=disk |"),
    Case("median 101 disk u8", f"{MEDIAN}=50 shape=disk |"),
    Case("median 3x3 u16", f"{MEDIAN}=1 | {U16}"),
    Case("median 5x5 u16", f"{MEDIAN}=2 | {U16}"),
    Case("median 9x9 u16", f"{MEDIAN}=4 | {U16}"),
    Case("median 19x19 u16", f"{MEDIAN}=9 | {U16}"),
    Case("median 31x31 u16", f"{MEDIAN}=15 | {U16}"),
    Case("median 101x101 u16", f"{MEDIAN}=50 | {U16}"),
    Case("median 31 disk u16", f"{MEDIAN}=15 shape=disk | {U16}"),
    Case("median 101 disk u16", f"{MEDIAN}=50 shape=disk | {U16}"),
    Case("median 3x3 f32", f"{MEDIAN}=1 | {F32}"),
    Case("median 9x9 f32", f"{MEDIAN}=4 | {F32}"),
    Case("max 3x3 u8", f"{MAX}=1 |"),
    Case("max 31x19 u8", f"{MAX}-x=15 radius-y=9 |"),
    Case("max 101x101 u8", f"{MAX}=50 |"),
    Case(
        "min and max 31x19 f32, holes",
        f"extrema radius-x=15 radius-y=9 valid-min=0.001 | {F32} holes=true",
    ),
    Case("bilateral r=2 u8", f"{BILATERAL}=2 |"),
    Case("bilateral r=5 u8", f"{BILATERAL}=5 |"),
    Case("bilateral r=5 RGB", f"{BILATERAL}=5 | format=BGR"),
    Case("bilateral r=2 disk u8", f"{BILATERAL}=2 shape=disk |"),
    Case("bilateral r=5 disk u8", f"{BILATERAL}=5 shape=disk |"),
    Case("bilateral r=5 disk RGB", f"{BILATERAL}=5 shape=disk | format=BGR"),
    Case("bilateral r=15 disk u8", f"{BILATERAL}=15 shape=disk sigma-space=7.5 |"),
    Case("histeq u8", "histeq |"),
    Case("CLAHE 8x8 u8", f"{CLAHE} |"),
]

EVERYDAY = {
    "median 5x5": f"{MEDIAN}=2",
    "max 31x19": f"{MAX}-x=15 radius-y=9",
    "bilateral r=2": f"{BILATERAL}=2",
    "histeq": "histeq",
}
FRAMES = {
    "1080p": "size=1920x1080",
    "NV12": "format=NV12",
    "YUY2": "format=YUY2",
    "RGBA": "format=RGBA",
}

# On a GPU, each of these is timed again without its row of the dispatch table.
RADIX_SELECTION = {
    "101 cross u8": f"{MEDIAN}=50 shape=cross |",
    "101 cross u16": f"{MEDIAN}=50 shape=cross | {U16}",
    "17x17 f32": f"{MEDIAN}=8 | {F32}",
}

DENOISE = "cameradenoise quality="
OTHERS = [
    *(
        Case(f"{name} {frame}", f"{element} | {setting}")
        for frame, setting in FRAMES.items()
        for name, element in EVERYDAY.items()
    ),
    *(
        Case(f"median {side}x{side} {shape} u8", f"{MEDIAN}={r} shape={shape} |")
        for shape in ("cross", "disk")
        for r, side in [(1, 3), (2, 5), (4, 9)]
    ),
    Case("median 3x3 u16, holes", f"{MEDIAN}=1 {HOLES}"),
    Case("median 5x5 u16, holes", f"{MEDIAN}=2 {HOLES}"),
    Case("median 9x9 u16, holes", f"{MEDIAN}=4 {HOLES}"),
    Case("median 5x5 u16, min-valid", f"{MEDIAN}=2 min-valid=0.5 {HOLES}"),
    Case("median 3x3 u8, isolated", f"{MEDIAN}=1 threshold=60 isolated=true |"),
    Case("median 3x3 f32 2000x1300", f"{MEDIAN}=1 | {F32} size=2000x1300"),
    Case("median 9x9 f32 2000x1300", f"{MEDIAN}=4 | {F32} size=2000x1300"),
    *(
        Case(f"median {name}{suffix}", line + variant)
        for name, line in RADIX_SELECTION.items()
        for suffix, variant in [("", ""), (", no radix", " variant=no-radix")]
    ),
    Case("histeq u16", f"histeq | {U16}"),
    Case("CLAHE 8x8 u16", f"{CLAHE} | {U16}"),
    Case("histeq u16 640x512", f"histeq | {U16} size=640x512"),
    Case("CLAHE 8x8 u16 640x512", f"{CLAHE} | {U16} size=640x512"),
    Case("CLAHE 8x8 u16 1080p", f"{CLAHE} | {U16} size=1920x1080"),
    Case("denoise 720p NV12", f"{DENOISE}fast | format=NV12 size=1280x720"),
    Case("denoise 1080p NV12", f"{DENOISE}fast | format=NV12 size=1920x1080"),
    Case("denoise best 1080p", f"{DENOISE}best | format=NV12 size=1920x1080"),
]

# A photograph could flatter a filter, so these are timed on other pictures too.
PICTURES = ("smooth", "random", "flat", "narrow")
ON_ALL_PICTURES = (
    "median 5x5 u8",
    "median 15x15 u8",
    "median 31x31 u16",
    "median 101x101 u16",
    "median 3x3 u16, holes",
    "median 5x5 u16, holes",
    "max 31x19 u8",
    "bilateral r=2 disk u8",
    "bilateral r=5 disk u8",
    "bilateral r=5 disk RGB",
    "histeq u8",
    "histeq 1080p",
    "CLAHE 8x8 u8",
    "histeq u16",
    "CLAHE 8x8 u16",
    "histeq u16 640x512",
    "CLAHE 8x8 u16 640x512",
)
BY_NAME = {case.name: case for case in PLANES + OTHERS}

OTHER_PICTURES = [
    Case(f"{c.name}, {picture}", f"{c.line} content={picture}")
    for picture in PICTURES
    for c in (BY_NAME[name] for name in ON_ALL_PICTURES)
]

ALL = PLANES + OTHERS + OTHER_PICTURES

SWEPT_FILTERS = {
    "median": (MEDIAN, 127),
    "max": (MAX, 255),
    "bilateral": (BILATERAL, 31),
}
SWEPT_DEPTHS = {"u8": "", "u16": U16, "f32": F32}
SWEPT_SHAPES = ("box", "cross", "disk")
SWEPT_RADII = (*range(1, 12), 13, 16, 17, 24, 25, 32, 64, 127, 255)

RADIUS_SWEEP = [
    Case(f"{name} {depth} {shape}", f"{element}={radius} shape={shape} | {setting}")
    for depth, setting in SWEPT_DEPTHS.items()
    for name, (element, largest) in SWEPT_FILTERS.items()
    for shape in SWEPT_SHAPES
    for radius in SWEPT_RADII
    if radius <= largest
]
