"""The lines that memvouch keeps in one of git's files, among lines that are the user's."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from memvouch.system.files import replace_file, reporting

_BEGIN = b"# memvouch rewrites the lines from here to its closing line. Put your own below that."
_END = b"# The end of memvouch's lines."


def write_block(file: Path, lines: Sequence[str], *, allow_more: bool = False) -> bool:
    """Whether the file had to change. With `allow_more`, a block with further lines will do."""
    wanted = [line.encode() for line in lines]
    with reporting(f"write {file.name}"):
        # Git follows no link here, and what one leads to must not be copied into the repository.
        old = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
        above, block, below = _parts(old.removeprefix(BOM_UTF8))
        if wanted == [line for line in block if line in wanted or not allow_more]:
            return False
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        replace_file(file, [above, newline.join([_BEGIN, *wanted, _END, b""]), below])
    return True


def _parts(data: bytes) -> tuple[bytes, list[bytes], bytes]:
    """Without both marks, no line is taken for ours. In git's files the last line wins."""
    lines = data.splitlines(keepends=True)
    bare = [line.rstrip() for line in lines]
    begin = None
    for at, line in enumerate(bare):
        if line == _BEGIN:
            begin = at
        elif line == _END and begin is not None:
            return b"".join(lines[:begin]), bare[begin + 1 : at], b"".join(lines[at + 1 :])
    return b"", [], data
