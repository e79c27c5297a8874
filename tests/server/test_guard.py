import re
import socket
from urllib.parse import urlsplit

import pytest

from memvouch.remote.wire import sign_request
from memvouch.system import clock
from support.server import ask


@pytest.fixture
def signed(memory):
    """Gives the header of a request by `me`."""

    def signed(request="GET /v1/log", body=b"", host="127.0.0.1", ledger=memory.ledger_id):
        return sign_request(ledger, "me", memory._handle.author().identity, host, request, body)

    return signed


def test_every_route_but_health_needs_credentials(url, token, memory):
    paths = ask(url, "/openapi.json", token=token).json["paths"]
    routes = [(re.sub("{.*}", "0", path), "post" in ways) for path, ways in paths.items()]
    routes += [("/mcp", True), ("/openapi.json", False), ("/nowhere", False), ("/health/", False)]
    assert len(routes) > 15
    for target, posts in routes:
        for shown in ({}, {"token": token[:-1] + "x"}, {"Authorization": "Basic YTpi"}):
            answer = ask(url, target, {} if posts else None, **shown)
            assert answer.status == (200 if target == "/health" else 401), target
    assert ask(url, "/health").json == {"ok": True, "ledger": memory.ledger_id}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 421),
        ({"Host": "127.0.0.1.evil.example"}, 421),
        ({"Host": "evil.example@127.0.0.1"}, 421),
        ({"Host": "[::1"}, 421),
        ({"Host": ""}, 421),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "LocalHost:80", "Origin": "http://localhost:80"}, 200),
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_a_token(url, token, headers, status):
    for target in ("/v1/memories", "/health"):
        assert ask(url, target, token=token, **headers).status == status


def test_a_name_that_the_server_was_given_is_its_own(door, ledger):
    with door.serving(ledger, names=["Memory.Example"]):
        assert ask(door.url, "/health", Host="memory.example:443").status == 200


def test_a_signed_request_works_once(url, signed):
    header = signed()
    assert [ask(url, "/v1/log", Authorization=header).status for _ in range(2)] == [200, 401]


def test_a_signature_holds_for_one_target_body_host_and_ledger(url, signed):
    assert ask(url, "/v1/log?start=1", Authorization=signed()).status == 401
    assert ask(url, "/v1/log", Authorization=signed(ledger="0" * 64)).status == 401
    assert ask(url, "/v1/log", Authorization=signed(host="other.example")).status == 421
    body = b'{"groups": []}'
    for sent, status in ((body, 200), (body + b" ", 401)):
        header = signed("POST /v1/events", body)
        assert ask(url, "/v1/events", sent, Authorization=header).status == status


@pytest.mark.parametrize("minutes", [-6, 6])
def test_a_request_from_another_time_is_refused(url, signed, monkeypatch, minutes):
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda now=clock.now(): now + minutes * 60_000)  # noqa: B008
        header = signed()
    assert "time" in ask(url, "/v1/log", Authorization=header).json["error"]["message"]


def test_a_revoked_agent_is_shut_out_at_once(url, signed, operator):
    header = signed()
    operator.agents.revoke("me")
    assert ask(url, "/v1/log", Authorization=header).status == 401


@pytest.mark.parametrize("target", ["/v1/recall", "/mcp"])
def test_the_server_signs_for_nobody_who_signs_for_itself(url, signed, target):
    body = b'{"query": "x"}'
    assert ask(url, target, body, Authorization=signed(f"POST {target}", body)).status == 403


def test_a_large_body_is_refused_whether_or_not_it_says_so(url, token, monkeypatch):
    assert ask(url, "/v1/events", b"", token=token, Content_Length=str(2**40)).status == 413
    monkeypatch.setattr("memvouch_server.guard.MAX_REQUEST_BYTES", 10)
    head = f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), 60) as link:
        link.sendall(f"{head}Transfer-Encoding: chunked\r\n\r\nb\r\n{'x' * 11}\r\n".encode())
        assert link.recv(12) == b"HTTP/1.1 413"


def test_one_agents_rate_is_limited_and_no_others(door, ledger, token, operator, monkeypatch):
    other = operator.tokens.new("other").token
    monkeypatch.setattr("memvouch_server.guard.monotonic", lambda: 0.0)
    with door.serving(ledger, rate=1):
        statuses = [ask(door.url, "/checkpoint", token=token).status for _ in range(6)]
        assert statuses == [200] * 5 + [429]
        assert ask(door.url, "/checkpoint", token=other).status == 200
        monkeypatch.setattr("memvouch_server.guard.monotonic", lambda: 1.0)
        assert ask(door.url, "/checkpoint", token=token).status == 200
