"""The formats and rules of a memvouch ledger, as pure functions: no I/O, clock or randomness."""
