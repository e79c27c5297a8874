"""What an auditor runs. It needs `memvouch_protocol` and nothing else of memvouch."""

from memvouch_verifier.follower import Audit, audit
from memvouch_verifier.receipts import Proved, verify

__all__ = ["Audit", "Proved", "audit", "verify"]
