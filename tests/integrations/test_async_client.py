import asyncio
import inspect
import subprocess
import sys
import threading
from contextlib import aclosing

import pytest

import memvouch


def run(ledger, story, **options):
    async def main():
        async with memvouch.open_async(ledger, **options) as memory:
            return await asyncio.wait_for(story(memory), 60)

    return asyncio.run(main())


def lacking(blocking, twin, prefix=""):
    """What the blocking object offers and its twin does not, or offers with other arguments."""
    for name in (name for name in dir(blocking) if not name.startswith("_")):
        if not hasattr(twin, name):
            yield prefix + name
            continue
        theirs, ours = getattr(blocking, name), getattr(twin, name)
        if callable(theirs):
            if inspect.signature(theirs).parameters != inspect.signature(ours).parameters:
                yield prefix + name
        elif type(theirs).__module__.startswith("memvouch."):
            yield from lacking(theirs, ours, f"{prefix}{name}.")


def test_it_has_every_call_of_the_client_with_the_same_arguments(ledger):
    async def story(memory):
        blocking = memory.blocking
        return [*lacking(blocking, memory), *lacking(blocking.batch(), memory.batch(), "batch().")]

    assert run(ledger, story) == [], "add these to memvouch/asynchronous.py"
    opens = (inspect.signature(one).parameters for one in (memvouch.open, memvouch.open_async))
    assert next(opens) == next(opens)


def test_a_call_that_it_lacks_is_noticed(ledger, monkeypatch):
    async def story(memory):
        monkeypatch.setattr(memvouch.Client, "dream", lambda self: None, raising=False)
        monkeypatch.setattr(type(memory.blocking.agents), "nap", lambda self: None, raising=False)
        return set(lacking(memory.blocking, memory))

    assert run(ledger, story) >= {"dream", "agents.nap"}


@pytest.mark.contract
def test_agents_write_read_and_trace_with_await(ledger, operator):
    operator.agents.add("planner")

    async def story(memory):
        await memory.remember("Deploys freeze on Fridays.", id="facts/window")
        found = await memory.recall("deploys")
        await memory.remember("Ship on Thursday.", id="facts/plan", based_on=[found])
        with pytest.raises(memvouch.NotFound):
            await memory.get("facts/none")
        return await memory.why("facts/plan"), memory.run, memory.ledger_id

    why, its_run, ledger_id = run(ledger, story, agent="planner", run="release")
    assert [(one.id, one.author, one.run) for one in why.memories] == [
        ("facts/window", "planner", its_run)
    ]
    assert (its_run, ledger_id) == (operator.in_run("release").run, operator.ledger_id)


def test_a_batch_is_proposed_and_then_approved(ledger):
    async def propose(memory):
        batch = memory.batch().remember("Use Redis.", id="decisions/redis")
        return await batch.remember("Redis is up.", id="facts/redis").commit()

    written = run(ledger, propose)

    async def approve(operator):
        await operator.review.approve(written[0].entry)
        return [one.id for one in await operator.list()]

    assert [one.result for one in written] == ["proposed", "proposed"]
    assert run(ledger, approve, agent="operator") == ["decisions/redis", "facts/redis"]


def test_many_tasks_write_at_once_and_the_whole_log_is_iterated(ledger, memory):
    async def story(memory):
        await asyncio.gather(*(memory.remember(f"Fact {n}.", id=f"facts/{n}") for n in range(300)))
        return [entry async for entry in memory.log(kind="write")]

    entries = run(ledger, story)
    assert entries == list(memory.log(kind="write"))
    assert len(entries) == len(memory.list()) == 300


@pytest.mark.contract
def test_following_gives_each_entry_once_and_can_be_cancelled_while_idle(ledger, memory):
    for name in "ab":
        memory.remember("Old.", id=f"facts/{name}")

    async def story(follower):
        async with aclosing(follower.log(follow=True, last=1, kind="write")) as entries:
            ids = (await anext(entries)).ids
            for name in "cd":
                memory.remember("New.", id=f"facts/{name}")
                memory.get("facts/a")
            ids += [*(await anext(entries)).ids, *(await anext(entries)).ids]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(entries), 0.3)
        return ids

    assert run(ledger, story) == ["facts/b", "facts/c", "facts/d"]


def test_closing_waits_for_a_call_whose_caller_was_cancelled(ledger, memory):
    started, go_on = threading.Event(), threading.Event()

    def slow_tags():
        started.set()
        assert go_on.wait(60)
        yield "late"

    async def story(client):
        writing = asyncio.create_task(client.remember("Late.", id="facts/late", tags=slow_tags()))
        await asyncio.to_thread(started.wait)  # the loop runs on while the call is blocked
        writing.cancel()
        asyncio.get_running_loop().call_later(0.1, go_on.set)
        await client.close()
        with pytest.raises(memvouch.Unavailable, match="closed"):
            await client.list()

    run(ledger, story)
    assert memory.get("facts/late").memory.tags == ["late"]


def test_it_can_be_awaited_and_closing_one_run_leaves_the_others_open(ledger):
    async def main():
        memory = await memvouch.open_async(ledger)
        async with memory.in_run("side") as side:
            await side.remember("Aside.", id="facts/aside")
        entries = [entry.ids async for entry in memory.log(run="side")]
        await memory.close()
        return entries

    assert asyncio.run(main()) == [["facts/aside"]]


def test_a_missing_ledger_is_the_same_error(tmp_path):
    with pytest.raises(memvouch.NotFound):
        run(tmp_path / "none", None)


@pytest.mark.parametrize("extra", ["anthropic", "langgraph"])
def test_an_adapter_without_its_package_names_the_extra(extra):
    code = f"import sys; sys.modules['{extra}'] = None; import memvouch.integrations.{extra}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f'Install "memvouch[{extra}]"' in done.stderr
