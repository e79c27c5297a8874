"""The merge driver as git sees it: setting it up, and the three files that git hands it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from memvouch.git.blocks import write_block
from memvouch.git.checkouts import checkout_at
from memvouch.git.merge import MARKER_SIZE, merge_pages
from memvouch.git.program import complaint, run_git
from memvouch.location import Location
from memvouch.system.files import replace_file, reporting
from memvouch_protocol.errors import Malformed, NotFound, Unavailable
from memvouch_protocol.limits import MAX_MARKDOWN_FILE_BYTES, MIB

_NAME = "memvouch"


class Installed(Struct, frozen=True):
    attributes: str  # the file to commit
    driver: str  # the command in the repository's configuration, which no clone inherits


def install(location: Location, command: Sequence[str]) -> Installed:
    """Have git merge the ledger's pages by `command BASE OURS THEIRS --marker-size N`."""
    if checkout_at(location.folder) is None:
        raise NotFound(
            f"The ledger at {location.folder} is not in a git repository.",
            "Run `git init` in the project first.",
        )
    # Git expands each % and then hands the line to a shell.
    driver = shlex.join(command).replace("%", "%%") + " %O %A %B --marker-size %L"
    for key, value in {"driver": driver, "name": "memvouch pages, by section"}.items():
        setting = ("--local", "--replace-all", f"merge.{_NAME}.{key}", value)
        if (done := run_git(location.folder, "config", *setting)).returncode:
            raise Unavailable(
                f"Git did not take the setting: {complaint(done)}.",
                "Check that `git config --local --list` works in this repository.",
            )
    attributes = location.folder / ".gitattributes"
    write_block(attributes, [f"/{location.pages.name}/**/*.md merge={_NAME}"])
    return Installed(str(attributes), driver)


def merge_files(base: Path, ours: Path, theirs: Path, marker_size: int = MARKER_SIZE) -> list[str]:
    """Merge into `ours`. Returns the keys of the sections that clash, as `Merged` has them."""
    with reporting("merge the page"):
        merged = merge_pages(_read(base), _read(ours), _read(theirs), marker_size)
        replace_file(ours, [merged.page])
    return merged.clashes


def _read(file: Path) -> bytes:
    with file.open("rb") as opened:
        page = opened.read(MAX_MARKDOWN_FILE_BYTES + 1)
    if len(page) > MAX_MARKDOWN_FILE_BYTES:
        raise Malformed(
            f"The page is larger than {MAX_MARKDOWN_FILE_BYTES // MIB} MiB.",
            "Split it into several files.",
        )
    if b"\0" in page:
        raise Malformed("The page is not UTF-8 text.", "Save it as UTF-8 on both sides.")
    return page
