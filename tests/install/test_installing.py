import asyncio
import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from mcp import Client, StdioServerParameters

import memvouch
from memvouch.install import changes, enrolment, run
from memvouch.install.tools import TOOLS
from support.attended import attended
from support.cli import answer, cli, environment, refusal

each_tool = pytest.mark.parametrize("tool", TOOLS)


def size():
    return answer("status")["size"]


def writers():
    with memvouch.open() as me:
        return [name for space in me.grants.list() for name in space.writers]


def test_two_commands_give_an_assistant_that_remembers(tmp_path):
    cli("init", "--no-passphrase")
    cli("install", "claude")
    server = json.loads(Path(".mcp.json").read_text())["mcpServers"]["memvouch"]
    [start] = json.loads(Path(".claude/settings.json").read_text())["hooks"]["SessionStart"]

    async def first_conversation():
        started = StdioServerParameters(
            command=server["command"], args=server["args"], env=environment()
        )
        async with Client(started) as host:
            said = {"text": "Answers in French.", "id": "preferences/language"}
            assert not (await host.call_tool("remember", said)).is_error

    asyncio.run(first_conversation())
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(tmp_path)}).encode()
    printed = subprocess.check_output(
        start["hooks"][0]["command"], shell=True, input=event, env=environment()
    )
    assert "Answers in French." in json.loads(printed)["hookSpecificOutput"]["additionalContext"]
    stored = answer("get", "preferences/language")["memory"]
    assert (stored["author"], stored["owner"]) == ("claude", "me")


def test_each_tool_gets_its_own_files_in_its_own_format(ledger):
    for tool in TOOLS:
        cli("install", tool)
    codex = tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]["memvouch"]
    assert codex["args"] == ["mcp", "--agent", "codex"]
    assert "MEMVOUCH_HOME" in codex["env_vars"]
    gemini = json.loads(Path(".gemini/settings.json").read_text())
    assert gemini["mcpServers"]["memvouch"]["args"] == ["mcp", "--agent", "gemini"]
    assert gemini["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] == 30_000
    assert json.loads(Path(".cursor/hooks.json").read_text()) == {
        "version": 1,
        "hooks": {"sessionStart": [{"command": "memvouch hook start cursor", "timeout": 30}]},
    }
    rule, skill = Path(".cursor/rules/memvouch.mdc"), Path(".claude/skills/memvouch/SKILL.md")
    assert yaml.safe_load(rule.read_text("utf-8").split("---")[1])["alwaysApply"] is True
    assert yaml.safe_load(skill.read_text("utf-8").split("---")[1])["name"] == "memvouch"
    for file in (rule, skill, Path("AGENTS.md"), Path("GEMINI.md")):
        assert "Recall before you ask" in file.read_text("utf-8")


@pytest.mark.parametrize("rotated", [None, "claude", "cursor", "me", "operator"])
def test_a_preference_told_to_one_assistant_reaches_the_other_and_the_person(ledger, rotated):
    cli("install", "claude")
    cli("remember", "Likes tabs.", "--id", "preferences/tabs", "--agent", "claude")
    cli("install", "cursor")
    if rotated == "operator":
        cli("keys", "replace", "operator")
    elif rotated:
        cli("agent", "rotate", rotated)
    cli("remember", "Dislikes emoji.", "--folder", "preferences", "--agent", "cursor")
    cli("remember", "Likes spaces.", "--id", "preferences/tabs", "--agent", "claude")
    for reader in ("claude", "cursor", "me"):
        context = answer("context", "--agent", reader)["text"]
        assert "Likes spaces." in context and "Dislikes emoji." in context
        assert "Likes tabs." not in context
    cli("agent", "add", "stranger")
    assert "Likes" not in answer("context", "--agent", "stranger")["text"]
    assert answer("audit")["ok"]


@each_tool
def test_a_dry_run_and_a_second_install_change_nothing(ledger, tmp_path, files, tool):
    planned = answer("install", tool, "--dry-run")
    assert (files(tmp_path), size()) == ({}, 2)
    assert answer("install", tool) == planned | {"applied": True}
    installed = files(tmp_path), size()
    assert cli("install", tool).out == "There is nothing to change.\n"
    assert "Would have deleted" in cli("uninstall", tool, "--dry-run").out
    assert (files(tmp_path), size()) == installed


@each_tool
def test_uninstalling_leaves_no_file_and_no_access_and_can_be_undone(ledger, tmp_path, files, tool):
    cli("install", tool, *["--save-conversations"] * (tool != "agents"))
    cli("remember", "Likes tabs.", "--id", "preferences/tabs", "--agent", tool)
    cli("uninstall", tool)
    assert (files(tmp_path), writers()) == ({}, [])
    assert "tabs" not in answer("context", "--agent", tool)["text"]
    assert answer("remember", "Mine.", "--private", "--agent", tool)["owner"] == tool
    assert cli("uninstall", tool).out == "There is nothing to change.\n"
    assert not answer("install", tool)["ledgers"][0]["after"]["saving"]
    assert "tabs" in answer("context", "--agent", tool)["text"]


def git(*arguments):
    return subprocess.check_output(
        ["git", "-c", "user.name=a", "-c", "user.email=a@a.test", *map(str, arguments)], text=True
    )


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_teammate_who_clones_and_installs_changes_no_committed_file(
    ledger, tmp_path, tmp_path_factory, monkeypatch, files, autocrlf
):
    for tool in TOOLS:
        cli("install", tool, *["--save-conversations"] * (tool == "claude"))
    committed = b"".join(filter(None, files(tmp_path).values())).decode()
    assert tmp_path.name not in committed and answer("status")["ledger"] not in committed
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add memory")
    clone = tmp_path_factory.mktemp("clone")
    git("clone", "-q", "-c", f"core.autocrlf={autocrlf}", tmp_path, clone)
    monkeypatch.chdir(clone)
    monkeypatch.setenv("MEMVOUCH_HOME", str(tmp_path_factory.mktemp("teammate")))
    cli("init", "--no-passphrase", "--agent", "dana")
    before = files(clone)
    for tool in TOOLS:
        [change] = answer("install", tool)["ledgers"]
        assert (change["after"]["person"], change["after"]["saving"]) == ("dana", False)
    assert (files(clone), git("status", "--porcelain")) == (before, "")


def test_the_files_go_to_the_project_from_a_subfolder_and_to_a_worktree_from_there(
    ledger, tmp_path, tmp_path_factory, monkeypatch
):
    git("init", "-q")
    git("commit", "-qm", "Begin", "--allow-empty")
    git("add", ".")
    git("worktree", "add", "-q", worktree := tmp_path_factory.mktemp("worktree"))
    for project in (tmp_path, worktree):
        (project / "src").mkdir()
        monkeypatch.chdir(project / "src")
        assert answer("install", "claude")["project"] == str(project)
        assert (project / ".mcp.json").exists()


def test_the_passphrase_is_asked_for_once_and_only_to_enrol(tmp_path, files):
    memvouch.init(passphrase="sesame")
    assert refusal("install", "claude")["code"] == "denied"
    assert files(tmp_path) == {}
    cli("install", "claude", "--dry-run")
    shown = attended("install", "claude", answers=[("Passphrase", "sesame")])
    assert (shown.count("Passphrase"), writers()) == (1, ["claude"])
    cli("uninstall", "claude")
    cli("install", "claude")


def test_without_the_operators_key_the_tool_is_enrolled_from_a_key_of_its_own(
    ledger, home, tmp_path_factory, monkeypatch
):
    shutil.copytree(home, operators := tmp_path_factory.mktemp("operator") / "home")
    Path(answer("agent", "show", "operator")["key_file"]).unlink()
    advised = refusal("install", "claude")["hint"].split("`")[1]
    printed = cli(*advised.split()[1:]).out
    with monkeypatch.context() as operator:
        operator.setenv("MEMVOUCH_HOME", str(operators))
        cli("agent", "add", "claude", "--key", printed.partition("--key ")[2].split()[0])
    cli("install", "claude")
    assert writers() == ["claude"]


def revoked():
    cli("agent", "add", "claude")
    cli("agent", "revoke", "claude")


def keyless():
    Path(answer("agent", "add", "claude")["key_file"]).unlink()


@pytest.mark.parametrize("prepare", [revoked, keyless])
def test_a_name_that_is_retired_or_a_teammates_gives_way_to_one_of_the_persons(ledger, prepare):
    prepare()
    assert "Enrolled the agent claude.me" in cli("install", "claude").out
    assert writers() == ["claude.me"]
    assert "claude.me" not in Path(".mcp.json").read_text()
    cli("remember", "Short answers.", "--id", "preferences/tone", "--agent", "claude")
    told = answer("get", "preferences/tone")["memory"]
    assert (told["author"], told["owner"]) == ("claude.me", "me")
    cli("uninstall", "claude")
    assert writers() == []


def somebody_elses():
    cli("agent", "add", "ann")
    cli("install", "claude", "--agent", "ann")
    shutil.rmtree(".claude")
    Path(".mcp.json").unlink()


@pytest.mark.parametrize(
    ("prepare", "options", "said"),
    [
        (lambda: cli("agent", "add", "claude", "--role", "reviewer"), [], "no tool may be"),
        (somebody_elses, [], "already works for ann"),
        (lambda: None, ["--agent", "operator"], "works for a person"),
    ],
)
def test_no_grant_goes_to_an_agent_that_is_not_this_persons_tool(
    ledger, tmp_path, files, prepare, options, said
):
    prepare()
    before = size()
    assert said in refusal("install", "claude", *options)["message"]
    assert (files(tmp_path), size()) == ({}, before)


def test_without_a_ledger_or_for_what_a_tool_lacks_the_way_out_is_named(tmp_path, files):
    assert "memvouch init" in refusal("install", "claude")["hint"]
    cli("init", "--user", "--no-passphrase")
    assert "--user" in refusal("install", "claude")["hint"]
    assert "--user" in refusal("install", "agents", "--user")["hint"]
    assert "no hooks" in refusal("install", "agents", "--save-conversations")["message"]
    assert "claude" in refusal("install", "emacs", status=2)["message"]
    with pytest.raises(memvouch.Malformed, match="no tool"):
        run.install("emacs")
    assert files(tmp_path) == {}


def test_the_files_can_be_taken_out_once_the_ledger_is_gone(ledger, tmp_path, files):
    cli("install", "codex")
    shutil.rmtree(ledger)
    cli("uninstall", "codex")
    assert files(tmp_path) == {}


def test_a_program_that_the_tool_could_not_find_is_warned_of(ledger, tmp_path, monkeypatch):
    assert cli("install", "claude").err == ""
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(shutil.which("memvouch")).parents[1]))
    assert "only while this virtual environment" in cli("install", "claude").err
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not on the PATH" in cli("install", "claude").err


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("link", [".mcp.json", ".claude", ".claude/skills/memvouch/SKILL.md"])
def test_a_symbolic_link_is_refused(ledger, tmp_path, user, files, command, link):
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    Path(link).symlink_to(user if link == ".claude" else user / "absent")
    before = files(tmp_path)
    assert "symbolic link" in refusal(command, "claude")["message"]
    assert (files(tmp_path), files(user), size()) == (before, {}, 2)


def test_a_failure_at_any_step_puts_every_file_back(ledger, tmp_path, files, monkeypatch):
    Path(".mcp.json").write_text('{"mcpServers": {"other": {}}}')
    Path(".claude/skills").mkdir(parents=True)
    Path(".claude/settings.json").write_text("{}")
    Path(".claude/skills/mine.md").touch()
    before, replace_file = files(tmp_path), changes.replace_file

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    for name in (".mcp.json", "settings.json", "SKILL.md"):
        with monkeypatch.context() as failing:
            failing.setattr(
                changes,
                "replace_file",
                lambda path, *rest, n=name: (full if path.name == n else replace_file)(path, *rest),
            )
            assert "No space" in refusal("install", "claude")["message"]
        assert (files(tmp_path), size()) == (before, 2)
    with monkeypatch.context() as failing:
        failing.setattr(enrolment, "replace_file", full)
        assert "No space" in refusal("install", "claude", "--save-conversations")["message"]
    assert files(tmp_path) == before
    Path(".claude/settings.json").chmod(0o444)
    assert "read-only" in refusal("install", "claude")["message"]
    assert files(tmp_path) == before


def test_a_file_that_is_edited_while_the_passphrase_is_typed_is_not_overwritten(tmp_path, files):
    memvouch.init(passphrase="sesame")

    def slowly():
        Path("GEMINI.md").write_text("Just typed.")
        return "sesame"

    with pytest.raises(memvouch.Conflict, match="changed just now"):
        run.install("gemini", passphrase=slowly)
    assert files(tmp_path) == {"GEMINI.md": b"Just typed."}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_file_keeps_its_mode_and_a_new_one_of_the_users_is_private(ledger, user):
    Path(".mcp.json").write_text("{}")
    Path(".mcp.json").chmod(0o660)
    cli("install", "claude")
    cli("install", "claude", "--user")
    assert Path(".mcp.json").stat().st_mode & 0o777 == 0o660
    assert (user / ".claude.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("tool", ["claude", "cursor", "codex", "gemini"])
def test_for_the_user_it_enrols_here_and_in_their_own_ledger_and_names_neither(
    ledger, tmp_path, user, files, tool
):
    own = answer("init", "--user", "--no-passphrase")["path"]
    done = answer("install", tool, "--user")
    assert [change["after"]["path"] for change in done["ledgers"]] == [str(ledger), own]
    written = b"".join(filter(None, files(user).values())).decode()
    assert Path(shutil.which("memvouch")).as_posix() in written
    assert tmp_path.name not in written and own not in written
    assert files(tmp_path) == {}
    assert cli("install", tool, "--user").out == "There is nothing to change.\n"
    cli("uninstall", tool, "--user")
    assert (files(user), writers()) == ({}, [])
    assert answer("grants", "--ledger", own)["spaces"][0]["writers"] == []


def test_uninstalling_for_the_user_spares_a_project_that_has_the_tool_for_itself(ledger):
    cli("install", "claude")
    cli("install", "claude", "--user")
    assert "its grant stays" in cli("uninstall", "claude", "--user").err
    assert writers() == ["claude"]


@pytest.mark.parametrize(
    ("tool", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_tools_folder_is_followed_to_where_its_variable_puts_it(
    ledger, user, monkeypatch, tool, variable, file
):
    monkeypatch.setenv(variable, "~/moved")
    cli("install", tool, "--user")
    assert [path.name for path in user.iterdir()] == ["moved"]
    assert (user / "moved" / file).exists()


def test_the_fill_prompt_needs_no_ledger_and_names_only_folders_that_a_new_one_has():
    prompt = cli("fill-prompt").out
    cli("init", "--no-passphrase")
    named = {word.removesuffix("/NAME:") for word in prompt.split() if word.endswith("/NAME:")}
    assert len(named) == 6
    assert all(f"[folders.{name}]" in cli("policy", "show").out for name in named)
