# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results as aligned text and as TSV."""

import csv
from pathlib import Path

Rows = list[dict[str, str]]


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
