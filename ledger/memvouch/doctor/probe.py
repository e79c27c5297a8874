"""The process whose time is measured. It leaves no entry, and moves no pin."""

import sys

from memvouch import Client, MemvouchError
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location

if __name__ == "__main__":
    _, ledger, home = sys.argv
    try:
        handle = Handle(Location(ledger), Home(home), None, "", None, pinned=False)
        Client(handle).recall("what was decided", peek=True, private=False)
        handle.close(refresh=False)
    except MemvouchError as error:
        sys.exit(error.message)
