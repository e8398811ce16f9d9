"""How `--help` shows the value that an option takes."""

import re
from typing import Any

from typer.core import TyperArgument, TyperOption

_PYTHON_TYPE = re.compile(r"<(bool|str|int|float|path|file|directory|int range|float range|list.*)>")


def hide_python_types() -> None:
    """Typer writes `<bool>` and `<str>`, and has no setting against it. An option's own name says more."""
    usual = TyperOption.display_type_rich

    def of_an_option(option: Any, ctx: Any) -> str | None:
        shown = usual(option, ctx)
        if option.is_flag:
            return None
        return str(option.opts[0]).rpartition("-")[2].upper() if _PYTHON_TYPE.fullmatch(shown or "") else shown

    TyperOption.display_type_rich = of_an_option  # type: ignore[method-assign, assignment]
    TyperArgument.display_type_rich = lambda argument, ctx: None  # type: ignore[method-assign, assignment]
