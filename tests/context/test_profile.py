import pytest

import memvouch
from memvouch import Denied
from support.cli import answer, cli


def test_a_profile_has_the_persons_own_words_and_nobody_elses(
    ledger, memory, operator, sections, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    cli("install", "claude")
    memory.remember("I like tea.", id="preferences/tea")
    memory.remember("I moved to Oslo.", id="facts/oslo")
    with memvouch.open(ledger, agent="claude") as tool:
        tool.remember("Seems impatient.", id="preferences/mood")
        tool.remember("Is a manager.", id="facts/guess")
        for speaker in ("user", "claude"):
            tool.remember("Be brief.", id=f"conversation/{speaker}", title=speaker, private=True)
        memory.rename("facts/guess", "facts/job")
        memory.remember("Not so.", id="preferences/mood", append=True)
        assert "You are `claude` (role: agent), working for `me`." in tool.context().text
        pack = tool.profile()
    assert sections(pack) == {
        "Written in private": ["preferences/tea"],
        "Said to an assistant": ["conversation/user"],
        "Written for all": ["facts/oslo"],
    }
    [read] = memory.log(since=pack.entry)
    assert read.ids == ["preferences/tea", "conversation/user", "facts/oslo"]
    assert answer("profile", "--peek")["text"] == pack.text
    assert sections(operator.profile("me")) == {"Written for all": ["facts/oslo"]}
    with pytest.raises(Denied):
        memory.profile("nobody")
