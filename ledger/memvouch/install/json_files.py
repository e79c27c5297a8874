"""Editing JSON in place, so that comments, layout and every other value stay as they were typed.

Comments and trailing commas are blanked in a copy of the same length. The standard parser reads
that, and its offsets hold for the real text.
"""

import json
import re
from typing import Any, NamedTuple

from memvouch.install.changes import Draft

Step = str | int

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*+[\]}}])")
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object, or an element of an array."""

    step: Step
    start: int
    value: int  # where that begins
    end: int


class JsonFile:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._parse()

    def get(self, *path: Step) -> Any:
        """None if it is not there."""
        value = self._data
        for step in path:
            try:
                value = value[step]
            except (LookupError, TypeError):
                return None
        return value

    def set(self, *path: Step, to: object) -> None:
        """The objects on the way are made if need be. A position past an array's end appends."""
        if not self._plain.strip():
            above = self._draft.text.rstrip()
            self._draft.text = f"{above}{self._draft.newline * bool(above)}{{}}"
            self._splice(len(self._draft.text), len(self._draft.text), "\n")
        holder = self._top()
        for depth, step in enumerate(path):
            item = self._find(holder, path[: depth + 1])
            if item is None or depth + 1 == len(path) or self._plain[item.value] == "n":  # null
                for inner in reversed(path[depth + 1 :]):
                    to = {inner: to} if isinstance(inner, str) else [to]
                if item is None:
                    self._insert(holder, step, to)
                else:
                    self._splice(item.value, item.end, self._spell(to, self._indent(item.start)))
                return
            holder = item

    def remove(self, *path: Step) -> None:
        """Whatever this leaves empty goes too, up to the file itself, unless it has a comment."""
        chain = [self._top()]
        for depth in range(len(path)):
            item = self._find(chain[-1], path[: depth + 1])
            assert item is not None
            chain.append(item)
        item, holder = chain.pop(), chain.pop()
        while self._holds_only(holder, item):
            if not chain:
                text = self._draft.text
                around = text[: holder.value] + text[holder.end :]
                self._splice(*((holder.value + 1, holder.end - 1) if around.strip() else (0, None)))
                return
            item, holder = holder, chain.pop()
        self._cut(holder, item)

    def _parse(self) -> None:
        self._bare = _COMMENT.sub(_blanked, self._draft.text)
        self._plain = _LAST_COMMA.sub(_blanked, self._bare)
        try:
            self._data = json.loads(self._plain) if self._plain.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._draft.malformed(f"is not JSON: {error}") from None
        if not isinstance(self._data, dict):
            raise self._draft.malformed("is not a JSON object")

    def _splice(self, start: int, end: int | None, new: str = "") -> None:
        text = self._draft.text
        rest = "" if end is None else text[end:]
        self._draft.text = text[:start] + new.replace("\n", self._draft.newline) + rest
        self._parse()

    # Finding

    def _top(self) -> _Item:
        start = _skip(self._plain, 0)
        return _Item("", start, start, len(self._plain.rstrip()))

    def _items(self, holder: _Item) -> list[_Item]:
        plain, items = self._plain, list[_Item]()
        at = _skip(plain, holder.value + 1)
        while at < holder.end - 1:
            start, step = at, len(items)
            if plain[holder.value] == "{":
                step, at = _DECODER.raw_decode(plain, at)
                at = _skip(plain, _skip(plain, at) + 1)
            items.append(_Item(step, start, at, _DECODER.raw_decode(plain, at)[1]))
            at = _skip(plain, _skip(plain, items[-1].end) + 1)
        return items

    def _find(self, holder: _Item, path: tuple[Step, ...]) -> _Item | None:
        opener, kind = ("{", "an object") if isinstance(path[-1], str) else ("[", "an array")
        if self._plain[holder.value] != opener:
            raise self._draft.malformed(f"has a {_dotted(path[:-1])} that is not {kind}")
        found = [item for item in self._items(holder) if item.step == path[-1]]
        if len(found) > 1:
            raise self._draft.malformed(f"has {_dotted(path)} twice")
        return found[0] if found else None

    def _holds_only(self, holder: _Item, item: _Item) -> bool:
        text = self._draft.text
        rest = text[holder.value + 1 : item.start] + text[item.end : holder.end - 1]
        return rest.strip() in ("", ",")

    def _comma_after(self, item: _Item) -> int | None:
        at = _skip(self._bare, item.end)
        return at if self._bare[at] == "," else None

    # Writing

    def _indent(self, at: int) -> str:
        """That of the line which holds this offset."""
        found = _INDENT.match(self._draft.text, self._draft.text.rfind("\n", 0, at) + 1)
        return found[0] if found else ""

    def _unit(self) -> str:
        return self._indent(_skip(self._plain, self._top().value + 1)) or "  "

    def _spell(self, value: object, indent: str) -> str:
        spelled = json.dumps(value, indent=self._unit(), ensure_ascii=False)
        return spelled.replace("\n", f"\n{indent}")

    def _insert(self, holder: _Item, step: Step, value: object) -> None:
        text, items, outer = self._draft.text, self._items(holder), self._indent(holder.value)
        has_lines = bool(items) and "\n" in text[holder.value : items[0].start]
        indent = self._indent(items[0].start) if has_lines else outer + self._unit()
        name = f"{json.dumps(step)}: " if isinstance(step, str) else ""
        new = f"\n{indent}{name}{self._spell(value, indent)}"
        at = len(text[: holder.end - 1].rstrip())  # past any comment on the last item
        if not items:
            self._splice(at, holder.end - 1, f"{new}\n{outer}")
        elif self._comma_after(items[-1]) is not None:
            self._splice(at, at, f"{new},")
        else:
            self._draft.text = f"{text[: items[-1].end]},{text[items[-1].end :]}"
            self._splice(at + 1, at + 1, new)

    def _cut(self, holder: _Item, item: _Item) -> None:
        text, items = self._draft.text, self._items(holder)
        comma = self._comma_after(item)
        if comma is None and len(items) > 1:
            comma = self._comma_after(items[-2])
        start, end = len(text[: item.start].rstrip()), item.end
        line_goes_on = text[end:].partition("\n")[0].strip(", \t\r")
        if line_goes_on and self._bare[start - 1].isspace():  # it would run into a comment
            start = item.start
        if comma is not None:
            self._draft.text = text[:comma] + text[comma + 1 :]
            start, end = (start - 1, end - 1) if comma < start else (start, end)
        self._splice(start, end)


def _blanked(found: re.Match[str]) -> str:
    if found[1] is None or (found[1].startswith("/*") and not found[1][2:].endswith("*/")):
        return found[0]  # a comment that never ends is left for the parser to refuse
    return re.sub(r"[^\r\n]", " ", found[1])


def _skip(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _dotted(path: tuple[Step, ...]) -> str:
    return ".".join(map(str, path))
