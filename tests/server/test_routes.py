import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import pytest

import memvouch
from support.server import ask


def test_a_token_remembers_recalls_and_proves_in_a_run(url, token, memory):
    def call(target, body=None):
        answer = ask(url, f"/v1/{target}", body, token=token, Memvouch_Run="job")
        assert answer.status == 200, answer
        return answer

    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    assert call("recall", {"query": "deploy"}).json["memories"][0]["id"] == "facts/freeze"
    entry = call("remember", {"text": "Ship on Thursday.", "id": "facts/plan"}).json["entry"]
    assert [one["id"] for one in call("why?id=facts/plan").json["memories"]] == ["facts/freeze"]
    assert "Thursday" in call("context", {"topic": "ship"}).json["text"]
    [proved] = memvouch.verify(call(f"receipts/{entry}").body, trust=memory.ledger_id).entries
    assert proved.author == "web"
    call("forget", {"id": "facts/plan"})
    assert len(call("history?id=facts/plan").json["entries"]) == 2
    assert len(call("memories?folder=facts").json["memories"]) == 1
    assert len(list(memory.log(run="job"))) == 4


@pytest.mark.parametrize(
    ("target", "body", "status", "code"),
    [
        ("/v1/get", {"id": "facts/none"}, 404, "not_found"),
        ("/v1/get", {"id": "../x"}, 400, "malformed"),
        ("/v1/get", {"id": "facts/\ud800"}, 400, "malformed"),
        ("/v1/get", {"id": "x", "author": "operator"}, 400, "malformed"),
        ("/v1/get", b"{", 400, "malformed"),
        ("/v1/get", b"[" * 100_000, 400, "malformed"),
        ("/v1/get", None, 405, "malformed"),
        ("/v1/remember", {"text": "x", "id": "facts/x", "if_version": 1}, 409, "conflict"),
        ("/v1/remember", {"text": "x", "owner": "me"}, 403, "denied"),
        ("/v1/events", b'{"groups": [[{"event": 1}]]}', 400, "malformed"),
        ("/v1/log?start=-1", None, 400, "malformed"),
        ("/v1/approve", {}, 404, "not_found"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refusal_has_its_status_and_the_usual_shape(url, token, target, body, status, code):
    answer = ask(url, target, body, token=token)
    assert (answer.status, answer.json["error"]["code"]) == (status, code)


def test_erased_text_is_gone_rather_than_a_fault(url, token, memory):
    entry = memory.remember("Private.", id="facts/x").entry
    memory.erase("facts/x", apply=True)
    assert ask(url, "/v1/get", {"id": "facts/x", "at": entry}, token=token).status == 410


def test_the_files_of_an_export_are_served_at_its_paths(url, token, memory, tmp_path):
    lines = tmp_path / "notes.jsonl"
    lines.write_text("".join(f'{{"id": "facts/p#{n}", "text": "x"}}\n' for n in range(3)))
    memory.import_files(lines)
    while memory.status().size < 260:
        for _ in range(32):
            memory.recall("nothing")
    export = tmp_path / "export"
    memory.export(export)
    files = {
        f.relative_to(export).as_posix(): f.read_bytes() for f in export.rglob("*") if f.is_file()
    }
    assert {"checkpoint", "tile/0/000", "tile/1/000.p/1", "tile/entries/000"} <= files.keys()
    assert {path: ask(url, f"/{path}", token=token).body for path in files} == files
    assert ask(url, "/tile/0/000.p/3", token=token).body == files["tile/0/000"][:96]
    for path in ("0/001", "0/0", "0/000.p/0", "0/000.p/256", "0/x000/000", "9/000", "../health"):
        assert ask(url, f"/tile/{path}", token=token).status == 404, path


def test_the_stream_resumes_gives_new_entries_and_ends_with_its_token(url, token, memory):
    def next_event():
        index, data, _ = (reply.readline().decode() for _ in range(3))
        return int(index.removeprefix("id: ")), json.loads(data.removeprefix("data: "))["event"][
            "kind"
        ]

    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {token}", "Last-Event-ID": "1"}
        connection.request("GET", "/v1/stream", headers=headers)
        reply = connection.getresponse()
        assert next_event() == (2, "agent")
        assert (memory.remember("News.").entry, "write") == next_event()
        memory.tokens.revoke("web")
        memory.remember("Not for it.")
        assert b"data" not in reply.read()


def test_metrics_count_requests_by_route_and_the_logs_size(url, token):
    ask(url, "/v1/receipts/0", token=token), ask(url, "/secret-name")
    shown = ask(url, "/metrics", token=token).body.decode()
    assert 'receipts/{entry}",status="200"} 1.0' in shown
    assert 'route="none",status="401"} 1.0' in shown
    assert "memvouch_entries 3.0" in shown


def test_health_fails_once_the_ledger_is_damaged(url, ledger, memory):
    memory.remember("A fact.")
    memory.close()
    (ledger / "log/data.mdb").rename(ledger / "away")
    assert ask(url, "/health").status == 503
    (ledger / "away").rename(ledger / "log/data.mdb")
