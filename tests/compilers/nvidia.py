# SPDX-License-Identifier: LGPL-2.1-or-later
"""Assembles each program that has inline PTX for the oldest of NVIDIA's
architectures that would get it. Fails if that one lacks an instruction."""

import re
import sys

from programs import Program, check_all, make_parser, run

# These are all that ptxas knows, up to the last with kernels of its own.
ARCHITECTURES = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90]

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-w"]
CLANG += ["-target", "nvptx64-nvidia-nvcl", "-fasm", "-O1", "-S"]
CLANG += ["-Xclang", "-mlink-builtin-bitcode"]
CLANG += ["-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
# That library lacks this function.
CLANG += ["-Dget_global_offset=get_group_id"]
PTXAS = ["ptxas", "-O0", "-o", "/dev/null"]

# Between them, these reach each inline instruction at each depth that decides one.
LINES = [
    *(
        f"{element} valid-min=1 | format={format}"
        for element in ["medianfilter", "minmaxfilter radius=3"]
        for format in ["GRAY8", "bayer14le", "GRAY16_LE"]
    ),
    "medianfilter | format=P010_10LE",
    "bilateral radius=1 sigma-range=20 | format=BGR",
    "histeq | format=GRAY8",
    "cameradenoise | format=GRAY8",
]
# A program is listed with the first case that builds it, which is the oldest.
CASES = [
    f"{line} device=h100 variant=specialised,sm={sm}"
    for sm in ARCHITECTURES
    for line in LINES
]


def check(program: Program) -> list[str]:
    target = "sm_" + program.case.rpartition("=")[2]
    ptx = program.source.with_suffix(".ptx")
    ok, log = run([*CLANG, "-o", str(ptx), str(program.source)])
    if ok:
        # This clang does not know the later architectures.
        head = f".version 8.0\n.target {target}"
        ptx.write_text(re.sub(r"\.version .*\n\.target .*", head, ptx.read_text()))
        ok, log = run([*PTXAS, "-arch", target, str(ptx)])
    errors = sorted(set(re.findall(r"error *: (.*)", log))) or [log]
    return [] if ok else [f"{program.file} for {target}: {e}" for e in errors]


if __name__ == "__main__":
    sys.exit(check_all(CASES, make_parser(__doc__).parse_args(), check))
