"""Records of the MCP memory server and of mem0, reshaped as our own JSON lines."""

from hashlib import sha256
from typing import Any

from memvouch.pages.slugs import valid_name
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold

_NAME_CHARS = 60


class Reshaper:
    """For one file. What has no field of ours stays beside them, and so becomes metadata."""

    def __init__(self) -> None:
        self._entities: dict[str, str] = {}  # by key, a hash of the first entity to take it

    def reshape(self, record: Any) -> Any:
        if not isinstance(record, dict) or "text" in record:
            return record
        if record.get("type") == "entity":
            return self._entity(dict(record))
        if record.get("type") == "relation":
            return _relation(record)
        return _mem0(dict(record)) if "memory" in record else record

    def _entity(self, record: dict[str, Any]) -> dict[str, Any]:
        name, seen = _string(record, "name"), record.pop("observations", None) or []
        if not isinstance(seen, list) or not all(isinstance(line, str) for line in seen):
            raise Malformed('"observations" is not a list of strings', "Correct it.")
        segment = _segment(name)
        # The server tells names apart by letter case, and ids do not. Files also repeat names.
        mark = _hash(name, *seen)
        if self._entities.setdefault(fold(segment), mark) != mark:
            segment += f"-{mark}"
        text = "\n".join(f"- {line}" for line in seen) or name
        tags = record.get("tags") or ([kind] if (kind := record.get("entityType")) else [])
        title = " ".join(name.split())
        return record | {"id": f"entities/{segment}", "title": title, "text": text, "tags": tags}


def _relation(record: dict[str, Any]) -> dict[str, Any]:
    parts = [_string(record, key) for key in ("from", "relationType", "to")]
    text = " ".join(parts)
    return record | {"id": f"relations/{_segment(text)}-{_hash(*parts)}", "text": text}


def _mem0(record: dict[str, Any]) -> dict[str, Any]:
    record["text"] = _string(record, "memory")
    del record["memory"]
    if record.get("id") is not None:
        record["id"] = f"mem0/{_segment(str(record['id']))}"
    if "tags" not in record:
        record["tags"] = record.pop("categories", None)
    return record


def _string(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if not isinstance(value, str) or not value.strip():
        raise Malformed(f'"{key}" is missing or is not text', "Correct it.")
    return value


def _segment(name: str) -> str:
    return valid_name(name)[:_NAME_CHARS].strip(". ") or "-"


def _hash(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:8]
