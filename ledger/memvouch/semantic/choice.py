"""Turning semantic search on and off. The choice is one file in the home."""

import os
from functools import lru_cache
from pathlib import Path

import msgspec

from memvouch.handle import SEMANTIC_CHOICE, Handle
from memvouch.identity.home import Home
from memvouch.semantic.embedder import Embedder, ModelFailed, blaming, needing_the_extra
from memvouch.system.files import PRIVATE_FILE, PRIVATE_FOLDER, make_folder, replace_file, reporting
from memvouch_protocol.errors import NotFound
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_AGAIN = "Run `memvouch semantic on` again, or `memvouch semantic off`."


class Model(msgspec.Struct, frozen=True):
    name: str  # as the user gave it
    folder: str


class Choice(msgspec.Struct, frozen=True):
    model: Model
    floor: float
    reranker: Model | None = None


def turn_on(home: Home, model: str, reranker: str | None, floor: float | None) -> Choice:
    """Fetch the models unless they are folders, and try them. Only then is anything saved."""
    with needing_the_extra():
        from memvouch.semantic.fetching import folder_of
        from memvouch.semantic.models import CrossEncoder, Encoder

    first = Model(model, str(folder_of(model)))
    second = None if reranker is None else Model(reranker, str(folder_of(reranker)))
    with blaming(f"{model} as an embedding model", "Choose a sentence embedding model."):
        encoder = Encoder(Path(first.folder))
        measured = encoder.floor()
    if second:
        with blaming(f"{reranker} as a reranker", "Choose a cross-encoder that gives one score."):
            CrossEncoder(Path(second.folder)).scores("question", ["answer"])
    tried = Embedder(encoder.name, encoder.embed, measured if floor is None else floor)
    choice = Choice(first, tried.floor, second)
    with reporting("save the choice of model"):
        make_folder(home.folder, PRIVATE_FOLDER)
        written = msgspec.json.format(msgspec.json.encode(choice))
        replace_file(_file(home), [written, b"\n"], PRIVATE_FILE)
    return choice


def turn_off(home: Home) -> None:
    with reporting("turn semantic search off"):
        _file(home).unlink(missing_ok=True)


def chosen(home: Home) -> Choice | None:
    with blaming(str(_file(home)), _AGAIN):
        try:
            saved = read_bounded(_file(home), MAX_SMALL_FILE_BYTES)
        except NotFound:
            return None
        return msgspec.json.decode(saved.decode("utf-8-sig"), type=Choice)


def embedder_of(handle: Handle) -> Embedder:
    if handle.embedder is not None:
        return handle.embedder
    if (choice := chosen(handle.home)) is None:
        raise ModelFailed("Semantic search is off.", "Turn it on with: memvouch semantic on")
    return loaded(choice)


def loaded(choice: Choice) -> Embedder:
    return _loaded(choice, os.getpid())  # a runtime's locks may be held at a fork


@lru_cache(maxsize=1)
def _loaded(choice: Choice, process: int) -> Embedder:
    with needing_the_extra():
        from memvouch.semantic.models import CrossEncoder, Encoder

    with blaming(f"the model {choice.model.name}", _AGAIN):
        encoder = Encoder(Path(choice.model.folder))
        plain = Embedder(encoder.name, encoder.embed, choice.floor)
    if choice.reranker is None:
        return plain
    with blaming(f"the reranker {choice.reranker.name}", _AGAIN):
        return Embedder(
            plain.name, plain.embed, plain.floor, CrossEncoder(Path(choice.reranker.folder)).scores
        )


def _file(home: Home) -> Path:
    return home.folder / SEMANTIC_CHOICE
