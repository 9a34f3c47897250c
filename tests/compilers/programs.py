# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists the programs that the filters build, and runs a check on each."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Program:
    source: Path  # the whole text, as a driver gets it
    file: str  # in kernels/
    parameters: dict[str, str]
    case: str  # the first one that builds it

    @property
    def device(self) -> str:
        return re.findall(r" device=(\S+)", self.case)[0]


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regex for 'FILE: CASE'")
    add("--build", type=Path, default=ROOT / "build", help="the build directory")
    return parser


def run(command: list[str], text: str = "") -> tuple[bool, str]:
    """Returns whether the command succeeded, and all that it printed."""
    result = subprocess.run(
        command,
        input=text,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return result.returncode == 0, result.stdout


def list_programs(cases: Iterable[str], build: Path, folder: str) -> list[Program]:
    listing = subprocess.check_output(
        [build / "tests/compilers-list-sources", folder],
        input="".join(f"{case}\n" for case in cases),
        text=True,
    )
    programs = []
    for line in listing.splitlines():
        path, description, case = line.split("\t")
        file, *definitions = description.split()
        parameters = dict(definition.split("=") for definition in definitions)
        programs.append(Program(Path(path), file, parameters, case))
    return programs


def check_all(
    cases: Iterable[str],
    options: argparse.Namespace,
    check: Callable[[Program], list[str]],
) -> bool:
    """Prints each distinct fault that `check` finds. Returns whether it found one."""
    seen = set()
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        programs = [
            program
            for program in list_programs(cases, options.build, folder)
            if re.search(options.pattern, f"{program.file}: {program.case}")
        ]
        for program, faults in zip(programs, pool.map(check, programs)):
            for fault in faults:
                if fault not in seen:
                    print(f"{fault}\n    in: {program.case}", flush=True)
                seen.add(fault)
    print(f"{len(programs)} programs, {len(seen)} faults")
    return bool(seen) or not programs
