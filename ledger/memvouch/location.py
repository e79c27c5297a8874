"""Finding a ledger's folder or its server, and what is where inside it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from memvouch.git.checkouts import checkout_at
from memvouch.identity.home import Home
from memvouch.system.files import expand
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded
from memvouch_verifier.trust import parse_ledger_id

FOLDER_NAME = ".memvouch"
POINTER_FILE = "server.json"

_URL = re.compile(
    r"(?i:(https?://(?:[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?))((?:/[!$-.0-9:;=A-~]+)*)/?"
)


class Pointer(msgspec.Struct, frozen=True):
    """The committed file that says which server has a project's ledger."""

    url: str
    ledger: str


class Server(NamedTuple):
    url: str
    trust: str | None  # the ledger's id, if it was given
    token: str | None


class Location:
    """With a `server`, the log here is a mirror of the one there."""

    def __init__(self, folder: str | os.PathLike[str], server: Server | None = None) -> None:
        self.server = server
        given = Path(os.path.abspath(expand(folder)))  # noqa: PTH100 (resolve would follow a link)
        self.folder = expand(folder).resolve()
        # What is pinned. Were it where a link leads, a link to an older copy would meet no pin.
        self.named = given.parent.resolve() / given.name
        self.log = self.folder / ("mirror" if server else "log")  # the truth
        self.views = self.folder / "views"  # derived: the index, and what each file shows
        self.pages = self.folder / "memory"  # derived: the Markdown files


def is_url(given: object) -> bool:
    return isinstance(given, str) and re.match(r"\s*https?://", given, re.IGNORECASE) is not None


def checked_url(typed: str) -> str:
    found = _URL.fullmatch(typed.strip())
    if found is None or int(found[2] or 0) > 65535 or not found[1].isascii() or ".." in found[1]:
        raise Malformed(
            f"{typed.rpartition('@')[2][:80]!r} is not a server's URL.",
            "Write it as https://host:port, with no password and no query.",
        )
    return found[1].lower() + found[3]


def server_at(typed: str, trust: str | None, token: str | None) -> Server:
    """The token in the environment goes to a URL that the user gave, never to a pointer's."""
    return Server(checked_url(typed), trust, token or os.environ.get("MEMVOUCH_TOKEN"))


def read_pointer(folder: Path) -> Pointer | None:
    file = folder / POINTER_FILE
    if not file.is_file():
        return None
    try:
        text = read_bounded(file, MAX_SMALL_FILE_BYTES).decode("utf-8-sig")
        pointer = msgspec.json.decode(text, type=Pointer)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        hint = 'It should hold {"url": "https://...", "ledger": "the id"}, in UTF-8.'
        raise Malformed(f"{file} is not a pointer to a server: {error}.", hint) from None
    return Pointer(checked_url(pointer.url), parse_ledger_id(pointer.ledger))


def locate(
    given: str | os.PathLike[str] | None,
    home: Home,
    trust: str | None = None,
    token: str | None = None,
) -> Location:
    """The ledger given, else the nearest one upwards from here, else the user's own."""
    given = given or os.environ.get("MEMVOUCH_LEDGER")
    trust = trust and parse_ledger_id(trust)
    if is_url(given):
        server = server_at(str(given), trust, token)
        return Location(home.mirror(server.url), server)
    if given:
        project = _shared(expand(given) / FOLDER_NAME)
        location = Location(project if project.is_dir() else _shared(expand(given)))
    else:
        here = Path.cwd()
        nearby = (_shared(folder / FOLDER_NAME) for folder in (here, *here.parents))
        nearest = next((folder for folder in nearby if folder.is_dir()), None)
        location = Location(nearest or home.own_ledger)
        if nearest is None and not location.folder.is_dir():
            raise NotFound(
                "There is no ledger in this folder or above it, and you have none of your own.",
                "Run `memvouch init` for this project, or `memvouch init --user` for yourself.",
            )
    if not location.log.is_dir() and (pointer := read_pointer(location.folder)):
        return Location(location.named, Server(pointer.url, trust or pointer.ledger, token))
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
    if is_url(given):
        raise Malformed(
            "This needs a folder, and was given a URL.", "Run it on the server's machine."
        )
    location = Location(_shared(expand(given)))
    folder = location.folder
    is_ours = location.log.exists() or (folder / POINTER_FILE).exists()
    if folder.name == FOLDER_NAME or is_ours or not any(folder.glob("*")):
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
