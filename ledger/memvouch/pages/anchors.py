"""The comment that names a section and holds its fields: `<!-- @id: name {"weight": 2.0} -->`."""

import re
from typing import Annotated, Any

import msgspec

from memvouch.pages.json_text import read_json, write_json
from memvouch.pages.slugs import valid_name
from memvouch_protocol.blobs import check_nesting
from memvouch_protocol.canonical import Record
from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_KEY_BYTES

_PLAIN_NAME = re.compile(r'[^\s"{<>]+')
_NAME = re.compile(r'"(?:[^"\\]|\\.)*+"|[^{]*')


class Fields(Record, frozen=True):
    title: str | None = None  # only where the heading cannot spell it
    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    weight: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    metadata: dict[str, Any] = {}  # noqa: RUF012 (msgspec makes a new one each time)
    split: bool = True  # false: the `##` headings up to the next anchor are this section's text


_DEFAULTS = msgspec.structs.asdict(Fields())


def write_anchor(name: str, fields: Fields) -> str:
    spelled = name if _PLAIN_NAME.fullmatch(name) else write_json(name)
    given = {k: v for k, v in msgspec.structs.asdict(fields).items() if v != _DEFAULTS[k]}
    return f"<!-- @id: {spelled} {write_json(given)} -->" if given else f"<!-- @id: {spelled} -->"


def read_anchor(line: str, number: int) -> tuple[str, Fields]:
    """The name and fields in an anchor, which is line `number` of its file."""
    inside = line.partition(":")[2].rstrip(" \t").removesuffix("-->").strip(" \t")
    spelled = match[0] if (match := _NAME.match(inside)) else ""
    rest = inside[len(spelled) :]
    try:
        name = read_json(spelled) if spelled.startswith('"') else spelled.strip()
        fields = msgspec.convert(read_json(rest), Fields) if rest else Fields()
        check_nesting(fields.metadata)
        if not name:
            raise Malformed("it has no name")
        if len(name) > MAX_KEY_BYTES:
            raise Malformed("its name is too long for an id")
    except (Malformed, msgspec.ValidationError) as error:
        raise Malformed(
            f"The anchor on line {number} cannot be read: {str(error)[:200].rstrip('.')}.",
            'Write it as <!-- @id: name --> or <!-- @id: name {"tags": ["a"]} -->.',
        ) from None
    return valid_name(name), fields
