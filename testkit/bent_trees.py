"""Changes to a phone's trees that no probe was written for, as a new version of iOS would bring them."""

import json
from dataclasses import dataclass


def nodes(node):
    yield node
    for child in node.get("children", ()):
        yield from nodes(child)


@dataclass(frozen=True)
class Rename:
    """A control gets another label and identifier."""

    label: str

    @property
    def new(self):
        return f"symbol.{self.label.encode().hex()[:12]}"

    def bend(self, root):
        for node in nodes(root):
            if node["label"] == self.label and node["type"] not in ("Application", "NavigationBar"):
                node["label"] = node["name"] = self.new


@dataclass(frozen=True)
class Retype:
    old: str
    new: str = "Other"

    def bend(self, root):
        for node in nodes(root):
            node["type"] = self.new if node["type"] == self.old else node["type"]


@dataclass(frozen=True)
class Reword:
    """Switches give their position in words that nothing reads."""

    def bend(self, root):
        for node in (node for node in nodes(root) if node["type"] == "Switch"):
            node["value"] = {"1": "Active", "0": "Idle"}.get(node["value"])


@dataclass(frozen=True)
class Reorder:
    """The texts inside each element of a type come in the opposite order."""

    inside: str

    def bend(self, root):
        for holder in (node for node in nodes(root) if node["type"] == self.inside):
            for parent in nodes(holder):
                children = parent.get("children", [])
                places = [n for n, child in enumerate(children) if child["type"] == "StaticText"]
                for place, child in zip(places, [children[n] for n in reversed(places)], strict=True):
                    children[place] = child


@dataclass(frozen=True)
class DropScrollBars:
    def bend(self, root):
        for node in nodes(root):
            if "children" in node:
                node["children"] = [child for child in node["children"] if "scroll bar" not in (child["label"] or "")]


@dataclass(frozen=True)
class AddRow:
    """Each list gains a row that holds no data, such as a tip."""

    text: str

    def bend(self, root):
        for node in [node for node in nodes(root) if node["type"] in ("Table", "CollectionView")]:
            cells = [n for n, child in enumerate(node.get("children", ())) if child["type"] == "Cell"]
            if cells:
                first = node["children"][cells[0]]
                texts = {"label": self.text, "name": self.text, "value": None, "traits": ""}
                part = first | texts | {"rect": first["rect"] | {"y": first["rect"]["y"] - 2, "height": 2}}
                node["children"].insert(cells[0], part | {"children": [part | {"type": "StaticText", "children": []}]})


def bending(*changes, when=lambda tree: True):
    """For `with_driver`: the verbs that show a phone's trees with these changes."""
    renamed = {change.label: change.new for change in changes if isinstance(change, Rename)}

    def source(real, visibility, xml=False):
        if xml:  # only timed, never read
            return real(visibility, xml)
        tree = json.loads(real(visibility))
        for change in changes if when(tree) else ():
            change.bend(tree)
        return json.dumps(tree)

    def alert_buttons(real):
        return (buttons := real()) and [renamed.get(label, label) for label in buttons]

    def answer_alert(real, button):
        real({new: old for old, new in renamed.items()}.get(button, button))

    return {"source": source, "alert_buttons": alert_buttons, "answer_alert": answer_alert}


def adapted(steps, changes):
    """A script as an agent would play it that reads the changed screens."""
    renamed = {change.label: change.new for change in changes if isinstance(change, Rename)}
    retyped = {change.old for change in changes if isinstance(change, Retype)}

    def adapt(value, key=""):
        if isinstance(value, dict):
            return {k: adapt(v, k) for k, v in value.items() if not (k == "element" and v in retyped)}
        if isinstance(value, list):
            return [adapt(item, key) for item in value]
        return renamed.get(value, value) if key in ("tap", "value", "or", "into", "on", "alert") else value

    return adapt(steps)
