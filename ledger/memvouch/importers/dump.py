"""Shared memory as the JSON lines that `import` reads."""

import os

import msgspec

from memvouch.handle import Handle
from memvouch.importers.jsonl import POSITION
from memvouch.memory.history import shown_id
from memvouch.memory.places import is_active, is_hidden
from memvouch.system.files import expand, reporting
from memvouch_protocol.blobs import Content
from memvouch_protocol.digest import digest_of
from memvouch_protocol.errors import Conflict, Malformed


class Dumped(msgspec.Struct, frozen=True):
    path: str
    memories: int
    digest: str  # of what the file holds
    withheld: list[str]


def dump(handle: Handle, out: str | os.PathLike[str]) -> Dumped:
    log, path = handle.log(), expand(out)
    if path.suffix.lower() != ".jsonl":
        raise Malformed("`import` knows a dump by its name.", "End the name in .jsonl.")
    blobs, withheld = [], []
    for held in filter(is_active, log.everything(b"/", log.size)):
        if not is_hidden(log, held) and (blob := log.blob_if_there(held)):
            blobs.append(blob)
        else:
            withheld.append(shown_id(log, held))
    blobs.sort(key=lambda blob: blob.key)
    with reporting("write the dump"):
        if path.exists():
            raise Conflict(f"{path} is already there.", "Give a new file.")
        with path.open("xb") as file:
            file.writelines(_line(blob.memory) for blob in blobs)
    return Dumped(str(path), len(blobs), digest_of(blobs).hex(), sorted(withheld))


def _line(memory: Content) -> bytes:
    record = msgspec.structs.asdict(memory)
    if (layout := record.pop("layout")) and "#" in memory.id:
        record[POSITION] = layout.position
    return msgspec.json.encode(record) + b"\n"
