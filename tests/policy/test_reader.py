import random
import re

import pytest
from msgspec.structs import fields

from memvouch import Malformed
from memvouch.policy.default import default_policy
from memvouch.policy.document import difference, render
from memvouch.policy.reader import parse, read_document
from memvouch.policy.vocabulary import FOLDER_KEYS, POLICY_KEYS
from memvouch_protocol import canonical
from memvouch_protocol.limits import MAX_INTEGER, MAX_POLICY_FOLDERS, MAX_SMALL_FILE_BYTES
from memvouch_protocol.policy import Folder, Policy

AGENTS = ["me", "planner", "worker-1"]
SAMPLE = 'proposal_days = 3\n\n[folders.core]\nreview = "all"\nwriters = ["planner"]\n'
MEANT = Policy({"core": Folder(review="all", writers=("planner",))}, proposal_days=3)


def any_policy(rng):
    def number():
        return rng.choice([1, 200, rng.randint(16, 10**6), MAX_INTEGER])

    def some(words):
        return tuple(rng.sample(words, rng.randint(1, len(words))))

    def few(values):
        return {key: value for key, value in values.items() if rng.random() < 0.4}

    def folder():
        rules = few(
            dict.fromkeys(["private", "append_only", "grounded", "one_line"], True)
            | {
                key: number()
                for key in ("capacity", "max_chars", "half_life_days", "lifetime_days")
            }
            | {
                "review": rng.choice(["changes", "all"]),
                "writers": some(AGENTS),
                "closes_into": rng.choice(names),
                "sources": some(["file", "url", "git+ssh", "a.b"]),
                "fields": some(["date", "status", "confidence"]),
                "context": rng.choice(["always", "request"]),
                "git": False,
                "personal_data": rng.choice(["allow", "review", "refuse"]),
            }
        )
        if "review" in rules:
            rules.pop("private", None)
        if rules.get("context") == "always":
            rules["capacity"] = number()
        return Folder(**rules)

    names = sorted(some(["core", "a", "2024", "true", "folders", "my-notes", "my_notes", "x" * 64]))
    settings = {
        "refuse_unnamed": True,
        "proposal_days": number(),
        "grounding_minutes": number(),
        "personal_data": rng.choice(["review", "refuse"]),
    }
    return Policy({name: folder() for name in names}, **few(settings))


def test_any_policy_reads_back_as_the_very_bytes_that_would_be_signed():
    rng = random.Random(4)
    for policy in [default_policy(), Policy(), *(any_policy(rng) for _ in range(300))]:
        read = parse(render(policy), AGENTS)
        assert read == policy
        assert canonical.encode(read) == canonical.encode(policy)


def test_the_diff_is_empty_only_between_equal_policies():
    rng = random.Random(5)
    for _ in range(100):
        old, new = any_policy(rng), any_policy(rng)
        assert difference(old, old) == ""
        assert bool(difference(old, new)) == (old != new)


def test_a_changed_rule_is_shown_under_its_folder():
    new = parse(SAMPLE.replace('"all"', '"changes"'), AGENTS)
    assert difference(MEANT, new).split("\n") == [
        " [folders.core]",
        '-review = "all"',
        '+review = "changes"',
        ' writers = ["planner"]',
    ]


def test_every_field_of_a_policy_has_a_key():
    assert set(FOLDER_KEYS) == {field.name for field in fields(Folder)}
    assert {*POLICY_KEYS, "folders"} == {field.name for field in fields(Policy)}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        "\ufeff" + SAMPLE.replace("\n", " \r\n\r\n"),
        SAMPLE.upper(),
        SAMPLE.title(),
        SAMPLE.rstrip(),
        SAMPLE.replace(" ", "\u00a0"),
        SAMPLE.replace('"all"', "' all '  # 重要"),
        SAMPLE.replace('"planner"', '"planner", "Planner"'),
        SAMPLE + "git = true\nsources = []\n",
        'proposal_days = 3\nfolders.core = {review = "all", writers = ["planner"]}',
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, saved):
    (tmp_path / "policy.toml").write_bytes(saved.encode())
    read = parse(read_document(tmp_path / "policy.toml"), AGENTS)
    assert canonical.encode(read) == canonical.encode(MEANT)


def test_a_folder_that_is_always_in_context_cannot_go_without_a_cap():
    always = '[folders.a]\ncontext = "always"\n'
    assert parse(always, AGENTS).folder("a").capacity == 32_000
    assert parse(always + "capacity = 9", AGENTS).folder("a").capacity == 9


A = "[folders.a]\n"
MANY_FOLDERS = "".join(f"[folders.f{n}]\n" for n in range(MAX_POLICY_FOLDERS + 1))
MANY_FIELDS = A + f"fields = {[f'f{n:063}' for n in range(1000)]}"


@pytest.mark.parametrize(
    ("text", "cause", "way_out"),
    [
        ("", "empty", "policy show"),
        ("# only a comment\n", "empty", "policy show"),
        (A + "review = all", "line 2.*'review = all'", "straight quotes"),
        (A + "review = “all”", "line 2", "straight quotes"),
        (A + "private = True", "line 2", "lower case"),
        (f"```toml\n{SAMPLE}```", "line 1.*'```toml'", ""),
        (A + A, "not TOML.*twice", ""),
        ("a = " + "[" * 5000, "not TOML", ""),
        ("proposal_days = " + "9" * 5000, "not TOML", ""),
        (A + "[folders.A]", "both 'a' and 'A'", "Keep one"),
        (A + 'review = "all"\nReview = "none"', "both 'review' and 'Review'", "Keep one"),
        ("folders = 1", "folders must be a table", "[folders.NAME]"),
        ("[[folders.a]]", "folders.a must be a table", "[folders.NAME]"),
        ('[folders."a/b"]', "'a/b' is not a folder's name", "below its folder"),
        (A + 'reveiw = "all"', "no key 'folders.a.reveiw'", "Did you mean review?"),
        (A + "colour = 1", "no key 'folders.a.colour'", "The keys are: private,"),
        ('[core]\nreview = "all"', "no key 'core'", "[folders.NAME]"),
        ('review = "all"', "no key 'review'", "below [folders.NAME]"),
        (A + "proposal_days = 3", "no key 'folders.a.proposal_days'", "above the first table"),
        (A + 'review = "yes"', "folders.a.review cannot be 'yes'", '"changes"'),
        (A + "review = true", "review cannot be True", '"changes"'),
        (A + 'private = "true"', "private cannot be 'true'", "true or false, without quotes"),
        ('proposal_days = "7"', "proposal_days cannot be '7'", "without quotes"),
        ("proposal_days = 0", "cannot be 0", "from 1"),
        ("proposal_days = 1.5", "cannot be 1.5", "whole number"),
        ("proposal_days = true", "cannot be True", "whole number"),
        (f"proposal_days = {MAX_INTEGER + 1}", "cannot be 9007", "whole number"),
        (A + 'writers = "me"', "writers cannot be 'me'", "a list"),
        (A + 'fields = ["due date"]', "fields cannot be", "a list"),
        (A + 'writers = ["planer"]', "planer, which is no agent", "Did you mean planner?"),
        (A + 'writers = ["zed"]', "zed, which is no agent", "agent add zed"),
        (A + 'closes_into = "done"', "done, which is no folder", "Add [folders.done]"),
        (A + 'private = true\nreview = "all"', "no reviewer could read", "Take out"),
        (MANY_FOLDERS, "257 folders", "Leave out"),
        (MANY_FIELDS, "one entry has room", "fewer"),
    ],
    ids=lambda value: re.sub(r"\W+", "-", value[:30]),
)
def test_a_mistake_is_refused_with_its_cause_and_the_way_out(text, cause, way_out):
    with pytest.raises(Malformed, match=cause) as refused:
        parse(text, AGENTS)
    assert way_out in refused.value.hint


@pytest.mark.parametrize(
    ("saved", "cause"),
    [(SAMPLE.encode("utf-16"), "not UTF-8"), (b"#" * (MAX_SMALL_FILE_BYTES + 1), "bytes|large")],
    ids=["utf-16", "too-large"],
)
def test_a_file_that_is_no_policy_is_refused(tmp_path, saved, cause):
    (tmp_path / "policy.toml").write_bytes(saved)
    with pytest.raises(Malformed, match=cause):
        read_document(tmp_path / "policy.toml")
