"""One node of an accessibility tree."""

from typing import NamedTuple

FIELDS = frozenset({"TextField", "SecureTextField", "SearchField", "TextView"})
CONTROLS = FIELDS | {
    "Button", "Link", "Cell", "Icon", "Switch", "Toggle", "Slider", "PickerWheel", "Tab", "MenuItem", "CheckBox",
    "RadioButton", "Stepper", "Key", "PageIndicator",
}  # fmt: skip
_CUT_BYTES = range(509, 513)  # XCTest keeps 512 bytes of a value, less the part of a character


def may_be_cut(value: str) -> bool:
    return len(value) * 4 >= _CUT_BYTES.start and len(value.encode()) in _CUT_BYTES


class Rect(NamedTuple):
    """A box in points."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def clip(self, other: "Rect") -> "Rect | None":
        """The part of this box inside `other`, if there is one."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        width, height = min(self.right, other.right) - x, min(self.bottom, other.bottom) - y
        return Rect(x, y, width, height) if width > 0 and height > 0 else None


class Element(NamedTuple):
    """A node with its texts untouched. Missing texts are empty."""

    number: int
    """Its place in the tree, parents first."""
    parent: int
    """The parent's number; -1 at the root."""
    depth: int
    type: str
    label: str
    name: str
    """The identifier, or the label where there is none."""
    value: str
    placeholder: str
    rect: Rect
    visible: bool
    """False only where the tree says so; a tree read without visibility marks nothing."""
    enabled: bool
    traits: str

    @property
    def text(self) -> str:
        """What a person would call it."""
        return self.label or self.name or self.value or self.placeholder

    @property
    def texts(self) -> tuple[str, ...]:
        """The distinct texts that a match may rest on."""
        return tuple(dict.fromkeys(filter(None, (self.label, self.name, self.value))))

    @property
    def is_control(self) -> bool:
        return self.type in CONTROLS or "Button" in self.traits or "Link" in self.traits

    @property
    def is_field(self) -> bool:
        return self.type in FIELDS

    @property
    def shows_placeholder(self) -> bool:
        """An empty field gives its placeholder as its value."""
        return bool(self.placeholder) and self.value == self.placeholder

    @property
    def entered(self) -> str:
        """The value, unless it is only a placeholder."""
        return "" if self.shows_placeholder else self.value

    @property
    def is_cut(self) -> bool:
        """Whether the tree may have cut the value short. Static text is never cut, since its label has all of it."""
        return may_be_cut(self.value) and not (self.label != self.value and self.label.startswith(self.value))

    @property
    def is_on(self) -> bool | None:
        """A switch's position, or None when its value does not say."""
        return {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}.get(self.value.lower())

    @property
    def selected(self) -> bool:
        # Before iOS 26 a chosen tab says so only through its value.
        return "Selected" in self.traits or (self.type in ("Button", "Tab") and self.value == "1")

    def __str__(self) -> str:
        value = f' = "{self.value}"' if self.value and self.value != self.text else ""
        return f'{self.type} "{self.text}"{value}'
