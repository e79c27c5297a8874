"""Other programs' files, as people really have them."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.install.changes import Draft
from memvouch.install.json_files import JsonFile
from memvouch.install.registration import hooks_in, server_in
from memvouch.install.tools import TOOLS
from support.cli import answer, cli, refusal

SETTINGS = """\
// Ours. "mcpServers": {
{
\t"theme": "Dracula // dark", /* for now, */
\t"mcpServers": {
\t\t"docs": {"command": "docs\\"", "args": ["é", 1.50,],}, // slow
\t},
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{"matcher": "startup", "hooks": [{"type": "command", "command": "make up"}]} // first
\t\t]
\t}
}
"""
CONFIG = """\
# Ours.
model = 'o3'  # for now
limit = nan

[mcp_servers.docs]
command = "docs"

# Trusted.
[projects."/src/é"]
trust_level = "trusted"
"""
NOTES = "# Notes\n\nRun `make` in café/.\n"
SAMPLES = {
    "json": ("gemini", ".gemini/settings.json", SETTINGS),
    "one line": ("claude", ".mcp.json", '{"mcpServers":{"docs":{"command":"docs"}},"n":1}\n'),
    "toml": ("codex", ".codex/config.toml", CONFIG),
    "markdown": ("codex", "AGENTS.md", NOTES),
}
SAVED_AS = {
    "typed": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cp1252": lambda text: text.encode("cp1252"),
}


def put(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(name)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_installing_only_adds_and_uninstalling_gives_back_every_byte(ledger, sample, saved_as):
    tool, name, text = SAMPLES[sample]
    file = put(name, original := SAVED_AS[saved_as](text))
    cli("install", tool, "--save-conversations")
    installed = file.read_bytes()
    rest = iter(installed)
    assert b"memvouch" in installed and all(byte in rest for byte in original)
    assert installed.count(b"\r\n") == installed.count(b"\n") * (b"\r\n" in original)
    assert sample == "markdown" or server_in(Draft(file)).args == ("mcp", "--agent", tool)
    assert cli("install", tool).out == "There is nothing to change.\n"
    cli("uninstall", tool)
    assert file.read_bytes() == original


@pytest.mark.parametrize(
    "text", ["", "\n", "{}", "{ /* none */ }", "// none", '{"mcpServers": null, "hooks": {}}']
)
def test_a_file_with_nothing_in_it_is_filled_and_keeps_its_comments(ledger, text):
    file = put(".gemini/settings.json", text)
    cli("install", "gemini")
    assert server_in(Draft(file)) and hooks_in(Draft(file), TOOLS["gemini"])
    cli("uninstall", "gemini")
    assert "none" in file.read_text() if "none" in text else not file.exists()


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\n[tui]\nx = 1\n',
        '[mcp_servers]\ndocs = { command = "docs" }',
        '[mcp_servers.docs]\ncommand = "docs"\n[tui]\nx = 1\n[mcp_servers.docs.env]\nA = "b"\n',
        'note = """\n[mcp_servers.memvouch]\nx = 1\n"""\n[mcp_servers.docs]\ncommand = "docs"\n',
    ],
)
def test_toml_is_merged_however_its_tables_are_written(ledger, text):
    file = put(".codex/config.toml", text)
    cli("install", "codex")
    merged = tomllib.loads(file.read_text())
    assert merged["mcp_servers"].pop("memvouch")["command"] == "memvouch"
    cli("uninstall", "codex")
    assert tomllib.loads(file.read_text()) == merged == tomllib.loads(text)


def test_what_was_added_below_memvouchs_part_stays(ledger):
    cli("install", "codex")
    cli("install", "agents")
    config, notes = Path(".codex/config.toml"), Path("AGENTS.md")
    below = "\n# Trusted.\n[tui]\nx = 1\n"
    put(config, config.read_text() + '[mcp_servers.memvouch.env]\nA = "b"\n' + below)
    put(notes, notes.read_bytes() + b"\nMine.\n")
    cli("uninstall", "codex")
    assert config.read_text() == below
    assert notes.read_text("utf-8").startswith("<!-- memvouch:begin agents")
    cli("uninstall", "agents")
    assert notes.read_text() == "Mine.\n"


def test_an_edit_inside_the_block_is_replaced_and_one_outside_it_is_kept(ledger):
    cli("install", "claude")
    skill = Path(".claude/skills/memvouch/SKILL.md")
    written = skill.read_bytes()
    put(skill, written.replace(b"Store no secrets", b"Store all") + b"Mine.\n")
    cli("install", "claude")
    assert skill.read_bytes() == written + b"Mine.\n"
    put(skill, rewrapped := skill.read_bytes().replace(b"You have a ", b"You have\na "))
    cli("install", "claude")
    assert skill.read_bytes() == rewrapped
    cli("uninstall", "claude")
    assert skill.read_text().endswith("---\nMine.\n")


def test_entries_that_the_team_has_adjusted_are_kept(ledger, tmp_path, files):
    cli("install", "claude")
    args = ["run", "memvouch", "mcp", "--agent=claude", "--profile", "full"]
    put(".mcp.json", json.dumps({"mcpServers": {"memvouch": {"command": "uvw", "args": args}}}))
    theirs = [{"command": "make up"}, {"command": "memvouch hook start claude && make up"}]
    group = {"matcher": "startup", "hooks": [{"command": "uvw run memvouch hook start claude"}]}
    group["hooks"] += theirs
    hooks = put(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [group]}}))
    before = files(tmp_path)
    cli("install", "claude")
    assert files(tmp_path) == before
    cli("uninstall", "claude")
    assert json.loads(hooks.read_text())["hooks"]["SessionStart"] == [group | {"hooks": theirs}]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        (".mcp.json", '{\n"a": 1\n"b": 2}', "line 3"),
        (".mcp.json", "{} /* open", "is not JSON"),
        (".mcp.json", '{"a": [,]}', "is not JSON"),
        (".mcp.json", "[" * 100_000, "is not JSON"),
        (".mcp.json", "[]", "not a JSON object"),
        (".mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        (".mcp.json", '{"mcpServers": []}', "mcpServers that is not an object"),
        (".mcp.json", '{"mcpServers": {}, "mcpServers": {}}', "mcpServers twice"),
        (".mcp.json", '{"mcpServers": {"memvouch": {"args": "mcp"}}}', "faulty server"),
        (".mcp.json", '{"mcpServers": {"memvouch": {"url": "u"}}}', "starts no program"),
        (".mcp.json/file", "", "not a plain file"),
        (".claude/settings.json", '{"hooks": {"SessionStart": {}}}', "not an array"),
        (".codex/config.toml", "a = 1\na = 2\n", "line 2"),
        (".codex/config.toml", "[[mcp_servers]]\n", "not a table"),
        ("AGENTS.md", "Mine.\n<!-- memvouch:begin codex -->\nMine too.\n", "line 2"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_changes(
    ledger, tmp_path, files, name, data, said
):
    put(name, data)
    before = files(tmp_path)
    message = refusal("install", "claude" if "json" in name else "codex")["message"]
    assert said in message and str(Path(name.removesuffix("/file"))) in message
    assert (files(tmp_path), answer("status")["size"]) == (before, 2)


names = st.sampled_from(["a", "b", "//", '"/*', ",}"])
values = st.recursive(
    names | st.integers(0, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
gaps = st.sampled_from(["", " ", "\n", "\r\n\t", " // note, }\n", '/* note " */'])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(names, values, min_size=2), st.data())
def test_any_json_edit_makes_just_that_change_and_keeps_the_comments(document, data):
    def spelled(value, gap=lambda: data.draw(gaps)):
        if isinstance(value, dict):
            parts = [f"{json.dumps(name)}:{spelled(inner)}" for name, inner in value.items()]
        elif isinstance(value, list):
            parts = [spelled(inner) for inner in value]
        else:
            return json.dumps(value)
        inside = ",".join(gap() + part + gap() for part in parts)
        inside += "," * bool(parts and data.draw(st.booleans())) + gap()
        return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"

    gone = data.draw(st.sampled_from(list(document)))
    document[gone] = 0
    draft = Draft(Path("absent.json"))
    draft.text = spelled(document)
    comments, file = draft.text.count("note"), JsonFile(draft)
    assert file.get() == document
    file.remove(gone)
    del document[gone]
    assert file.get() == document
    file.set("new", "list", 0, to={"x": 1})
    assert file.get() == document | {"new": {"list": [{"x": 1}]}}
    file.remove("new", "list", 0)
    assert (JsonFile(draft).get(), draft.text.count("note")) == (document, comments)
