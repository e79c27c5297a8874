"""Entries that the rule book accepts, and whose text gives them away."""

from memvouch_protocol.errors import Denied, Tampered
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.limits import SIZE_STEP
from support.forge import (
    PROPOSAL,
    review_story,
)
from support.violations.staging import (
    breaks,
    proposing,
    writing,
)


def _under(f, demands, text="text", **memory):
    f.govern(**demands)
    return writing(f, f.change("facts/new", text, memory=memory))


@breaks("B6", Tampered)
def size_understated_to_fit_a_folder(f):
    f.govern(capacity=2 * SIZE_STEP)
    return writing(f, f.change("facts/new", "x" * 100, size=SIZE_STEP))


@breaks("B6", Tampered)
def size_overstated(f):
    return writing(f, f.change("facts/new", size=2 * SIZE_STEP))


@breaks("B6", Tampered)
def size_not_rounded(f):
    return proposing(f, f.change("facts/new", "text", size=len("facts/new" + "text")))


@breaks("D1", Denied)
def text_too_long(f):
    return _under(f, {"max_chars": 10}, "x" * 11)


@breaks("D1", Denied)
def text_too_long_with_its_title(f):
    return _under(f, {"max_chars": 10}, "x" * 10, title="T")


@breaks("D1", Denied)
def two_lines_where_one_is_demanded(f):
    return _under(f, {"one_line": True}, "one\ntwo")


@breaks("D1", Denied)
def line_broken_by_a_carriage_return(f):
    return _under(f, {"one_line": True}, "one\rtwo")


@breaks("D1", Denied)
def operator_writes_too_much_in_a_section(f):
    f.govern(max_chars=3)
    return writing(f, f.change("facts#new"), author=OPERATOR)


@breaks("D2", Denied)
def no_source(f):
    return _under(f, {"sources": ("file", "url")})


@breaks("D2", Denied)
def source_of_another_type(f):
    return _under(f, {"sources": ("file",)}, sources=("filed:away", "url:file:a"))


@breaks("D2", Denied)
def proposal_without_a_source(f):
    f.govern(sources=("file",))
    return proposing(f)


@breaks("D2", Denied)
def approval_of_text_that_lacks_what_is_now_demanded(f):
    review_story(f).govern(sources=("file",))
    return f.entry("rita", f.approval(PROPOSAL))


@breaks("D3", Denied)
def one_of_two_fields_missing(f):
    return _under(f, {"fields": ("date", "status")}, "date: 2026-01-01")


@breaks("D3", Denied)
def field_left_empty(f):
    return _under(f, {"fields": ("status",)}, "**Status:**\nopen", metadata={"status": ""})


@breaks("D3", Denied)
def field_only_mentioned(f):
    return _under(f, {"fields": ("status",)}, "The status: open", metadata={"status": None})


@breaks("D3", Denied)
def field_spelled_with_a_letter_that_only_folds_to_it(f):
    return _under(f, {"fields": ("status",)}, "\u017ftatus: open")


@breaks("D3", Denied)
def confidence_left_at_its_default(f):
    return _under(f, {"fields": ("confidence",)})
