import pytest

from memvouch import Malformed
from memvouch_protocol.limits import MAX_AUDITED_BYTES
from support.cli import answer, cli, refusal

TALK = """\
# Tuesday

User: When do we deploy? We decided that deploys freeze on Fridays.
**Assistant:** Okay, thanks. The staging database runs on Postgres
in Dublin.
```
ignored = code(here)
```
- The pool holds 50 connections
- prefer spaces over tabs
- Builds are not cached, e.g. on forks.
1. Ada owns billing. Ada owns billing.
我们明天部署服务。数据库在周五备份。
```
Keys rotate monthly.
"""


def test_statements_that_no_memory_makes_are_listed_with_their_lines(memory, store):
    known = {
        "facts/freeze": "Releases are weekly. Deploys freeze on Fridays. Ask first.",
        "facts/staging": "The staging database runs on Postgres in Frankfurt.",
        "facts/pool": "The pool holds 20 connections.",
        "preferences/tabs": "Prefer tabs over spaces.",
        "facts/cache": "Builds are cached, e.g. on forks.",
        "facts/zh": "我们明天部署服务。",
    }
    store(memory, known)
    found = memory.unsaved(TALK)
    assert found.statements == 9
    assert [(one.line, one.text, one.nearest, one.differs) for one in found.missing] == [
        (4, "The staging database runs on Postgres in Dublin.", "facts/staging", False),
        (9, "The pool holds 50 connections", "facts/pool", True),
        (10, "prefer spaces over tabs", "preferences/tabs", False),
        (11, "Builds are not cached, e.g. on forks.", "facts/cache", True),
        (12, "Ada owns billing.", None, False),
        (13, "数据库在周五备份。", None, False),
        (15, "Keys rotate monthly.", None, False),
    ]
    assert [*memory.log(kind="read")] == []
    assert memory.unsaved(memory.context().text).missing == []
    store(memory, {f"facts/{one.line}": one.text for one in found.missing})
    assert memory.unsaved(TALK).missing == []


def test_a_memory_past_its_lifetime_saves_nothing(memory, wait):
    memory.remember("Ada owns billing.", id="daily/note")
    assert memory.unsaved("\x1b[32mUser:\x1b[0m Ada owns billing.").missing == []
    wait(days=7)
    assert len(memory.unsaved("Ada owns billing.").missing) == 1
    with pytest.raises(Malformed):
        memory.unsaved("x" * (MAX_AUDITED_BYTES + 1))


def test_the_gate_fails_above_its_number_and_bad_input_is_refused(ledger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "talk.md"
    file.write_bytes(TALK.replace("\n", "\r\n").encode("utf-8-sig"))
    found = answer("context", "--audit", file, "--gate", 9)
    assert found == answer("context", "--audit", "-", stdin=TALK.encode())
    assert "line 12: Ada owns" in cli("context", "--audit", file, "--gate", 8, status=1).out
    for encoding in ("utf-16", "utf-16-le"):
        file.write_bytes("Ada owns billing.".encode(encoding))
        assert "UTF-8" in refusal("context", "--audit", file)["hint"]
    assert "empty" in refusal("context", "--audit", "-", stdin=b"\n")["message"]
    assert refusal("context", "--audit", "absent")["code"] == "not_found"
    cli("context", "--gate", 1, status=2)
    cli("context", "topic", "--audit", file, status=2)
