"""Calculator. An expression is keyed in whole and worked out on Equals, multiplication first."""

from decimal import Decimal, DecimalException
from functools import partial

from phoneshell_pipeline.simulator.app import App, System
from phoneshell_pipeline.simulator.controls import Button, text
from phoneshell_pipeline.simulator.node import Area, Node
from phoneshell_pipeline.simulator.page import Page
from phoneshell_pipeline.simulator.rows import Row

KEYS = (
    ("Del", "AC", "%", "÷"),
    ("7", "8", "9", "×"),
    ("4", "5", "6", "−"),
    ("1", "2", "3", "+"),
    ("+/-", "0", ".", "="),
)
OPERATORS = ("+", "−", "×", "÷")
LABELS = {
    "Del": "Delete",
    "AC": "All Clear",
    "%": "Percent",
    "÷": "Divide",
    "×": "Multiply",
    "−": "Subtract",
    "+": "Add",
    "+/-": "Change Sign",
    ".": "Point",
    "=": "Equals",
}
DIGIT_NAMES = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
# As a British phone names them, which is the only one that has been captured.
REAL_LABELS = LABELS | {"%": "Per cent"}
REAL_IDENTIFIERS = {"+/-": "Negate", ".": "Decimal"}
DISPLAYS = {"Result": ("Edit field", "StandardInputView"), "Expression": ("Last Expression", "StandardResultView")}
LEFT_TO_RIGHT_MARK = "\u200e"
UNDEFINED = "Undefined"
MAX_DIGITS = 15


def _evaluate(tokens: list[str]) -> str:
    terms: list[Decimal] = []
    try:
        for operator, token in zip(["+", *tokens[1::2]], tokens[::2], strict=False):
            number = Decimal(token.removesuffix("%"))
            if token.endswith("%"):  # 80 + 10% adds a tenth of 80
                number *= (sum(terms) if terms and operator in "+−" else 1) / Decimal(100)
            if operator in "+−":
                terms.append(number if operator == "+" else -number)
            else:
                terms[-1] = terms[-1] * number if operator == "×" else terms[-1] / number
        return f"{round(sum(terms, Decimal()), 8).normalize() + 0:f}"
    except DecimalException:
        return UNDEFINED


def _grouped(token: str) -> str:
    whole, point, rest = token.partition(".")
    return f"{Decimal(whole):,}{point}{rest}" if whole.lstrip("-").isdigit() else token


class Calculator(App):
    bundle_id = "com.apple.calculator"
    name = "Calculator"
    colour = "636366"
    always_dark = True

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.tokens = [self.data.remembered.calculator]
        """Numbers and operators in turn."""
        self.finished = True
        self.worked_out = ""

    def _press(self, key: str) -> None:
        if key == "AC" or self.tokens == [UNDEFINED] or (self.finished and (key.isdigit() or key == ".")):
            self.tokens = ["0"]
        tokens, last = self.tokens, self.tokens[-1]
        self.finished, self.worked_out = False, ""
        if key == "=":
            self.worked_out, self.tokens, self.finished = self._shown(), [_evaluate(tokens)], True
        elif key in OPERATORS:
            tokens[len(tokens) - (last in OPERATORS) :] = [key]
        elif key == "Del":
            tokens[-1:] = [last[:-1]] if last[:-1].strip("-") else [] if len(tokens) > 1 else ["0"]
        elif last in OPERATORS:
            tokens += [key] if key.isdigit() else ["0."] if key == "." else []
        elif key == "+/-":
            tokens[-1] = last[1:] if last.startswith("-") else f"-{last}"
        elif key != "AC" and not last.endswith("%") and not (key == "." and "." in last):
            tokens[-1] = key if last == "0" and key.isdigit() else last + key if len(last) < MAX_DIGITS else last
        if key in ("=", "AC"):
            self.data.remembered.calculator = self.tokens[0]

    def _shown(self) -> str:
        parts = list(map(_grouped, self.tokens))
        if self.profile.calculator_keys:
            keyed = not self.finished  # a negative number that is keyed in stands in brackets
            parts = [LEFT_TO_RIGHT_MARK + (f"({part})" if keyed and part[0] == "-" else part) for part in parts]
        return "".join(parts)

    def _line(self, words: str, y: int, size: int, colour: str, name: str) -> Node:
        line = text(words.replace(LEFT_TO_RIGHT_MARK, ""), 382, y, size, colour, align=1)
        if not self.profile.calculator_keys:
            line.identifier = name
            return line
        line.label = line.value = words
        label, identifier = DISPLAYS[name]
        return Node("ScrollView", Area(20, y, 362, line.rect.height), label, None, identifier, [line])

    def _pad(self, rect: Area) -> Node:
        shown = self._shown()
        size = 60 if len(shown.replace(LEFT_TO_RIGHT_MARK, "")) < 11 else 30
        parts = [self._line(shown, rect.y + 190, size, "text", "Result")]
        if self.worked_out not in ("", shown):
            parts.insert(0, self._line(self.worked_out, rect.y + 150, 26, "faint", "Expression"))
        for line, faces in enumerate(KEYS):
            for column, face in enumerate(faces):
                fill = "orange" if column == 3 else "grey" if line == 0 else "card"
                place = Area(16 + 95 * column, rect.y + 290 + 95 * line, 86, 86)
                key = Button(face, partial(self._press, face), fill=fill).at(place, 32)
                key.label = LABELS.get(face, face)
                key.identifier = DIGIT_NAMES[int(face)] if face.isdigit() else key.label.replace(" ", "")
                if self.profile.calculator_keys:
                    key.type, key.traits, key.label = "Key", "KeyboardKey", REAL_LABELS.get(face, face)
                    key.identifier = REAL_IDENTIFIERS.get(face, key.identifier)
                parts.append(key)
        return Node("Other", rect, identifier="CalculatorKeypadView", children=parts)

    def first_page(self) -> Page:
        return Page("", [Row(770, self._pad, card=False)], grouped=False, bar=False, container="Other")
