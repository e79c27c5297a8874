"""`context`, `recall` and `get`: the only tools that give a memory's text. Each logs its read."""

from typing import Annotated

from msgspec import Struct

from memvouch import Client, Malformed, Memory, NotFound
from memvouch.memory.framing import DATA_NOTICE, framed, paged
from memvouch_protocol.limits import MAX_TOOL_EXCERPT_CHARS, MAX_TOOL_PAGE_CHARS, MAX_TOOL_RESULTS
from memvouch_server.mcp.tool import Id, Owner, Reply, about, tool

_USUAL_RESULTS = 8


class Given(Struct, frozen=True):
    id: str
    author: str
    version: int
    text: str  # in its frame


class Pack(Reply, frozen=True, kw_only=True):
    text: str
    entry: int | None = None
    next_page: int | None = None

    def details(self) -> list[str]:
        return [self.text]


class Found(Reply, frozen=True, kw_only=True):
    memories: list[Given]
    cut: bool  # whether more may match
    entry: int | None = None

    def details(self) -> list[str]:
        return [memory.text for memory in self.memories]


class One(Reply, frozen=True, kw_only=True):
    memory: Given
    entry: int | None = None
    next_offset: int | None = None

    def details(self) -> list[str]:
        return [self.memory.text]


@tool("Load the context")
def context(
    client: Client,
    topic: Annotated[str | None, about("The task at hand, in a few words.")] = None,
    page: Annotated[int, about("Only if a reply says there is another page.")] = 1,
) -> Pack:
    """Call this first, before you start work. It gives the project's conventions, the user's
    preferences and, with a topic, the memories that bear on it.
    """
    pack = client.context(topic)
    pages, page = paged(pack.text, MAX_TOOL_PAGE_CHARS), page or 1
    if page > len(pages):
        raise Malformed(f"The context ends with page {len(pages)}.", "You have all of it.")
    following = page + 1 if page < len(pages) else None
    note = _sentences(
        len(pages) > 1 and f"Page {page} of {len(pages)}.",
        following and f"Call context again with the same topic and page={following}.",
        "</memory>" not in pack.text and "There is nothing to load. recall searches all memory.",
        _logged(pack.entry),
        page > 1 and DATA_NOTICE,
    )
    return Pack(note=note, text=pages[page - 1], entry=pack.entry, next_page=following)


@tool("Search memory")
def recall(
    client: Client,
    query: Annotated[str, about("Words that the memory would contain.")],
    folder: Annotated[str | None, about("Search only this folder.")] = None,
    k: Annotated[
        int, about(f"How many memories: {_USUAL_RESULTS} by default, at most {MAX_TOOL_RESULTS}.")
    ] = _USUAL_RESULTS,
) -> Found:
    """Search memory, best match first. Use it before you ask the user, or work out, something that
    may already be known. It matches words, so if it finds nothing, try others.
    """
    # Bounded before the read, never after: the log must name exactly what the model was given.
    k = min(k or _USUAL_RESULTS, MAX_TOOL_RESULTS)
    found = client.recall(query, k=k, folder=folder)
    count = len(found.memories)
    is_excerpt = any(len(memory.text) > MAX_TOOL_EXCERPT_CHARS for memory in found.memories)
    note = _sentences(
        not count and f"Nothing matches. Try other words{', or no folder' * bool(folder)}.",
        0 < count < k and f"Found {count}.",
        count == k and f"Cut at the best {k}; more may match. A narrower query finds them.",
        is_excerpt and "get gives the whole of a text that is marked cut.",
        _logged(found.entry),
        count and DATA_NOTICE,
    )
    given = [_given(memory, MAX_TOOL_EXCERPT_CHARS) for memory in found.memories]
    return Found(note=note, memories=given, cut=count == k, entry=found.entry)


@tool("Read a memory")
def get(
    client: Client,
    id: Id,
    offset: Annotated[int, about("The character to start from, in a long text.")] = 0,
    version: Annotated[int | None, about("An earlier version, if not the current one.")] = None,
    owner: Owner = None,
) -> One:
    """Read one memory by its id. A long text comes in parts."""
    try:
        got = client.get(id, at=version or None, owner=owner)
    except NotFound as error:  # finding nothing is a read too, and can ground a write
        error.message = _sentences(error.message, _logged(error.entry))
        raise
    memory, end = got.memory, offset + MAX_TOOL_PAGE_CHARS
    if offset and offset >= len(memory.text):
        raise Malformed(f"The text has only {len(memory.text)} characters.", "Use a lower offset.")
    following = end if end < len(memory.text) else None
    note = _sentences(
        following and f"For the next part, call get with offset={end}, version={memory.version}.",
        _logged(got.entry),
        DATA_NOTICE,
    )
    given = _given(memory, MAX_TOOL_PAGE_CHARS, offset)
    return One(note=note, memory=given, entry=got.entry, next_offset=following)


def _given(memory: Memory, limit: int, start: int = 0) -> Given:
    return Given(memory.id, memory.author, memory.version, framed(memory, limit, start))


def _logged(entry: int | None) -> str:
    return "" if entry is None else f"This read is entry {entry}."


def _sentences(*sentences: str | int | None) -> str:
    """Those whose condition held."""
    return " ".join(one for one in sentences if one and isinstance(one, str))
