"""Measure memvouch against its floors. docs/benchmarks.md gives the method."""

import argparse
import os
import platform
import sqlite3
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Row

NAMES = (
    "remember",
    "sequencer",
    "audit",
    "recall",
    "bulk_import",
    "cold_recall",
    "lineage",
    "serving",
    "mcp_recall",
)
HEADINGS = ["work", "measured", "floor", "ratio", "target"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--markdown", action="store_true", help="print a Markdown table")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    parser.add_argument(
        "--quick", dest="scale", action="store_const", const=0.1, help="the same as --scale 0.1"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(NAMES)}")

    rows = [row.cells() for name in options.names or NAMES for row in run(name, options.scale)]
    print(markdown(rows) if options.markdown else aligned(rows))
    print(
        f"\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
    )


def run(name: str, scale: float) -> Iterator[Row]:
    print(f"Measuring {name}...", file=sys.stderr)
    with TemporaryDirectory(prefix="memvouch-benchmark-") as folder:
        for setting in [setting for setting in os.environ if setting.startswith("MEMVOUCH_")]:
            del os.environ[setting]
        os.environ["MEMVOUCH_HOME"] = str(Path(folder, "home"))
        yield from import_module(name).measure(Path(folder), scale)


def markdown(rows: list[list[str]]) -> str:
    headings, *body = (f"| {' | '.join(cells)} |" for cells in [HEADINGS, *rows])
    return "\n".join([headings, "|---|--:|--:|--:|---|", *body])


def aligned(rows: list[list[str]]) -> str:
    table = [[cell.replace("`", "") for cell in cells] for cells in [HEADINGS, *rows]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)


if __name__ == "__main__":
    main()
