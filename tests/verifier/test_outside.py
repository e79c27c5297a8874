import pytest

from memvouch_protocol import merkle
from support.forge import FIRST, READ, SECOND, SECRET, long_story, private_story
from support.outside import Refuted, confirm, confirm_consistency
from support.vectors import with_item


@pytest.fixture(scope="module")
def forge():
    return long_story(300)


@pytest.fixture
def key(forge, tmp_path):
    forge.export(tmp_path)
    return forge.log_key.verifier_key()


def test_go_confirms_the_checkpoint_the_tiles_and_the_proofs(forge, key, tmp_path):
    (tmp_path / "receipt").write_bytes(bytes(forge.receipt(READ, 255, 256, 299)))
    assert confirm(tmp_path, key, tmp_path / "receipt") == 300


def test_go_confirms_a_later_era_under_its_own_key_alone(tmp_path):
    forge = private_story()
    first_key = forge.log_key.verifier_key()
    forge.begin_era(new_keys=True)
    (forge.export(tmp_path) / "receipt").write_bytes(bytes(forge.receipt(SECRET)))
    assert confirm(tmp_path, forge.log_key.verifier_key(), tmp_path / "receipt") == forge.size
    with pytest.raises(Refuted, match=r"^checkpoint"):
        confirm(tmp_path, first_key)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("checkpoint", "checkpoint"),
        ("tile/entries/000", "root"),
        ("tile/entries/001.p/44", "root"),
        ("tile/0/000", "tile"),
        ("tile/0/001.p/44", "tile"),
        ("tile/1/000.p/1", "tile"),
    ],
)
def test_go_refutes_a_changed_byte(key, tmp_path, path, cause):
    data = bytearray((tmp_path / path).read_bytes())
    data[20] ^= 1
    (tmp_path / path).write_bytes(data)
    with pytest.raises(Refuted, match=f"^{cause}"):
        confirm(tmp_path, key)


def test_go_refutes_wrong_proofs(forge, key, tmp_path):
    swapped = with_item(forge.receipt(READ), FIRST, entry=forge.entries[SECOND].decode())
    (tmp_path / "receipt").write_bytes(bytes(swapped))
    with pytest.raises(Refuted, match=r"^inclusion"):
        confirm(tmp_path, key, tmp_path / "receipt")
    proof = merkle.consistency_proof(forge.tree.node, 100, 300)
    with pytest.raises(Refuted, match=r"^consistency"):
        confirm_consistency(tmp_path, key, 100, proof[::-1])
