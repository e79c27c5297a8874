from contextlib import ExitStack

import mcp
import pytest
from anyio.from_thread import start_blocking_portal

import memvouch
from memvouch_server.mcp.server import build


class Host:
    """The SDK's own client, called without `await`."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        """The fields of a success, which the client has checked against the tool's schema."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def text(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def at_once(self, tool, every):
        """Send all the calls before any reply is awaited."""
        sent = [self.portal.start_task_soon(self.client.call_tool, tool, one) for one in every]
        return [call.result().structured_content for call in sent]


@pytest.fixture
def connect():
    """Connect to a server object, a process's parameters or a transport."""
    with start_blocking_portal() as portal, ExitStack() as connections:

        def connect(server, mode="auto"):
            client = portal.wrap_async_context_manager(mcp.Client(server, mode=mode))
            return Host(portal, connections.enter_context(client))

        yield connect


@pytest.fixture
def agent(ledger, operator):
    """Enrol an agent, and open the ledger as it."""
    with ExitStack() as clients:

        def agent(name, **options):
            operator.agents.add(name, **options)
            return clients.enter_context(memvouch.open(ledger, agent=name))

        yield agent


@pytest.fixture
def serve(connect):
    """Connect, in this process, to a server that acts as this client."""
    return lambda client, profile="full", mode="auto": connect(
        build(profile, lambda _: client), mode
    )


@pytest.fixture
def host(memory, serve):
    """Connected as the everyday agent, with every tool."""
    return serve(memory)


@pytest.fixture
def rule_for(operator):
    return lambda folder, rules: operator.policy.set(
        f"{operator.policy.show().text}\n[folders.{folder}]\n{rules}\n"
    )
