"""Finding a ledger's folder, and what is where inside it."""

import os
from pathlib import Path

from memvouch.git.checkouts import checkout_at
from memvouch.identity.home import Home
from memvouch.system.files import expand
from memvouch_protocol.errors import NotFound

FOLDER_NAME = ".memvouch"


class Location:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        given = Path(os.path.abspath(expand(folder)))  # noqa: PTH100 (resolve would follow a link)
        self.folder = expand(folder).resolve()
        # What is pinned. Were it where a link leads, a link to an older copy would meet no pin.
        self.named = given.parent.resolve() / given.name
        self.log = self.folder / "log"  # the truth
        self.views = self.folder / "views"  # derived: the index, and what each file shows
        self.pages = self.folder / "memory"  # derived: the Markdown files


def locate(given: str | os.PathLike[str] | None, home: Home) -> Location:
    """The ledger given, else the nearest one upwards from here, else the user's own."""
    given = given or os.environ.get("MEMVOUCH_LEDGER")
    if given:
        project = _shared(expand(given) / FOLDER_NAME)
        location = Location(project if project.is_dir() else _shared(expand(given)))
    else:
        here = Path.cwd()
        nearby = (_shared(folder / FOLDER_NAME) for folder in (here, *here.parents))
        nearest = next((folder for folder in nearby if folder.is_dir()), None)
        location = Location(nearest or home.own_ledger)
        if nearest is None and not location.log.is_dir():
            raise NotFound(
                "There is no ledger in this folder or above it, and you have none of your own.",
                "Run `memvouch init` for this project, or `memvouch init --user` for yourself.",
            )
    if not location.log.is_dir():
        if location.pages.is_dir():
            raise NotFound(
                f"There is no ledger at {location.folder}, only Markdown files, as in a new clone.",
                f"Run `memvouch init` in {location.folder.parent} to make your own from them.",
            )
        raise NotFound(
            f"There is no ledger at {location.folder}.", "Check the path, or run `memvouch init`."
        )
    return location


def place_for(given: str | os.PathLike[str] | None) -> Location:
    """Where a new ledger goes. A folder that holds other things stands for the project."""
    given = given or os.environ.get("MEMVOUCH_LEDGER") or FOLDER_NAME
    location = Location(_shared(expand(given)))
    folder = location.folder
    if folder.name == FOLDER_NAME or location.log.exists() or not any(folder.glob("*")):
        return location
    return Location(_shared(expand(given) / FOLDER_NAME))


def _shared(folder: Path) -> Path:
    """A worktree's `.memvouch` stands for the main checkout's, unless it has a log of its own."""
    if folder.name != FOLDER_NAME or os.path.isdir(folder / "log"):  # noqa: PTH112 (never raises)
        return folder
    project = Path(os.path.realpath(folder.parent))
    checkout = checkout_at(project)
    if checkout is None or (main := checkout.main()) == checkout.top:
        return folder
    return main / project.relative_to(checkout.top) / FOLDER_NAME
