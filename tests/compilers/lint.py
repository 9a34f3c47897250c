# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that the kernels compile without warnings, that each file includes what
it uses, and that each program lists the parameters that the host defines."""

import re
import sys

from programs import ROOT, Program, check_all, make_parser, run

KERNELS = ROOT / "kernels"
PRELUDE = "lib/prelude.cl"
CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120"]
CLANG += ["-I", str(KERNELS)]
WARNINGS = ["-Wall", "-Wundef", "-Werror", "-fsyntax-only", "-fno-caret-diagnostics"]
# No program calls every function that it includes, and parameters are constants.
WARNINGS += ["-Wno-unused-function", "-Wno-constant-logical-operand"]
TARGETS = {
    "h100": ["-target", "nvptx64-nvidia-nvcl", "-fasm"],
    "gfx1030": ["-target", "spir"],
    "pocl": ["-target", "x86_64-linux-gnu", "-mavx2"],
}

FILTERS = [
    "medianfilter",
    "medianfilter radius=2 threshold=1",
    "medianfilter radius=20 shape=cross",
    "minmaxfilter",
    "minmaxfilter mode=range radius=5",
    "bilateral",
    "histeq",
    "histeq method=clahe",
]
FORMATS = ["GRAY8", "GRAY16_BE", "F32", "P010_10LE", "RGBA"]
CASES = [
    f"{line} device={device}"
    for device in TARGETS
    for line in [
        *(f"{name} | format={format}" for name in FILTERS for format in FORMATS),
        *(f"{name} valid-min=1 | format=GRAY16_LE size=61x40" for name in FILTERS),
        *(f"cameradenoise | format={format}" for format in FORMATS if format != "F32"),
        *(f"fixedpattern | format={format}" for format in ["GRAY8", "GRAY16_BE"]),
        "cameradenoise valid-min=1 | format=GRAY16_LE",
        "medianfilter | format=NV12 variant=sm=86",
        "medianfilter isolated=true threshold=9 | format=GRAY8",
        "minmaxfilter mode=snap threshold=9 | format=GRAY16_LE",
        "medianfilter valid-min=1 min-valid=0.5 | format=GRAY16_LE",
        "histeq chroma=scale linearity=0.5 | format=NV12",
        "histeq keep-lit=1 | format=BGR",
    ]
]

# These are the files that have been compiled alone, each with a device and a
# sample size.
compiled_alone = set()


def compile_text(program: Program, text: str) -> list[str]:
    ok, log = run([*CLANG, *TARGETS[program.device], *WARNINGS, "-"], text)
    errors = [line for line in log.splitlines() if "error: " in line]
    return [] if ok else errors or [log]


def check_files_alone(program: Program, text: str) -> list[str]:
    definitions = "".join(f"#define {n} {v}\n" for n, v in program.parameters.items())
    faults = []
    for file in re.findall(r'^#line 1 "(.*\.cl)"$', text, re.MULTILINE):
        key = file, program.device, program.parameters["SAMPLE_BYTES"]
        if file != program.file and key not in compiled_alone:
            compiled_alone.add(key)
            errors = compile_text(program, f'{definitions}#include "{file}"\n')
            faults += [f"{file} does not compile alone: {e}" for e in errors[:1]]
    return faults


def listed_parameters(file: str) -> set[str]:
    """Reads the indented names after "The host defines" in the file's head."""
    found = re.search(r"The host defines(.*?)\*/", (KERNELS / file).read_text(), re.S)
    rows = re.findall(r"^ \* {3}(\w+(?:, \w+)*)", found[1] if found else "", re.M)
    return {name for row in rows for name in row.split(", ")}


def check_parameters(program: Program) -> list[str]:
    listed = listed_parameters(PRELUDE) | listed_parameters(program.file)
    differences = {
        "does not list": program.parameters.keys() - listed,
        "lists what the host does not define:": listed - program.parameters.keys(),
    }
    return [
        f"{program.file} {what} {', '.join(sorted(names))}"
        for what, names in differences.items()
        if names
    ]


def check_integers(program: Program, text: str) -> list[str]:
    """A GPU of the embedded profile need not have 64-bit integers."""
    _, code = run([*CLANG, "-cl-no-stdinc", "-E", "-P", "-"], text)
    lines = re.findall(r"^.*\bu?long\d*\b.*$", code, re.MULTILINE)
    return [f"A GPU gets a 64-bit integer: {line.strip()[:80]}" for line in lines]


def check(program: Program) -> list[str]:
    text = program.source.read_text()
    return [
        *compile_text(program, text),
        *check_files_alone(program, text),
        *check_parameters(program),
        *(check_integers(program, text) if program.device == "gfx1030" else []),
    ]


if __name__ == "__main__":
    sys.exit(check_all(CASES, make_parser(__doc__).parse_args(), check))
