"""What every worker of a sweep obeys: the limits of this launch, the money spent, and the agents that are parked."""

import time
from datetime import datetime

import orjson

from phoneshell_pipeline.claims import Claims, Key
from phoneshell_pipeline.evidence import Store
from phoneshell_pipeline.sweep.plan import Plan


class Controls:
    def __init__(self, store: Store, claims: Claims, plan: Plan) -> None:
        self._store, self._claims, self.plan = store, claims, plan
        self._control = f"control/{plan.sweep}"

    def launch(self, stop_at: datetime | None, max_spend_usd: float | None) -> None:
        """Set the limits of this launch for every worker, and give stopped and parked agents a new chance."""
        files = self._store.files
        self._claims.reopen(Key.ENTRY.of(self.plan.sweep, ""))  # the store, not the claims, says what has finished
        for agent in files.names(f"{self._control}/parked"):
            files.delete(f"{self._control}/parked/{agent}")
        files.write(f"{self._control}/limits", orjson.dumps([stop_at and stop_at.timestamp(), max_spend_usd]))

    def launched_at(self) -> float:
        """In Unix seconds; 0 if it was never launched."""
        _, nanoseconds = self._store.files.stamp(f"{self._control}/limits") or (0, 0)
        return nanoseconds / 1e9

    def limits(self) -> tuple[float | None, float | None]:
        """The stop time, in Unix seconds, and the spending cap."""
        content = self._store.files.read(f"{self._control}/limits")
        stop_at, cap = orjson.loads(content) if content else (None, None)
        return stop_at, cap or self.plan.settings.max_spend_usd

    def spend(self, usd: float = 0) -> float:
        """Charge the sweep, and return what it has cost over all its launches."""
        return self._claims.spend(Key.SPEND.of(self.plan.sweep), usd)

    def park(self, agent: str, until: datetime | None, why: str) -> None:
        """Keep an agent off every phone until a time, or with None for the rest of this launch."""
        self._store.files.write(f"{self._control}/parked/{agent}", orjson.dumps([until and until.timestamp(), why]))

    def parked(self) -> dict[str, tuple[float, str]]:
        """For each agent that may not run now, the seconds until it may, and why."""
        parked = {}
        for agent in self._store.files.names(f"{self._control}/parked"):
            until, why = orjson.loads(self._store.files.read(f"{self._control}/parked/{agent}") or b'[1, ""]')
            parked[agent] = (until or float("inf")) - time.time(), why
        return {agent: entry for agent, entry in parked.items() if entry[0] > 0}
