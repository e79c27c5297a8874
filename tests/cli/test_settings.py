import sys
from codecs import BOM_UTF8

import pytest

from support.cli import answer, cli, refusal


def test_without_a_file_the_defaults_hold(home):
    assert answer("config", "get")["settings"] == {"color": "auto", "k": 10}
    assert cli("config", "get", "k").out == "10\n"
    assert "how many memories" in cli("config", "get").out
    assert list(home.iterdir()) == []


def test_k_is_how_many_a_recall_returns(ledger):
    for number in range(3):
        cli("remember", f"Deploy rule {number}.")
    assert answer("config", "set", "k", "2") == {"name": "k", "value": 2}
    assert len(answer("recall", "deploy")["memories"]) == 2
    assert len(answer("recall", "deploy", "-k", 3)["memories"]) == 3


def test_setting_keeps_the_comments_of_a_file_saved_on_windows(home):
    file = home / "config.toml"
    file.write_bytes(BOM_UTF8 + b"# mine\r\nk = 3  # few\r\n")
    assert answer("config", "get", "k")["value"] == 3
    cli("config", "set", "k", 4)
    cli("config", "set", "color", "Never")
    assert file.read_text() == '# mine\nk = 4  # few\ncolor = "never"\n'


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_linked_file_stays_linked(home, tmp_path):
    (home / "config.toml").symlink_to(tmp_path / "dotfile")
    cli("config", "set", "k", 4)
    assert (tmp_path / "dotfile").read_text() == "k = 4\n"


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["get", "colour"], "The settings are: color, k."),
        (["set", "colour", "never"], "The settings are: color, k."),
        (["set", "color", "blue"], "auto, always or never"),
        (["set", "k", "0"], "from 1 to 10,000"),
        (["set", "k", "2.5"], "from 1 to 10,000"),
    ],
)
def test_a_wrong_name_or_value_is_refused_with_the_right_ones(home, arguments, hint):
    assert hint in refusal("config", *arguments)["hint"]
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"k = ", "is not TOML"),
        (b"k = " + b"[" * 5000, "is not TOML"),
        ("k = 3".encode("utf-16"), "is not UTF-8"),
        (b"kk = 3", "There is no setting 'kk'"),
        (b"k = true", "k cannot be True"),
    ],
    ids=["unfinished", "nested", "utf-16", "unknown", "wrong type"],
)
def test_a_broken_file_stops_only_what_needs_it(ledger, home, content, said):
    (home / "config.toml").write_bytes(content)
    message = refusal("recall", "deploy")["message"]
    assert said in message
    assert "config.toml" in message
    assert f"warning: {message}" in cli("remember", "This still works.").err


def test_setting_mends_a_wrong_value_but_leaves_alone_a_file_that_is_not_toml(home):
    file = home / "config.toml"
    file.write_text("k = 0\n")
    cli("config", "set", "k", 5)
    assert answer("config", "get", "k")["value"] == 5
    file.write_text("k: 3\n")
    assert refusal("config", "set", "k", 5)["code"] == "malformed"
    assert file.read_text() == "k: 3\n"
