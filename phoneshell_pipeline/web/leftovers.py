"""Leftovers as people read them, on a page or in the terminal. The store and `--json` keep their exact form."""

import re

from phoneshell_pipeline.probes.changes import Change

_ROW = r'\{"(?:[^"\\]|\\.)*"(?:[:,] "(?:[^"\\]|\\.)*")+\}'
_CHANGE = re.compile(rf": (?:(?:added|removed) {_ROW}|changed {_ROW} to {_ROW})")
"""What `str(change)` writes after the probe's name."""


def leftovers_in_words(text: str) -> str:
    """The text, with each change that it quotes as JSON put into words."""
    return _CHANGE.sub(lambda found: change.in_words if (change := Change.parse(found[0])) else found[0], text)
