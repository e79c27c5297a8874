"""Running the whole log through the rules again, to check the state table or to rebuild it."""

from memvouch.log.checked import CheckedLog
from memvouch.log.environment import Transaction
from memvouch.log.source import LiveSource
from memvouch.log.store import REPLAY_HINT, Tables, encode_row
from memvouch_protocol.checkpoints import claimed_checkpoint
from memvouch_protocol.errors import Tampered
from memvouch_protocol.events import decode_entry
from memvouch_protocol.merkle import leaf_hash
from memvouch_protocol.state import NONCE_PREFIX
from memvouch_verifier.follower import Audit, Follower, Progress
from memvouch_verifier.replica import Replica


def audit_live(log: CheckedLog, progress: Progress | None) -> Audit:
    """Audit the log as a stranger would, then hold the state table against the result."""
    follower = Follower(LiveSource(log), log.ledger)
    report = follower.audit(progress=progress)
    replica = follower.replica
    # An export holds only some levels of the tree, but reads and receipts use them all.
    for level in range(1, log.size.bit_length()):
        for position in range(log.size >> level):
            if log.store.node(level, position) != replica.node(level, position):
                raise Tampered("A stored hash of the log's tree is damaged.", "Restore a backup.")

    def compare(transaction: Transaction) -> None:
        _catch_up(replica, transaction)
        # Nonces are left out: when a spent one is dropped is up to whoever holds the table.
        expected = sum(not key.startswith(NONCE_PREFIX) for key in replica.rows)
        for key, value in transaction.items("state"):
            if not key.startswith(NONCE_PREFIX):
                if key not in replica.rows or encode_row(replica.rows[key]) != value:
                    break
                expected -= 1
        else:
            if expected == 0:
                return
        raise Tampered("The log is sound, but the state table does not follow it.", REPLAY_HINT)

    log.store.environment.read(compare)
    return report


def rebuild_state(log: CheckedLog, progress: Progress | None) -> Audit:
    """Replace the state table in one transaction, and only if the log passes the audit."""
    follower = Follower(LiveSource(log), log.ledger)
    report = follower.audit(progress=progress)
    replica = follower.replica

    def replace(transaction: Transaction) -> None:
        _catch_up(replica, transaction)
        transaction.clear("state")
        for key in sorted(replica.rows):
            transaction.append("state", key, encode_row(replica.rows[key]))

    log.store.environment.write(replace)
    return report


def _catch_up(replica: Replica, transaction: Transaction) -> None:
    """Take in what others appended while the log was being followed."""
    tables = Tables(transaction.get)
    checkpoint = claimed_checkpoint(tables.tip().note)
    for index in range(replica.size, checkpoint.size):
        data = tables.stored(index).data
        replica.append(decode_entry(data), leaf_hash(data))
    if replica.root(replica.size) != checkpoint.root:
        raise Tampered("The log changed while it was being read.", "Run `memvouch audit`.")
