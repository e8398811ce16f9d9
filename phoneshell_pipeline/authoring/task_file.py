"""Putting a `side_effects` block into a task file, and leaving every other byte of it as it is."""

import difflib
import json
import math
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.base.text import decode, encoding_of, shown_path
from phoneshell_pipeline.base.yaml import keyword, load
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import Catalog, SideEffects, Task

KEY = "side_effects"


@dataclass(frozen=True)
class Edit:
    path: Path
    before: bytes
    after: bytes

    @property
    def diff(self) -> str:
        old, new = (decode(content).splitlines() for content in (self.before, self.after))
        name = str(shown_path(self.path))
        return "\n".join(difflib.unified_diff(old, new, name, name, lineterm=""))

    def apply(self) -> None:
        """Raises `ValueError` if someone has changed the file since it was read."""
        target = self.path.resolve()
        if target.read_bytes() != self.before:
            raise ValueError("the file was edited meanwhile; run this again")
        draft = target.with_name(f".{target.name}.draft")
        draft.write_bytes(self.after)
        shutil.copymode(target, draft)
        draft.replace(target)


def edit(path: Path, rules: SideEffects, comments: Sequence[str], checker: Checker) -> Edit:
    """The file with these rules. Raises `ValueError` unless it lints no worse, and is otherwise the same task."""
    before = path.read_bytes()
    encoding = encoding_of(before)
    after = _with_block(before.decode(encoding), rules, comments).encode(encoding)
    (old, known), (new, warnings) = (_lint(content, checker) for content in (before, after))
    if fresh := warnings - known:
        raise ValueError(f"it would not lint: {min(fresh)}")
    if json.loads(new.to_json()) != json.loads(old.to_json()) | {
        KEY: rules.model_dump(mode="json", exclude_defaults=True)
    }:
        raise ValueError("the block cannot be put into this file without changing something else; add it by hand")
    return Edit(path, before, after)


def _lint(content: bytes, checker: Checker) -> tuple[Task, set[str]]:
    """The task, and its warnings without their places."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "task.yaml")).write_bytes(content)
        try:
            loaded = load(path, Task, {"kinds": checker.kinds, "probes": checker.probes})
        except InputError as error:
            raise ValueError(f"it would not lint: {error.problems[0].partition(': ')[2]}") from None
    warnings = lint(Catalog({loaded.value.id: loaded.value}, {loaded.value.id: loaded.source}))
    return loaded.value, {warning.partition(": ")[2] for warning in warnings}


def _flow(value: object) -> str:
    return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf).strip()


def _lines(data: dict[str, Any]) -> list[str]:
    lines = [f"{KEY}:" if data else f"{KEY}: {{}}"]
    if "allow" in data:
        lines += ["  allow:", *(f"    - {_flow(rule)}" for rule in data["allow"])]
    return lines + ([f"  never_tap: {_flow(data['never_tap'])}"] if "never_tap" in data else [])


def _with_block(text: str, rules: SideEffects, comments: Sequence[str]) -> str:
    """In the place of the old block, whose comments stay, or else after `checks`."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    data = rules.model_dump(mode="json", exclude_defaults=True)
    starts = {keyword(key.value): key.start_mark for key, _ in root.value}
    anchor: yaml.Mark = starts.get(KEY) or starts.get("checks") or root.value[-1][0].start_mark
    limit = min((m.index for m in starts.values() if m.index > anchor.index), default=root.end_mark.index - 1)
    tokens = [
        token
        for token in yaml.scan(text, yaml.SafeLoader)
        if anchor.index <= token.start_mark.index < token.end_mark.index and token.start_mark.index <= limit
    ]
    if root.flow_style or limit in (mark.index for mark in starts.values()):
        tokens.pop()  # the next key, or the brace that ends the file
    end = len(text[: tokens[-1].end_mark.index].rstrip())
    if root.flow_style:
        comma = "," if isinstance(tokens[-1], yaml.FlowEntryToken) or KEY not in starts else ""
        rest = text[end if KEY in starts else anchor.index :]
        return f'{text[: anchor.index]}"{KEY}": {json.dumps(data, ensure_ascii=False)}{comma}{rest}'

    newline: str = (found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n") + " " * anchor.column
    said = ["# " + " ".join("".join(c if c.isprintable() else " " for c in line).split()) for line in comments]
    lines = [*(line for line in said if line not in text), *_lines(data)]
    if KEY in starts:
        gaps = (text[one.end_mark.index : other.start_mark.index] for one, other in pairwise(tokens))
        kept = [comment for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]
        return text[: anchor.index] + newline.join([*kept, *lines]) + text[end:]
    # The rest of the last line, and any comment that is indented under it, belong to the checks.
    end += len(re.findall(rf"\A[^\r\n]*(?:(?:\r\n|\r|\n) {{{anchor.column + 1},}}#[^\r\n]*)*", text[end:])[0])
    return text[:end] + newline + newline.join(lines) + text[end:]
