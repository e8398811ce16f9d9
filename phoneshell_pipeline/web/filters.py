"""The part of the queue that a reviewer has chosen to see. It travels in the query string from page to page."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from urllib.parse import urlencode

import pyarrow as pa
import pyarrow.compute as pc

from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.review.queue import Order, QueueItem

CLUES = {
    "contradicted": "contradicts a label",
    "ungradable": "ungradable",
    "near_match": "near match",
    "held_earlier": "true earlier",
    "scroll_pass": "true after scrolling",
    "hidden": "hidden element",
    "state_diff": "state diff",
    "all_agents": "every agent fails",
    "used_to_pass": "used to pass",
    "one_phone": "one phone only",
    "judge": "judge disagrees",
    "precedent": "a repeat is labelled",
}
"""The signals that only some FAILs have, by their names on the page."""


@dataclass(frozen=True)
class Filters:
    sweep: str = ""
    agent: str = ""
    device: str = ""
    task: str = ""
    """Part of a task's id."""
    clue: str = ""
    order: str = ""
    page: str = ""
    walk: str = ""
    """`sample` makes Next and Previous follow the sweep's random sample, and not the queue."""

    @classmethod
    def read(cls, query: Mapping[str, str]) -> "Filters":
        filters = cls(**{field.name: query.get(field.name, "").strip() for field in fields(cls)})
        if filters.order not in ("", *Order):
            raise InputError(unknown_name_message("order", filters.order, Order))
        if filters.clue not in ("", *CLUES):
            raise InputError(unknown_name_message("clue", filters.clue, CLUES))
        if filters.walk not in ("", "sample"):
            raise InputError(unknown_name_message("walk", filters.walk, ["sample"]))
        return filters

    @property
    def sweeps(self) -> list[str] | None:
        return [self.sweep] if self.sweep else None

    def query(self, **more: object) -> str:
        given = {key: value for key, value in (asdict(self) | more).items() if value}
        return f"?{urlencode(given)}" if given else ""

    def keeps(self, item: QueueItem) -> bool:
        return (
            self.agent in ("", item.agent)
            and self.device in ("", item.device)
            and self.task.lower() in item.task_id.lower()
            and self.clue in ("", *item.signals)
        )

    def narrow(self, cases: pa.Table) -> pa.Table:
        """The cases of this agent, phone and task."""
        for column in ("agent", "device"):
            if wanted := getattr(self, column):
                cases = cases.filter(pc.field(column) == wanted)
        return cases.filter(pc.match_substring(cases["task_id"], self.task, ignore_case=True)) if self.task else cases
