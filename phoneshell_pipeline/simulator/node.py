"""One element of the screen: what the accessibility tree says of it, how it looks, and what a touch does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

WIDTH, HEIGHT, SCALE = 402, 874, 2

Action = Callable[[], object]


class Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom


SCREEN = Area(0, 0, WIDTH, HEIGHT)


class Box(NamedTuple):
    rect: Area
    colour: str
    radius: int = 0
    corners: tuple[bool, bool, bool, bool] | None = None


class Text(NamedTuple):
    x: int
    y: int
    text: str
    size: int
    colour: str
    bold: bool


class Line(NamedTuple):
    points: tuple[tuple[int, int], ...]
    colour: str
    width: float = 2


class Dim(NamedTuple):
    """Darkens all that is painted before it."""

    share: float = 0.25


Mark = Box | Text | Line | Dim


class Drag(NamedTuple):
    x: float
    y: float
    dx: float
    dy: float
    glide: float
    """How far a list coasts on after the finger lifts."""

    @property
    def vertical(self) -> bool:
        return abs(self.dy) >= abs(self.dx)


@dataclass(frozen=True, eq=False)
class Ref:
    """The attribute that a control shows and changes."""

    owner: object
    name: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ref) and self.owner is other.owner and self.name == other.name

    def get(self) -> Any:
        return getattr(self.owner, self.name)

    def set(self, value: object) -> None:
        setattr(self.owner, self.name, value)

    def flip(self) -> None:
        self.set(not self.get())


@dataclass(frozen=True)
class Input:
    """Somewhere to type."""

    ref: Ref
    placeholder: str = ""
    label: str | None = None
    identifier: str | None = None
    type: str = "TextField"
    return_key: str = "return"
    submit: Action | None = None
    """What Return does in a one-line field, instead of putting the keyboard away."""
    changed: Action | None = None
    focused: Action | None = None


@dataclass(slots=True, eq=False)
class Node:
    type: str
    rect: Area
    label: str | None = None
    value: str | None = None
    identifier: str | None = None
    children: list["Node"] = field(default_factory=list)
    traits: str = ""
    visible: bool = True
    enabled: bool = True
    ink: Sequence[Mark] = ()
    front: bool = False
    """Lies over its later siblings, as a navigation bar does."""
    solid: bool = False
    """Stops touches even where it does nothing with them."""
    tap: Action | None = None
    tap_at: Callable[[float, float], object] | None = None
    hold: Action | None = None
    drag: Callable[[Drag], bool] | None = None
    """Returns whether it took the drag."""
    adjust: Callable[[str], bool] | None = None
    """Sets a wheel or slider, and returns whether it has such a value."""
    input: Input | None = None

    @property
    def name(self) -> str | None:
        return self.identifier or self.label

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def hide(self) -> None:
        for node in self.walk():
            node.visible = False

    def _back_to_front(self) -> list["Node"]:
        return sorted(self.children, key=lambda child: child.front) if len(self.children) > 1 else self.children

    def under(self, x: float, y: float) -> list["Node"]:
        """The node that a touch lands on, then its ancestors."""
        if not self.rect.holds(x, y):
            return []
        for child in reversed(self._back_to_front()):
            if path := child.under(x, y):
                return [*path, self]
        return [self] if self.solid or self.tap or self.tap_at or self.hold or self.drag or self.input else []

    def marks(self) -> Iterator[Mark]:
        if self.rect.bottom > 0 and self.rect.y < HEIGHT:
            yield from self.ink
            for child in self._back_to_front():
                yield from child.marks()


def window(*children: Node, identifier: str | None = None, ink: Sequence[Mark] = ()) -> Node:
    return Node(
        "Window", SCREEN, identifier=identifier, ink=ink, children=[Node("Other", SCREEN, children=[*children])]
    )
