import pydantic

from phoneshell_pipeline.base.yaml import Model


class Parent(Model):
    kept: int = 1
    """From the parent."""
    replaced: int = 2
    """From the parent."""


class Child(Parent):
    """About the class."""

    plain: int = 0
    replaced: int = 3
    """From the child,
    on two lines."""
    or_: str = pydantic.Field("", alias="or")
    """Under its alias."""


def test_a_schema_describes_each_key_by_the_docstring_under_it():
    keys = Child.model_json_schema()["properties"]
    assert {key: schema.get("description") for key, schema in keys.items()} == {
        "kept": "From the parent.",
        "replaced": "From the child,\non two lines.",
        "plain": None,
        "or": "Under its alias.",
    }
