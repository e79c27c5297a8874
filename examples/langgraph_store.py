"""Two LangGraph agents share a store, and the ledger shows what one learned from the other.

It needs `memvouch[langgraph]` and `langgraph`, but no model: `python examples/langgraph_store.py`.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

import memvouch
from memvouch.integrations.langgraph import MemvouchStore


class State(TypedDict):
    user: str
    message: str


def listen(state: State, *, store: BaseStore) -> None:
    store.put(("users", state["user"]), "diet", {"said": state["message"]})


def book(state: State, *, store: BaseStore) -> dict[str, str]:
    notes = store.search(("users", state["user"]), query=state["message"])
    booking = {"for": state["user"], "notes": [note.value["said"] for note in notes]}
    store.put(("bookings",), "friday", booking)
    return {"message": f"Booked, noting: {' '.join(booking['notes'])}"}


def main(place: Path) -> None:
    ledger, home = place / "ledger", place / "home"
    memvouch.init(ledger, home=home, no_passphrase=True)
    with memvouch.open(ledger, home=home) as memory:
        for agent, node, message in [
            ("support", listen, "No peanuts in my dinner, please."),
            ("concierge", book, "Book a dinner for Friday."),
        ]:
            memory.agents.add(agent)
            with memvouch.open(ledger, home=home, agent=agent) as own:
                builder = StateGraph(State).add_node(agent, node).add_edge(START, agent)
                graph = builder.compile(store=MemvouchStore(own))
                state = graph.invoke({"user": "ann", "message": message})
        print(state["message"])

        why = memory.why("langgraph/bookings/friday")
        for source in why.memories:
            print(f"The booking by {why.roots[0].author} rests on {source.id}, by {source.author}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
