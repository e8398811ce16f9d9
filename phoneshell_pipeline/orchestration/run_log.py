"""Writing what happens on the phones to the run's log, as it happens."""

from contextlib import suppress
from queue import SimpleQueue

import dagster as dg

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.metadata import attempt_link
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.notes import News
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.sweep.progress import ProgressReader


class RunLog:
    """Phones put their news in a queue, so a slow or absent database never delays a phone."""

    def __init__(self, context: dg.OpExecutionContext, project: Project) -> None:
        plan = load_plan(project.store, context.partition_key)
        self._context, self._planned = context, len(plan.entries)
        self._reader = ProgressReader(project.store, project.farm, plan)
        self._finished: dict[str, int] = {}
        """For each attempt, how many entries had finished when it did, over all phones and hosts."""
        self._waiting: SimpleQueue[News] = SimpleQueue()
        self.add = self._waiting.put

    def flush(self) -> None:
        """Write the queued news to the log. Call this on the step's own thread."""
        while not self._waiting.empty():
            news = self._waiting.get()
            line = f"{news.device}: {news.text}"
            with suppress(Exception):  # each kind of database has its own errors, and the sweep must go on
                if news.attempt_id:
                    page = {"page": dg.MetadataValue.url(attempt_link(news.attempt_id).url)}
                    compat.log_with_metadata(self._context, self._count(news.attempt_id) + line, page)
                if news.is_trouble:
                    self._context.log.warning(line)
                elif not news.attempt_id:
                    self._context.log.info(line)

    def _count(self, attempt_id: str) -> str:
        if attempt_id not in self._finished:
            with suppress(OSError, InputError):  # the store may be away for a moment
                news = self._reader.news(as_committed=True)
                self._finished |= {attempt.attempt_id: count for attempt, count in news}
        count = self._finished.pop(attempt_id, None)
        return "" if count is None else f"{count:,} of {self._planned:,}. "
