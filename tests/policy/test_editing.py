import tomllib

import pytest

from memvouch import Conflict, Denied, Malformed

FACTS_REVIEWED = '[folders.facts]\nreview = "all"\n'


def test_the_default_policy_is_the_documented_one(memory):
    def row(rules):
        said = {key: rules[key] for key in rules.keys() - {"git", "capacity", "context"}}
        assert ("capacity" in rules) == (rules.get("context") == "always")
        return said, rules.get("context", "relevance")

    shown = tomllib.loads(memory.policy.show().text)
    assert shown["proposal_days"] == 7
    assert {name: row(rules) for name, rules in shown["folders"].items()} == {
        **dict.fromkeys(["core", "conventions"], ({"review": "all"}, "always")),
        **dict.fromkeys(["decisions", "modules"], ({"review": "all"}, "relevance")),
        **dict.fromkeys(["pitfalls", "lessons"], ({"review": "changes"}, "relevance")),
        "facts": ({"half_life_days": 730}, "relevance"),
        "preferences": ({"private": True, "half_life_days": 365}, "always"),
        "commitments": ({"private": True, "half_life_days": 90}, "always"),
        "boundaries": ({"private": True}, "always"),
        "daily": ({"lifetime_days": 7}, "request"),
        "branches": ({}, "request"),
        "now": ({"one_line": True, "max_chars": 200, "closes_into": "worklog"}, "always"),
        **dict.fromkeys(["worklog", "conversation"], ({"append_only": True}, "request")),
    }


def test_a_new_policy_replaces_the_old_and_binds_clients_that_are_open(memory, operator):
    change = operator.policy.set(FACTS_REVIEWED)
    assert (change.result, memory.policy.show().entry) == ("set", change.entry)
    assert memory.remember("One.", id="facts/a").result == "proposed"
    assert memory.remember("Two.", id="core/a").result == "written"
    assert memory.audit().size == change.entry + 3


def test_setting_what_is_shown_signs_nothing(operator):
    assert operator.policy.set(operator.policy.show().text).result == "unchanged"
    assert operator.status().size == 2


def test_anyone_may_see_the_diff_but_only_the_operator_signs(memory):
    planned = memory.policy.set(FACTS_REVIEWED, dry_run=True)
    assert planned.result == "planned"
    assert ' [folders.facts]\n-half_life_days = 730\n+review = "all"' in planned.diff
    assert "-[folders.core]" in planned.diff
    with pytest.raises(Denied, match="Only the operator"):
        memory.policy.set(FACTS_REVIEWED)
    assert memory.status().size == 2


def test_a_policy_made_from_an_older_one_is_a_conflict(operator):
    shown = operator.policy.show()
    meanwhile = operator.policy.set(FACTS_REVIEWED)
    with pytest.raises(Conflict, match=f"in entry {meanwhile.entry}"):
        operator.policy.set(shown.text, if_version=shown.entry)
    assert operator.policy.show().entry == meanwhile.entry


def test_a_writer_must_be_enrolled_first_and_may_be_revoked_later(operator):
    text = '[folders.plans]\nwriters = ["planner"]'
    with pytest.raises(Malformed, match="no agent"):
        operator.policy.set(text)
    operator.agents.add("planner")
    assert operator.policy.set(text).result == "set"
    operator.agents.revoke("planner")
    assert operator.policy.set(operator.policy.show().text).result == "unchanged"


def test_the_ignore_rules_follow_the_policy(ledger, operator):
    def rules():
        return "".join(path.read_text() for path in ledger.rglob(".gitignore"))

    assert "scratch" not in rules()
    operator.policy.set(operator.policy.show().text + "[folders.scratch]\ngit = false")
    assert "scratch" in rules()
