"""The files under a folder, in an order that is the same on every system."""

from collections.abc import Iterator
from pathlib import Path

from memvouch.importers.found import Refused


def walk(root: Path) -> Iterator[Path | Refused]:
    """Everything but folders, leaving out hidden sub-folders.

    A link is followed only to a file under the root: a cloned repository must not be able to
    bring the files of whoever imports it into shared memory.
    """
    real_root = root.resolve()
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            is_link = path is not root and path.is_symlink()
            if not path.is_dir():
                if is_link and not path.exists():
                    yield Refused(shown(path), "a link that leads nowhere")
                elif is_link and not path.resolve().is_relative_to(real_root):
                    yield Refused(shown(path), "a link out of the folder", _BY_ITSELF)
                else:
                    yield path
            elif path is not root and path.name.startswith("."):
                continue
            elif is_link:
                yield Refused(shown(path), "a link to a folder", _BY_ITSELF)
            else:
                pending += sorted(path.iterdir(), key=lambda child: child.name, reverse=True)
        except OSError as error:
            yield unreadable(path, error)


_BY_ITSELF = "To import what it leads to, give its path."


def shown(path: Path) -> str:
    """A path as text that can be printed and stored, even if its bytes are not UTF-8."""
    return str(path).encode(errors="backslashreplace").decode()


def unreadable(path: Path, error: OSError) -> Refused:
    return Refused(shown(path), f"cannot be read: {error.strerror}")
