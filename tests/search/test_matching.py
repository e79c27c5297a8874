import random
from datetime import datetime

import pytest

import memvouch
from memvouch.memory.recall import Search, recall
from memvouch.search import pinyin
from memvouch.search.words import terms_of
from memvouch.system import clock

NAMED = [
    ("identifiers", "call fetch_context first", "FetchContext"),
    ("prefixes", "runs on kubernetes", "kube"),
    ("typos", "we chose postgres", "postgers"),
    ("typos", "runs on kubernetes", "kubrenetse"),
    ("typos", "the deployment failed", "dpeloymnet"),
    ("typos", "runs on kubernetes", "cubernetes"),
    ("synonyms", "the database is slow", "db"),
    ("synonyms", "open a PR", "pull request"),
    ("pinyin", "我们明天部署服务", "bushu"),
    ("pinyin", "数据库很慢", "sjk"),
    ("dates", "outage on 2023-05-08", "8th of May, 2023"),
]


@pytest.mark.parametrize(("feature", "text", "query"), NAMED)
def test_each_feature_has_a_case_that_needs_it(shelf, memory, feature, text, query):
    shelf(text, "something else from 2023")

    def own_words(*without):
        search = Search(query, explain=True, without=frozenset(without))
        found = recall(memory._handle, search, peek=True).memories
        return sum(sum(one.explanation.words.values()) for one in found[:1] if one.text == text)

    assert own_words() > own_words(feature)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("she bought a bike", "buying"),
        ("HTTPServer is slow", "server"),
        ("call fetchContext first", "fetchcontext"),
        ("Søren in Łódź", "lodz soren"),
        ("東京でデプロイする", "デプロイ"),
        ("내일 서비스를 배포합니다", "배포"),
        ("कल बैठक है", "बैठक"),
        ("ＦＵＬＬ width", "full"),
        ("to be or not", "to be"),
    ],
)
def test_a_word_is_found_however_it_is_written(shelf, found, text, query):
    shelf(text, "unrelated words")
    assert found(query) == "a"


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("v1.2.3", "pinned v1.2.3", "pinned v1.3.2"),
        ("c++", "written in C++", None),
        ('"release train"', "the release train is late again today", "train the release"),
        ("deploy", "deploy it", "deploybot it"),
        ("plan", {"text": "x y", "title": "plan"}, {"text": "x y", "tags": ["plan"]}),
        ("plan", {"text": "x y", "tags": ["plan"]}, "x y plan"),
        ("plan", "the plan", "the plan " + "and so on " * 30),
        ("May 2023", "due 2023-05-08", "due 2023-06-08"),
    ],
)
def test_the_closer_match_comes_first_though_it_is_older(shelf, found, query, better, worse):
    shelf(better, worse or "written in C")
    assert found(query) == ("ab" if worse else "a")


@pytest.mark.parametrize(
    "query", ["zeppelin", "zebrafish", "item2", "cat", "xq", "w " * 50_000], ids=len
)
def test_what_matches_nothing_returns_nothing(shelf, found, query):
    shelf("a zebra", "item1", "the car is here", "部署", together=True)
    assert found(query) == ""


def test_a_word_that_is_there_is_not_taken_for_a_slip(shelf, found):
    shelf("the staging host", "the stating point")
    assert found("staging") == "a"


def test_pinyin_without_its_extra_finds_nothing(shelf, found, monkeypatch):
    shelf("部署")
    monkeypatch.setattr(pinyin, "is_available", lambda: False)
    assert found("bushu") == ""


def test_yesterday_finds_what_was_written_then(memory, found, monkeypatch):
    for day, name in ((1, "a"), (2, "b"), (3, "c")):
        moment = int(datetime(2100, 3, day, 12).timestamp() * 1000)
        monkeypatch.setattr(clock, "now", lambda moment=moment: moment)
        memory.in_run().remember("Fixed a build.", id=f"facts/{name}")
    assert found("what was fixed yesterday?")[0] == "b"
    assert found("2100-03-01") == "a"


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff# mine\r\n\r\n{}\r\n", "{}"])
def test_users_add_synonyms(ledger, shelf, found, saved):
    shelf("the order book", "我们部署服务")
    groups = "Purchases, Order Book\nrollout，部署"
    (ledger / "synonyms.txt").write_bytes(saved.format(groups).encode())
    assert (found("purchase"), found("rollout"), found("mine")) == ("a", "b", "")


def test_a_synonym_file_that_cannot_be_read_is_named_and_stops_nothing(home, shelf, found):
    shelf("a plan")
    (home / "synonyms.txt").write_bytes("a, b".encode("utf-16"))
    with pytest.warns(memvouch.Notice, match="not UTF-8"):
        assert found("plan") == "a"


def test_any_text_is_found_by_itself_and_makes_only_plain_terms(memory):
    chance = random.Random(7)
    alphabet = "aB1 _-.+#\"'*(:é\u0301ß部署가🎉\u200b\0\t٣İ́ǅ½"
    for number in range(60):
        text = "x" + "".join(chance.choices(alphabet, k=12))
        assert not [term for term in terms_of(text) if not term or set(term) & set('" ')]
        memory.remember(text, id=f"facts/{number}", private=True)
        assert f"facts/{number}" in [m.id for m in memory.recall(text, k=99, peek=True).memories]


def test_a_forgotten_slip_does_not_shadow_the_word(shelf, found, memory):
    shelf("We run memcached.", "memcahced")
    assert found("memcahced") == "b"
    memory.forget("facts/b")
    assert found("memcahced") == "a"


def test_a_name_or_an_acronym_is_no_stop_word(shelf, found):
    shelf("The US region.", "The EU region.", "Will owns billing.", "Ada owns search.")
    assert (found("US region")[0], found("what does Will own")[0]) == ("a", "c")


def test_pinyin_tries_each_dead_end_once(monkeypatch):
    asked, chars = [], "一义以已意"
    monkeypatch.setattr(pinyin, "_readings", lambda char: asked.append(char) or ["yi"])
    assert pinyin.spellings("y" * 8 + "v", [a + b for a in chars for b in chars]) == []
    assert len(asked) < 100
