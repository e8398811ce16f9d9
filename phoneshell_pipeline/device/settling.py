"""Reading the tree until the screen stands still, with as few reads as will show that."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from phoneshell_pipeline.device.frames import appearance, stood_still
from phoneshell_pipeline.device.targets import is_layered
from phoneshell_pipeline.screen import Screen

_SCREENS_REMEMBERED = 512


class Settled(NamedTuple):
    screen: Screen
    has_visibility: bool
    has_layers: bool
    read_once: bool = False
    """It was taken to be still because the very same screen has stood still before."""
    still_moving: bool = False


class Settler:
    def __init__(self, source: Callable[[bool], Screen]) -> None:
        self._source = source
        self.last_read: Screen | None = None
        """The latest tree without visibility since the last action. One more like it shows the screen to be still."""
        self._seen_still: deque[int] = deque(maxlen=_SCREENS_REMEMBERED)

    def read(self, visibility: bool) -> Screen:
        screen = self._source(visibility)
        self.last_read = self.last_read if visibility else screen
        return screen

    def settle(self, visibility: bool, uncover: bool, rereads: Iterable[None]) -> Settled:
        """With `uncover`, a screen that has layers is read with visibility."""
        previous = self.last_read or self.read(False)
        # Look for layers in a read without visibility. A read with it leaves the covered layers out.
        layers = is_layered(previous)
        visibility |= uncover and layers
        if stood_still(previous, screen := self.read(visibility)):
            return self._remember(Settled(screen, visibility, layers))
        for _ in rereads:  # without visibility, since one read with it can use up the whole wait
            previous, screen = screen, self.read(False)
            layers |= is_layered(screen)
            if still := stood_still(previous, screen):
                break
        visibility |= uncover and layers
        settled = Settled(self.read(True) if visibility else screen, visibility, layers)
        return self._remember(settled) if still else settled._replace(still_moving=not screen.problem)

    def recognise(self, before: Screen) -> Settled | None:
        """One read after a touch. It is enough if the screen has changed, into one that has stood still before."""
        screen = self.read(False)
        if screen.problem or is_layered(screen) or (key := _key(screen)) == _key(before):
            return None
        return Settled(screen, False, False, read_once=True) if key in self._seen_still else None

    def _remember(self, settled: Settled) -> Settled:
        if not settled.has_layers and (key := _key(settled.screen)) not in self._seen_still:
            self._seen_still.append(key)
        return settled


def _key(screen: Screen) -> int:
    return hash(tuple(appearance(screen)))
