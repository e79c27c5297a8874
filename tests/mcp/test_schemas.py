"""What hosts are told of the tools, and what they send."""

import json

import pytest
from jsonschema import Draft202012Validator

import memvouch
from memvouch_server.mcp.server import build

CORE = ["context", "recall", "get", "remember", "forget", "proposals"]


def test_the_profiles_hold_these_tools_and_no_others(memory, serve):
    core = serve(memory, "core")
    assert list(core.tools()) == CORE
    assert list(serve(memory).tools()) == [
        *CORE,
        *("status", "whoami", "list", "history", "why", "feedback", "receipt"),
        *("now_list", "now_add", "now_update", "now_done", "worklog"),
    ]
    for name in ("why", "approve", "erase", "rollback"):
        assert f"Use one of: {', '.join(CORE)}." in core.refusal(name, id="facts/x")
    with pytest.raises(memvouch.Malformed, match="no MCP profile"):
        build("admin", lambda _: memory)


def test_every_schema_is_valid_and_has_no_reference_union_or_null(host):
    for tool in host.tools().values():
        for schema in (tool.input_schema, tool.output_schema):
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            for keyword in ("$ref", "$defs", "anyOf", "oneOf", "allOf", "null", '"type": ['):
                assert keyword not in json.dumps(schema)


def test_annotations_say_which_tools_change_memory(host):
    hints = {name: tool.annotations for name, tool in host.tools().items()}
    assert [name for name in hints if not hints[name].read_only_hint] == [
        "remember",
        "forget",
        "feedback",
        *("now_add", "now_update", "now_done", "worklog"),
    ]
    assert [name for name in hints if hints[name].destructive_hint] == ["forget"]
    assert {hint.open_world_hint for hint in hints.values()} == {False}


def test_the_core_profile_takes_little_of_a_prompt(memory, serve):
    tools = serve(memory, "core").tools().values()
    assert sum(len(tool.description + json.dumps(tool.input_schema)) for tool in tools) < 4500


@pytest.mark.parametrize(
    ("sent", "field", "stored"),
    [
        ({"tags": '["a", "b"]'}, "tags", ["a", "b"]),
        ({"tags": "a"}, "tags", ["a"]),
        ({"tags": "[draft]"}, "tags", ["[draft]"]),
        ({"tags": [2026]}, "tags", ["2026"]),
        ({"text": '{"a":1}'}, "text", '{"a":1}'),
        ({"text": "[ 1.0 ]"}, "text", "[ 1.0 ]"),
        ({"text": "null"}, "text", "null"),
        ({"text": {"a": 1}}, "text", '{"a":1}'),
        ({"private": "true"}, "owner", "me"),
        ({"private": "false"}, "owner", None),
        ({"id": "", "folder": None, "owner": "", "based_on": [], "if_version": 0}, "text", "A."),
    ],
)
def test_arguments_are_taken_as_hosts_send_them(host, memory, sent, field, stored):
    written = host.call("remember", **{"text": "A."} | sent)
    assert getattr(memory.get(written["id"]).memory, field) == stored


def test_a_number_may_come_as_a_string_and_a_list_as_one_item(host, memory):
    memory.remember("Alpha one.", id="facts/a")
    memory.remember("Alpha two.", id="facts/b")
    found = host.call("recall", query="alpha", k="1")
    assert len(found["memories"]) == 1
    host.call("remember", text="So.", id="facts/so", based_on=str(found["entry"]))
    assert [one.how for one in memory.why("facts/so").memories] == ["declared"]


@pytest.mark.parametrize(
    ("tool", "sent", "said"),
    [
        (
            "remember",
            {"text": "A.", "privat": True},
            "no argument 'privat'. Call remember(text, id?",
        ),
        ("remember", {"text": None}, "remember needs text."),
        ("remember", {"text": "A.", "private": "maybe"}, "private must be true or false."),
        ("remember", {"text": "A.", "based_on": ["x"]}, "Each of based_on must be a whole number"),
        ("recall", {"query": "a", "k": -1}, "k must be a whole number"),
        ("get", {"id": "facts/a", "offset": 1.5}, "offset must be a whole number"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(host, memory, tool, sent, said):
    size = memory.status().size
    assert said in host.refusal(tool, **sent)
    assert memory.status().size == size
