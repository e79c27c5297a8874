"""The pages and vectors of specs/ say what the code does."""

import doctest
import json
import re
from base64 import b64decode
from contextlib import nullcontext

import msgspec
import pytest

from memvouch.identity.sealing import SpaceKeys
from memvouch_protocol import canonical
from memvouch_protocol.blobs import Blob, Content, commitment, query_commitment, size_of
from memvouch_protocol.checkpoints import LogKey, open_checkpoint
from memvouch_protocol.digest import digest_of
from memvouch_protocol.events import Change, Grant, Place, decode_entry, encode_entry
from memvouch_protocol.ids import label_hash, private_slot, shared_slot
from memvouch_protocol.keys import Identity, is_signed
from memvouch_verifier import audit, verify
from support import vectors
from support.forge import write_export
from support.refusals import fails
from support.violations import VIOLATIONS

SPECS = vectors.FOLDER.parent


def load(name):
    return json.loads((vectors.FOLDER / f"{name}.json").read_bytes())


def each(name):
    return pytest.mark.parametrize("case", load(name), ids=lambda case: case["name"])


def outcome(case, **attributes):
    return fails(case["fails"], **attributes) if case["fails"] else nullcontext()


def raised_in(*folders):
    sources = (file for folder in folders for file in (SPECS.parent / folder).rglob("*.py"))
    return {n for file in sources for n in re.findall(r'check="(\w+)"', file.read_text("utf-8"))}


def documented():
    page = (SPECS / "checks.md").read_text("utf-8")
    return re.findall(r"^\| ([A-Z]\d+) \|.*\| (.+) \|$", page, re.MULTILINE)


def test_the_page_of_checks_lists_exactly_those_that_the_code_raises():
    numbers = sorted(number for number, _ in documented())
    assert numbers == sorted(raised_in("protocol", "verifier", "ledger", "cli"))


def test_every_rule_has_a_violation_whose_family_the_page_gives():
    about_entry_zero = {"G2"}
    broken = {violation.check for violation in VIOLATIONS} | about_entry_zero
    about_text = {"B6", "D1", "D2", "D3"}
    assert broken == raised_in("protocol/memvouch_protocol/rules") | about_text
    families = dict(documented())
    for violation in VIOLATIONS:
        assert violation.family.code in families[violation.check], violation.name


def test_the_worked_examples_run_and_agree_with_the_code(monkeypatch):
    monkeypatch.chdir(SPECS)
    page = re.sub(r"(?m)^```.*$", "", (SPECS / "examples.md").read_text("utf-8"))
    examples = doctest.DocTestParser().get_doctest(page, {}, "examples.md", None, 0)
    result = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert result.attempted and not result.failed
    shown, ledger = examples.globs, "0" * 64
    assert shown["public_key"] == Identity(bytes(32)).sign_key
    assert shown["slot"] == shared_slot(ledger, "facts/deploy")
    assert shown["run"] == label_hash(ledger, "run", "nightly")
    assert shown["query"] == query_commitment(bytes(32), "when to deploy")
    memory = Content("facts/deploy", "On Fridays.\r\n", "Deploy")
    assert shown["digest"] == digest_of([Blob(bytes(32), "facts/deploy", memory)])


def test_the_page_on_private_spaces_opens_what_the_library_sealed_an_epoch_ago():
    ledger, bob, memory = "0" * 64, Identity(bytes(32)), Content("prefs/tone", "Be blunt.")
    keys = SpaceKeys.new(ledger, "alice").next_epoch()
    place = Place("prefs", private_slot(keys.naming, memory.id), "alice")
    blob = keys.pad(canonical.encode(Blob(bytes(32), memory.id, memory)))
    sealed, ciphertext = keys.seal(place, blob)
    fields = {"content": commitment(blob), "size": size_of(memory), "sealed": sealed}
    change = Change(place.folder, place.slot, place.owner, **fields)
    key, wraps = keys.next_epoch().wrap({"bob": bob.public().box})
    grant, change = msgspec.to_builtins((Grant("alice", 2, key, commitment(wraps)), change))

    page, shown = (SPECS / "private-spaces.md").read_text("utf-8"), {}
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], shown)
    opened = shown["open_memory"](
        ledger, grant, wraps, "bob", bob.secret("box"), change, ciphertext
    )
    assert opened == {"id": "prefs/tone", "text": "Be blunt."}


@pytest.mark.parametrize("name", vectors.MAKERS)
def test_the_vectors_are_current(name):
    current = (vectors.FOLDER / name).read_bytes() == vectors.render(vectors.MAKERS[name])
    assert current, "run: python tests/support/vectors.py"


@each("signatures")
def test_signature_vectors(case):
    key, message, sig = (bytes.fromhex(case[field]) for field in ("key", "message", "sig"))
    assert is_signed(key, message, sig) == (case["fails"] is None)


@each("entries")
def test_entry_vectors(case):
    with outcome(case):
        assert encode_entry(decode_entry(case["entry"].encode())).decode() == case["entry"]


@each("checkpoints")
def test_checkpoint_vectors(case):
    origin, _, key = case["key"].split("+", 2)
    log_key = LogKey(origin, b64decode(key)[1:])
    with outcome(case):
        assert open_checkpoint(case["note"].encode(), log_key).origin == origin


@each("logs")
def test_log_vectors(case, tmp_path):
    story, shared = load("logs")[0], case["shared"]
    entries = [entry.encode() for entry in story["entries"][:shared] + case["entries"]]
    blobs = [[b.encode() for b in brought] for brought in story["blobs"][:shared] + case["blobs"]]
    write_export(tmp_path, case["checkpoint"].encode(), entries, blobs)
    with outcome(case, entry=case["entry"]):
        assert audit(tmp_path, trust=case["trust"]).size == len(entries)


@each("receipts")
def test_receipt_vectors(case):
    with outcome(case):
        proved = verify(json.dumps(case["receipt"]).encode(), trust=case["trust"])
        assert [entry.entry for entry in proved.entries] == case["receipt"]["subjects"]
