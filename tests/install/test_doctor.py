import json
import shlex
from pathlib import Path

import pytest

import memvouch
from memvouch.doctor import report
from memvouch.install.tools import TOOLS
from support.cli import cli


@pytest.fixture(autouse=True)
def only_this_check(monkeypatch):
    checks = [check for check in report._OF_A_SOUND_LOG if check[0] == "tools"]
    monkeypatch.setattr(report, "_OF_A_SOUND_LOG", checks)


def faults():
    return {f.name: f for f in memvouch.diagnose().findings if f.severity != "ok"}


def mend(name):
    [(found, finding)] = faults().items()
    assert found == name
    cli(*shlex.split(finding.mend)[1:])
    assert faults() == {}


def edit_server(file, **fields):
    data = json.loads(file.read_text())
    data["mcpServers"]["memvouch"] |= fields
    file.write_text(json.dumps(data))


def test_fresh_installs_have_no_fault(ledger):
    for tool in TOOLS:
        cli("install", tool)
        cli("install", tool, *["--user"] * (tool != "agents"))
    assert faults() == {}


@pytest.mark.parametrize("for_user", [False, True])
@pytest.mark.parametrize(
    ("fields", "finding"),
    [
        ({"args": ["mcp", "--agent", "claude", "--ledger", "../old"]}, "tool-wrong-ledger"),
        ({"args": ["mcp", "--agent=claude", "--ledger=~/old"]}, "tool-wrong-ledger"),
        ({"env": {"MEMVOUCH_LEDGER": "/old", "KEPT": "1"}}, "tool-wrong-ledger"),
        ({"command": str(Path("/gone/memvouch").absolute())}, "tool-program-missing"),
        ({"args": ["mcp"]}, "tool-wrong-agent"),
        ({"args": ["mcp", "--agent", "nobody"]}, "tool-wrong-agent"),
    ],
)
def test_a_faulty_registration_is_found_and_mended(ledger, user, fields, finding, for_user):
    cli("install", "claude", *["--user"] * for_user)
    edit_server(file := user / ".claude.json" if for_user else Path(".mcp.json"), **fields)
    mend(finding)
    assert ("KEPT" in file.read_text()) == ("env" in fields)


def test_a_wrong_ledger_in_toml_is_found_and_mended(ledger):
    cli("install", "codex")
    with Path(".codex/config.toml").open("a") as file:
        file.write('[mcp_servers.memvouch.env]\nMEMVOUCH_LEDGER = "/old"\n')
    mend("tool-wrong-ledger")


def test_naming_this_very_ledger_is_no_fault(ledger):
    cli("install", "claude")
    for named in (ledger, ledger.parent, ".memvouch"):
        edit_server(Path(".mcp.json"), env={"MEMVOUCH_LEDGER": str(named)})
        assert faults() == {}


def test_a_missing_program_is_found_in_a_hook_and_on_the_path(ledger, user, monkeypatch):
    cli("install", "cursor")
    file, gone = Path(".cursor/hooks.json"), (user / "memvouch").as_posix()
    file.write_text(file.read_text().replace("memvouch hook", f"{gone} hook"))
    mend("tool-program-missing")
    monkeypatch.setenv("PATH", str(user))
    assert "on the PATH" in faults()["tool-program-missing"].message


def test_an_ended_grant_is_found_and_mended(ledger):
    cli("install", "agents")
    cli("revoke-grant", "agents")
    mend("tool-no-grant")


def test_a_clone_that_has_the_files_but_not_the_agent_is_told(ledger):
    Path(".mcp.json").write_text(
        '{"mcpServers": {"memvouch": {"command": "memvouch", "args": ["mcp", "--agent=claude"]}}}'
    )
    mend("tool-not-installed")


def test_a_broken_file_counts_only_for_a_tool_that_is_installed(ledger):
    cli("install", "claude")
    Path(".mcp.json").write_text("{")
    assert list(faults()) == ["tool-unreadable"]
    Path(".mcp.json").unlink()
    cli("uninstall", "claude")
    Path(".mcp.json").write_text("{")
    assert faults() == {}
