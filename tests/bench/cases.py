# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark's cases."""

import re
from dataclasses import dataclass

FULL_SIZE = "3840x2160"
# These are histeq's defaults, which the peers are given.
CLAHE_CLIP_LIMIT = 2
CLAHE_TILES = 8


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
    def properties(self) -> dict[str, str]:
        return dict(re.findall(r"(\S+)=(\S+)", self.line.split("|")[0]))

    @property
    def format(self) -> str:
        return self.text("format", "GRAY8")

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.text("size", FULL_SIZE).split("x")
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
    def suits_element(self) -> bool:
        """The elements take no floats, and learn of HDR only from their caps."""
        return self.format != "F32" and "hdr" not in self.properties

    @property
    def frame_file(self) -> str:
        content = self.text("content", "photo")
        holes = "-holes" if self.text("holes", "") == "true" else ""
        return f"{self.format}-{self.size[0]}x{self.size[1]}-{content}{holes}.raw"

    def at(self, size: str) -> "Case":
        if size == self.text("size", FULL_SIZE):
            return self
        return Case(f"{self.name} {size}", f"{self.line} size={size}")


U16 = "format=GRAY16_LE"
F32 = "format=F32"
RGB = "format=BGR"
P010 = "format=P010_10LE"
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

# These have no peers. They stand beside a copy, at a camera's size and at 4K.
CORRECTION_SIZES = ("640x480", FULL_SIZE)
CORRECTIONS = [
    Case("fixedpattern u16", f"fixedpattern | {U16}"),
    Case(
        "snap u16, holes",
        f"minmaxfilter mode=snap radius=5 threshold=5000 {HOLES} content=smooth",
    ),
    Case("denoise u16, holes", f"cameradenoise {HOLES}"),
    Case("histeq P010", f"histeq | {P010}"),
    Case("histeq P010, PQ", f"histeq hdr=pq | {P010}"),
    Case("histeq P010, smoothing", f"histeq smoothing=1 | {P010}"),
    Case("histeq P010, keep-lit", f"histeq keep-lit=1 | {P010}"),
]

PLOTTED = [case for series in BY_RADIUS.values() for case in series]

PHOTOGRAPH = [
    *PLOTTED,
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
    Case("median 31x3 u8", f"{MEDIAN}-x=15 radius-y=1 |"),
    Case("median 5x5 u8 1920x1080", f"{MEDIAN}=2 | size=1920x1080"),
    Case("median 3x3 u8 3838x2159", f"{MEDIAN}=1 | size=3838x2159"),
    Case("median 3x3 I420", f"{MEDIAN}=1 | format=I420"),
    Case("median 3x3 P010", f"{MEDIAN}=1 | {P010}"),
    Case("median 5x5 NV12", f"{MEDIAN}=2 | format=NV12"),
    Case("median 5x5 YUY2", f"{MEDIAN}=2 | format=YUY2"),
    Case("median 5x5 RGBA", f"{MEDIAN}=2 | format=RGBA"),
    Case("median 3x3 u16, holes", f"{MEDIAN}=1 {HOLES}"),
    Case("median 5x5 u16, holes", f"{MEDIAN}=2 {HOLES}"),
    Case(
        "median 5x5 u16, filling holes",
        f"{MEDIAN}=2 holes-only=true min-valid=0.5 {HOLES}",
    ),
    Case("median 3x3 u16, isolated", f"{MEDIAN}=1 threshold=100 isolated=true {HOLES}"),
    Case("max 31x19 u8", f"{MAX}-x=15 radius-y=9 |"),
    Case("max 31x19 RGBA", f"{MAX}-x=15 radius-y=9 | format=RGBA"),
    Case("max 51 disk u8", f"{MAX}=25 shape=disk |"),
    Case(
        "min and max 31x19 f32, holes",
        f"extrema radius-x=15 radius-y=9 valid-min=0.001 | {F32} holes=true",
    ),
    Case("bilateral r=2 u8", f"{BILATERAL}=2 |"),
    Case("bilateral r=5 u8", f"{BILATERAL}=5 |"),
    Case("bilateral r=5 disk RGB", f"{BILATERAL}=5 shape=disk | {RGB}"),
    Case(
        "bilateral r=2 disk f32",
        f"bilateral sigma-range=0.08 radius=2 shape=disk | {F32}",
    ),
    Case("bilateral r=2 NV12", f"{BILATERAL}=2 | format=NV12"),
    Case("bilateral automatic 1080p NV12", f"bilateral | {NV12_1080P}"),
    Case("bilateral automatic u16, holes", f"bilateral min-valid=0.1 {HOLES}"),
    Case("histeq u8", "histeq |"),
    Case("histeq u8 1920x1080", "histeq | size=1920x1080"),
    Case("histeq NV12", "histeq | format=NV12"),
    Case("histeq NV12, scaling chroma", "histeq chroma=scale | format=NV12"),
    Case("histeq RGB", f"histeq | {RGB}"),
    Case("histeq RGBA", "histeq | format=RGBA"),
    Case("histeq u16", f"histeq | {U16}"),
    Case("histeq u16 640x512", f"histeq | {U16} size=640x512"),
    Case("CLAHE 8x8 u8", f"{CLAHE} |"),
    Case("CLAHE 8x8 u16", f"{CLAHE} | {U16}"),
    Case("CLAHE 8x8 u16 640x512", f"{CLAHE} | {U16} size=640x512"),
    *(case.at(size) for case in CORRECTIONS for size in CORRECTION_SIZES),
    Case("denoise fast 1080p NV12", f"{DENOISE}fast | {NV12_1080P}"),
    Case("denoise best 1080p NV12", f"{DENOISE}best | {NV12_1080P}"),
]

# One photograph could flatter a filter, or a peer. So a case of each algorithm
# is timed on other pictures too.
PICTURES = ("random", "flat", "narrow")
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

ON_ANY_DEVICE = PHOTOGRAPH + [
    Case(f"{name}, {picture}", f"{BY_NAME[name].line} content={picture}")
    for picture in PICTURES
    for name in ON_ALL_PICTURES
]

# On a CPU the fixed cost of a call shows, so light filters are timed at each size.
SIZES = ("640x480", "1366x768", "1920x1080", FULL_SIZE)
AT_ALL_SIZES = [
    BY_NAME["median 3x3 u8"],
    BY_NAME["median 3x3 u16"],
    BY_NAME["median 3x3 f32"],
    Case("median 3x3 RGB", f"{MEDIAN}=1 | {RGB}"),
    Case("median 5x5 f32", f"{MEDIAN}=2 | {F32}"),
    Case("median 5x5 RGB", f"{MEDIAN}=2 | {RGB}"),
    BY_NAME["max 3x3 u8"],
    Case("max 5x5 RGB", f"{MAX}=2 | {RGB}"),
    Case("max 15x15 f32", f"{MAX}=7 | {F32}"),
    BY_NAME["bilateral r=2 disk u8"],
    Case("bilateral r=4 disk RGB", f"{BILATERAL}=4 shape=disk | {RGB}"),
    BY_NAME["histeq u8"],
    BY_NAME["CLAHE 8x8 u8"],
]

# These show what an RTX 30 or 40 would run, and change nothing on other GPUs.
ON_GPU = ON_ANY_DEVICE + [
    Case(f"{name}, sm=86", f"{BY_NAME[name].line} variant=sm=86")
    for name in ("median 5x5 u8", "median 9x9 u8")
]
ON_CPU = list(
    dict.fromkeys(ON_ANY_DEVICE + [c.at(size) for c in AT_ALL_SIZES for size in SIZES])
)
