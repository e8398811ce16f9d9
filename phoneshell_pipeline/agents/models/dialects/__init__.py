"""The ways of talking to a model. Each is one module here and one row of `DIALECTS`. Slow to import."""

import re
from pkgutil import resolve_name

from phoneshell_pipeline.agents.models.dialects.dialect import Dialect
from phoneshell_pipeline.agents.spec import AgentSpec
from phoneshell_pipeline.agents.tools import TOOLS

DIALECTS = {
    "tools": "tool_calling:ToolCalling",
    "ui-tars": "ui_tars:UiTars",
    "mobile-use": "mobile_use:MobileUse",
    "autoglm": "autoglm:AutoGlm",
}
_TOOL = "|".join(TOOLS)
_SIGNS = {
    "mobile-use": r"""["']name["']\s*:\s*["']mobile_use["']|<tool_call>[^<]*["']action["']\s*:""",
    "autoglm": r"(?a)\b(do\(\s*action|finish\(\s*message)\s*=",
    "ui-tars": r"\bAction:[\s`]*(click|long_press|left_double|type|scroll|drag|open_app|press_(home|back|enter)|hotkey"
    r"|wait|call_user|finished)\(",
    "tools": "|".join(
        (
            r"<tool_call>|<function=|\[TOOL_CALLS]|<invoke name=|\bto=functions\.",
            r'"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)"\s*:',
            rf'"(name|tool|tool_name|function|action)"\s*:\s*"({_TOOL})"',
            rf"\b({_TOOL})\(\s*(\w+\s*=|\{{|\))",
        )
    ),
}


def new_dialect(spec: AgentSpec) -> Dialect:
    """A dialect with an empty history."""
    dialect: Dialect = resolve_name(f"{__name__}.{DIALECTS[spec.dialect]}")(spec)
    return dialect


def recognise(text: str) -> str | None:
    """The dialect in which a reply's text writes an action; `tools` for a call of one of our own tools. Else None."""
    return next((name for name, sign in _SIGNS.items() if re.search(sign, text)), None)
