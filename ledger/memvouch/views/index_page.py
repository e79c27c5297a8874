"""The generated page that lists the others. Its size does not grow with the ledger's."""

import re
import sqlite3
from pathlib import Path
from urllib.parse import quote

from memvouch.pages.paths import INDEX_MARK

INDEX_FILE = "index.md"
_FOLDERS_LISTED = 200
_MEMORIES_PER_FOLDER = 200


def is_index_page(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        return lines.read(len(INDEX_MARK)) in (INDEX_MARK, "")


def folder_counts(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT folder, count(*) FROM memories GROUP BY 1 ORDER BY 1"))


def render_index(connection: sqlite3.Connection) -> str:
    counts = folder_counts(connection)
    lines = [INDEX_MARK, "", "# Memory", "", f"{_memories(sum(counts.values()))}."]
    for folder, count in list(counts.items())[:_FOLDERS_LISTED]:
        lines += ["", f"## {_plain(folder)}", "", f"{_memories(count)}."]
        if count > _MEMORIES_PER_FOLDER:
            lines[-1] += " These pages changed last; `memvouch list` shows them all."
        paths = connection.execute(
            """SELECT DISTINCT path FROM (
                SELECT page FROM memories WHERE folder = ? ORDER BY version DESC, key LIMIT ?
            ) JOIN shown USING (page) ORDER BY page""",
            (folder, _MEMORIES_PER_FOLDER),
        )
        lines.append("")
        lines += [f"- [{_plain(path.removesuffix('.md'))}]({quote(path)})" for (path,) in paths]
    if len(counts) > _FOLDERS_LISTED:
        lines += ["", "`memvouch status` shows the other folders."]
    return "\n".join(lines) + "\n"


def _memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count:,} memories"


def _plain(name: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", name)
