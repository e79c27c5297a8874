import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch.log import environment
from support import damage


def in_threads(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def test_eight_processes_lose_no_write_and_no_appended_line(ledger, start, finish, pages):
    code = """
        with memvouch.open(ledger) as memory:
            print("ready", flush=True)
            input()
            for n in range(50):
                memory.remember(f"Fact {n}.", id=f"facts/{args[0]}-{n}")
                if n % 5 == 0:
                    memory.remember(f"{args[0]}-{n}", id="notes/today", append=True)
                    memory.remember(f"{args[0]}-{n}", id="worklog/today", append=True)
    """
    writers = [start(code, number) for number in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        finish(writer)
    lines = sorted(f"{number}-{n}" for number in range(8) for n in range(0, 50, 5))
    assert sorted(pages()["notes/today.md"].split()) == lines
    assert len(pages()) == 403
    with memvouch.open(ledger) as memory:
        assert len(memory.list("facts")) == 400
        assert sorted(memory.get("worklog/today", peek=True).memory.text.split()) == lines
        assert memory.audit().size == 2 + 400 + 2 * 80


def test_every_acknowledged_write_outlives_a_kill(ledger, memory, start, finish, tmp_path):
    code = """
        with memvouch.open(ledger, agent=args[0]) as memory:
            for n in range(int(args[1])):
                written = memory.remember(f"word{n} of {args[0]}", id=f"{args[0]}/{n}")
                print(written.id, flush=True)
                assert written.id in [m.id for m in memory.recall(f"word{n}").memories]
    """
    names = [memory.agents.add(f"agent{number}").name for number in range(8)]
    victims = [start(code, name, 10**6) for name in names[:3]]
    survivors = [start(code, name, 5) for name in names[3:]]
    acknowledged = []
    for patience, victim in enumerate(victims):
        acknowledged += [victim.stdout.readline().strip() for _ in range(2 + 3 * patience)]
        victim.kill()
        acknowledged += victim.stdout.read().split()
    for survivor in survivors:
        acknowledged += finish(survivor)

    authors = {summary.id: summary.author for summary in memory.list()}
    assert all(authors[memory_id] == memory_id.partition("/")[0] for memory_id in acknowledged)
    memory.export(tmp_path / "export")
    assert memory.audit(tmp_path / "export") == memory.audit()


def test_a_writer_killed_just_before_it_commits_leaves_no_entry_and_no_lock(memory, start):
    memory.remember("Before.", id="facts/before")
    killed = start("""
        from memvouch.log.pack import Pack
        append = Pack.append
        Pack.append = lambda *given: (append(*given), print(flush=True), input())
        memvouch.open(ledger).remember("Never acknowledged.", id="facts/lost")
    """)
    assert killed.stdout.readline() == "\n"
    killed.kill()
    memory.remember("After.", id="facts/after")
    assert [memory.get(s.id, peek=True).memory.text for s in memory.list()] == ["After.", "Before."]
    assert memory.audit().size == 4


def test_a_reader_killed_in_the_middle_of_a_read_blocks_nobody(memory, start):
    killed = start("""
        from memvouch.log.environment import Transaction
        memory = memvouch.open(ledger)
        Transaction.get = lambda *given: (print(flush=True), input())
        memory.list()
    """)
    assert killed.stdout.readline() == "\n"
    killed.kill()
    memory.remember("After.")
    assert memory.audit().size == 3


def test_threads_share_one_handle(memory):
    def work(number):
        for n in range(10):
            written = memory.remember(f"word{number}x{n}")
            assert [m.id for m in memory.recall(f"word{number}x{n}").memories] == [written.id]
            memory.remember(f"{number}-{n}", id="worklog/today", append=True)

    in_threads(8, work)
    assert len(set(memory.get("worklog/today", peek=True).memory.text.split())) == 80
    assert memory.audit().size == 2 + 240


def test_agents_that_capture_one_sentence_at_once_make_one_memory(ledger, write):
    results = in_threads(6, lambda _: write(None, "Use UTC."))
    assert sorted(written.result for written in results) == ["unchanged"] * 5 + ["written"]


def test_a_counter_guarded_by_its_version_loses_no_increment(memory):
    memory.remember("0", id="now/count")

    def increment(_):
        while True:
            seen = memory.get("now/count", peek=True).memory
            try:
                return memory.remember(f"{int(seen.text) + 1}", id=seen.id, if_version=seen.version)
            except memvouch.Conflict:
                continue

    in_threads(12, increment)
    assert memory.get("now/count").memory.text == "12"


def test_receipts_exports_audits_and_replays_raise_no_false_alarm_during_appends(
    memory, start, tmp_path
):
    writer = start("""
        memory = memvouch.open(ledger)
        for n in range(10**6):
            print(memory.remember(f"Note {n}.", id=f"facts/{n % 3}").entry, flush=True)
    """)
    for _ in range(4):
        written = int(writer.stdout.readline())
        for entry in (written, memory.recall("note").entry):
            proved = memvouch.verify(memory.receipt(entry), trust=memory.ledger_id)
            assert proved.entries[0].memories[0].content.text.startswith("Note")
        exported = memory.export(tmp_path / "export")
        assert memory.audit(exported.path).size == exported.size <= memory.audit().size
        assert memory.replay().edited == []
    assert writer.poll() is None
    writer.kill()


def test_the_map_grows_in_one_process_while_another_has_it_open(ledger, start, finish, monkeypatch):
    monkeypatch.setattr(environment, "FIRST_MAP_BYTES", 1)
    code = """
        from memvouch.log import environment
        environment.FIRST_MAP_BYTES = 1
        with memvouch.open(ledger) as memory:
            for n in range(150):
                memory.remember(f"Theirs {n}.", id=f"theirs#{n}")
    """
    with memvouch.open(ledger) as memory:
        first_size = damage.database(ledger).stat().st_size
        finish(start(code))
        assert len(memory.list()) == 150
        in_threads(4, lambda t: [memory.remember("Ours.", id=f"ours#{t}-{n}") for n in range(60)])
        assert memory.audit().blobs == 390
    assert damage.database(ledger).stat().st_size > 8 * first_size


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_handle_works_on_both_sides_of_a_fork_while_threads_use_it(memory, start, finish):
    code = """
        import signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def work(client, label):
            for n in range(5):
                client.remember(f"{label}x{n}", id=f"facts/{label}-{n}")
                assert client.recall(f"{label}x{n}").memories

        with memvouch.open(ledger) as memory:
            work(memory, "parent")
            thread = threading.Thread(target=work, args=(memory, "thread"))
            thread.start()
            children = []
            for number in range(4):
                children.append(os.fork())
                if children[-1] == 0:
                    signal.alarm(60)
                    with memvouch.open(ledger) if number % 2 else memory as client:
                        work(client, f"child{number}")
                    os._exit(0)
            thread.join()
            print(*(os.waitpid(child, 0)[1] for child in children))
    """
    assert finish(start(code)) == ["0"] * 4
    assert len(memory.list()) == memory.audit().blobs == 30


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_a_child_forked_as_the_files_are_first_refreshed_can_write(start, finish, pages):
    code = """
        import signal, threading, time, warnings
        from memvouch.views.files import FileView
        warnings.simplefilter("ignore", DeprecationWarning)

        refreshing, create = threading.Event(), FileView.__init__
        FileView.__init__ = lambda *given: (refreshing.set(), time.sleep(0.1), create(*given))[2]
        with memvouch.open(ledger) as memory:
            memory.remember("Parent.", id="facts/parent")
            refreshing.wait()
            if (child := os.fork()) == 0:
                signal.alarm(10)
                memory.replay()
                memory.remember("Child.", id="facts/child")
                memory.close()
                os._exit(0)
            print(os.waitpid(child, 0)[1])
    """
    assert finish(start(code)) == ["0"]
    assert pages()["facts/child.md"] == "Child.\n"
