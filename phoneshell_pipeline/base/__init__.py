"""Plumbing that knows nothing of phones: strict YAML, child processes, atomic writes, hashing, the clock."""
