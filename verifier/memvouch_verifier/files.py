"""Reading files that a stranger made."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from memvouch_protocol.errors import Malformed, NotFound, Unavailable


def open_regular(path: os.PathLike[str]) -> BinaryIO:
    """Open a plain file. A pipe or a device is refused, since reading one may never end."""
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise Malformed(f"{path} is not a plain file.", "Give the path of a file.")
        return Path(path).open("rb")
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"There is no file {path}.", "Check the path.") from None
    except OSError as error:
        raise Unavailable(f"Cannot read {path}: {error.strerror}.") from None


def read_bounded(path: os.PathLike[str], limit: int) -> bytes:
    with open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit:
            raise Malformed(
                f"{path} holds {size:,} bytes, and the limit is {limit:,}.",
                "Check that it is the right file.",
            )
        return file.read(size)
