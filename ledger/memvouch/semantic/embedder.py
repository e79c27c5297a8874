"""What semantic search needs of a model, whether it is a local one or the user's own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from memvouch_protocol.errors import Malformed, Unavailable

USUAL_FLOOR = 0.3


class Embedder(Struct, frozen=True):
    """An embedding model, for `memvouch.open(embedder=...)`. It is given private text too."""

    name: str  # vectors that were made under another name are made again
    embed: Callable[[list[str]], Any]  # one vector for each text, as lists or as an array
    floor: float = USUAL_FLOOR  # the cosine that a text must exceed to count as related
    rerank: Callable[[str, list[str]], Any] | None = None  # a score for each; higher is better

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isprintable() and self.name):
            raise Malformed("An embedder needs a name.", "Give one that changes with the model.")
        if not callable(self.embed) or not (self.rerank is None or callable(self.rerank)):
            raise Malformed("An embedder's embed and rerank must be functions.")
        if not (isinstance(self.floor, int | float) and 0 <= self.floor < 1):
            raise Malformed("The floor is a cosine: it must be at least 0 and less than 1.")


def require_embedder(given: object) -> None:
    if not isinstance(given, Embedder):
        raise Malformed(
            "That is not an embedder.", "Wrap the function: memvouch.Embedder(name, function)"
        )


class ModelFailed(Unavailable):
    """The model is missing or does not work. A recall goes on without it."""


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ModelFailed(
            f"Semantic search needs {error.name or 'a package'}, which cannot be imported.",
            "Install it with: pip install 'memvouch[semantic]'",
        ) from None


@contextmanager
def blaming(model: str, hint: str = "") -> Iterator[None]:
    """Neither a runtime's errors nor those of a user's function have a common class."""
    try:
        yield
    except ModelFailed:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        raise ModelFailed(f"Cannot use {model}: {cause}.", hint) from error
