"""Output for people, as data: lines of plain and styled text.

No string is ever taken for markup, and `render` spells out whatever could act on a terminal, a
line break included. So a command may put any user's text anywhere in a line.
"""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import click
from msgspec import Struct

# Controls but for the tab, line separators, bidirectional overrides, and lone surrogates.
UNSAFE = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_COLUMN = 60  # a longer cell pushes its own row out, not every row


class Styled(Struct, frozen=True):
    text: str
    color: str | None = None
    bold: bool | None = None
    dim: bool | None = None


Piece = str | Styled
Line = Piece | list[Piece]

strong = partial(Styled, bold=True)
faint = partial(Styled, dim=True)
named = partial(Styled, color="cyan")  # the id of a memory
good = partial(Styled, color="green")
wary = partial(Styled, color="yellow")
bad = partial(Styled, color="red")

_DIFF_STYLES = {"+": good, "-": bad, "@": faint}


def render(line: Line, *, color: bool) -> str:
    if isinstance(line, str):
        return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], line)
    if isinstance(line, Styled):
        text = render(line.text, color=False)
        return click.style(text, fg=line.color, bold=line.bold, dim=line.dim) if color else text
    return "".join(render(piece, color=color) for piece in line)


def lines_of(text: str, indent: str = "") -> list[str]:
    return [indent + line for line in re.split(r"\r?\n", text.rstrip("\r\n"))]


def diff_lines(diff: str, indent: str = "") -> Iterator[Line]:
    for line in lines_of(diff) if diff else ():
        yield [indent, _DIFF_STYLES[line[0]](line) if line[:1] in _DIFF_STYLES else line]


def table(heading: Sequence[str], rows: Iterable[list[Piece]]) -> Iterator[Line]:
    """Aligned columns. No cell is cut or wrapped, so an id can be copied and a row grepped."""
    return _aligned([[faint(title.upper()) for title in heading], *rows])


def fields(values: Mapping[str, Piece]) -> Iterator[Line]:
    """A name and its value on each line. Empty values are left out."""
    return _aligned([[faint(name), value] for name, value in values.items() if value])


def _aligned(rows: Sequence[list[Piece]]) -> Iterator[Line]:
    widths = [[_width(cell) for cell in row[:-1]] for row in rows]
    columns = [min(max(column), _WIDEST_COLUMN) for column in zip(*widths, strict=True)]
    for row, taken in zip(rows, widths, strict=True):
        gaps = [
            " " * max(column - width + 2, 2) for column, width in zip(columns, taken, strict=True)
        ]
        line = [piece for pair in zip(row, gaps, strict=False) for piece in pair]
        yield [*line, row[-1]] if row[-1] else line[:-1]


def _width(cell: Piece) -> int:
    text = render(cell, color=False)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def memories(number: int) -> str:
    return counted(number, "memory", "memories")


def entries(number: int) -> str:
    return counted(number, "entry", "entries")


def by(author: str, approved_by: str | None) -> str:
    return f"by {author}" + (f", approved by {approved_by}" if approved_by else "")


def in_entry(entry: int | None) -> Piece:
    return "" if entry is None else faint(f" (entry {entry})")


def moment(milliseconds: int) -> str:
    """An entry's time, in the local zone."""
    try:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(milliseconds // 1000))
    except (OverflowError, OSError, ValueError):  # a log may claim any time
        return f"{milliseconds} ms"
