"""What a reader makes of a file, or of one line of it. An origin is `path` or `path:line`."""

import msgspec

from memvouch_protocol.blobs import Content


class Found(msgspec.Struct, frozen=True):
    origin: str
    memories: list[Content]
    whole_page: bool  # true for a Markdown file: these are all the memories of one page
    private: bool = False  # the source says so, whatever folder it goes to


NOT_A_NOTE = "not Markdown or JSON lines"


class Refused(msgspec.Struct, frozen=True):
    origin: str
    cause: str
    hint: str = ""


def not_utf8(origin: str) -> Refused:
    return Refused(origin, "not UTF-8 text", "Save the file as UTF-8.")


def empty(origin: str) -> Refused:
    return Refused(origin, "the file is empty")
