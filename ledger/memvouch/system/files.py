"""Files that are either whole or absent, even after a power cut."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memvouch_protocol.errors import Unavailable

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
BINARY = getattr(os, "O_BINARY", 0)
TEMPORARY_SUFFIX = ".unfinished"


@contextmanager
def reporting(doing: str) -> Iterator[None]:
    """Turn the operating system's failure into an error that says what was being done."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise Unavailable(
            f"Cannot {doing}: {error.strerror or error}{where}.",
            "Check the path, its permissions and the free space on its disk.",
        ) from None


def expand(path: str | os.PathLike[str]) -> Path:
    """With `~` as the user's folder. A name such as `~draft`, which is no user's, stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for such a name)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """Create a folder, and any above it, so that they survive a crash."""
    if not folder.is_dir():
        make_folder(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # which cannot open a folder, and journals its names
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace_file(path: Path, chunks: Iterable[bytes], mode: int = 0o666) -> None:
    with _staged(path, chunks, mode) as staged:
        staged.replace(path)


def create_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Raises FileExistsError rather than overwrite."""
    with _staged(path, [data], mode) as staged:
        path.hardlink_to(staged)


@contextmanager
def _staged(path: Path, chunks: Iterable[bytes], mode: int) -> Iterator[Path]:
    staged = path.with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(descriptor)
        yield staged
    finally:
        staged.unlink(missing_ok=True)
    sync_folder(path.parent)
