import pytest

from memvouch import Malformed

pytestmark = pytest.mark.contract


def test_the_pack_has_what_is_always_on_and_what_fits_of_the_topic(memory, operator):
    operator.remember("Use tabs in Makefiles.", id="conventions/tabs")
    memory.remember("Short answers.", id="preferences/tone")
    memory.remember("Tabs are eight wide.", id="facts/width")
    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    pack = memory.context("tabs")
    [read] = memory.log(since=pack.entry)
    assert read.ids == ["conventions/tabs", "preferences/tone", "facts/width"]
    assert [pack.text.count(f'id="{one}"') for one in read.ids] == [1, 1, 1]
    assert memory.context("tabs", budget=len(pack.text)).text == pack.text
    assert memory.context("tabs", budget=len(pack.text) - 1).text == memory.context().text
    with pytest.raises(Malformed):
        memory.context(budget=0)


def test_a_client_in_another_run_shares_the_ledger_but_not_its_reads(memory):
    memory.remember("A fact.", id="facts/x")
    with memory.in_run("one") as one:
        one.get("facts/x")
    memory.in_run("two").remember("Apart.", id="facts/apart")
    memory.in_run("one").remember("Linked.", id="facts/linked")
    assert [found.id for found in memory.taint("facts/x").memories] == ["facts/linked"]
