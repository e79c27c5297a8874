import pytest

import memvouch

PAGE = "facts/ops.md"


class Project:
    """A ledger that is opened anew for each step, as commands do."""

    def __init__(self, ledger):
        self.ledger = ledger

    def __getattr__(self, name):
        def call(*arguments, agent=None, **options):
            with memvouch.open(self.ledger, agent=agent) as client:
                return getattr(client, name)(*arguments, **options)

        return call

    def file(self, path=PAGE):
        return self.ledger / "memory" / path

    def read(self, path=PAGE):
        return self.file(path).read_bytes().decode()

    def save(self, text, path=PAGE):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def edit(self, old, new, path=PAGE):
        assert old in self.read(path)
        self.save(self.read(path).replace(old, new), path)
        return self.read(path)

    def apply(self, **options):
        return self.sync(apply=True, **options)

    def text(self, memory_id):
        return self.get(memory_id, peek=True).memory.text

    def states(self):
        return self.status().files


@pytest.fixture
def project(ledger):
    """It has one page, of the sections deploy and backup."""
    with memvouch.open(ledger) as memory:
        memory.remember("On Mondays.", id="facts/ops#deploy", title="Deploy")
        memory.remember("Every night.", id="facts/ops#backup", title="Backup")
    return Project(ledger)
