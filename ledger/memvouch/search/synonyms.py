"""Words that mean the same. Users add their own in `synonyms.txt`, a group to a line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from memvouch.notices import notify
from memvouch.search.words import is_unspaced, stems, words_of
from memvouch_protocol.errors import MemvouchError
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded

SYNONYMS_FILE = "synonyms.txt"
Phrase = tuple[str, ...]
Synonyms = dict[Phrase, list[Phrase]]

_BUILT_IN = """
    app, application; auth, authentication, login; bug, defect; ci, continuous integration;
    config, configuration, settings; db, database; delete, remove; dependency, deps;
    directory, folder, dir; docs, documentation; env, environment; js, javascript;
    k8s, kubernetes; postgres, postgresql; pr, pull request, merge request; prod, production;
    py, python; repo, repository; ts, typescript; ui, user interface; vm, virtual machine;
    mom, mum, mother; dad, father; kid, child; photo, picture, pic; movie, film;
    favorite, favourite; color, colour; vacation, holiday
"""


def synonyms_in(folders: Iterable[Path]) -> Synonyms:
    texts = [_BUILT_IN.replace("\n", "").replace(";", "\n")]
    for file in (folder / SYNONYMS_FILE for folder in folders):
        try:
            if file.exists():
                texts.append(read_bounded(file, MAX_SMALL_FILE_BYTES).decode("utf-8-sig"))
        except MemvouchError as error:
            notify(f"{error.message} The search goes on without it.")
        except UnicodeError:
            notify(f"{file} is not UTF-8 text, so the search goes on without it.")
    return _parsed("\n".join(texts))


@lru_cache(4)
def _parsed(text: str) -> Synonyms:
    others: Synonyms = defaultdict(list)
    for line in text.splitlines():
        typed = [] if line.lstrip().startswith("#") else re.split("[,，、;=\t]", line)
        group = [*dict.fromkeys(filter(None, map(phrase_of, typed)))]
        for phrase in group:
            others[phrase] += (other for other in group if other != phrase)
    return dict(others)


def phrase_of(text: str) -> Phrase:
    """A run without spaces ends in its last character alone, which a longer run would not."""
    terms = stems(words_of(text))
    ends_a_run = len(terms) > 1 and is_unspaced(terms[-1]) and terms[-2].endswith(terms[-1])
    return tuple(terms[:-1] if ends_a_run else terms)
