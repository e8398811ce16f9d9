"""Writing a new task file, or changing one key of an existing file and leaving every other byte as it is."""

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

from phoneshell_pipeline.authoring.lint import warnings_of
from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.base.text import decode, encoding_of, printable, shown_path
from phoneshell_pipeline.base.yaml import keyword, load
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.tasks import SideEffects, Task, TaskStep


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
        with replacing(target) as file:
            file.write(self.after)
            shutil.copymode(target, file.name)


def edit(path: Path, rules: SideEffects, comments: Sequence[str], checker: Checker) -> Edit:
    """The file with these rules. Raises `ValueError` if they add a lint warning or change any other key."""
    change, fresh = _edit(path, "side_effects", rules.model_dump(mode="json", exclude_defaults=True), comments, checker)
    if fresh:
        raise ValueError(f"it would not lint: {min(fresh)}")
    return change


def with_solution(path: Path, steps: Sequence[TaskStep], comments: Sequence[str], checker: Checker) -> Edit:
    """The file with this solution. Raises `ValueError` if it does not load, or if any other key changes."""
    return _edit(path, "solution", list(map(_short, steps)), comments, checker)[0]


def as_file(task: Task, comments: Sequence[str]) -> str:
    data = task.model_dump(mode="json", exclude_defaults=True)
    data |= {key: list(map(_short, getattr(task, key))) for key in ("setup", "solution", "teardown") if key in data}
    data |= {key: int(value) for key, value in data.items() if isinstance(value, float) and value.is_integer()}
    return "\n".join([*map(_comment, comments), *(line for item in data.items() for line in _lines(*item)), ""])


def _short(step: TaskStep) -> object:
    """A step in the shortest spelling that it has."""
    ((action, options),) = step.model_dump(mode="json").items()
    return action if not options else {action: options["value"] if options.keys() == {"value"} else options}


def _edit(path: Path, key: str, data: Any, comments: Sequence[str], checker: Checker) -> tuple[Edit, set[str]]:
    """Also returns the lint warnings that the block brings."""
    before = path.read_bytes()
    encoding = encoding_of(before)
    after = _with_block(before.decode(encoding), key, data, comments).encode(encoding)
    (old, known), (new, warnings) = (_lint(content, checker) for content in (before, after))
    was, is_now = (json.loads(task.to_json()) for task in (old, new))
    if key not in is_now or is_now != was | {key: is_now[key]} or (key == "side_effects" and is_now[key] != data):
        raise ValueError("the block cannot be put into this file without changing something else; add it by hand")
    return Edit(path, before, after), warnings - known


def _lint(content: bytes, checker: Checker) -> tuple[Task, set[str]]:
    """The task, and its warnings without their places."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "task.yaml")).write_bytes(content)
        try:
            loaded = load(path, Task, {"kinds": checker.kinds, "probes": checker.probes})
        except InputError as error:
            raise ValueError(f"it would not lint: {error.problems[0].partition(': ')[2]}") from None
    return loaded.value, {warning for _, warning in warnings_of(loaded.value, loaded.source)}


def _flow(value: object) -> str:
    """The value as YAML on one line. It is dumped inside a list, because PyYAML adds "..." after a lone text."""
    return yaml.dump(
        [value], Dumper=_OneLine, default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    ).strip()[1:-1]


class _OneLine(yaml.SafeDumper):
    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return '"' if self.analysis and self.analysis.multiline else style


def _lines(key: str, data: Any) -> list[str]:
    """One key as YAML. A mapping, or a list of mappings, gets a line for each item; any other value gets one line."""
    if isinstance(data, dict) and data:
        return [f"{key}:", *(f"  {line}" for item in data.items() for line in _lines(*item))]
    if isinstance(data, str):
        return [yaml.dump({key: data}, Dumper=_OneLine, allow_unicode=True, width=math.inf).strip()]
    if not isinstance(data, list) or not any(isinstance(item, dict) for item in data):
        return [f"{key}: {_flow(data)}"]
    single = (isinstance(item, dict) and len(item) == 1 for item in data)
    return [
        f"{key}:",
        *(f"  - {_flow(item)[1:-1] if bare else _flow(item)}" for item, bare in zip(data, single, strict=True)),
    ]


def _comment(line: str) -> str:
    return "# " + " ".join(printable(line).split())


def _with_block(text: str, key: str, data: Any, comments: Sequence[str]) -> str:
    """The text with the block in place of the old one, whose comments are kept. A first block goes after `checks`."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    starts = {keyword(name.value): name.start_mark for name, _ in root.value}
    anchor: yaml.Mark = starts.get(key) or starts.get("checks") or root.value[-1][0].start_mark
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
        comma = "," if isinstance(tokens[-1], yaml.FlowEntryToken) or key not in starts else ""
        rest = text[end if key in starts else anchor.index :]
        return f'{text[: anchor.index]}"{key}": {json.dumps(data, ensure_ascii=False)}{comma}{rest}'

    newline: str = (found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n") + " " * anchor.column
    lines = [*(line for line in map(_comment, comments) if line not in text), *_lines(key, data)]
    if key in starts:
        gaps = (text[one.end_mark.index : other.start_mark.index] for one, other in pairwise(tokens))
        kept = [comment for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]
        return text[: anchor.index] + newline.join([*kept, *lines]) + text[end:]
    # The rest of the last line, and any comment that is indented under it, belong to the checks.
    end += len(re.findall(rf"\A[^\r\n]*(?:(?:\r\n|\r|\n) {{{anchor.column + 1},}}#[^\r\n]*)*", text[end:])[0])
    return text[:end] + newline + newline.join(lines) + text[end:]
