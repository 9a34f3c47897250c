# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compiles the kernels for AMD's gfx1030 and Intel's Tiger Lake. Fails if one
spills or needs scratch memory, or if AMD's has no packed 16-bit minima."""

import re
import sys
from itertools import product

from programs import Program, check_all, make_parser, run

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-w", "-O3", "-S", "-o", "-"]
CLANG += ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-D__OPENCL_VERSION__=120"]
CLANG += ["--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"]
OCLOC = ["ocloc", "compile", "-device", "tgllp", "--format", "zebin"]
OCLOC += ["-options", "-cl-std=CL1.2 -w", "-output_no_suffix"]

# An integrated GPU denoises with quality=fast, unless the user insists.
MAY_SPILL_ON_INTEL = {"filter_best"}

PACKING_PROGRAMS = re.compile(r"rank/gpu/(network|minmax)")

MODES = ["min", "max", "range", "open", "close", "tophat", "blackhat"]
SHAPES = ["box", "cross", "disk"]
GRAY_FORMATS = ["GRAY8", "GRAY16_LE", "F32"]
FORMATS = [*GRAY_FORMATS, "NV12", "P010_10LE", "YUY2", "BGR", "RGBA"]
HOLES = "valid-min=1 valid-max=60000 fill-holes=true"
ELEMENTS = ["medianfilter", "minmaxfilter", "bilateral", "histeq"]

DEFAULTS = [
    f"{element} | format={format}"
    for element, format in product(ELEMENTS, ["NV12", "GRAY16_LE", "F32"])
] + [f"cameradenoise | format={format}" for format in ["NV12", "GRAY16_LE"]]

# These need the most registers of their kinds.
HARDEST = [
    "medianfilter radius=3 | format=GRAY8",
    "medianfilter radius=3 | format=RGBA",
    "medianfilter radius=3 shape=disk | format=F32",
    "medianfilter radius=3 shape=cross | format=YUY2",
    f"medianfilter radius=2 {HOLES} | format=F32",
    f"medianfilter radius=3 {HOLES} | format=GRAY16_LE",
    f"medianfilter radius=2 percentile=99 {HOLES} | format=GRAY8",
    f"medianfilter radius=3 percentile=99 {HOLES} | format=F32",
    "minmaxfilter radius=3 mode=range | format=RGBA",
    "minmaxfilter radius=3 mode=tophat shape=disk | format=BGR",
    f"minmaxfilter radius=3 mode=range {HOLES} | format=F32",
    "bilateral radius=3 | format=RGBA",
    f"bilateral radius=3 shape=disk {HOLES} | format=GRAY16_LE",
    "histeq method=clahe chroma=scale linearity=0.5 | format=NV12",
    "histeq method=clahe | format=GRAY16_LE",
    "histeq keep-lit=1 | format=BGR",
    f"medianfilter isolated=true threshold=9 min-valid=0.5 {HOLES} | format=GRAY16_LE",
    f"minmaxfilter mode=snap radius=5 threshold=9 {HOLES} | format=GRAY16_LE",
    "fixedpattern | format=GRAY16_LE",
    "cameradenoise valid-min=1 | format=GRAY16_LE",
]

WINDOW_FILTERS = [
    "medianfilter",
    "medianfilter percentile=75 threshold=1",
    *(f"minmaxfilter mode={mode}" for mode in MODES),
    "bilateral",
]
FRAMES = [
    *(f"| format={format}" for format in FORMATS),
    *(f"{HOLES} | format={format}" for format in GRAY_FORMATS),
]
EVERYTHING = [
    *(f"{element} {frame}" for element, frame in product(ELEMENTS, FRAMES)),
    *(f"histeq method=clahe {frame}" for frame in FRAMES),
    *(
        f"{name} radius={radius} shape={shape} {frame}"
        for name, radius, shape, frame in product(
            WINDOW_FILTERS, [1, 2, 3], SHAPES, FRAMES
        )
    ),
]


def check_amd(program: Program) -> list[str]:
    ok, code = run([*CLANG, str(program.source)])
    fields = r"\.(name|private_segment_fixed_size|[sv]gpr_spill_count): +(\w+)"
    found = re.findall(fields, code)
    if not ok or not found:
        return [f"clang failed: {code[-2000:]}"]

    faults = []
    for field, value in found:
        if field == "name":
            kernel = value
        elif value != "0":
            faults.append(f"{kernel} has a {field} of {value}")
    packs = PACKING_PROGRAMS.match(program.file)
    if packs and program.parameters["SAMPLE_BYTES"] != "4":
        faults += [] if "v_pk_min_u16" in code else ["no minimum is packed"]
    return faults


def check_intel(program: Program) -> list[str]:
    source = program.source
    ok, log = run([*OCLOC, "-file", str(source), "-out_dir", str(source.parent)])
    if not ok:
        return [f"ocloc failed: {log[-2000:]}"]

    # The binary describes its kernels in YAML.
    binary = source.with_suffix("").read_text(errors="replace")
    kernels = [text for text in binary.split("\n  - name:") if "simd_size:" in text]
    buffers = r"- type: +(\w+)\s+usage: +\w+\s+size: +(\d+)"
    return [
        f"{text.split()[0]} takes {size} bytes of {kind} memory"
        for text in kernels
        for kind, size in re.findall(buffers, text)
        if text.split()[0] not in MAY_SPILL_ON_INTEL
    ] + ([] if kernels else ["ocloc describes no kernel"])


def check(program: Program) -> list[str]:
    faults = (check_amd if program.device == "gfx1030" else check_intel)(program)
    name = f"{program.file} (program {program.source.stem})"
    return [f"{name}: {'; '.join(faults)}"] if faults else []


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument(
        "--all", action="store_true", help="take every setting to radius 3 (slow)"
    )
    options = parser.parse_args()
    lines = EVERYTHING if options.all else DEFAULTS + HARDEST
    cases = [f"{line} device={d}" for d in ["gfx1030", "tgllp"] for line in lines]
    sys.exit(check_all(cases, options, check))
