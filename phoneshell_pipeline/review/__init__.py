"""Finding wrong verdicts: the queue of attempts to look at, and reviewers' labels."""
