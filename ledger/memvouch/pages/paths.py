"""Which file shows a page. Every name is safe on Windows, macOS and Linux."""

import re
import unicodedata
from hashlib import sha256
from pathlib import PurePosixPath

from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold
from memvouch_protocol.limits import MAX_FILE_NAME_BYTES

INDEX_MARK = "<!-- memvouch generates this page; edits to it are not kept. -->"
SHORTENED = "%-"  # no escape is spelled so, hence no other name holds it

_HASH_DIGITS = 24
_RESERVED = '<>:"|?*%\\ı'  # the dotless i and i differ as keys, but have the same capital
_INVISIBLE = ("Cc", "Cf", "Cs", "Zl", "Zp")  # macOS ignores some of these when it compares names
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.I)


def page_path(page_id: str) -> PurePosixPath:
    """The page's file, relative to the view. Two keys never share one, in any letter case."""
    folder, *names = page_id.split("/")
    *folders, stem = segments = [fold(folder), *names]
    if not all(segments):
        raise Malformed(f"{page_id[:80]!r} is not a page id.", "Write it as folder/name.")
    if segments == ["index"]:
        return PurePosixPath(f"{_escape('i')}ndex.md")
    parts = [_file_name(name, is_folder=True) for name in folders]
    return PurePosixPath(*parts, _file_name(stem, is_folder=False) + ".md")


def page_id_of(path: PurePosixPath) -> str:
    """The inverse of `page_path`, for a path in which no name was shortened."""
    from urllib.parse import unquote

    return unquote(re.sub(r"\.(md|markdown)\Z", "", str(path), flags=re.I))


def _file_name(name: str, *, is_folder: bool) -> str:
    unsafe = {short_name.start() for short_name in re.finditer(r"~[0-9]", name)}  # as in PROGRA~1
    if name[0] in ". " or _DEVICE.match(name):
        unsafe.add(0)
    if name[-1] in ". ":
        unsafe.add(len(name) - 1)
    if is_folder and name[-3:].lower() == ".md":  # it would be the file of another page
        unsafe.add(len(name) - 3)
    pieces = [
        _escape(char)
        if at in unsafe or char in _RESERVED or unicodedata.category(char) in _INVISIBLE
        else char
        for at, char in enumerate(name)
    ]
    whole = "".join(pieces)
    return whole if len(whole.encode()) <= MAX_FILE_NAME_BYTES else _shorten(pieces, name)


def _shorten(pieces: list[str], name: str) -> str:
    key = fold(f"/{name}/")  # the slashes keep the spaces at either end
    ending = SHORTENED + sha256(key.encode(errors="surrogatepass")).hexdigest()[:_HASH_DIGITS]
    start = ""
    for piece in pieces:
        if len((start + piece + ending).encode()) > MAX_FILE_NAME_BYTES:
            break
        start += piece
    return start + ending


def _escape(char: str) -> str:
    return "".join(f"%{byte:02X}" for byte in char.encode(errors="surrogatepass"))
