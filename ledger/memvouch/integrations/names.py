"""Any string as one segment of an id, and back.

Ids ignore letter case and Unicode composition, and forbid some characters. So a segment has `%xx`
for each character that would be lost, and then, if there are capitals, `~` and a hexadecimal mask
of where they are: `Ann` is `Ann~1`. Ordinary names stay as they are, for people and the scanner.
"""

import re
from urllib.parse import unquote

from memvouch_protocol.ids import fold

_RESERVED = re.compile(r"[%~/#\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")


def to_segment(name: str) -> str:
    text = _RESERVED.sub(lambda found: _escaped(found[0]), name)
    text = _BEYOND_ASCII.sub(lambda found: _uncased(found[0]), text)
    if _folded(text) != text.encode().lower().decode():  # it would lose more than ASCII capitals
        text = _BEYOND_ASCII.sub(lambda found: _escaped(found[0]), text)
    mask = "".join("1" if "A" <= character <= "Z" else "0" for character in reversed(text))
    if "1" in mask or text in ("", ".", "..") or text != text.strip():
        return f"{text}~{int(mask or '0', 2):x}"
    return text


def from_segment(segment: str) -> str | None:
    """None if no name has this segment, as may be so in an id that something else chose."""
    key = _folded(segment)
    text, _, mask = key.partition("~")
    try:
        capitals = int(mask or "0", 16)
        text = "".join(c.upper() if capitals >> at & 1 else c for at, c in enumerate(text))
        name = unquote(text, errors="surrogatepass")
    except ValueError:
        return None
    return name if _folded(to_segment(name)) == key else None


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02x}" for byte in character.encode(errors="surrogatepass"))


def _uncased(character: str) -> str:
    return character if character.casefold() == character else _escaped(character)


def _folded(segment: str) -> str:
    return fold(f"/{segment}/")[1:-1]  # within an id, space at a segment's ends is kept
