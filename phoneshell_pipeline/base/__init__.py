"""General helpers that any package may use: strict YAML, child processes, atomic writes, hashing, the clock."""
