"""Every key of the files that users write has a row in the manual, with its true default and an example that loads.

A table says whose keys it lists in a comment above it, as in `<!-- keys of Task -->`. A model may have several tables.
"""

import re
import typing

import pydantic
import pytest
import yaml
from pydantic_core import to_jsonable_python

from phoneshell_pipeline.base.yaml import Model
from phoneshell_pipeline.cli.schemas import FILES
from phoneshell_pipeline.grading.checker import BUILT_IN
from phoneshell_pipeline.tasks.steps import Action, TaskStep, inner_keys
from testkit.lab import CHECKOUT

HEADER = ["Key", "Type", "Default", "Example", "Meaning"]


def models_in(annotations, found):
    for annotation in annotations:
        if not (isinstance(annotation, type) and issubclass(annotation, Model)):
            models_in(typing.get_args(annotation), found)
        elif annotation not in found and annotation is not Model:
            found.append(annotation)
            models_in([*annotation.__bases__, *(field.annotation for field in annotation.model_fields.values())], found)
    return found


MODELS = models_in([model for model, _ in FILES.values()], [])
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in sorted((CHECKOUT / "docs").glob("*.md")))


def rows_of(model):
    for table in re.findall(rf"^<!-- keys of {model.__name__} -->\n\n((?:\|.*\n)+)", MANUAL, re.M):
        header, _, *rows = (re.split(r"\s*(?<!\\)\|\s*", line)[1:-1] for line in table.splitlines())
        assert header == HEADER
        yield from ([cell.replace(r"\|", "|") for cell in row] for row in rows)


def own_fields(model):
    inherited = {name for base in model.__bases__ if base in MODELS for name in base.model_fields}
    if model is TaskStep:  # users write the action as the step's one key, with the other keys inside it
        inherited.add("action")
    return {field.alias or name: field for name, field in model.model_fields.items() if name not in inherited}


def value_in(cell, loader):
    assert re.fullmatch(r"`[^`]+`", cell), f"{cell} is not one value in backticks"
    return yaml.load(cell.strip("`"), loader)


def refusals(model, key, value):
    """What is wrong with this key. That other keys are missing does not count."""
    written = {key: value}
    if model is TaskStep:
        written = {next(action.value for action in Action if key in inner_keys(action)): written}
    try:
        model.model_validate(written)
    except pydantic.ValidationError as error:
        return [item["msg"] for item in error.errors() if item["loc"][:1] == (key,)]
    return []


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__)
def test_each_key_has_one_row_with_its_default_and_an_example(model):
    rows = [row for row in rows_of(model) if row[0] != "`prompt_file`"]  # no field: the loader turns it into `prompt`
    fields = own_fields(model)
    assert sorted(row[0] for row in rows) == sorted(f"`{key}`" for key in fields)
    for cell, kind, default, example, meaning in rows:
        key = cell.strip("`")
        assert kind and default and meaning, key
        if fields[key].is_required():
            assert default == "required", key
        elif not isinstance(true := fields[key].get_default(call_default_factory=True), Model) and (
            true or isinstance(true, int | float)
        ):
            assert value_in(default, yaml.SafeLoader) == to_jsonable_python(true), key
        assert refusals(model, key, value_in(example, yaml.BaseLoader)) == [], key


def test_each_action_and_check_kind_has_a_row():
    page = (CHECKOUT / "docs" / "tasks.md").read_text(encoding="utf-8")
    for heading, names in (("Action", Action), ("Kind", BUILT_IN)):
        table = re.search(rf"^\| {heading} \|.*\n((?:\|.*\n)+)", page, re.M)[1]
        assert sorted(re.findall(r"^\| `(\w+)`", table, re.M)) == sorted(names)
