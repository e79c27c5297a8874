"""`erase`."""

from collections.abc import Iterator
from typing import Any

import click

from memvouch.results import Erasure
from memvouch_cli.call import Call, Reply
from memvouch_cli.declare import command
from memvouch_cli.lines import Line, counted, good, in_entry, named, wary
from memvouch_cli.spaces import privacy, space_options

apply_option = click.option("--apply", is_flag=True, help="Do it. This cannot be undone.")


@command("memvouch erase facts/home-address", "memvouch erase facts/home-address --apply")
@click.argument("id")
@apply_option
@space_options
def erase(call: Call, id: str, **options: Any) -> Reply:
    """Destroy the text of every version of a memory.

    Without --apply, this only says what would go. An agent erases in its own private space;
    anywhere else the operator signs. Receipts and audits still pass afterwards.
    """
    erasure = call.client.erase(id, **options)
    return Reply(erasure, _report(erasure))


def _report(erasure: Erasure) -> Iterator[Line]:
    memory = [named(erasure.id), privacy(erasure.owner)]
    versions = f"{counted(len(erasure.versions), 'version')} of "
    if not erasure.versions:
        yield ["Unchanged: ", *memory, " is already erased", in_entry(erasure.entry)]
    elif erasure.applied:
        yield [good("Erased "), versions, *memory, in_entry(erasure.entry)]
        yield f"To prove it: memvouch receipt {erasure.entry} -o FILE"
    else:
        yield ["This would erase ", versions, *memory, "."]
    if earlier := [other for other in erasure.ids if other != erasure.id]:
        yield f"That includes its text under another id: {', '.join(earlier)}"
    for copy in erasure.copies:
        yield [
            wary("The text stays in "),
            named(copy),
            ", its new id. Erase that too.",
        ]
    if erasure.versions:
        yield from closing_words(applied=erasure.applied)


def closing_words(*, applied: bool) -> Iterator[Line]:
    yield ""
    yield wary("Erasure cannot reach:")
    yield "  - git history"
    yield "  - a backup or an export, until it is refreshed"
    yield "  - receipts, and copies that others took or put in other memories"
    if not applied:
        yield ""
        yield "Nothing has changed. To go ahead, add --apply. It cannot be undone."
