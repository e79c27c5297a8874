"""Declaring a tool.

    @tool("Forget a memory", effect="removes")
    def forget(client: Client, id: Annotated[str, about("Its id.")]) -> Outcome:
        '''Take a memory out of use.'''

The docstring is what the model reads. The tool then needs a place in `server.PROFILES`.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

import msgspec
from mcp import types

from memvouch.memory.framing import defused
from memvouch_server.mcp.schemas import schema_of


class Reply(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A tool's result. Some hosts give the model only its fields, and others only its text, so
    each must say everything.
    """

    note: str  # what happened, and what to do next

    def details(self) -> list[str]:
        """What follows the note in the text."""
        fields = msgspec.to_builtins(self)
        del fields["note"]
        return [defused(msgspec.json.encode(fields).decode())]


class Tool(NamedTuple):
    listed: types.Tool
    function: Callable[..., Reply]


def about(description: str) -> msgspec.Meta:
    return msgspec.Meta(description=description)


Id = Annotated[str, about("The memory's id.")]
Owner = Annotated[str | None, about("For a memory marked private-to: that name.")]


def tool(
    title: str, *, effect: Literal["reads", "writes", "removes"] = "reads"
) -> Callable[[Callable[..., Reply]], Tool]:
    """Make a tool of a function, under its name less any closing underscore."""

    def declare(function: Callable[..., Reply]) -> Tool:
        hints = get_type_hints(function, include_extras=True)
        _, *parameters = inspect.signature(function).parameters.values()
        fields: list[Any] = [
            (one.name, hints[one.name], *([] if one.default is one.empty else [None]))
            for one in parameters
        ]
        listed = types.Tool(
            name=function.__name__.rstrip("_"),
            title=title,
            description=" ".join(str(function.__doc__).split()),
            input_schema=schema_of(msgspec.defstruct("Arguments", fields)),
            output_schema=schema_of(hints["return"]),
            # A read is logged, but changes no memory.
            annotations=types.ToolAnnotations(
                read_only_hint=effect == "reads",
                destructive_hint=effect == "removes",
                idempotent_hint=effect != "writes",
                open_world_hint=False,
            ),
        )
        return Tool(listed, function)

    return declare
