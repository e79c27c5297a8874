"""What a folder demands of a memory's text. Like the rule book, this is frozen with the format."""

import re

from memvouch_protocol.blobs import Blob, Content
from memvouch_protocol.errors import Denied
from memvouch_protocol.policy import Policy


def check_demands(policy: Policy, blob: Blob) -> None:
    name, memory = re.split("[/#]", blob.key, maxsplit=1)[0], blob.memory
    folder, text = policy.folder(name), memory.text.strip(" \t\r\n")
    if folder.max_chars is not None and len(memory.title) + len(text) > folder.max_chars:
        raise Denied(
            f"A memory in {name} may have at most {folder.max_chars:,} characters.",
            "Shorten it, or put the detail in another folder.",
            check="D1",
        )
    if folder.one_line and ("\n" in text or "\r" in text):
        raise Denied(f"A memory in {name} must be one line.", "Join its lines.", check="D1")
    types = tuple(f"{kind}:" for kind in folder.sources)
    if types and not any(source.startswith(types) for source in memory.sources):
        raise Denied(
            f"A memory in {name} needs a source of type {' or '.join(folder.sources)}.",
            f"Add one, as in --source {types[0]}REF.",
            check="D2",
        )
    if lacking := [field for field in folder.fields if not _states(memory, field)]:
        raise Denied(
            f"A memory in {name} must state its {', '.join(lacking)}.",
            f"Put it in the metadata, or on a line of the text such as `{lacking[0]}: ...`.",
            check="D3",
        )


def _states(memory: Content, field: str) -> bool:
    own = {"title": memory.title, "tags": memory.tags, "confidence": memory.confidence != 1}
    line = rf"^[ \t*_-]*{re.escape(field)}[*_]*:[ \t*_]*[^ \t\r\n*_]"
    return (
        bool(own.get(field))
        or memory.metadata.get(field) not in (None, "")
        or re.search(line, memory.text, re.ASCII | re.IGNORECASE | re.MULTILINE) is not None
    )
