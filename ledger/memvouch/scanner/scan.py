"""Running the rules over a text, or over every field of a memory."""

from collections import Counter
from collections.abc import Iterator, Sequence

from memvouch.scanner import chinese, credentials, english, personal
from memvouch.scanner.excerpts import Excerpts
from memvouch.scanner.findings import Finding
from memvouch.scanner.hidden import hidden
from memvouch.scanner.instructions import orders
from memvouch.scanner.plain import Plain
from memvouch.scanner.rules import Hit, Rule, values
from memvouch_protocol.blobs import Content

_FINDINGS_PER_RULE = 100  # in one field, at one severity
_LABEL_CHARS = 40

_RULES = (*credentials.RULES, *personal.RULES, *english.RULES, *chinese.RULES)
_NEEDS = [[group.split("|") for group in rule.needs] for rule in _RULES]
_FIRST_WORDS = [(word, number) for number, needs in enumerate(_NEEDS) for word in needs[0]]
_FIRST_ASCII_WORDS = [pair for pair in _FIRST_WORDS if pair[0].isascii()]


def scan_text(text: str, field: str = "text") -> list[Finding]:
    """The findings in the order of the text, with at most one for a rule on a line."""
    plain = Plain(text)
    return _findings(plain, field, _woken(plain))


def scan_memory(memory: Content) -> list[Finding]:
    """The findings in all fields of a memory that has passed `admit`."""
    fields = [(field, text) for field, text in _fields(memory) if text]
    whole = Plain("\n".join([text for _, text in fields]))
    rules = _woken(whole)
    if not rules and not whole.characters:
        return []
    found = (finding for field, text in fields for finding in _findings(Plain(text), field, rules))
    return list(dict.fromkeys(found))


def masked(name: str) -> str:
    """An id or a path, less any credential in it."""
    plain = Plain(name)
    rules = [rule for rule in _woken(plain) if rule.kind == "credential"]
    return Excerpts(name, _hits(plain, rules)).masked(0, len(name))


def _fields(memory: Content) -> Iterator[tuple[str, str]]:
    yield "id", memory.id
    yield "title", memory.title
    yield "text", memory.text
    yield "tags", "\n".join(memory.tags)
    yield "sources", "\n".join(memory.sources)
    if memory.layout is not None:
        yield "layout", f"{memory.layout.head or ''}\n{memory.layout.tail or ''}".strip()
    waiting: list[tuple[str, object]] = [("", memory.metadata)]
    for label, value in waiting:  # which grows as it is walked
        if isinstance(value, dict):
            yield from (("metadata", name) for name in value)
            # A value is read under its name, unless cutting the name could cut through a secret.
            waiting += [(name * (len(name) <= _LABEL_CHARS), one) for name, one in value.items()]
        elif isinstance(value, list | tuple):
            waiting += [(label, one) for one in value]
        elif isinstance(value, str | int):
            yield "metadata", f"{label}: {value}"


def _woken(plain: Plain) -> list[Rule]:
    """The rules whose keywords the text holds."""
    text = plain.keywords()
    words = _FIRST_ASCII_WORDS if text.isascii() else _FIRST_WORDS
    return [
        _RULES[number]
        for number in sorted({number for word, number in words if word in text})
        if all(any(map(text.__contains__, group)) for group in _NEEDS[number][1:])
    ]


def _hits(plain: Plain, rules: Sequence[Rule]) -> Iterator[Hit]:
    for rule in rules:
        read = values if rule.kind in ("credential", "personal_data") else orders
        yield from read(rule, plain)
    yield from hidden(plain)


def _findings(plain: Plain, field: str, rules: Sequence[Rule]) -> list[Finding]:
    hits = sorted(_hits(plain, rules), key=lambda hit: hit.start)
    if not hits:
        return []
    excerpts = Excerpts(plain.written, hits)
    findings: dict[tuple[Rule, int], Finding] = {}
    counts: Counter[Rule] = Counter()
    line, counted_to = 1, 0
    for hit in hits:
        line += plain.written.count("\n", counted_to, hit.start)
        counted_to, rule = hit.start, hit.rule
        if counts[rule] < _FINDINGS_PER_RULE and (rule, line) not in findings:
            counts[rule] += 1
            findings[rule, line] = Finding(
                rule.kind, rule.severity, rule.name, field, line, excerpts.of(hit)
            )
    return list(findings.values())
