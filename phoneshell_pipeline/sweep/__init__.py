"""Running a plan on phones: the queue, each phone's worker, and one attempt."""
