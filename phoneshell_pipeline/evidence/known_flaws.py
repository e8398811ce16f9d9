"""What the latest audit of each task found, kept in the audits' store so that a report can mark its results."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from phoneshell_pipeline.evidence.store import Store

_FOLDER = "flaws"


@dataclass(frozen=True)
class KnownFlaws:
    task_id: str
    run_hash: str
    check_hash: str
    """The task's own, so that an upgrade of the checker does not make a flaw unknown."""
    findings: Sequence[str]


def keep_flaws(audits: Store, flaws: KnownFlaws) -> None:
    """Each version of a task has its own record, which an audit with no finding removes."""
    path = f"{_FOLDER}/{flaws.task_id}@{flaws.run_hash}-{flaws.check_hash}.json"
    if flaws.findings:
        audits.files.write(path, orjson.dumps(flaws))
    elif audits.files.stamp(path):
        audits.files.delete(path)


def known_flaws(audits: Store) -> list[KnownFlaws]:
    contents = (audits.files.read(f"{_FOLDER}/{name}") for name in audits.files.names(_FOLDER))
    return [KnownFlaws(**orjson.loads(content)) for content in contents if content]
