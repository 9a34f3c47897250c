#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes results as text and TSV. As a program, prints the docs' tables of speed."""

import argparse
import csv
from pathlib import Path

import cases

Rows = list[dict[str, str]]

# These are the README's rows, each with its case.
HEADLINES = {
    "Median 3x3": "median 3x3 u8",
    "Median 9x9": "median 9x9 u8",
    "Maximum 31x19": "max 31x19 u8",
    "Bilateral, disk of radius 5": "bilateral r=5 disk u8",
    "Equalising": "histeq u8",
    "CLAHE": "CLAHE 8x8 u8",
}


def report(rows: Rows, path: Path | None, notes: dict[str, str] | None = None) -> None:
    """Prints the rows. The file gets them too, after a "# NAME: TEXT" for each note."""
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    for row in [{key: key for key in widths}, *rows]:
        print("  ".join(row[key].ljust(width) for key, width in widths.items()))
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="") as file:
            file.writelines(
                f"# {name}: {text}\n" for name, text in (notes or {}).items()
            )
            writer = csv.DictWriter(file, rows[0], delimiter="\t", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def read(path: Path) -> tuple[Rows, dict[str, str]]:
    """Returns the rows and the notes of a file that report() wrote."""
    lines = path.read_text().splitlines()
    notes = dict(line[2:].split(": ", 1) for line in lines if line.startswith("#"))
    return list(csv.DictReader(lines[len(notes) :], delimiter="\t")), notes


def print_markdown(head: list[str], body: list[list[str]]) -> None:
    lines = ["| " + " | ".join(cells) + " |" for cells in [head, *body]]
    lines.insert(1, "|---|" + "--:|" * (len(head) - 1))
    print(*lines, "", sep="\n")


def lead(row: dict[str, str], column: str = "ratio") -> str:
    ratio = float(row[column])
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def cost(row: dict[str, str] | None) -> str:
    if not row:
        return ""
    copies = 100 / float(row["of limit"].split("%")[0])
    return f"{float(row['ours us']):,.0f} ({copies:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", type=Path, help="speed.py's file for a GPU")
    parser.add_argument("cpu", type=Path, help="and for a CPU")
    options = parser.parse_args()
    (gpu_rows, notes), (cpu_rows, _) = read(options.gpu), read(options.cpu)
    gpu, cpu = ({row["case"]: row for row in rows} for rows in (gpu_rows, cpu_rows))

    device = notes["Device"].split(",")[0]
    print_markdown(
        ["Filter", device, "Faster by", "On the CPU, faster by"],
        [
            [title, f"{float(gpu[c]['ours us']):.0f} µs", lead(gpu[c]), lead(cpu[c])]
            for title, c in HEADLINES.items()
        ],
    )
    body = []
    for case in cases.AT_ALL_SIZES:
        sized = [cpu[case.at(size).name] for size in cases.SIZES]
        leads = [f"{lead(row, 'package ratio')}, {lead(row)}" for row in sized]
        body.append([case.name, *leads])
    print_markdown(["Package, element", *cases.SIZES], body)

    body = []
    for case in cases.CORRECTIONS:
        names = [case.at(size).name for size in cases.CORRECTION_SIZES]
        costs = [cost(rows.get(name)) for rows in (gpu, cpu) for name in names]
        body.append([case.name, *costs])
    head = [f"{d}, {size}" for d in (device, "CPU") for size in cases.CORRECTION_SIZES]
    print_markdown(["µs (copies)", *head], body)


if __name__ == "__main__":
    main()
