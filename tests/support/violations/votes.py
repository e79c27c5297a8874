"""Feedback that may not be given."""

from memvouch_protocol.errors import Denied, Malformed
from memvouch_protocol.events import Feedback
from support.forge import DEPLOY, TONE, private_story
from support.violations.staging import breaks


@breaks("U1", Denied)
def reader_votes(f):
    f.enrol("watcher", "reader")
    return f.entry("watcher", Feedback(f.version(DEPLOY), "useful"))


@breaks("S4", Denied)
def stranger_votes_on_private_memory(f):
    private_story(f).enrol("stranger")
    return f.entry("stranger", Feedback(f.version(TONE, "alice"), "useless"))


@breaks("U2", Malformed)
def vote_on_what_was_never_written(f):
    return f.entry("alice", Feedback(f.version("facts/none"), "useful"))


@breaks("U2", Malformed)
def vote_on_an_entry_that_wrote_something_else(f):
    return f.entry("alice", Feedback(f.place(DEPLOY).at(1), "useful"))
