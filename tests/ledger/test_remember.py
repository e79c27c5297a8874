import json
import unicodedata

import pytest

import memvouch
from memvouch import Conflict, Denied, Malformed, NotFound

pytestmark = pytest.mark.contract


def text_of(memory, memory_id):
    return memory.get(memory_id, peek=True).memory.text


def test_a_memory_comes_back_with_all_its_fields(memory):
    fields = {
        "title": "Deploys",
        "tags": ["ops", "release"],
        "sources": ["file:docs/deploy.md"],
        "confidence": 0.5,
        "weight": 2.0,
        "metadata": {"team": ["a", None]},
    }
    written = memory.remember("Deploys freeze on Fridays.", id="facts/deploy", **fields)
    got = memory.get("facts/deploy").memory
    assert {name: getattr(got, name) for name in fields} == fields
    assert (got.text, got.author, got.version) == ("Deploys freeze on Fridays.", "me", 2)
    assert (written.id, written.entry, written.result) == ("facts/deploy", 2, "written")


def test_saying_the_same_again_adds_no_entry(memory):
    first = memory.remember("Tabs.", id="facts/style", tags=["code"])
    again = memory.remember("Tabs.", id="facts/style")
    assert (again.result, again.entry) == ("unchanged", first.entry)
    assert memory.status().size == first.entry + 1


def test_new_text_keeps_the_other_fields_but_not_the_old_sources(memory):
    memory.remember("Tabs.", id="facts/style", title="Style", tags=["code"], sources=["file:a"])
    memory.remember("Spaces.", id="facts/style")
    got = memory.get("facts/style").memory
    assert (got.text, got.title, got.tags, got.sources) == ("Spaces.", "Style", ["code"], [])


def test_text_is_kept_exactly(memory):
    text = "\ufeff a\r\nb\0c\u2028 cafe\u0301 🎉\n\n"
    memory.remember(text, id="facts/odd")
    assert text_of(memory, "facts/odd") == text


def test_a_memory_may_be_a_megabyte(ledger, write, pages):
    text = "one line of a long transcript\n" * 35_000 + "zebra"
    write("facts/long", text)
    with memvouch.open(ledger) as memory:
        found = memory.recall("zebra")
        proved = memvouch.verify(memory.receipt(found.entry), trust=memory.ledger_id)
    assert len(text) > 2**20
    assert found.memories[0].text == proved.entries[0].memories[0].content.text == text
    assert pages()["facts/long.md"] == text + "\n"


def test_a_subclass_of_str_is_text_too(memory):
    class Reply(str):
        pass

    for result in ("written", "unchanged"):
        given = {"id": Reply("facts/a"), "metadata": {Reply("k"): Reply("v")}}
        assert memory.remember(Reply("Hi."), **given).result == result
    got = memory.get("facts/a").memory
    assert (got.text, got.metadata) == ("Hi.", {"k": "v"})


def test_bad_input_is_refused_by_its_cause_and_changes_nothing(memory):
    deep = []
    for _ in range(5000):
        deep = [deep]
    loop = {}
    loop["self"] = loop
    for given, cause in [
        ({"text": " \n"}, "no text"),
        ({"text": b"bytes"}, "must be a string"),
        ({"text": "x" * 3 * 2**20}, "the limit is"),
        ({"text": "\ud800"}, "lone surrogate"),
        ({"title": "two\nlines"}, "line break"),
        ({"title": "t" * 1001}, "longer than"),
        ({"tags": [1]}, "must be strings"),
        ({"tags": map(str, range(300))}, "at most"),
        ({"sources": ["a book"]}, "has no type"),
        ({"confidence": 1.5}, "Confidence"),
        ({"weight": float("nan")}, "Weight"),
        ({"metadata": ["a"]}, "JSON object"),
        ({"metadata": {"x": float("nan")}}, "NaN"),
        ({"metadata": {"x": float("inf")}}, "infinity"),
        ({"metadata": {"x": "\udfff"}}, "lone surrogate"),
        ({"metadata": {"\udfff": 1}}, "lone surrogate"),
        ({"metadata": {1: "a", "1": "b"}}, "must be a string"),
        ({"metadata": {"x": b"raw"}}, "bytes"),
        ({"metadata": {"x": 10**5000}}, "too long"),
        ({"metadata": {"x": deep}}, "nested"),
        ({"metadata": loop}, "nested"),
        ({"metadata": {"x": ["words"] * 50_000}}, "larger than"),
        ({"append": True}, "needs an id"),
        ({"if_version": 2}, "needs an id"),
        ({"folder": "../up"}, "not a memory id"),
    ]:
        with pytest.raises(Malformed, match=cause):
            memory.remember(**{"text": "Fine.", **given})
    assert memory.status().size == 2


# Metadata


def test_numbers_in_metadata_are_kept_exactly(memory):
    metadata = {"n": [2**53 + 1, -(2**63) - 1, 2**64, 10**40, 1, 1.0, -0.0, 1e300, 5e-324, True]}
    memory.remember("Numbers.", id="facts/n", metadata=metadata)
    assert json.dumps(memory.get("facts/n").memory.metadata) == json.dumps(metadata)


def test_one_and_one_point_zero_and_true_are_different_metadata(memory):
    results = [
        memory.remember("x", id="facts/n", metadata={"n": n}).result for n in (1, 1.0, True, True)
    ]
    assert results == ["written", "written", "written", "unchanged"]


def test_metadata_cannot_name_the_author_or_the_owner(ledger, memory):
    memory.agents.add("alice")
    memory.agents.add("bob")
    with memvouch.open(ledger, agent="bob") as bob:
        bob.remember("Mine.", id="facts/a", metadata={"owner": "alice", "author": "alice"})
    assert memory.get("facts/a").memory.author == "bob"


def test_a_reader_may_not_write(ledger, memory):
    memory.agents.add("guest", role="reader")
    with memvouch.open(ledger, agent="guest") as guest, pytest.raises(Denied, match="reader"):
        guest.remember("Hello.")
    assert memory.list() == []


# Ids


def test_with_no_id_a_readable_one_is_made_under_this_month(memory, set_clock):
    set_clock(2031, 3)
    assert memory.remember("Deploys freeze!").id.startswith("facts/2031/03/deploys-freeze-")
    assert memory.remember("我们明天部署", folder="team").id.startswith(
        "team/2031/03/我们明天部署-"
    )


def test_sentences_that_begin_alike_are_different_memories(memory):
    texts = [f"{'the same long opening ' * 20}{ending}" for ending in "ab"] + ["!!!", "???"]
    assert [text_of(memory, memory.remember(text).id) for text in texts] == texts
    assert len(memory.list()) == 4


def test_the_same_sentence_in_every_run_and_month_is_one_memory(write, set_clock):
    set_clock(2031, 12)
    first = write(None, "Die Straße is closed.")
    for year, month in [(2031, 12), (2032, 1), (2040, 6), (2020, 1)]:
        set_clock(year, month)
        again = write(None, " Die Straße  is\nclosed.\n")
        assert (again.id, again.entry, again.result) == (first.id, first.entry, "unchanged")


def test_a_handle_that_is_open_over_the_turn_of_the_month_knows_the_sentence(memory, set_clock):
    set_clock(2031, 1, 31, 23, 59)
    first = memory.remember("Use UTC.")
    set_clock(2031, 2, 1, 0, 0)
    assert memory.remember("Use UTC.").id == first.id


def test_the_same_sentence_with_a_new_tag_gains_the_tag(memory):
    memory.remember("Use UTC.", tags=["time"])
    memory.remember("Use UTC.", tags=["style"])
    assert [summary.tags for summary in memory.list()] == [["time", "style"]]


def test_the_same_sentence_in_another_folder_is_another_memory(memory):
    folders = ["team", "team2", "team/a"]
    assert len({memory.remember("Use UTC.", folder=folder).id for folder in folders}) == 3


def test_a_sentence_does_not_overwrite_the_correction_of_it(memory):
    first = memory.remember("The port is 80.")
    memory.remember("The port is 8080.", id=first.id)
    again = memory.remember("The port is 80.")
    assert text_of(memory, first.id) == "The port is 8080."
    assert text_of(memory, again.id) == "The port is 80."
    assert memory.remember("The port is 80.").result == "unchanged"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("facts/Plan", " FACTS/plan "),
        ("Plan", "plan"),
        ("facts/café", unicodedata.normalize("NFD", "facts/café")),
    ],
)
def test_two_spellings_are_one_memory_under_the_first(memory, first, second):
    memory.remember("One.", id=first)
    assert memory.remember("Two.", id=second).id == first
    assert [summary.id for summary in memory.list()] == [first]


def test_unusual_ids_are_kept_and_each_has_a_file(ledger, pages):
    ids = ["facts/🎉", "facts/v1.2", "facts/con", "facts/a:b?", "facts/" + "é" * 300, "index"]
    with memvouch.open(ledger) as memory:
        for number, memory_id in enumerate(ids):
            memory.remember(f"Text {number}.", id=memory_id)
        assert [memory.get(memory_id).memory.id for memory_id in ids] == ids
    assert len(pages()) == len(ids) + 1
    assert "facts/v1.2.md" in pages() and "facts/con.md" not in pages()


def test_an_id_that_is_no_name_is_refused(memory):
    paths = ["../x", "facts/../x", "/etc/x", "~/notes", "facts//x", "facts\\x", "facts/"]
    for memory_id in [*paths, "", "a#b#c", "facts/a\nb", "facts/\ud800", "facts/" + "x" * 2000, 7]:
        with pytest.raises(Malformed):
            memory.remember("Text.", id=memory_id)
    assert memory.status().size == 2


def test_an_id_may_be_given_within_a_folder(memory):
    assert memory.remember("x", id="plan", folder="team").id == "team/plan"
    assert memory.remember("x", id="team/plan", folder="team").id == "team/plan"
    assert memory.remember("x", id="team2/plan", folder="team").id == "team/team2/plan"


# Appending, versions and lineage


def test_two_runs_each_add_a_line_to_the_worklog(write, memory):
    write("worklog/today", "- planned\n", append=True, tags=["plan"])
    write("worklog/today", "- shipped", append=True, tags=["ship"])
    got = memory.get("worklog/today").memory
    assert (got.text, got.tags) == ("- planned\n- shipped", ["plan", "ship"])


def test_appending_does_not_bring_back_forgotten_text(memory):
    memory.remember("Wrong.", id="facts/a")
    memory.forget("facts/a")
    memory.remember("Right.", id="facts/a", append=True)
    assert text_of(memory, "facts/a") == "Right."


def test_appending_past_the_size_limit_leaves_the_memory_as_it_was(memory):
    memory.remember("." * 2**20, id="facts/a")
    with pytest.raises(Malformed, match="limit"):
        memory.remember("." * 2**20, id="facts/a", append=True)
    assert len(text_of(memory, "facts/a")) == 2**20


def test_if_version_refuses_a_write_over_one_that_was_not_seen(memory):
    first = memory.remember("One.", id="facts/a", if_version=0)
    second = memory.remember("Two.", id="facts/a", if_version=first.entry)
    for stale in (0, first.entry):
        with pytest.raises(Conflict, match=f"at version {second.entry}"):
            memory.remember("Three.", id="facts/a", if_version=stale)
    with pytest.raises(Conflict, match="absent"):
        memory.remember("New.", id="facts/b", if_version=first.entry)
    assert text_of(memory, "facts/a") == "Two."


def test_a_write_records_the_reads_that_it_rests_on(memory):
    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    found, got = memory.recall("deploy"), memory.get("facts/freeze")
    memory.remember("Deploys never freeze.", id="facts/freeze")
    memory.remember("Ship on Thursday.", based_on=[found, got.entry])
    [entry] = memory.log(last=1)
    assert entry.based_on == [found.entry, got.entry]


def test_a_strict_write_is_refused_once_what_it_read_has_changed(memory):
    memory.remember("Deploys freeze on Fridays.", id="facts/freeze")
    found = memory.recall("deploy")
    memory.remember("Unrelated.")
    memory.remember("Ship on Thursday.", id="now/plan", based_on=[found], strict=True)
    memory.forget("facts/freeze")
    with pytest.raises(Conflict, match="has changed"):
        memory.remember("Ship on Monday.", id="now/plan", based_on=[found], strict=True)
    assert text_of(memory, "now/plan") == "Ship on Thursday."


def test_a_strict_write_may_rest_on_a_memory_being_absent(memory):
    with pytest.raises(NotFound) as looked:
        memory.get("now/lock")
    memory.remember("Mine.", id="now/lock", based_on=[looked.value.entry], strict=True)
    with pytest.raises(Conflict):
        memory.remember("No, mine.", id="now/lock", based_on=[looked.value.entry], strict=True)


def test_only_a_logged_read_can_be_a_basis(memory):
    written = memory.remember("A fact.")
    with pytest.raises(Malformed, match="peek"):
        memory.remember("A plan.", based_on=[memory.recall("fact", peek=True)])
    with pytest.raises(Malformed, match="not an earlier read"):
        memory.remember("A plan.", based_on=[written.entry])
    with pytest.raises(NotFound, match="no entry 99"):
        memory.remember("A plan.", based_on=[99])
    assert len(memory.list()) == 1


def test_a_wrong_clock_never_makes_the_ledger_unusable(memory, set_clock):
    for year in (2031, 9999, 1970, 2031):
        set_clock(year, 1)
        memory.remember(f"In {year}.", id="worklog/clock", append=True)
    times = [entry.time for entry in memory.log()]
    assert times == sorted(times)
    assert memory.audit().size == 6
