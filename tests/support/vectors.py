"""Makes the files of specs/vectors. Run `python tests/support/vectors.py` after a format change."""

import json
import sys
from base64 import b64decode, b64encode
from hashlib import sha512
from pathlib import Path

from msgspec.structs import replace
from nacl import bindings as sodium

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from memvouch_protocol import canonical
from memvouch_protocol.checkpoints import sign_checkpoint
from memvouch_protocol.events import OPERATOR, Erase, Propose, Read, Write
from memvouch_protocol.keys import Identity
from memvouch_protocol.receipts import Disclosure
from support.forge import (
    ALICE,
    DEPLOY,
    FIRST,
    OPENED,
    PRIVATE_PREFS,
    PROPOSAL,
    READ,
    SECOND,
    SECRET,
    TONE,
    Forge,
    private_story,
    review_story,
    story,
)
from support.violations import VIOLATIONS

FOLDER = Path(__file__).parents[2] / "specs" / "vectors"
ORDER = 2**252 + 27742317777372353535851937790883648493
NEUTRAL = (1).to_bytes(32, "little")
ORDER_TWO = (2**255 - 20).to_bytes(32, "little")


def case(name, fails=None, **data):
    return {"name": name, "fails": fails, **data}


def replaced(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def signatures():
    signer, message = Identity(bytes(32)), b"memvouch"
    good = signer.sign(message)
    secret, nonce = 12345, 67890

    def scalar(number):
        return number.to_bytes(32, "little")

    def times_base(number):
        return sodium.crypto_scalarmult_ed25519_base_noclamp(scalar(number))

    def challenge(r, key):
        return int.from_bytes(sha512(r + key + message).digest(), "little") % ORDER

    def signed(key, r, log_of_r):
        return key, r + scalar((log_of_r + challenge(r, key) * secret) % ORDER)

    key = times_base(secret)
    mixed_key = sodium.crypto_core_ed25519_add(key, ORDER_TWO)
    mixed_r = sodium.crypto_core_ed25519_add(times_base(nonce), ORDER_TWO)
    even = next(n for n in range(1, 99) if challenge(times_base(n), mixed_key) % 2 == 0)
    big_s = good[:32] + scalar(int.from_bytes(good[32:], "little") + ORDER)
    for name, fails, (public, sig) in [
        ("ordinary", None, (signer.sign_key, good)),
        ("chosen nonce", None, signed(key, times_base(nonce), nonce)),
        ("key of mixed order", None, signed(mixed_key, times_base(even), even)),
        ("S not reduced", "E5", (signer.sign_key, big_s)),
        ("key of small order", "E5", (NEUTRAL, times_base(nonce) + scalar(nonce))),
        ("R of small order", "E5", signed(key, NEUTRAL, 0)),
        ("holds only with the cofactor", "E5", signed(key, mixed_r, nonce)),
    ]:
        yield case(name, fails, key=public.hex(), message=message.hex(), sig=sig.hex())


def entries():
    forge = story()
    for index in (0, ALICE, READ, SECOND):
        yield case(forge.decoded[index].event.kind, entry=forge.entries[index].decode())
    good = forge.entries[FIRST].decode()
    nonce = b64encode(forge.decoded[FIRST].event.nonce).decode()
    time = f'"time":{forge.decoded[FIRST].time}'
    for name, fails, old, new in [
        ("space", "E1", '"v":1', '"v": 1'),
        ("newline at the end", "E1", time + "}", time + "}\n"),
        ("duplicate key", "E1", '"v":1', '"v":1,"v":1'),
        ("keys out of order", "E1", f'"kind":"write","ledger":"{forge.ledger}"',
         f'"ledger":"{forge.ledger}","kind":"write"'),
        ("unknown field", "E1", '"v":1', '"v":1,"w":1'),
        ("default status spelled out", "E1", '"}]', '","status":"active"}]'),
        ("null spelled out", "E1", '"slot"', '"prev":null,"slot"'),
        ("empty list spelled out", "E1", '"changes"', '"based_on":[],"changes"'),
        ("base64 without padding", "E1", nonce, nonce.rstrip("=")),
        ("base64 with stray bits", "E1", nonce, nonce[:-3] + chr(ord(nonce[-3]) + 1) + "=="),
        ("needless escape", "E1", '"alice"', '"\\u0061lice"'),
        ("newline in a name", "E1", '"alice"', '"alice\\n"'),
        ("float", "E1", time, time + ".0"),
        ("integer past 2^53 - 1", "E1", time, f'"time":{2**53}'),
        ("version 0", "E1", '"v":1', '"v":0'),
        ("newer version", "E2", '"v":1', '"v":2'),
        ("newer kind", "E2", '"kind":"write"', '"kind":"unheard-of"'),
    ]:  # fmt: skip
        yield case(name, fails, entry=replaced(good, old, new))
    private_story(forge, readers=("bob",))
    policy = forge.add(OPERATOR, PRIVATE_PREFS)
    erase, era = forge.erase("alice", TONE, owner="alice"), forge.begin_era()
    named = {"grant": OPENED, "sealed write": SECRET, "policy": policy, "erase": erase, "era": era}
    for name, index in named.items():
        yield case(name, entry=forge.entries[index].decode())
    for name, index, old, new in [
        ("genesis without a policy", 0, '"policy":{},', ""),
        ("empty table of folders spelled out", 0, '"policy":{}', '"policy":{"folders":{}}'),
        ("false spelled out", policy, "true", "false"),
        ("folder name in capitals", policy, "prefs", "Prefs"),
        ("folders out of order", policy, "true}", 'true},"facts":{}'),
        ("folder named twice", policy, "true}", 'true},"prefs":{}'),
        ("epoch left out", OPENED, '"epoch":0,', ""),
        ("sealed without its epoch", SECRET, '"sealed":[0,', '"sealed":['),
    ]:
        yield case(name, "E1", entry=replaced(forge.entries[index].decode(), old, new))
    forge = review_story()
    named = {
        "proposal": PROPOSAL,
        "approval": forge.approve("rita", PROPOSAL),
        "rejection": forge.reject("rita", forge.propose("alice", DEPLOY), "No."),
        "challenged read": forge.read("bob", heads=(forge.head("facts"),), challenge=bytes(16)),
        "policy with demands": forge.govern(capacity=64, fields=("date",), git=False),
    }
    for name, index in named.items():
        yield case(name, entry=forge.entries[index].decode())
    for name, old, new in [
        ("capacity of zero", '"capacity":64', '"capacity":0'),
        ("field in capitals", '"date"', '"Date"'),
        ("default of true spelled out", '"git":false', '"git":true'),
    ]:
        yield case(name, "E1", entry=replaced(forge.entries[-1].decode(), old, new))


def checkpoints():
    forge = story()
    good, size = forge.note().decode(), f"\n{forge.size}\n"
    stranger = f"— witness.example {b64encode(bytes(68)).decode()}\n"
    head, signature = good.rstrip().rsplit(" ", 1)
    damaged = f"{head} {b64encode(b64decode(signature)[:4] + bytes(64)).decode()}\n"
    text = good.split("\n\n")[0] + "\nan extension line\n"
    extension = b64encode(forge.log_key.key_id() + forge.log_signer.sign(text.encode())).decode()
    for name, fails, note in [
        ("signed", None, good),
        ("also signed by an unknown key", None, good + stranger),
        ("extension line", None, f"{text}\n— {forge.log_key.origin} {extension}\n"),
        ("no signature", "C1", good.split("—")[0]),
        ("no final newline", "C1", good[:-1]),
        ("CRLF", "C1", good.replace("\n", "\r\n")),
        ("leading zero", "C1", good.replace(size, f"\n0{forge.size}\n")),
        ("another log", "C2", Forge("other").note().decode()),
        ("size changed", "C3", good.replace(size, "\n1\n")),
        ("another key", "C3", sign_checkpoint(forge.checkpoint(), forge.new_identity()).decode()),
        ("a good and a bad signature", "C3", good + damaged.split("\n\n")[1]),
    ]:
        yield case(name, fails, key=forge.log_key.verifier_key(), note=note)
    forge.begin_era()
    key = forge.log_key.verifier_key()
    yield case("later era", key=key, note=forge.note().decode())
    yield case("earlier era of the same key", "C2", key=key, note=good)


def logs():
    base = story()

    def log(name, fails, forge, entry=None, shared=base.size, trust=None, served=None):
        rest = range(shared, forge.size)
        blobs = {index: forge.brought(index) for index in rest} | (served or {})
        return case(
            name,
            fails,
            entry=entry,
            trust=trust or forge.ledger,
            checkpoint=forge.note().decode(),
            shared=shared,
            entries=[forge.entries[index].decode() for index in rest],
            blobs=[[blob.decode() for blob in blobs[index]] for index in rest],
        )

    yield log("story", None, base, shared=0)
    forge = story()
    forge.rotate("alice")
    kept = forge.decoded[FIRST].event.body.changes[0]
    restore = Write((replace(kept, prev=SECOND, keeps=FIRST),))
    for entry in forge.parts("alice", restore, Write((forge.change("notes#Café"),))):
        forge.append(entry)
    forge.add("bob", Read((forge.place(DEPLOY).at(FIRST),), at=SECOND))
    yield log("rotation, restore, group and past read", None, forge)
    forge = private_story(readers=("bob",))
    forge.add(OPERATOR, PRIVATE_PREFS)
    forge.read("bob", TONE, owner="alice")
    forge.share("alice")
    forge.write("alice", TONE, owner="alice")
    yield log("private writes, and a grant that is ended", None, forge)
    yield log(
        "wraps of the present epoch missing",
        "A4",
        forge,
        forge.size - 2,
        served={forge.size - 2: [b""]},
    )
    yield log("ciphertext missing", "A4", forge, SECRET, served={SECRET: [b""]})
    yield log("ciphertext replaced", "B5", forge, SECRET, served={SECRET: [b"other"]})
    forge.remove("alice")
    yield log("private space erased", None, forge)
    forge = story()
    forge.add(OPERATOR, Erase((forge.place(DEPLOY).at(FIRST),)))
    yield log("first version erased", None, forge, shared=FIRST)
    yield log("erased text still served", None, forge)
    yield log("later version missing too", "A4", forge, SECOND, FIRST, served={SECOND: [b""]})
    forge = review_story()
    forge.approve("rita", PROPOSAL)
    start = forge.add_group("alice", *(Propose((forge.change(f"facts/{n}"),)) for n in "ab"))
    forge.add_group("rita", forge.approval(start), forge.approval(start + 1))
    rejection = forge.reject("rita", forge.propose("bob", "facts/c"), "Not true.")
    yield log("approvals, one in parts, and a rejection", None, forge)
    yield log("reason missing", "A4", forge, rejection, served={rejection: [b""]})
    forge.add(OPERATOR, Erase((forge.place("facts/c").at(None),)))
    yield log("proposal erased with its reason", None, forge)
    forge = story()
    forge.govern(grounded=True, one_line=True, fields=("status",))
    for heads, ids in [((forge.head("facts"),), ()), ((), (DEPLOY,))]:
        read = forge.read("alice", *ids, heads=heads)
        forge.write("alice", DEPLOY, "- **Status:** open\n", based_on=(read,))
    forge.enrol("mod", "moderator")
    forge.mark_as("mod", DEPLOY, "quarantined", locked=True)
    yield log("grounded writes that meet demands, and an undoing", None, forge)
    forge = story()
    forge.begin_era(new_keys=True, time=forge.now - 10**9)
    forge.enrol("carol")
    yield log("era with new keys, which turns time back", None, forge)
    forge.log_signer = base.log_signer
    yield log("checkpoint by the retired log key", "C3", forge)
    yield log("another ledger", "G3", base, trust=Forge("other").ledger)
    forge = Forge(empty=True)
    forge.force(forge.entry(OPERATOR, forge.genesis, signer=forge.log_signer))
    yield log("genesis not signed by the operator", "G2", forge, 0, shared=0)
    for violation in {v.check: v for v in reversed(VIOLATIONS)}.values():
        forge, entry = violation.stage()
        yield log(violation.name.replace("_", " "), violation.check, forge, forge.force(entry))
    good = base.brought(FIRST)[0]
    for name, fails, blob, served in [
        ("blob replaced", "B1", good, [good.replace(b"Tues", b"Mon")]),
        ("blob is not a memory", "B2", b"{}", None),
        ("blob with a malformed key", "B3", good.replace(b'"key":"', b'"key":"/'), None),
        ("blob of another memory", "B4", good.replace(b'"key":"facts/', b'"key":"facts/x'), None),
        ("blob missing", "A4", good, []),
    ]:
        forge = story()
        change = forge.change(DEPLOY, blob=blob)
        index = forge.force(forge.entry("alice", Write((change,))))
        yield log(name, fails, forge, index, served=None if served is None else {index: served})
    forge = story()
    forge.append(forge.parts("alice", Read(), Read())[0])
    yield log("checkpoint inside a group", "A5", forge)


def with_item(receipt, index, **fields):
    items = (replace(item, **fields) if item.index == index else item for item in receipt.entries)
    return replace(receipt, entries=tuple(items))


def receipts():
    forge = story()
    good = forge.receipt(READ)
    other_text = (Disclosure(0, forge.brought(SECOND)[0].decode()),)
    query = replace(good.entries[-1].query, text="something else")
    unsigned = sign_checkpoint(forge.checkpoint(), forge.new_identity()).decode()
    later = private_story()
    sealed = (Disclosure(0, later.brought(SECRET)[0].decode()),)
    erase, era = later.erase(OPERATOR, DEPLOY), later.begin_era(new_keys=True)
    reviewed = review_story()
    approval = reviewed.approve("rita", PROPOSAL)
    misread = reviewed.force(reviewed.entry("bob", Read((forge.place(DEPLOY).at(PROPOSAL),))))
    usurped = story()
    usurper = usurped.new_identity()
    usurped.force(usurped.entry(OPERATOR, usurped.era(operator=usurper), signer=usurper))
    for name, fails, receipt in [
        ("read", None, good),
        ("write with its text withheld", None, with_item(forge.receipt(FIRST), FIRST, blobs=())),
        ("newer format", "P1", replace(good, memvouch_receipt=2, entries=())),
        ("no genesis", "P2", forge.receipt(ALICE, without=[0])),
        ("entry swapped", "T1", with_item(good, FIRST, entry=forge.entries[SECOND].decode())),
        ("another ledger", "G3", Forge("other").receipt(0)),
        ("checkpoint by another key", "C3", replace(forge.receipt(0), checkpoint=unsigned)),
        ("author never enrolled", "P5", forge.receipt(FIRST, without=[ALICE])),
        ("cited write left out", "P6", forge.receipt(READ, without=[FIRST])),
        ("text of no change", "P7", with_item(forge.receipt(ALICE), ALICE, blobs=other_text)),
        ("text swapped", "B1", with_item(good, FIRST, blobs=other_text)),
        ("query swapped", "P8", with_item(good, READ, query=query)),
        ("private memory disclosed, in a later era", None, later.receipt(SECRET)),
        ("erasure", None, later.receipt(erase)),
        ("proposal and its approval", None, reviewed.receipt(PROPOSAL, approval)),
        ("read of a proposal", "P6", reviewed.receipt(misread)),
        ("ciphertext disclosed", "B1", with_item(later.receipt(SECRET), SECRET, blobs=sealed)),
        ("last era left out", "C2", later.receipt(0, without=[era])),
        ("era not signed by the operator", "P5", usurped.receipt(0)),
    ]:
        yield case(name, fails, trust=forge.ledger, receipt=json.loads(canonical.encode(receipt)))


def render(make):
    """A JSON array with one case on each line."""
    lines = (json.dumps(vector, separators=(",", ":")) for vector in make())
    return ("[\n" + ",\n".join(lines) + "\n]\n").encode()


MAKERS = {f"{m.__name__}.json": m for m in (signatures, entries, checkpoints, logs, receipts)}

if __name__ == "__main__":
    for file_name, maker in MAKERS.items():
        (FOLDER / file_name).write_bytes(render(maker))
