"""The keys of a policy document: what each one takes, and what it does."""

from typing import NamedTuple


class Key(NamedTuple):
    takes: str
    means: str


FLAG = "true or false"
NUMBER = "a whole number from 1"
_PERSONAL = '"allow", "review" or "refuse"'

POLICY_KEYS = {
    "refuse_unnamed": Key(FLAG, "whether the folders below are the only ones"),
    "proposal_days": Key(NUMBER, "days until a proposal expires"),
    "grounding_minutes": Key(NUMBER, "minutes for which a read can ground a write"),
    "personal_data": Key(_PERSONAL, "what happens to a write that holds personal data"),
}

FOLDER_KEYS = {
    "private": Key(FLAG, "nothing in it may be shared"),
    "review": Key('"none", "changes" or "all"', 'with "changes", adding is direct'),
    "writers": Key('a list such as ["planner"]', "only these agents write; if none, all"),
    "append_only": Key(FLAG, "nothing is changed or forgotten"),
    "grounded": Key(FLAG, "a write must spend a fresh read"),
    "closes_into": Key("a folder's name, in quotes", "a memory leaves only with a new one there"),
    "capacity": Key(NUMBER, "characters in all its memories"),
    "max_chars": Key(NUMBER, "characters in one memory"),
    "one_line": Key(FLAG, "a memory is one line"),
    "sources": Key('a list such as ["file", "url"]', "a memory needs a source of one such type"),
    "fields": Key('a list such as ["date", "status"]', "a memory must state each of these"),
    "half_life_days": Key(NUMBER, "days in which a memory's weight halves"),
    "lifetime_days": Key(NUMBER, "days until a memory expires"),
    "context": Key('"relevance", "always" or "request"', "when it is put in an agent's context"),
    "git": Key(FLAG, "its files may be committed (default true)"),
    "personal_data": Key(_PERSONAL, "in place of the setting above"),
}
