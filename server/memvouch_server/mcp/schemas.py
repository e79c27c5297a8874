"""JSON schemas that every host accepts, and arguments as hosts really send them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect

from memvouch import Malformed

Schema = dict[str, Any]

_SCALARS = {inspect.StrType: "string", inspect.IntType: "integer", inspect.BoolType: "boolean"}
_SPOKEN = {"string": "a string", "integer": "a whole number", "boolean": "true or false"}
_TYPES = {"string": str, "integer": int, "boolean": bool}


def schema_of(struct: type[msgspec.Struct]) -> Schema:
    """With no `$ref`, union or null, each of which some host refuses."""
    return _schema(inspect.type_info(struct))


def _schema(info: inspect.Type) -> Schema:
    match info:
        case inspect.Metadata():
            return _schema(info.type) | (info.extra_json_schema or {})
        case inspect.UnionType():  # what may be None is left out when it is
            [only] = (one for one in info.types if not isinstance(one, inspect.NoneType))
            return _schema(only)
        case inspect.ListType() | inspect.VarTupleType():
            return {"type": "array", "items": _schema(info.item_type)}
        case inspect.DictType() | inspect.AnyType():
            return {"type": "object"}
        case inspect.LiteralType():
            return {"type": "string", "enum": list(info.values)}
        case inspect.StructType():
            properties = {field.name: _schema(field.type) for field in info.fields}
            required = [field.name for field in info.fields if field.required]
            schema: Schema = {"type": "object", "properties": properties}
            return schema | ({"required": required} if required else {})
    return {"type": _SCALARS[type(info)]}


def read_arguments(tool: str, schema: Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """An unknown name is refused: a misspelt `private` must not publish anything."""
    known, required = schema["properties"], schema.get("required", ())
    usage = f"Call {tool}({', '.join(n if n in required else f'{n}?' for n in known)})."
    if unknown := [name for name in given if name not in known]:
        raise Malformed(f"{tool} has no argument {unknown[0][:80]!r}.", usage)
    # Some models fill in every optional argument, with something empty.
    meant = {
        name: value
        for name, value in given.items()
        if value is not None and (name in required or value not in ("", []))
    }
    if lacking := [name for name in required if name not in meant]:
        raise Malformed(f"{tool} needs {lacking[0]}.", usage)
    return {name: _read(name, known[name], value) for name, value in meant.items()}


def _read(name: str, schema: Schema, value: object) -> object:
    kind = schema["type"]
    if kind == "array":
        if isinstance(value, str):
            with suppress(msgspec.DecodeError, RecursionError):
                value = msgspec.json.decode(value, type=list)
        items = value if isinstance(value, list) else [value]
        return [_read(f"Each of {name}", schema["items"], one) for one in items if one is not None]
    if kind == "string" and not isinstance(value, str):  # a host took the text for JSON
        return msgspec.json.encode(value).decode()
    with suppress(msgspec.ValidationError):
        read: object = msgspec.convert(value, _TYPES[kind], strict=False)
        if not (isinstance(read, int) and read < 0):
            return read
    raise Malformed(f"{name} must be {_SPOKEN[kind]}.", "Correct it and call again.")
