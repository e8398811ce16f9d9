"""The check that reads pixels. It needs the `ocr` extra."""

import os
import threading
from functools import cache, lru_cache
from importlib import metadata
from typing import Any

from phoneshell_pipeline.grading.kinds import Finding, check_kind
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.screen import Match, matches
from phoneshell_pipeline.tasks import Check

MISSING = (
    "OCR is not installed; run `pip install -c constraints.txt '.[ocr]'` in the checkout, "
    "then `phoneshell-pipeline regrade`"
)
_ONE_AT_A_TIME = threading.Lock()


@cache
def version() -> str:
    """The OCR engine's version, whose wheel holds its models; empty if it is not installed."""
    try:
        return metadata.version("onnxruntime") and metadata.version("rapidocr")
    except metadata.PackageNotFoundError:
        return ""


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


@lru_cache(maxsize=8)
def _read(png: bytes) -> list[tuple[str, float]]:
    """Each line of text, with its bottom edge in pixels."""
    with _ONE_AT_A_TIME:
        result = _engine()(png)
    if not result.txts:
        return []
    return [(text, max(y for _, y in box)) for text, box in zip(result.txts, result.boxes, strict=True)]


@check_kind("ocr_contains", needs=("text",), takes=("match",), version=version)
def ocr_contains(check: Check, view: View) -> Finding:
    if not version():
        return Finding(None, MISSING)
    if not (png := view.screenshot):
        return Finding(None, "there is no screenshot of this frame")
    lines = [text for text, bottom in _read(png) if bottom > view.frame.status_bar_height * view.frame.scale]
    if not lines:
        return Finding(None, "OCR found no text at all")
    for text in (*lines, " ".join(lines)):
        if matches(check.text, text, Match(check.match)):
            return Finding(True, f'OCR read "{text[:200]}"')
    return Finding(False, f'OCR read "{" ".join(lines)[:200]}"')
