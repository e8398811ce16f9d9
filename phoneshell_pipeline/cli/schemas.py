"""JSON Schemas of the YAML files, for completion in editors. Files are validated by the loader, not by these."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from phoneshell_pipeline.backends.connection import DeviceFile
from phoneshell_pipeline.base.yaml import Model
from phoneshell_pipeline.grading.checker import BUILT_IN
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.project import Config
from phoneshell_pipeline.tasks import Task
from phoneshell_pipeline.tasks.steps import BARE, Action, inner_keys
from phoneshell_pipeline.tasks.template import FILLED

FILES: dict[str, tuple[type[Model], list[str]]] = {
    "task": (Task, ["environments/*.y*ml", "environments-private/*.y*ml"]),
    "device": (DeviceFile, ["device_pool/*.y*ml"]),
    "probe": (Probe, ["probes/*.y*ml"]),
    "pipeline": (Config, ["pipeline.yaml"]),
}
_TEXT = {"type": ["string", "number", "boolean"]}  # an editor takes `423` for a number; we read it as typed
_PLACEHOLDER = {"type": "string", "pattern": r"\$\{"}


class _ForEditors(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return dict(_TEXT)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _allow_placeholders(schema: dict[str, Any], keys: Iterable[str]) -> None:
    """A key that takes a number, true or false, or a keyword may contain `${...}` instead."""
    for key in keys:
        if (own := schema["properties"][key]).get("type") not in ("array", "object", _TEXT["type"]):
            described = {name: own.pop(name) for name in ("description", "default") if name in own}
            schema["properties"][key] = {"anyOf": [own, _PLACEHOLDER], **described}


def json_schema(model: type[Model]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_ForEditors)
    parts = schema.get("$defs", {})
    if model is Task:
        _allow_placeholders(schema, [key for key in FILLED if key not in ("checks", "side_effects")])
        for name in ("Check", "TaskStep", "Allowance"):
            _allow_placeholders(parts[name], parts[name]["properties"].keys() - {"kind", "action"})
    if step := parts.get("TaskStep"):
        keys = step["properties"] | {"text": _TEXT}
        keys["or"] = {"anyOf": [_TEXT, keys["or"]]}

        def spellings(action: Action) -> dict[str, Any]:
            inner = {key: keys[key] for key in sorted(inner_keys(action))}
            return {"anyOf": [_TEXT, {"type": "object", "properties": inner, "additionalProperties": False}]}

        actions = {action.value: spellings(action) for action in Action}
        one_action = {"type": "object", "properties": actions, "additionalProperties": False, "maxProperties": 1}
        parts["TaskStep"] = {"anyOf": [{"enum": sorted(BARE)}, one_action]}
    if check := parts.get("Check"):
        kind = {"anyOf": [{"enum": sorted(BUILT_IN)}, {"type": "string"}]}  # a project may define its own
        check["properties"] |= {"kind": kind, "check": kind}
        del check["required"]
        short = {"properties": dict.fromkeys(sorted(BUILT_IN), _TEXT), "maxProperties": 1, "type": "object"}
        parts["Check"] = {"anyOf": [check, short]}
    if param := parts.get("Param"):
        parts["Param"] = {"anyOf": [param, _TEXT]}
    return {"$schema": _ForEditors.schema_dialect, **schema}


def write_schemas(root: Path) -> None:
    """Write `schemas/`, and point VS Code at them unless the project already has settings for it."""
    (root / "schemas").mkdir(exist_ok=True)
    for name, (model, _) in FILES.items():
        (root / "schemas" / f"{name}.json").write_text(json.dumps(json_schema(model)) + "\n", encoding="utf-8")
    if not (settings := root / ".vscode" / "settings.json").exists():
        settings.parent.mkdir(exist_ok=True)
        mapping = {f"./schemas/{name}.json": patterns for name, (_, patterns) in FILES.items()}
        settings.write_text(json.dumps({"yaml.schemas": mapping}, indent=2) + "\n", encoding="utf-8")
