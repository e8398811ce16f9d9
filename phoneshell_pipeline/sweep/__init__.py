"""Running a plan on phones, and grading what it captured."""
