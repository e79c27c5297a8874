"""Files and folders to memories. What cannot be taken is listed, and the rest goes on."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from memvouch.importers.found import NOT_A_NOTE, Found, Refused, empty, not_utf8
from memvouch.importers.jsonl import read_document, read_jsonl
from memvouch.importers.typed import is_profile, typed_note
from memvouch.importers.walk import shown, unreadable, walk
from memvouch.pages.parse import decode_page, page_id_at, parse_page
from memvouch.pages.paths import INDEX_MARK
from memvouch.pages.slugs import valid_name
from memvouch.system.files import expand
from memvouch_protocol.errors import MemvouchError, NotFound, Unavailable
from memvouch_protocol.ids import FOLDER, fold
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES
from memvouch_verifier.files import open_regular, read_bounded

_INDEX = PurePosixPath("index.md")


def read_paths(
    paths: Sequence[Path], *, into: str | None, known_folders: Collection[str], default_folder: str
) -> Iterator[Found | Refused]:
    """Each Markdown file and each JSON line under these paths. Ids and sizes are not checked."""
    roots = [_existing(path) for path in paths]  # not in the generator, so that it raises at once
    reader = _Reader((into or "").strip().rstrip("/") or None, known_folders, default_folder)
    return (result for root in roots for result in reader.read(root))


def _existing(path: Path) -> Path:
    expanded = expand(path)
    try:
        expanded.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise NotFound(f"There is no file or folder {shown(path)}.", "Check the path.") from None
    except OSError as error:
        raise Unavailable(f"Cannot read {shown(path)}: {error.strerror}.") from None
    return expanded


class _Reader:
    def __init__(self, into: str | None, known_folders: Collection[str], default_folder: str):
        self._into = into
        self._known_folders = known_folders
        self._default_folder = default_folder
        self._files: set[Path] = set()
        self._pages: dict[str, str] = {}  # the origin of each page so far, by key

    def read(self, root: Path) -> Iterator[Found | Refused]:
        if not root.is_dir():
            name = PurePosixPath(root.name)
            yield from self._file(root, lambda _: self._page_id(name, self._default_folder))
            return
        is_view = _is_view(root)
        folder = _valid_folder(root.resolve().name) or self._default_folder
        for path in walk(root):
            if isinstance(path, Refused):
                yield path
                continue
            relative = PurePosixPath(*path.relative_to(root).parts)
            if not is_view:
                yield from self._file(path, lambda _: self._page_id(relative, folder))  # noqa: B023
            elif relative != _INDEX and not path.name.startswith("."):
                yield from self._file(path, lambda data: self._view_id(relative, data))  # noqa: B023

    def _file(self, path: Path, page_id: Callable[[bytes], str]) -> Iterator[Found | Refused]:
        place = path.parent.resolve() / path.name
        if place in self._files:
            return
        self._files.add(place)
        try:
            if path.suffix.lower() == ".jsonl":
                yield from read_jsonl(path, shown(path), self._into)
            elif path.suffix.lower() == ".json":
                yield from read_document(path, shown(path), self._into)
            elif path.suffix.lower() in (".md", ".markdown"):
                yield self._markdown(path, page_id)
            else:
                yield Refused(shown(path), NOT_A_NOTE)
        except MemvouchError as error:
            yield Refused(shown(path), error.message.replace(str(path), shown(path)), error.hint)
        except OSError as error:
            yield unreadable(path, error)

    def _markdown(self, path: Path, page_id: Callable[[bytes], str]) -> Found | Refused:
        origin = shown(path)
        data = read_bounded(path, MAX_MARKDOWN_FILE_BYTES)
        if (text := decode_page(data)) is None:
            return not_utf8(origin)
        page = page_id(data)
        memories = parse_page(text, page)
        if not memories:
            return empty(origin)
        page, memories, private = typed_note(text, page, memories, self._into)
        earlier = self._pages.setdefault(fold(f"{page}#"), origin)
        if earlier != origin:
            cause = f"{earlier} has the same id, {page}"
            return Refused(origin, cause, "Rename one of them, or import it into another folder.")
        return Found(origin, memories, whole_page=True, private=private or is_profile(path))

    def _page_id(self, relative: PurePosixPath, folder: str) -> str:
        names = [_segment(name) for name in (*relative.parent.parts, relative.stem)]
        if self._into:
            return "/".join([self._into, *names])
        if fold(names[0]) in self._known_folders:
            return "/".join([fold(names[0]), *names[1:]])
        return "/".join([folder, *names])

    def _view_id(self, relative: PurePosixPath, data: bytes) -> str:
        page = page_id_at(relative, data)
        return f"{self._into}/{page}" if self._into else page


def _is_view(folder: Path) -> bool:
    try:
        with open_regular(folder / _INDEX) as file:
            first_line = file.readline(2 * len(INDEX_MARK))
    except (MemvouchError, OSError):
        return False  # the walk reports an index page that cannot be read
    return first_line.decode("utf-8-sig", "replace").strip() == INDEX_MARK


def _segment(name: str) -> str:
    segment = valid_name(name).strip()
    return "-" if segment in ("", ".", "..") else segment


def _valid_folder(name: str) -> str:
    """The nearest folder name, which is empty if the name has no Latin letter or digit."""
    letters = unicodedata.normalize("NFKD", fold(name))
    unaccented = "".join(char for char in letters if not unicodedata.combining(char))
    match = re.match(FOLDER, re.sub(r"[^a-z0-9_-]+", "-", unaccented).strip("-"))
    return match[0] if match else ""
