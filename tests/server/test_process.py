"""`memvouch serve` as a process: signals, TLS, a kill under load, and MCP from end to end."""

import asyncio
import datetime
import ipaddress
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import httpx2
import mcp
import msgspec
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mcp.client.streamable_http import streamable_http_client

import memvouch
from memvouch.memory import edits, naming
from memvouch.remote.wire import SignedEvent, Submission
from memvouch_protocol.blobs import Content
from support.cli import MEMVOUCH, environment, refusal
from support.server import ask, serve_process


def test_a_kill_under_the_load_of_64_clients_loses_no_acknowledged_write(ledger, memory, token):
    handle, acknowledged, enough = memory._handle, {}, threading.Event()
    author, seen = handle.author(), handle.log().seen

    def body(memory_id):
        edit = edits.put(naming.name(handle.ledger, memory_id), Content(memory_id, "x"), None)
        [signed] = author.sign(seen, edits.statements([edit]))
        return msgspec.json.encode(Submission([[SignedEvent(*signed)]]))

    def client(number):
        for count in range(10_000):
            memory_id = f"facts/{number}#{count}"
            sent = body(memory_id)
            try:
                [placed] = ask(url, "/v1/events", sent, token=token).json["outcomes"]
            except (OSError, HTTPException):
                return memory_id, sent
            acknowledged[memory_id] = placed["start"]
            if len(acknowledged) >= 400:
                enough.set()
        raise AssertionError("the server was not killed")

    with serve_process(ledger) as (server, url), ThreadPoolExecutor(64) as pool:
        clients = [pool.submit(client, number) for number in range(64)]
        enough.wait(120)
        server.kill()
        in_doubt = dict(one.result() for one in clients)
    with serve_process(ledger) as (server, url):
        for memory_id, sent in in_doubt.items():
            [placed] = ask(url, "/v1/events", sent, token=token).json["outcomes"]
            acknowledged[memory_id] = placed["start"]
    assert {one.id: one.version for one in memory.list()} == acknowledged
    assert memory.audit().size == seen.size + len(acknowledged) > 400


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day, pem = datetime.timedelta(1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "cert.pem").write_bytes(signed.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(secret)
    return tmp_path / "cert.pem", tmp_path / "key.pem"


def test_tls_is_verified_and_the_server_stops_cleanly(ledger, certificate, monkeypatch):
    cert, key = certificate
    with serve_process(ledger, "--tls-cert", cert, "--tls-key", key) as (server, url):
        with pytest.raises(memvouch.Untrusted, match="certificate"):
            memvouch.open(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(cert))
        with memvouch.open(url) as remote:
            remote.remember("Over TLS.", id="facts/tls")
        if sys.platform != "win32":
            server.terminate()
            assert (server.communicate(timeout=60), server.returncode) == (("", ""), 0)
            assert (ledger / "memory/facts/tls.md").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGTERM")
def test_a_stream_ends_quietly_when_the_server_stops(ledger, token):
    with (
        serve_process(ledger) as (server, url),
        closing(HTTPConnection(urlsplit(url).netloc)) as link,
    ):
        link.request("GET", "/v1/stream", headers={"Authorization": f"Bearer {token}"})
        reply = link.getresponse()
        server.terminate()
        assert b"data" not in reply.read()
        assert server.communicate(timeout=60) == ("", "")


def test_what_keeps_it_from_serving_is_said_at_the_start(ledger, url, home, tmp_path):
    serve = "serve", "--ledger", ledger, "--port"
    assert "Cannot listen" in refusal(*serve, urlsplit(url).port)["message"]
    assert "TLS" in refusal(*serve, 0, "--tls-cert", tmp_path / "none.pem")["message"]
    assert "from afar" in refusal("serve", "--ledger", url)["message"]
    next(home.rglob("log.key")).unlink()
    assert "log.key" in refusal(*serve, 0)["message"]


def test_agents_meet_over_both_transports_of_mcp_and_why_shows_the_link(ledger, operator, token):
    operator.agents.add("local")
    arguments = [*MEMVOUCH[1:], "mcp", "--ledger", str(ledger), "--agent", "local"]
    stdio = mcp.StdioServerParameters(command=MEMVOUCH[0], args=arguments, env=environment())

    async def call(client, tool, **given):
        result = await client.call_tool(tool, given)
        assert not result.is_error, result
        return result.content[0].text

    async def story(url):
        async with (
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {token}"}, trust_env=False
            ) as http,
            mcp.Client(streamable_http_client(f"{url}/mcp", http_client=http)) as web,
            mcp.Client(stdio) as local,
        ):
            await call(local, "remember", text="Deploys freeze on Fridays.", id="facts/freeze")
            assert "Fridays" in await call(web, "recall", query="deploy")
            await call(web, "remember", text="Ship on Thursday.", id="facts/plan")
            assert "Thursday" in await call(local, "recall", query="ship")
            await call(local, "remember", text="Tag on Wednesday.", id="facts/tag")

    with serve_process(ledger) as (_, url):
        asyncio.run(story(url))
    chain = [(one.id, one.author) for one in operator.why("facts/tag").memories]
    assert chain == [("facts/plan", "web"), ("facts/freeze", "local")]
