"""What the catalog keeps of a memory for searching."""

import re
from itertools import chain
from typing import NamedTuple

from memvouch.search.dates import date_terms
from memvouch.search.english import HEADINGS, SAYS_WHEN
from memvouch.search.words import joined_words, stems, words_of
from memvouch_protocol.blobs import Content

_TITLE, _TAGS = 3, 2  # times that their words count
# As a transcript has it: "Dana: ...", "[10:02] Dana: ..." or "**Dana** (Monday): ...".
_LABEL = re.compile(
    r"(?:\[[^\]\n]{0,40}\] ?)?\**([^\W\d][\w.'-]{0,30})(?: [\w.'-]{1,30})?\**"
    r"(?: ?[(\[][^)\]\n]{0,60}[)\]])?\**(?::\** |：)"
)


class Indexed(NamedTuple):
    terms: list[str]
    spellings: list[str]  # words that differ from their stems, for a slip to be compared with
    length: int
    speaker: str | None
    asks: bool
    says_when: bool


def indexed(memory: Content) -> Indexed:
    text = memory.text.strip()
    words = [
        words_of(one) + joined_words(one) for one in (memory.title, "\n".join(memory.tags), text)
    ]
    title, tags, body = map(stems, words)
    dated = date_terms(f"{memory.title}\n{text}\n{memory.metadata.get('date', '')}")
    label = None if memory.title else _LABEL.match(text)
    label = None if label is None or label[1].lower() in HEADINGS else label
    return Indexed(
        terms=[*title * _TITLE, *tags * _TAGS, *body, *dated],
        spellings=sorted({*chain(*words)} - {*title, *tags, *body}),
        length=len(title) + len(tags) + len(body),
        speaker=next(iter(stems(words_of(label[1]))), None) if label else None,
        asks=bool(re.search(r"\?(?!\w)|？", text)) if label else text.endswith(("?", "？")),
        says_when=label is not None and re.search(SAYS_WHEN, text, re.IGNORECASE) is not None,
    )
