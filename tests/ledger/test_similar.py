import pytest

from memvouch.memory.similar import NEAR, contradicts, near_duplicates, similarity


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Deploys freeze on Fridays.", "deploys freeze on friday"),
        ("Use pnpm for the web app.", "Always use pnpm in the web app"),
        ("Don't use npm here.", "Never use npm here."),
        ("The cache lasts five minutes.", "The cache lasts 5 minutes."),
        ("The limit is 1,000 rows.", "The limit is 1000 rows."),
        ("周五不要部署到生产环境。", "周五请不要部署到生产环境"),
        ("禁止使用全局变量", "不要使用全局变量"),
    ],
)
def test_a_rewording_is_a_duplicate(a, b):
    assert similarity(a, b) == similarity(b, a) >= NEAR
    assert not contradicts(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("use X", "never use X"),
        ("We can deploy on Friday.", "We can’t deploy on Friday."),
        ("Use tabs, not spaces, in Go files.", "Use spaces, not tabs, in Go files."),
        ("The timeout is 5 minutes.", "The timeout is 50 minutes."),
        ("The build job timeout is 5 minutes.", "The build job timeout is 5 hours."),
        ("The offset is 5.", "The offset is -5."),
        ("Use Python 3.1", "Use Python 3.10"),
        ("Retry 3 times in 5 runs.", "Retry 5 times in 3 runs."),
        ("使用全局变量", "不要使用全局变量"),
        ("超时时间是5分钟", "超时时间是５０分钟"),
        ("超时时间是五分钟", "超时时间是五十分钟"),
    ],
)
def test_a_negation_or_another_number_is_near_but_never_the_same(a, b):
    assert NEAR <= similarity(a, b) < 1
    assert contradicts(a, b)
    assert contradicts(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Deploys freeze on Fridays.", "The cache is warmed on Fridays."),
        ("Ann owns billing.", "Bob owns billing."),
        ("数据库每天备份", "前端使用组件库"),
        ("5", "50"),
        ("", ""),
    ],
)
def test_texts_about_other_things_are_not_near(a, b):
    assert similarity(a, b) < NEAR


def test_near_duplicates_are_found_without_a_logged_read(memory):
    memory.remember("The build times out after 5 minutes.", id="facts/short")
    memory.remember("The build times out after 50 minutes.", id="facts/long", private=True)
    memory.remember("The build runs on Linux.", id="facts/other")
    entries = len(list(memory.log()))

    def near(text, but=None):
        found = near_duplicates(memory._handle, text, but=but)
        return [(one.id, one.owner, one.differs) for one in found]

    text = "Builds time out after 5 minutes"
    assert near(text) == [("facts/short", None, False), ("facts/long", "me", True)]
    assert near(text, but="facts/short") == [("facts/long", "me", True)]
    assert near(" ") == near("word " * 50_000) == []
    assert len(list(memory.log())) == entries


@pytest.mark.parametrize(
    ("one", "other"), [("Allow", "Deny"), ("Use", "Forbid"), (">=", "<"), ("Before", "After")]
)
def test_opposites_are_no_duplicates(one, other):
    assert contradicts(*(f"{word} version 3 on the release branch" for word in (one, other)))
