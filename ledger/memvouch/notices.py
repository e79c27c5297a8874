"""Things that a caller should hear of, though what it asked for succeeded."""

import warnings


class Notice(UserWarning):
    """The category of every warning that memvouch gives."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)
