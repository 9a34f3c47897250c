# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results as aligned text and as TSV."""

import csv
from pathlib import Path


def report(rows: list[dict[str, str]], path: Path | None) -> None:
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    for row in [{key: key for key in widths}, *rows]:
        print("  ".join(row[key].ljust(width) for key, width in widths.items()))
    if path:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="\t", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
