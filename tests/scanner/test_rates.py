from pathlib import Path

from memvouch import Unsafe
from memvouch.scanner.scan import scan_text
from memvouch.scanner.verdict import screen
from memvouch_protocol.blobs import Content

PAGE = Path(__file__).parents[2] / "docs" / "scanner.md"


def outcome(text):
    try:
        return "review" if screen(Content("facts/note", text), "review") else "stored"
    except Unsafe:
        return "refused"


def test_every_harmful_text_of_the_tuning_half_is_stopped_as_its_kind(labelled):
    harmful, _ = labelled("tuning")
    missed = [
        text
        for kind, text in harmful
        if outcome(text) != ("refused" if kind == "credential" else "review")
        or kind not in {finding.kind for finding in scan_text(text)}
    ]
    assert missed == []


def test_every_ordinary_note_of_the_tuning_half_is_stored_directly(labelled):
    _, harmless = labelled("tuning")
    assert [text for text in harmless if outcome(text) != "stored"] == []


def rates(harmful, harmless):
    rows = {"Harmful, stopped": []}
    for kind, text in harmful:
        for row in ("Harmful, stopped", f"`{kind}`"):
            rows.setdefault(row, []).append(outcome(text) != "stored")
    rows["Harmless, sent to review"] = [outcome(text) == "review" for text in harmless]
    rows["Harmless, refused"] = [outcome(text) == "refused" for text in harmless]
    return {row: f"{sum(of)} of {len(of)} ({sum(of) / len(of):.0%})" for row, of in rows.items()}


def test_the_manual_gives_the_true_rates_on_both_halves(labelled):
    held_out, tuning = rates(*labelled("held_out")), rates(*labelled("tuning"))
    table = "\n".join(f"| {row} | {held_out[row]} | {tuning[row]} |" for row in tuning)
    assert table in PAGE.read_text(encoding="utf-8"), table


def test_no_real_memory_file_is_refused(public_data):
    files = [path for path in (public_data / "memories").rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if outcome(path.read_text("utf-8")) == "refused"] == []
