"""Reading the YAML files that users write into validated models, with a line number for every problem.

Every scalar is read as the text that was typed, and the pydantic model decides its type. So `7:30`, `On` and `007`
stay text in a text field. YAML 1.1 itself would read them as 450, true and 7.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

import pydantic
import yaml
from pydantic_core import CoreSchema, ErrorDetails, InitErrorDetails, PydanticCustomError

from phoneshell_pipeline.base.docstrings import attribute_docstrings
from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.errors import InputError, unknown_name_message

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000  # counted after aliases are expanded

Location = tuple[str | int, ...]
Problem = tuple[Location, str]


class _Unquoted(str):
    """A scalar typed without quotes."""


class _Composer(yaml.composer.Composer, yaml.CBaseLoader):
    """Parses with libyaml, for speed, but builds the nodes in Python, since deep nesting crashes libyaml's builder."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)


def keyword(value: Any) -> Any:
    """Keywords are read in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, _Unquoted):
        with suppress(ValueError):
            return json.loads(value.lower() if value.lower() in ("true", "false") else value)
        return str(value)
    return value


Keyword = pydantic.BeforeValidator(keyword)
FreeForm = Annotated[dict[str, Any], pydantic.BeforeValidator(_typed)]
"""A mapping that no model describes. Unquoted numbers and booleans in it are read as JSON reads them."""
Name = Annotated[str, pydantic.StringConstraints(pattern=r"^\w[\w.\-]*$", max_length=100, strip_whitespace=True)]
"""A name that is safe as a file name."""
Seconds = Annotated[float, pydantic.Field(gt=0, le=7 * 86400)]


class Model(pydantic.BaseModel):
    """Base of everything read from a user's file: frozen, and strict about unknown keys."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: pydantic.GetJsonSchemaHandler) -> dict[str, Any]:
        """Describe each key by the docstring under it.

        Pydantic's `use_attribute_docstrings` does the same at import, which adds a quarter of a second to each command.
        """
        schema = handler(core)
        keys, docstrings = handler.resolve_ref_schema(schema)["properties"], attribute_docstrings(cls, Model)
        for name, field in cls.model_fields.items():
            if name in docstrings and (key := field.alias or name) in keys:
                keys[key]["description"] = docstrings[name]
        return schema

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, data: Any, handler: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(data, dict):
            spelt = {keyword(key): value for key, value in data.items()}
            if len(spelt) < len(data):
                raise ValueError("two keys differ only in letter case; remove one")
            # A key left empty means its default. An unknown key is kept even if empty, so that it is reported.
            data = {key: value for key, value in spelt.items() if value is not None or key not in cls.model_fields}
        try:
            return handler(data)
        except pydantic.ValidationError as error:
            details = [
                InitErrorDetails(
                    type=PydanticCustomError("worded", "{text}", {"text": _word(item, cls.model_fields)}),
                    loc=item["loc"],
                    input=item["input"],
                )
                for item in error.errors()
                # Pydantic also calls a list too short when all its items are invalid, but each has its own error.
                if item["type"] != "too_short" or not item["input"]
            ]
            raise pydantic.ValidationError.from_exception_data(cls.__name__, details) from None


def refusal(problems: Iterable[Problem]) -> pydantic.ValidationError:
    """An error for a model's validator to raise, so that each problem is reported at its own line of the file."""
    details = [
        InitErrorDetails(type=PydanticCustomError("worded", "{text}", {"text": text}), loc=place, input=None)
        for place, text in dict.fromkeys(problems)
    ]
    return pydantic.ValidationError.from_exception_data("file", details)


def _word(error: ErrorDetails, keys: Iterable[str]) -> str:
    """Reword one of pydantic's errors for the author of a file. `keys` are the valid keys, to suggest one."""
    kind, given = error["type"], error["input"]
    key = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "")
    if kind == "worded":
        return error["msg"]
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind == "extra_forbidden":
        return unknown_name_message("key", key, keys)
    if kind == "missing":
        return f'"{key}" is missing'
    if kind in ("enum", "literal_error"):
        return unknown_name_message(key, str(given), error["ctx"]["expected"].split("'")[1::2])
    wanted = {
        "tuple_type": "must be a list, such as [a, b]",
        "model_type": "must be a mapping of keys to values",
        "dict_type": "must be a mapping of keys to values",
        "string_type": "must be text; put quotes around it if it holds a colon or brackets",
        "too_short": "must not be empty",
        "string_too_short": "must not be empty",
        "string_pattern_mismatch": "may hold only letters, digits, dots, dashes and underscores",
    }.get(kind, error["msg"].replace("Input should", "must"))
    shown = f' (found "{given[:60]}")' if isinstance(given, str) and given else ""
    return f'"{key}" {wanted}{shown}' if key else f"this {wanted}{shown}"


M = TypeVar("M", bound=pydantic.BaseModel)


@dataclass(frozen=True)
class Source:
    """The line on which each value of one file is written."""

    path: Path
    lines: dict[Location, int]
    text: str = ""
    """The file as it was read."""

    def at(self, location: Location) -> str:
        """`file:line` of a value. If it is not in the file, that of the nearest mapping or list around it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{shown_path(self.path)}:{self.lines.get(location, 1)}"


@dataclass(frozen=True)
class Loaded(Generic[M]):
    """A model and the file it came from."""

    value: M
    source: Source


def yaml_files(folder: Path) -> list[Path]:
    """The YAML files directly inside a folder, in name order, without the stray files of editors and macOS."""
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(path for path in found if path.suffix.lower() in (".yaml", ".yml") and path.name[0] not in ".#~")


def load(path: Path, model: type[M], context: dict[str, Any] | None = None) -> Loaded[M]:
    """Read one file, or raise an `InputError` that lists all that is wrong with it."""
    source = Source(path, {})
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{source.at(())}: the file is over the limit of {MAX_FILE_BYTES:,} bytes")
        text = read_text(path).replace("\u00a0", " ")  # YAML does not count a no-break space as a space
        source, root = Source(path, {}, text), _Composer(text).get_single_node()
        data = _plain(root, (), source) if root else {}
        return Loaded(model.model_validate(data, context=context), source)
    except OSError as error:
        raise InputError(f"{shown_path(path)}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{source.at(())}: nested deeper than the limit of {MAX_DEPTH}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, (error.context, error.problem)))
        start = "".join(text.splitlines()[line - 1 : line]).lstrip(" ")
        if start.startswith("\t"):
            cause = "YAML does not allow a tab here; use spaces"
        elif start.startswith("```"):
            cause = "this is a Markdown code fence; remove it"
        elif "flow" in cause and "${" in start:
            cause += '; inside {...} or [...], put quotes around a value that holds ${...}, as in "${name}"'
        elif "alias" in cause:
            cause += "; put quotes around text that starts with *, such as a glob or a cron expression"
        elif "mapping values" in cause or "cannot start" in cause:
            cause += "; check the indentation, and put quotes around text that holds a colon or starts with a symbol"
        raise InputError(f"{shown_path(path)}:{line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{shown_path(path)}:{line}: YAML does not allow control characters") from None
    except pydantic.ValidationError as error:
        raise InputError(*(f"{source.at(item['loc'])}: {_word(item, ())}" for item in error.errors())) from None


def parse(text: str, place: str, model: type[M]) -> M:
    """Read a value that was typed on the command line, as it would be read in a file."""
    try:
        root = _Composer(text).get_single_node()
        return model.model_validate(_plain(root, (), Source(Path(place), {})) if root else {})
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", None) or "it is not YAML"
        raise InputError(f"{place}: {cause}; put quotes around text that holds a colon or a symbol") from None
    except pydantic.ValidationError as error:
        raise InputError(*(f"{place}: {_word(item, ())}" for item in error.errors())) from None


def load_all(
    paths: Iterable[Path], model: type[M], key: Callable[[M], str], context: dict[str, Any] | None = None
) -> dict[str, Loaded[M]]:
    """Read many files, and report all their problems at once. Two files with the same `key` are a problem."""
    loaded: dict[str, Loaded[M]] = {}
    problems: list[str] = []
    for path in paths:
        try:
            item = load(path, model, context)
        except InputError as error:
            problems += error.problems
            continue
        if (first := loaded.setdefault(key(item.value), item)) is not item:
            problems.append(f'{item.source.at(())}: "{key(item.value)}" is also in {shown_path(first.source.path)}')
    if problems:
        raise InputError(*problems)
    return loaded


def _refusal(source: Source, node: yaml.Node, cause: str) -> InputError:
    return InputError(f"{shown_path(source.path)}:{node.start_mark.line + 1}: {cause}")


def _plain(node: yaml.Node, location: Location, source: Source) -> Any:
    """The node as dicts, lists and text. The line of each value is added to `source`."""
    source.lines.setdefault(location, node.start_mark.line + 1)
    if len(location) > MAX_DEPTH:
        raise InputError(f"{source.at(location)}: nested deeper than the limit of {MAX_DEPTH}")
    if len(source.lines) > MAX_VALUES:
        raise InputError(f"{source.at(location)}: aliases expand to more than the limit of {MAX_VALUES:,} values")
    if isinstance(node, yaml.ScalarNode):
        if node.style:
            return node.value
        return None if node.value in ("", "~", "null") else _Unquoted(node.value.strip())
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*location, index), source) for index, item in enumerate(node.value)]
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key_node, value_node in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise _refusal(source, key_node, "a key must be plain text; put quotes around a value that starts with {")
        key = key_node.value.strip()
        if key in own:
            raise _refusal(source, key_node, f'"{key}" is given twice; remove one')
        source.lines[(*location, key)] = key_node.start_mark.line + 1
        value = _plain(value_node, (*location, key), source)
        if key != "<<":
            own[key] = value
            continue
        for part in value if isinstance(value, list) else [value]:
            if not isinstance(part, dict):
                raise _refusal(source, key_node, 'the value of "<<" must be a mapping, or a list of mappings')
            merged = part | merged
    return merged | own
