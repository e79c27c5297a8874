"""The memory tool's six commands: their arguments, and their replies.

A success is worded as in Anthropic's own back end, since that is what the model expects to read.
"""

from collections import Counter

import msgspec

from memvouch.integrations.files import ROOT, Files, parse_path, show_path
from memvouch.integrations.shelf import Names
from memvouch_protocol.errors import Malformed

_LISTED_DEPTH = 2
_SNIPPET_MARGIN = 2  # lines on each side of a change


class _Command(msgspec.Struct, frozen=True, tag_field="command"):
    pass


class View(_Command, frozen=True, tag="view"):
    path: str
    view_range: tuple[int, int] | None = None

    def run(self, files: Files) -> str:
        path = parse_path(self.path)
        first, last = self.view_range or (1, -1)
        if last != -1 and last < max(first, 1):
            raise Malformed(
                "view_range ends before it begins.", "Give [first, last] or [first, -1]."
            )
        text = files.read(path)
        if text is None:
            return self._listing(files, path)
        lines = _numbered(text, first, None if last == -1 else last)
        return f"Here's the content of {self.path} with line numbers:\n{lines}"

    def _listing(self, files: Files, path: Names) -> str:
        below = files.under(path)
        if path and not below:
            raise files.missing(path)
        total, sizes = 0, Counter[tuple[Names, str]]()
        for file in below:
            total += (size := files.size(file))
            for depth in range(len(path), min(len(file), len(path) + _LISTED_DEPTH)):
                if file[depth].startswith("."):
                    break
                sizes[file[: depth + 1], "/" * (depth + 1 < len(file))] += size
        rows = [f"{_size(sizes[one, end])}\t{show_path(one)}{end}" for one, end in sorted(sizes)]
        heading = (
            f"Here're the files and directories up to {_LISTED_DEPTH} levels deep in {self.path}, "
            "excluding hidden items:"
        )
        return "\n".join([heading, f"{_size(total)}\t{self.path}", *rows])


class Create(_Command, frozen=True, tag="create"):
    path: str
    file_text: str

    def run(self, files: Files) -> str:
        files.create(parse_path(self.path), self.file_text)
        return f"File created successfully at: {self.path}"


class Replace(_Command, frozen=True, tag="str_replace"):
    path: str
    old_str: str
    new_str: str

    def run(self, files: Files) -> str:
        line = 0

        def change(text: str) -> str:
            nonlocal line
            if (count := text.count(self.old_str)) != 1:
                raise Malformed(
                    f"Nothing was replaced: old_str appears {count} times in {self.path}.",
                    "View the file, and give text that appears in it exactly once.",
                )
            before, after = text.split(self.old_str) if text else ("", "")
            line = before.count("\n") + 1
            return before + self.new_str + after

        text = files.edit(parse_path(self.path), change)
        snippet = _numbered(text, line - _SNIPPET_MARGIN, line + _SNIPPET_MARGIN)
        return (
            "The memory file has been edited. Here is the snippet showing the change "
            f"(with line numbers):\n{snippet}"
        )


class Insert(_Command, frozen=True, tag="insert"):
    path: str
    insert_line: int
    insert_text: str

    def run(self, files: Files) -> str:
        files.edit(parse_path(self.path), self._change)
        return f"The file {self.path} has been edited."

    def _change(self, text: str) -> str:
        lines, at = text.removesuffix("\n").split("\n") if text else [], self.insert_line
        if not 0 <= at <= len(lines):
            raise Malformed(
                f"{self.path} has no line {at}.", f"Give an insert_line from 0 to {len(lines)}."
            )
        joined = "\n".join([*lines[:at], self.insert_text.rstrip("\n"), *lines[at:]])
        return joined.removesuffix("\n") + "\n"


class Delete(_Command, frozen=True, tag="delete"):
    path: str

    def run(self, files: Files) -> str:
        files.delete(_below_root(self.path))
        return f"Successfully deleted {self.path}"


class Rename(_Command, frozen=True, tag="rename"):
    old_path: str
    new_path: str

    def run(self, files: Files) -> str:
        files.rename(_below_root(self.old_path), parse_path(self.new_path))
        return f"Successfully renamed {self.old_path} to {self.new_path}"


Command = View | Create | Replace | Insert | Delete | Rename


def parse_command(given: object) -> Command:
    try:
        command: Command = msgspec.convert(given, Command)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Malformed(
            f"The command is not valid: {error}.", "Correct it and send it again."
        ) from None
    return command


def _below_root(typed: str) -> Names:
    if not (path := parse_path(typed)):
        raise Malformed(f"{ROOT} itself cannot be deleted or renamed.", "Name something in it.")
    return path


def _numbered(text: str, first: int, last: int | None) -> str:
    first = max(first, 1)
    lines = text.split("\n")[first - 1 : last]
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, first))


def _size(size: int) -> str:
    for unit, step in (("G", 2**30), ("M", 2**20), ("K", 2**10)):
        if size >= step:
            return f"{size / step:.{1 if size % step else 0}f}{unit}"
    return f"{size}B"
