"""From an answer as a model writes it to plain text."""

from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.screen import tidy

_THINK = r"(?:think|thinking|thought|reasoning)"
_OPENS, _CLOSES = rf"(?:<{_THINK}>|◁think▷|\[think\])", rf"(?:</{_THINK}>|◁/think▷|\[/think\])"
_PAIRED = lazy(rf"(?is){_OPENS}.*?(?:{_CLOSES}|\Z)")
_CLOSING = lazy(rf"(?i){_CLOSES}")

_BOLD = lazy(r"\*\*(.{1,200}?)\*\*|\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_NUMBERED = lazy(r"(?m)^ *\d{1,2}[.)] +(?=\S)")
_REWRITES = [
    (lazy(pattern), replacement)
    for pattern, replacement in (
        # These come before Unicode folding, which would make 21/2 of 2½, 52 of 5², and a minus of a long dash.
        (r"(?<=\d)(?=[¼-¾⅐-⅞])", " "),
        (r"(?<=\d)(?=[²³¹⁰-⁹])", "^"),
        ("\u2014", " - "),
        (r"(?<=\d{4}-\d\d-\d\d)T(?=\d\d:\d\d)", " "),
        (r"(?m)^ *```\w* *$|`", ""),
        (r'(?i)^\s*\{\s*"(?:answer|value|result)"\s*:([^{}]*)\}\s*$', r"\1"),
        (r"(?i)</?(?:answer|b|i|em|strong|code|p)>|<\|(?:begin|end)_of_box\|>", ""),
        (r"\[([^\[\]\n]++)\]\([^()\s]+\)", r"\1"),
        (r"~~([^~\n]+)~~", r"not \1,"),
        (r"(?<![\\\w])\$\$?(?=\S)((?:\\\$|[^$\n]){1,200})(?<=[^\s\\])\$\$?(?!\w)", r"\1"),
        (r"\{([,.:])\}", r"\1"),
        (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
        (r"\\(?:text|math|boxed)[a-z]*\{([^{}]*+)\}", r"\1"),
        (r"\\(?:text|math|boxed)[a-z]*\{([^{}]*+)\}", r"\1"),  # again, for one inside another
        (r"\\(?:times|cdot)\b", "×"),
        (r"\\div\b", "÷"),
        (r"\\[,;: ]", " "),
        (r"\\[!()\[\]]", ""),
        (r"\\(?=[$%#&_*])", ""),
        (r"(?m)^ *(?:[-*+•>]|#{1,6}) +", ""),
        (r"\*{2,3}", ""),
        (r"(?<![A-Za-z\d_*])(\*|_{1,3})(?=[^\s_*])(.{1,200}?)(?<=\S)\1(?![A-Za-z\d_])", r"\2"),
    )
]
_LABEL = lazy(r"(?i)^(?:final )?answer ?:\s*")


def without_reasoning(answer: str) -> str:
    """Drop what a model thought aloud. A lone opening tag runs to the end, and a lone closing tag from the start."""
    kept = _CLOSING.split(_PAIRED.sub("\n", answer))[-1]
    return answer if kept == answer else kept.strip()


def plain(text: str) -> str:
    """Without Markdown and LaTeX, and with each line tidied."""
    if len(_NUMBERED.findall(text)) > 1:
        text = _NUMBERED.sub("", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return "\n".join(filter(None, map(tidy, text.splitlines())))


def stressed(text: str) -> str:
    """The parts that are bold or boxed, as plain text with one on each line."""
    return plain("\n".join(bold or boxed for bold, boxed in _BOLD.findall(text)))


def unwrapped(text: str) -> str:
    """Plain text without the quotes, brackets, full stop or "Answer:" around it."""
    return _LABEL.sub("", text).lstrip(" \n\"'«「『([{").rstrip(" \n\"'»」』)]}.!。")
