"""Raw accessibility trees as elements, and text matching. Pure: no device, network or clock."""

from phoneshell_pipeline.screen.element import Element, Rect
from phoneshell_pipeline.screen.screen import Screen
from phoneshell_pipeline.screen.text import Match, compile_pattern, fold, matches, search, tidy

__all__ = ["Element", "Match", "Rect", "Screen", "compile_pattern", "fold", "matches", "search", "tidy"]
