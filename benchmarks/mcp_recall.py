"""A `recall` over MCP on standard streams, against a tool that does nothing.

If BASIC_MEMORY names the `basic-memory` program, also against its search of the same memories.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random

import mcp
from anyio.from_thread import start_blocking_portal

import corpus
from harness import AtMost, Row, compare, scaled, timed

BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare", log_level="ERROR")
@server.tool()
def nothing(query: str) -> str:
    return ""
server.run()
"""
# No telemetry, update check or download of a model.
PEER_SETTINGS = {
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_LOGFIRE_ENABLED": "false",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_SHOW_SERVER_BANNER": "false",
    "HF_HUB_OFFLINE": "1",
}
WARM_UP = 10

Side = Callable[[int], float]


def measure(folder: Path, scale: float) -> Iterator[Row]:
    memories, rounds = scaled(1000, scale), scaled(300, scale)
    ledger = corpus.new_ledger(folder, memories)

    def question(number: int) -> str:
        """Three words of one memory: the peer finds only what has them all."""
        return " ".join(Random(number).sample(corpus.text(number % memories)[:-1].split(), 3))

    with start_blocking_portal() as portal, ExitStack() as servers:

        def side(command: list[str], tool: str, env: dict[str, str], **fixed: object) -> Side:
            program = mcp.StdioServerParameters(command=command[0], args=command[1:], env=env)
            client = servers.enter_context(portal.wrap_async_context_manager(mcp.Client(program)))

            def ask(number: int) -> None:
                result = portal.call(client.call_tool, tool, {"query": question(number), **fixed})
                wanted = "" if tool == "nothing" else f"note-{number % memories}"
                assert not result.is_error and wanted in result.content[0].text, result

            for number in range(WARM_UP):
                ask(rounds + number)
            return lambda number: timed(ask, number)

        command = [sys.executable, "-m", "memvouch_cli", "mcp", "--ledger", str(ledger)]
        recall = side(command, "recall", dict(os.environ), k=10)
        nothing = side([sys.executable, "-c", BARE_SERVER], "nothing", {})
        work = f"`recall` over stdio MCP, {memories:,} memories"
        yield Row(work, compare(recall, nothing, rounds))

        if peer := os.environ.get("BASIC_MEMORY"):
            settings = _fill_peer(peer, folder / "peer", memories)
            search = side([peer, "mcp"], "search_notes", settings, page_size=10, search_type="text")
            times = compare(recall, search, rounds)
            yield Row("the same, against the text search of `basic-memory`", times, AtMost(1))


def _fill_peer(program: str, folder: Path, memories: int) -> dict[str, str]:
    """Write and index a note for each memory, and give the variables that select them."""
    notes = folder / "notes"
    notes.mkdir(parents=True)
    for number in range(memories):
        (notes / f"note-{number}.md").write_text(corpus.text(number) + "\n", encoding="utf-8")
    places = {"BASIC_MEMORY_HOME": str(notes), "BASIC_MEMORY_CONFIG_DIR": str(folder / "config")}
    settings = PEER_SETTINGS | places
    command = [program, "reindex", "--search"]  # and no embeddings
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return settings
