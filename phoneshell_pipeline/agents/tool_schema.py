"""Describes a tool to a model. The agents' tools and the judge's tools both use it."""

from dataclasses import dataclass
from typing import Any

import pydantic


@dataclass(frozen=True)
class Schema:
    """The description of a tool that a model is sent."""

    name: str
    description: str
    parameters: dict[str, Any]
    """JSON Schema."""

    @classmethod
    def of(cls, name: str, arguments: type[pydantic.BaseModel]) -> "Schema":
        """Build it from a flat pydantic model, in the subset of JSON Schema that every vendor accepts."""
        schema = arguments.model_json_schema()
        properties = {}
        for key, field in schema["properties"].items():
            field = field | next((kind for kind in field.get("anyOf", ()) if kind.get("type") != "null"), {})
            wanted = ("type", "enum", "items", "minimum", "maximum", "description", "default")
            properties[key] = {word: field[word] for word in wanted if field.get(word) not in (None, "")}
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        return cls(name, schema.get("description", ""), parameters)
