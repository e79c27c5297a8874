import pytest

from memvouch.importers import jsonl
from memvouch.importers.files import read_paths
from memvouch.importers.found import Found
from memvouch_protocol.blobs import Content

GOOD = b'{"text": "fine"}\n'


@pytest.fixture
def read(tmp_path):
    def read(data, into=None):
        (tmp_path / "a.JSONL").write_bytes(data)
        return list(read_paths([tmp_path], into=into, known_folders=(), default_folder="facts"))

    return read


def test_each_line_is_a_memory_and_unknown_keys_are_metadata(read, tmp_path):
    line = (
        b'{"id": "facts/a", "text": "t", "title": "T", "tags": "x, y", "sources": ["url:z"], '
        b'"confidence": 0.5, "weight": 2, "metadata": {"k": 1}, "owner": "alice", "layout": 1}'
    )
    metadata = {"k": 1, "owner": "alice", "layout": 1}
    memory = Content("facts/a", "t", "T", ("x", "y"), ("url:z",), 0.5, 2.0, metadata)
    assert read(line) == [Found(f"{tmp_path / 'a.JSONL'}:1", [memory], whole_page=False)]


def test_into_is_put_before_an_id_and_a_missing_id_stays_missing(read):
    results = read(b'{"id": 7, "text": "a"}\n{"id": null, "text": "b"}\n' + GOOD, into="team")
    assert [result.memories[0].id for result in results] == ["team/7", "", ""]


def test_a_bom_blank_lines_and_crlf_make_no_difference(read):
    results = read('\ufeff\r\n{"text": "a\u2028b"}\r\n \r\n{"text": "\\ud83c\\udf89"}'.encode())
    assert [(r.origin[-2:], r.memories[0].text) for r in results] == [
        (":2", "a\u2028b"),
        (":4", "🎉"),
    ]


def test_numbers_are_kept_exactly(read):
    [found] = read(b'{"text": "t", "n": [9007199254740993, 1.0, 1, 0.10000000000000001, 2.50E3]}')
    assert repr(found.memories[0].metadata["n"]) == "[9007199254740993, 1.0, 1, 0.1, 2500.0]"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "a", "text": "b"}', "duplicate key 'text'"),
        (b'{"text": "a", "k": 1, "metadata": {"k": 2}}', "duplicate key 'k'"),
        (b'{"text": "a", "n": NaN}', "NaN"),
        (b'{"text": "a", "n": 1e999}', "1e999 cannot be kept exactly"),
        (b'{"text": "a", "n": 1e-999}', "cannot be kept exactly"),
        (b'{"text": "a", "n": 9007199254740993.0}', "cannot be kept exactly"),
        (b'{"text": "a", "n": ' + b"9" * 5000 + b"}", "too many digits"),
        (b'{"text": "\\ud800"}', "lone surrogate"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "cut', "not JSON"),
        (b'["text"]', "not a JSON object"),
        (b'{"title": "a"}', 'no "text"'),
        (b'{"text": 5}', "$.text"),
        (b'{"text": "a", "confidence": 2}', "$.confidence"),
        (b'{"text": "a", "n": ' + b"[" * 40 + b"]" * 40 + b"}", "nested"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_refused_by_number_and_cause_while_the_rest_go_on(read, line, cause):
    before, refused, after = read(GOOD + line + b"\n" + GOOD)
    assert before.memories == after.memories == [Content("", "fine")]
    assert refused.origin.endswith(":2")
    assert cause in refused.cause


def test_a_line_past_the_limit_is_skipped_whole(read, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_JSON_LINE_CHARS", 20)
    refused, after = read(b"x" * 100 + b"\n" + GOOD)
    assert "longer than 20" in refused.cause
    assert after.origin.endswith(":2")


@pytest.mark.parametrize(
    ("data", "cause"),
    [((GOOD * 3).decode().encode("utf-16"), "not UTF-8 text"), (b"\n\n", "the file is empty")],
)
def test_a_file_with_no_readable_line_is_refused_once(read, data, cause):
    assert [result.cause for result in read(data)] == [cause]
