from datetime import timedelta

import pytest

import memvouch
from memvouch import Conflict, Denied, NotFound, Unsafe
from support.cli import answer, cli
from support.server import ask


def works(url, token):
    return ask(url, "/v1/remember", {"text": "A fact."}, token=token).status == 200


def test_only_the_token_opens_its_key_and_the_log_says_who_holds_it(url, token, operator, home):
    web = operator.agents.show("web")
    assert (web.custody, web.key_file, works(url, token)) == ("server", None, True)
    assert not [
        f for f in home.rglob("*") if f.is_file() and token[-64:].encode() in f.read_bytes()
    ]
    assert not works(url, token.replace("mvt_web_", "mvt_me_"))
    assert not works(url, token[:-64] + "0" * 64)
    assert operator.list()[0].author == "web"


@pytest.mark.parametrize("end", ["revoke", "replace", "retire", "rotate"])
def test_a_token_ends_at_once(url, token, operator, end):
    assert works(url, token)
    deeds = {
        "revoke": operator.tokens.revoke,
        "replace": operator.tokens.new,
        "retire": operator.agents.revoke,
        "rotate": operator.agents.rotate,
    }
    deeds[end]("web")
    assert not works(url, token)


def test_a_token_expires_with_its_agent(wait, url, operator):
    token = operator.tokens.new("brief", expires=timedelta(minutes=1)).token
    assert works(url, token)
    wait(minutes=1)
    assert not works(url, token)
    with pytest.raises(Denied, match="expired"):
        operator.tokens.new("brief")


def test_a_new_token_reaches_the_private_memory_of_the_old(url, token, operator):
    ask(url, "/v1/remember", {"text": "Mine.", "id": "preferences/x"}, token=token)
    issued = operator.tokens.new("web")
    got = ask(url, "/v1/get", {"id": "preferences/x"}, token=issued.token).json
    assert (issued.replaced, got["memory"]["text"]) == (True, "Mine.")


def test_an_agent_of_this_machine_goes_on_working_beside_its_token(url, memory, operator):
    assert works(url, operator.tokens.new("me").token)
    assert memory.remember("Still here.").result == "written"


def test_nobody_who_governs_or_keeps_its_own_key_gets_one(operator, far):
    operator.agents.add("rita", role="reviewer")
    for name, role in (("operator", None), ("rita", None), ("new", "moderator")):
        with pytest.raises(Denied):
            operator.tokens.new(name, role=role)
    with pytest.raises(Conflict):
        operator.tokens.new("dana")
    with pytest.raises(NotFound):
        operator.tokens.revoke("me")
    with far() as remote, pytest.raises(Denied, match="from afar"):
        remote.tokens.list()


def test_a_readers_token_reads_audits_and_mirrors_but_does_not_write(url, memory, tmp_path):
    memory.remember("A fact.", id="facts/x")
    token = memory.tokens.new("monitor", role="reader").token
    assert ask(url, "/v1/remember", {"text": "No."}, token=token).status == 403
    stranger = {"trust": memory.ledger_id, "token": token, "home": tmp_path / "stranger"}
    assert memvouch.audit(url, **stranger).size == memory.status().size
    with memvouch.open(url, **stranger) as visitor:
        assert visitor.get("facts/x", peek=True).memory.text == "A fact."


def test_a_token_is_not_let_into_memory(token, memory):
    with pytest.raises(Unsafe):
        memory.remember(f"Connect with {token}")


def test_the_commands(ledger):
    assert "mvt_web_" in cli("token", "new", "web", "--ledger", ledger).out
    assert [one["name"] for one in answer("token", "list", "--ledger", ledger)["tokens"]] == ["web"]
    cli("token", "revoke", "web", "--ledger", ledger)
    assert cli("token", "list", "--ledger", ledger).out == "No tokens.\n"
