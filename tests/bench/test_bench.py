import json
import tempfile

import pytest

from memvouch import Malformed, NotFound
from memvouch.search.query import FEATURES
from support.cli import answer, cli, refusal

NOTES = {
    "freeze": "Deploys freeze on Fridays.",
    "orders": "Postgres holds the orders.",
    "lint": "Lint before each commit.",
}
DOCUMENTS = [{"id": name, "text": text} for name, text in NOTES.items()]


def labels(prefix="facts/"):
    """One found, one found despite a typo but with half of its answers, and one missed."""
    asked = {"freeze": ["FREEZE", "freeze"], "postgers": ["orders", "lint"], "zebra": ["lint"]}
    return [{"query": q, "relevant": [prefix + name for name in ids]} for q, ids in asked.items()]


@pytest.fixture
def save(tmp_path):
    def save(records):
        (tmp_path / "set.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
        return tmp_path / "set.jsonl"

    return save


@pytest.fixture
def filled(memory):
    for name, text in NOTES.items():
        memory.remember(text, id=f"facts/{name}")
    return memory


@pytest.mark.contract
def test_labels_are_judged_against_the_ledger_and_nothing_is_written(filled, save):
    before = [*filled.log()]
    benched = filled.bench(save(labels()), ablate=True, timing=True)
    means = {name: one.mean for name, one in benched.metrics.items()}
    expected = {"recall": 0.5, "mrr": 2 / 3, "ndcg": 1.61315 / 3, "hit_rate": 2 / 3}
    assert means == pytest.approx(expected, abs=1e-5)
    assert [*benched.ablation] == [*FEATURES]
    assert benched.ablation["typos"]["mrr"].mean == pytest.approx(-1 / 3)
    assert benched.ablation["dates"]["mrr"].mean == 0
    assert benched.timing.median_ms <= benched.timing.p95_ms <= benched.timing.slowest_ms
    assert [*filled.log()] == before


def test_a_gate_is_passed_at_its_value_and_not_above(filled, save):
    benched = filled.bench(save(labels()), gate={"recall": 0.5, "mrr": 0.67})
    assert benched.below_gate == {"mrr": 0.67}


def test_each_fingerprint_follows_its_own_data_alone(filled, save):
    first = filled.bench(save(labels()))
    filled.recall("a read changes no data")
    fewer = filled.bench(save(labels()[:2]))
    filled.remember("Deploys never freeze.", id="facts/freeze")
    edited = filled.bench(save(labels()))
    assert first.memories_sha256 == fewer.memories_sha256 != edited.memories_sha256
    assert first.queries_sha256 == edited.queries_sha256 != fewer.queries_sha256


def test_a_sample_is_the_same_for_a_seed_and_asks_for_findable_memories(filled):
    filled.remember("It is what it is.", id="facts/stop-words")
    filled.remember("Rebase onto trunk.", id="branches/elsewhere/note")
    assert sorted(one.relevant[0] for one in filled.bench().outcomes) == sorted(
        f"facts/{name}" for name in NOTES
    )
    assert filled.bench(sample=2) == filled.bench(sample=2)
    assert filled.bench(sample=2).metrics["mrr"].mean == 1
    assert len({filled.bench(sample=1, seed=seed).queries_sha256 for seed in range(6)}) > 1


def test_what_cannot_be_measured_is_refused(memory, save):
    with pytest.raises(NotFound, match="no memory to make a query from"):
        memory.bench()
    memory.remember("Deploys freeze.", id="facts/freeze")
    with pytest.raises(NotFound, match=":2: there is no memory facts/orders"):
        memory.bench(save(labels()))
    for options, cause in [
        ({"k": 0}, "number of results"),
        ({"sample": 0}, "size of the sample"),
        ({"seed": None}, "seed"),
        ({"gate": {"f1": 0.5}}, "no metric 'f1'"),
        ({"gate": {"mrr": 90}}, "from 0 to 1"),
        ({"gate": {"mrr": float("nan")}}, "from 0 to 1"),
        ({"file": save(labels()), "sample": 3}, "not sampled"),
    ]:
        with pytest.raises(Malformed, match=cause):
            memory.bench(**options)


def test_a_set_with_documents_needs_no_ledger_and_leaves_nothing(save, tmp_path, home, monkeypatch):
    file = save(DOCUMENTS + labels(""))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    benched = answer("bench", file, "--gate", "0.5")
    assert [one["found"] for one in benched["outcomes"]] == [["freeze"], ["orders"], []]
    assert [*tmp_path.iterdir(), *home.iterdir()] == [file]


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"id": "LINT", "text": "Again."}, ":4 has the same id as"),
        ({"id": "a/../b", "text": "Astray."}, "set.jsonl:4: "),
        ({"query": "a", "relevant": "absent"}, ":4: there is no document absent"),
    ],
)
def test_documents_that_do_not_fit_are_refused_by_line(save, extra, cause):
    assert cause in refusal("bench", save([*DOCUMENTS, extra, *labels("")]))["message"]


def test_a_failed_gate_still_shows_the_figures(filled, ledger, save):
    options = "--gate", "MRR=0.9", "--gate", "hit-rate=0.5", "--ablate", "--timing", "-k", 5
    done = cli("bench", save(labels()), "--ledger", ledger, *options, status=1)
    assert "MRR@5 is 0.6667, below the gate of 0.9." in done.err
    assert "hit rate" not in done.err
    shown = " ".join(done.out.split())
    for part in ("recall@5 0.500", "typos -0.167 -0.333", "1 query: zebra", "A peek takes"):
        assert part in shown


@pytest.mark.parametrize("gates", [["high"], ["mrr="], ["0.5", "recall=0.6"]])
def test_a_gate_that_cannot_be_read_is_a_usage_error(gates):
    assert "--gate" in cli("bench", *(f"--gate={one}" for one in gates), status=2).err
