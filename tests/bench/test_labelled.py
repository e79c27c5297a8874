import json

import pytest

from memvouch import Malformed, NotFound
from memvouch.bench import labelled
from memvouch.bench.labelled import read_set

QUERY, DOCUMENT = {"query": "café", "relevant": ["7"]}, {"id": "7", "text": "Un café."}
LINES = f"{json.dumps(DOCUMENT)}\n{json.dumps(QUERY, ensure_ascii=False)}\n"


def read(tmp_path, data):
    (tmp_path / "set.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_set(tmp_path / "set.json")


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n\ufeff"),
        json.dumps([DOCUMENT, QUERY]),
        json.dumps({"name": "mine", "queries": [QUERY], "documents": [DOCUMENT]}, indent=2),
        json.dumps([DOCUMENT | {"id": 7, "title": None}, QUERY | {"relevant": 7, "note": "x"}]),
    ],
)
def test_each_way_to_save_a_set_reads_the_same(tmp_path, text):
    [question], [(_, document)] = read(tmp_path, text)
    assert question[:2] == ("café", ("7",))
    assert (document.id, document.text) == ("7", "Un café.")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "has no queries"),
        (json.dumps(DOCUMENT), "has no queries"),
        (LINES.encode("utf-16"), "is not UTF-8"),
        (LINES + '\n{"query": oops}', ":4: not JSON"),
        (LINES + '{"query": "a"}', ":3: .*`relevant`"),
        (LINES + '{"text": "a"}', ":3: .*`id`"),
        (LINES + '{"question": "a"}', ":3: neither a query nor a document"),
        ('{"query": " ", "relevant": "a"}', "query is empty"),
        ('{"query": "a", "relevant": []}', "no relevant id"),
        ('{"query": "a", "relevant": [" "]}', "id is empty"),
        ('{"query": "a", "query": "b", "relevant": "a"}', "duplicate key"),
        (json.dumps({"queries": [QUERY, 3]}), "queries #2: neither"),
        (json.dumps({"queries": QUERY}), "'queries' is not a list"),
        (json.dumps({"queries": [QUERY], "docs": [DOCUMENT]}), "'docs' is not a list"),
        pytest.param("[" * 100_000, "too deep", id="deep"),
    ],
)
def test_a_bad_set_is_refused_with_the_place_and_the_cause(tmp_path, data, cause):
    with pytest.raises(Malformed, match=cause):
        read(tmp_path, data)


def test_a_missing_file_and_one_past_the_limit_are_refused(tmp_path, monkeypatch):
    with pytest.raises(NotFound, match="no file"):
        read_set(tmp_path / "absent.json")
    monkeypatch.setattr(labelled, "MAX_LABELLED_SET_BYTES", 10)
    with pytest.raises(Malformed, match="limit is 10"):
        read(tmp_path, LINES)
