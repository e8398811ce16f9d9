"""How `--help` shows arguments, and the values that options take."""

import re
from typing import Any

from typer.core import TyperArgument, TyperOption

_PYTHON_TYPE = re.compile(r"<(bool|str|int|float|path|file|directory|int range|float range|list.*)>")


def hide_python_types() -> None:
    """Replace Typer's `<str>`, `{NAME}` and `[x>=1e-06]` with the usual notation. Typer has no setting for this.

    A value that is out of range still gets a message that gives the range.
    """
    usual = TyperOption.display_type_rich

    def of_an_option(option: Any, ctx: Any) -> str | None:
        shown = usual(option, ctx)
        if option.is_flag:
            return None
        if _PYTHON_TYPE.fullmatch(shown or ""):
            return "N" if "int" in str(shown) else str(option.opts[0]).rpartition("-")[2].upper()
        return shown and shown.strip("<>")

    def in_usage(argument: Any, ctx: Any) -> list[str]:
        name = argument.display_name_raw
        return [(name if argument.required else f"[{name}]") + "..." * (argument.nargs != 1)]

    TyperOption.display_type_rich = of_an_option  # type: ignore[method-assign, assignment]
    TyperOption._get_number_range_help_str = lambda option: None  # type: ignore[method-assign, assignment]
    TyperArgument.get_usage_pieces = in_usage  # type: ignore[method-assign, assignment]
    TyperArgument.display_type_rich = lambda argument, ctx: None  # type: ignore[method-assign, assignment]
