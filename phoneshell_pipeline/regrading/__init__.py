"""Finding stale grades in the store, and grading them again. No phone is involved."""
