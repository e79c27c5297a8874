"""`memvouch semantic`, and the real model that it fetches."""

import json
import subprocess
import sys

import pytest

from memvouch.semantic.choice import DEFAULT_MODEL
from memvouch.semantic.embedder import ModelFailed
from memvouch.semantic.fetching import folder_of
from support.cli import answer, cli, environment, refusal

RECALL = """
import json, sys, memvouch
events = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
with memvouch.open(sys.argv[1]) as memory:
    found = [one.id for one in memory.recall(sys.argv[2]).memories]
print(json.dumps([found, events, [*sys.modules]]))
"""


@pytest.fixture(scope="module")
def folder():
    try:
        return folder_of(DEFAULT_MODEL)
    except ModelFailed as error:
        pytest.skip(error.message)


@pytest.fixture(autouse=True)
def notes(memory, ledger, monkeypatch):
    monkeypatch.chdir(ledger.parent)
    memory.remember("Maya is allergic to peanuts.", id="facts/allergy")
    memory.remember("The staging database is wiped every night.", id="facts/staging")


def found(query):
    return [one["id"] for one in answer("recall", query)["memories"]]


def in_a_process(ledger, query):
    command = [sys.executable, "-c", RECALL, ledger, query]
    return json.loads(subprocess.check_output(command, env=environment(), timeout=120))


def test_the_real_model_finds_a_paraphrase_with_no_network_until_it_is_turned_off(folder, ledger):
    query = "which foods make her sick?"
    assert found(query) == []
    assert answer("semantic", "on")["model"] == DEFAULT_MODEL
    assert answer("semantic", "index") == {"embedded": 2}
    ids, sockets, modules = in_a_process(ledger, query)
    assert (ids, sockets) == (["facts/allergy"], [])
    assert "huggingface_hub" not in modules
    assert "(meaning)" in cli("recall", query, "--explain").out
    assert found("medieval poetry") == []
    assert answer("semantic", "on", folder)["floor"] == answer("semantic", "status")["floor"]
    assert answer("semantic", "index") == {"embedded": 0}
    assert answer("semantic", "off") == answer("semantic", "status") == {"on": False}
    assert found(query) == []


def test_an_embedding_model_is_refused_as_a_reranker(folder):
    assert "one score" in refusal("semantic", "on", folder, "--rerank", folder)["message"]
    assert answer("semantic", "status") == {"on": False}


def test_while_it_is_off_a_recall_imports_none_of_it(ledger):
    ids, _, modules = in_a_process(ledger, "peanuts")
    assert ids == ["facts/allergy"]
    assert not {"memvouch.semantic", "numpy", "onnxruntime"} & {*modules}


def test_what_is_not_a_model_is_refused_and_nothing_is_turned_on(tmp_path):
    assert refusal("semantic", "on", tmp_path / "absent")["code"] == "not_found"
    assert "no model.onnx" in refusal("semantic", "on", tmp_path)["message"]
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("{}")
    assert "as an embedding model" in refusal("semantic", "on", tmp_path)["message"]
    assert "is off" in refusal("semantic", "index")["message"]


@pytest.mark.parametrize(
    ("lost", "said"),
    [("model", "no model.onnx"), ("extra", "memvouch[semantic]"), ("choice", "semantic.json")],
)
def test_recall_says_what_is_missing_and_goes_by_words(home, tmp_path, monkeypatch, lost, said):
    choice = json.dumps({"model": {"name": "gone", "folder": str(tmp_path)}, "floor": 0.3})
    (home / "semantic.json").write_text("{" if lost == "choice" else choice)
    if lost == "extra":
        monkeypatch.delitem(sys.modules, "memvouch.semantic.models")
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    done = cli("recall", "peanuts")
    assert "facts/allergy" in done.out
    assert "by words alone" in done.err
    assert said in done.err
    assert refusal("semantic", "status")["code"] == "unavailable"
