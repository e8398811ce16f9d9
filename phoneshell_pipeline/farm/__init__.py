"""A phone outside any one attempt: leasing it, checking it, and giving it back."""
