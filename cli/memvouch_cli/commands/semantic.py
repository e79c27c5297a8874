"""`semantic`."""

from typing import TYPE_CHECKING

import click

from memvouch.identity.home import Home
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import Group, command
from memvouch_cli.lines import Line, faint, fields, good, strong

if TYPE_CHECKING:
    from memvouch.semantic.choice import Choice

semantic = Group("semantic", "Search by meaning as well as by words, with a local model.")


@command("memvouch semantic on", "memvouch semantic on ~/models/minilm", within=semantic)
@click.argument("model", required=False)
@click.option("--rerank", metavar="MODEL", help="Reorder the best matches with this cross-encoder.")
@click.option("--floor", type=float, metavar="COSINE", help="How near a memory must be to match.")
def on(call: Call, model: str | None, rerank: str | None, floor: float | None) -> Reply:
    """Turn it on, for all of your ledgers.

    MODEL is a folder, or the name of an ONNX model on Hugging Face, which is downloaded now.
    """
    from memvouch.semantic.choice import DEFAULT_MODEL, turn_on

    choice = turn_on(Home(), DEFAULT_MODEL if model is None else model, rerank, floor)
    advice = faint("For a large ledger, make the vectors now: memvouch semantic index")
    return _described(choice, advice)


@command("memvouch semantic off", within=semantic)
def off(call: Call) -> Reply:
    """Go back to searching by words alone."""
    from memvouch.semantic.choice import turn_off

    turn_off(Home())
    return _described(None)


@command("memvouch semantic status", within=semantic)
def status(call: Call) -> Reply:
    """Show the models in use, and check that they load."""
    from memvouch.semantic.choice import chosen, loaded

    if choice := chosen(Home()):
        loaded(choice)
    return _described(choice)


@command("memvouch semantic index", within=semantic)
def index(call: Call) -> Reply:
    """Make now the vectors that recalls would make bit by bit."""
    from memvouch.semantic.fusion import embed_all

    with call.terminal.progress("Embedding") as progress:
        count = embed_all(call.client._handle, progress)
    return Reply({"embedded": count}, [[good("The vectors are up to date"), f": {count:,} new."]])


def _described(choice: "Choice | None", *more: Line) -> Reply:
    if choice is None:
        return Reply({"on": False}, ["Semantic search is off."])
    reranker = choice.reranker.name if choice.reranker else None
    shown = fields(
        {"model": strong(choice.model.name), "reranker": reranker or "", "floor": str(choice.floor)}
    )
    return Reply(
        {"on": True, "model": choice.model.name, "reranker": reranker, "floor": choice.floor},
        [good("Semantic search is on."), *shown, *more],
    )
