"""The library's errors and notices, reworded for a model: it has tools, and no command line."""

import re

from memvouch import MemvouchError
from memvouch.memory.framing import defused, shortened

_MOST_CHARS = 1500

_RETRY_GROUNDED = (
    "Call get on this id, or recall in this folder. Then repeat this call with "
    "based_on=[the entry number of that read]."
)
_BY_CHECK = {
    "F3": "Only a person can change that. Tell the user.",
    "F4": "To add a line or a correction, call remember with append=true.",
    "F5": "Close a line of now with now_done. Without that tool, or elsewhere, tell the user.",
    "F7": _RETRY_GROUNDED,
    "F8": _RETRY_GROUNDED,
}
# The first pattern that matches the library's hint replaces all of it.
_BY_HINT = [
    (r"`memvouch list`", "recall finds memories by their words, and gives their ids."),
    (r"`memvouch now list`", "now_list shows the lines."),
    (r"`list` shows", "Give some words to look for."),
    (r"`memvouch log`", "Use an entry number or a version from an earlier reply."),
    (r"`memvouch review`", "Call proposals with no number to see yours."),
    (r"`memvouch restore`", "If it is needed again, ask the user to restore it."),
    (r"`memvouch policy show`", "Use a folder that other memories are in, or ask the user."),
    (r"--source (\S+)REF", r'Add one, as in sources=["\1REF"].'),
    (r"metadata, or on a line of the text such as (.*)", r"Add a line to the text such as \1"),
    (r"--agent operator", "Only a person can do that. Tell the user."),
]
_FOR_A_PERSON = re.compile(r"\bmemvouch [a-z]|(?<!\S)--[a-z]|MEMVOUCH_")
_OWN_MISTAKES = ("malformed", "not_found", "denied", "conflict", "unsafe")

# A path may hold spaces, so it is taken to run to the last separator in the sentence, and from
# there to punctuation or a word that carries the sentence on. Too much is hidden, never too little.
_PATH = re.compile(
    r"""(?<![^\s('"`=]) (?: ~?/ | [A-Za-z]:[\\/] | \\\\ ) (?=\S)
        (?: .*[\\/] )? .*?
        (?= [.,;:)'"`]+(?:\s|$) | \s(?:is|was|has|does|cannot|could|to)\s | $)""",
    re.VERBOSE | re.DOTALL,
)


def explained(error: MemvouchError) -> str:
    """The cause, then what to do next."""
    return f"Error ({error.code}): {presentable(error.message)} {presentable(_next_step(error))}"


def presentable(sentence: str) -> str:
    """With no local path, and nothing that could pass for a frame."""
    return defused(_PATH.sub("[a local path]", shortened(sentence, _MOST_CHARS)))


def _next_step(error: MemvouchError) -> str:
    if error.code in _OWN_MISTAKES:
        if error.check in _BY_CHECK:
            return _BY_CHECK[error.check]
        for pattern, advice in _BY_HINT:
            if found := re.search(pattern, error.hint):
                return found.expand(advice)
        if not _FOR_A_PERSON.search(error.hint):
            unaided = "Correct the call." if error.code == "malformed" else "Tell the user."
            return error.hint or unaided
    distrust = "Do not rely on this memory. " * (error.code in ("tampered", "untrusted"))
    hint = error.hint or "Run `memvouch doctor`."
    return f"{distrust}These tools cannot fix that, so pass this on to the user: {hint}"
