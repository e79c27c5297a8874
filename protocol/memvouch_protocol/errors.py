"""The error families. Each class's `code` is what `--json` reports."""

from typing import ClassVar


class MemvouchError(Exception):
    """A refusal: `message` names the cause and `hint` the way out.

    `check` is the number that `specs/checks.md` gives the check that failed, and `entry` the
    index of the entry concerned, where there is one.
    """

    code: ClassVar[str]

    def __init__(
        self, message: str, hint: str = "", *, check: str | None = None, entry: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.check = check
        self.entry = entry


class Malformed(MemvouchError):
    """The input is not in the expected form, or is past a limit."""

    code = "malformed"


class NotFound(MemvouchError):
    """No such memory, entry, agent, key or ledger."""

    code = "not_found"


class Denied(MemvouchError):
    """This agent may not do that."""

    code = "denied"


class Conflict(MemvouchError):
    """The ledger is not in the state that the request assumed."""

    code = "conflict"


class Unsafe(MemvouchError):
    """The text must not be stored."""

    code = "unsafe"


class Untrusted(MemvouchError):
    """The data may be sound, but it is not from the ledger that was trusted."""

    code = "untrusted"


class Tampered(MemvouchError):
    """The data contradicts a signature, a hash, a pin or a rule."""

    code = "tampered"


class Unavailable(MemvouchError):
    """Something needed cannot be read or written now."""

    code = "unavailable"


class UpgradeNeeded(MemvouchError):
    """The data is in a format newer than this program."""

    code = "upgrade_needed"

    def __init__(
        self,
        message: str,
        hint: str = "Upgrade memvouch, then try again.",
        *,
        check: str | None = None,
        entry: int | None = None,
    ) -> None:
        super().__init__(message, hint, check=check, entry=entry)
