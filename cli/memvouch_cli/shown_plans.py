"""The plan that this user was last shown for a request, so that --apply does that or nothing."""

from contextlib import suppress
from hashlib import sha256

from memvouch.identity.home import Home
from memvouch.system import clock
from memvouch.system.files import PRIVATE_FOLDER, make_folder, replace_file
from memvouch_protocol.limits import PLAN_LIFETIME_MS


class ShownPlan:
    def __init__(self, ledger: str, request: object) -> None:
        name = sha256(ascii((ledger, request)).encode()).hexdigest()[:32]
        self._file = Home().folder / "plans" / name

    def note(self, plan: str) -> None:
        with suppress(OSError):  # a read-only home can still pass --plan
            make_folder(self._file.parent, PRIVATE_FOLDER)
            replace_file(self._file, [f"{clock.now()} {plan}".encode()])

    def recall(self) -> str | None:
        with suppress(OSError, ValueError):
            time, plan = self._file.read_text("ascii").split()
            if clock.now() - int(time) < PLAN_LIFETIME_MS:
                return plan
        return None

    def drop(self) -> None:
        with suppress(OSError):
            self._file.unlink()
