"""A throw-away ledger, in a home of its own, for a set that brings its own documents."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from memvouch.bench.labelled import Document
from memvouch.create import init
from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.importers.run import import_paths
from memvouch.location import place_for
from memvouch.memory.naming import DEFAULT_FOLDER
from memvouch.memory.places import Where
from memvouch.system.files import reporting
from memvouch.views.refresher import Refresher
from memvouch_protocol.errors import Malformed, Unsafe


@contextmanager
def ledger_of(documents: Sequence[tuple[str, Document]]) -> Iterator[Handle]:
    """They go in as `import --into facts` would take them, in the order given."""
    with TemporaryDirectory(prefix="memvouch-bench-", ignore_cleanup_errors=True) as name:
        home, lines = Path(name, "home"), Path(name, "documents.jsonl")
        with reporting("write the documents to a temporary folder"):
            lines.write_bytes(msgspec.json.Encoder().encode_lines([one for _, one in documents]))
        created = init(Path(name, ".memvouch"), no_passphrase=True, review=False, home=home)
        with closing(Handle(place_for(created.path), Home(home), None, None, None)) as handle:
            handle.refresher = Refresher("Markdown files", lambda: None)  # nobody would read them
            imported = import_paths(handle, [lines], DEFAULT_FOLDER, Where(None, None), None)
            for refused in imported.refused:
                origin, _ = documents[int(refused.path.rpartition(":")[2]) - 1]
                raise Malformed(f"{origin}: {refused.cause.removesuffix('.')}.", refused.hint)
            if imported.proposed:
                raise Unsafe(
                    f"The scanner holds {imported.proposed:,} of the documents for review.",
                    "`memvouch scan FILE` shows which. Take them out of the set.",
                )
            yield handle
