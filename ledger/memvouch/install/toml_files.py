"""Editing TOML in place. An edit counts only if the standard parser reads just that change."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from memvouch.install.changes import Draft
from memvouch_protocol.errors import Malformed

_REMOVED = object()


class TomlFile:
    """As `JsonFile`, for paths through tables."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        try:
            self._data = tomllib.loads(draft.text)
        except (ValueError, RecursionError) as error:
            raise draft.malformed(f"is not TOML: {error}") from None

    def get(self, *path: str) -> Any:
        value: Any = self._data
        for step in path:
            value = value.get(step) if isinstance(value, dict) else None
        return value

    def set(self, *path: str, to: object) -> None:
        for depth in range(1, len(path)):
            if not isinstance(self.get(*path[:depth]), dict | None):
                raise self._draft.malformed(f"has a {'.'.join(path[:depth])} that is not a table")
        self._edit(path, to, lambda: self._with_table(path, to))

    def remove(self, *path: str) -> None:
        self._edit(path, _REMOVED, lambda: self._without_table(path))

    def _edit(self, path: tuple[str, ...], value: object, by_lines: Callable[[], str]) -> None:
        """Whole tables go by lines: tomlkit would move or drop the comments above the next one."""
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        def by_tomlkit() -> str:
            document = _changed(tomlkit.parse(self._draft.text), path, value)
            text = tomlkit.dumps(document)
            return re.sub(r"\r?\n", "\r\n", text) if self._draft.newline == "\r\n" else text

        wanted = _meaning(_changed(deepcopy(self._data), path, value))
        for attempt in (by_lines, by_tomlkit):
            with suppress(ValueError, TOMLKitError):
                if _meaning(data := tomllib.loads(text := attempt())) == wanted:
                    self._draft.text, self._data = text if text.strip() else "", data
                    return
        raise Malformed(
            f"{self._draft.path} is laid out so that {'.'.join(path)} cannot be changed safely.",
            "Give each server a [table] of its own, then try again.",
        )

    def _with_table(self, path: tuple[str, ...], table: object) -> str:
        import tomlkit

        if not isinstance(table, dict):
            return self._draft.text
        text = self._draft.text
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        new = f"{gap}[{'.'.join(path)}]\n{tomlkit.dumps(table)}"
        return text + new.replace("\n", self._draft.newline)

    def _without_table(self, path: tuple[str, ...]) -> str:
        name = r"[ \t]*\.[ \t]*".join(rf"[\"']?{re.escape(step)}[\"']?" for step in path)
        header = rf"^[ \t]*\[[ \t]*{name}[ \t]*[.\]].*\n?"  # its own, or a table's within it
        pair = r"(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*+[^\[#\s].*\n?"  # with the comments above it
        return re.sub(rf"(?m)(?:^\r?\n)?{header}(?:{pair})*", "", self._draft.text)


def _changed(document: Any, path: tuple[str, ...], value: object) -> Any:
    table = document
    for step in path[:-1]:
        table = table.setdefault(step, {})
    if value is _REMOVED:
        del table[path[-1]]
    else:
        table[path[-1]] = value
    return document


def _meaning(value: object) -> object:
    """What to compare. An empty table means nothing, and a NaN equals itself."""
    if not isinstance(value, dict):
        return repr(value)
    meanings = {name: _meaning(inner) for name, inner in value.items()}
    return {name: meaning for name, meaning in meanings.items() if meaning != {}}
