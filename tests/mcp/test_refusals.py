"""Whom the server refuses, and what its errors tell a model."""

import re

import pytest

import memvouch
from memvouch_server.mcp.advice import explained, presentable

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1z2C"


@pytest.mark.parametrize("role", ["operator", "reviewer", "moderator"])
def test_no_call_is_served_as_an_agent_that_governs(operator, agent, serve, role):
    host = serve(operator if role == "operator" else agent("chief", role=role))
    assert "not served as" in host.refusal("remember", text="Rule.", id="core/rule")
    assert operator.list() == []


def test_a_reader_can_only_read_and_a_revoked_agent_cannot_even_list(operator, agent, serve):
    host = serve(agent("guest", role="reader"))
    assert host.call("recall", query="anything")["memories"] == []
    assert "(denied)" in host.refusal("remember", text="A fact.")
    operator.agents.revoke("guest")
    assert "guest is revoked" in host.refusal("list")


def test_an_error_gives_a_step_that_needs_no_command_line(host, memory, operator, rule_for):
    rule_for("cited", 'sources = ["file"]\nfields = ["why"]')
    memory.remember("Started.", id="worklog/today")
    memory.remember("Doubtful.", id="facts/doubt")
    operator.quarantine("facts/doubt")
    for tool, arguments, advice in [
        ("get", {"id": "facts/none"}, "recall finds memories"),
        ("get", {"id": "../x"}, "Write it as folder/name"),
        ("get", {"id": "facts/x", "version": 10**30}, "from an earlier reply"),
        ("get", {"id": "facts/doubt"}, "ask the user"),
        ("recall", {"query": " "}, "Give some words"),
        ("proposals", {"number": 1}, "proposals with no number"),
        ("remember", {"text": "A.", "id": "worklog/today"}, "append=true"),
        ("remember", {"text": "A.", "id": "facts/doubt"}, "Tell the user"),
        ("remember", {"text": "A.", "id": "cited/a"}, 'sources=["file:REF"]'),
        ("remember", {"text": "A.", "id": "cited/a", "sources": ["file:a"]}, "Add a line"),
        ("remember", {"text": "A.", "sources": ["a.py"]}, "file:src/app.py or url:https://example"),
        ("remember", {"text": f"The token is {TOKEN}"}, "Say where the secret is kept"),
    ]:
        said = host.refusal(tool, **arguments)
        assert advice in said
        assert not re.search(rf"memvouch |--|{TOKEN}", said), said


def test_a_missing_key_is_for_the_user_and_its_path_is_only_in_the_log(agent, serve, home, caplog):
    client = agent("ann")
    [key] = home.rglob("*ann*.key")
    key.unlink()
    said = serve(client).refusal("recall", query="anything")
    assert "The key file [a local path] is missing." in said
    assert "pass this on to the user" in said
    assert str(key) in caplog.text


@pytest.mark.parametrize(
    "path",
    [
        "/srv/ledger",
        "~/work/.memvouch",
        "/Users/Dana Li/Library/Application Support/memvouch/keys/me.key",
        "/home/dana/how to win, v2/Secret Plans",
        r"C:\Users\Dana Li\AppData\me.key",
        r"\\files\team\ledger",
    ],
)
@pytest.mark.parametrize(
    "sentence", ["There is no ledger at {}.", "The key file {} is missing.", "Cannot write ({})."]
)
def test_a_path_is_hidden_whole_whatever_its_system_or_spaces(sentence, path):
    assert presentable(sentence.format(path)) == sentence.format("[a local path]")


def test_a_tampered_ledger_is_not_to_be_relied_on():
    said = explained(memvouch.Tampered("Entry 3 is altered.", "Run `memvouch audit`."))
    assert re.search("Do not rely on this memory.*to the user: Run `memvouch audit`", said)


def test_a_fault_shows_the_model_no_detail_and_the_server_goes_on(host, monkeypatch, caplog):
    monkeypatch.setattr(memvouch.Client, "recall", lambda *_, **__: {}["/home/dana"])
    said = host.refusal("recall", query="anything")
    assert "failed unexpectedly" in said
    assert "dana" not in said
    assert "KeyError" in caplog.text
    assert host.call("remember", text="Still here.")["result"] == "written"
