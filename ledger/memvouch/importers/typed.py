"""Typed notes: one statement in the frontmatter, with a type that says who may see it."""

import re
from pathlib import Path

from msgspec.structs import replace

from memvouch_protocol.blobs import Content
from memvouch_protocol.digest import plain_text

_FOLDERS = {"FACT": "facts", "PREF": "preferences", "BOUND": "boundaries", "COMMIT": "commitments"}
_FRONTMATTER = re.compile(r"\s*---(.*?)(?:^---|\Z)", re.DOTALL | re.MULTILINE)
_TYPE = re.compile(r"""^type *:[ \t"']*(FACT|PREF|BOUND|COMMIT)\b""", re.IGNORECASE | re.MULTILINE)
_PRIVATE = re.compile(r"""^scope *:[ \t"']*private\b""", re.IGNORECASE | re.MULTILINE)
_STATEMENT = re.compile(r"^(statement|subject) *:", re.IGNORECASE | re.MULTILINE)


def is_profile(path: Path) -> bool:
    """The page that quotes one owner's private notes. It has no type of its own."""
    return path.resolve().match("private/*/profile.md")


def typed_note(
    text: str, page: str, memories: list[Content], into: str | None
) -> tuple[str, list[Content], bool]:
    """The page's id, its memories and whether they are private. Other pages come back as given."""
    # Read from the text, so that a private note stays private even if its YAML is broken.
    front = _FRONTMATTER.match(plain_text(text))
    typed = front and _TYPE.search(front[1])
    if not front or not typed or not _STATEMENT.search(front[1]):
        return page, memories, False
    kind = typed[1].upper()
    moved = page if into else f"{_FOLDERS[kind]}/{page.partition('/')[2] or page}"
    first, *rest = (replace(one, id=moved + one.id.removeprefix(page)) for one in memories)
    metadata = dict(first.metadata)
    if "statement" in metadata:
        said, body = str(metadata.pop("statement")), first.text.strip()
        title = first.title or " ".join(str(metadata.get("subject", "")).split())
        whole = body if said in body else f"{said}\n\n{body}".strip()
        first = replace(first, text=whole, title=title, metadata=metadata, layout=None)
    return moved, [first, *rest], kind != "FACT" or bool(_PRIVATE.search(front[1]))
