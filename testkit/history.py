"""A project with many nights of made-up evidence, written straight to Parquet."""

import shutil
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from random import Random

import orjson
import yaml

from phoneshell_pipeline.evidence import (
    Attempt,
    Frame,
    Phase,
    PlanEntry,
    Snapshot,
    Step,
    StopReason,
    Sweep,
    SweepTask,
    Tree,
    Turn,
    attempt_id,
    tree_hash,
)
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.journal import TREE_GROUP_BYTES
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.sweep.settings import SweepSettings

APP = "com.apple.mobiletimer"
WANTED = "Gym at dawn"
TREE_BYTES = 30_000
STEPS = 3
_CHECKOUT = Path(__file__).parents[1]
_WORDS = ["Alarm", "Weekdays", "Snooze", "Work", "Nap", "School", "Train", "Bins", "Radar", "Never", "o’clock", "Tea"]


def _node(kind, label, x, y, width, height, children=(), value=None):
    """With the attributes that the driver asks for in a final frame."""
    frame = f"{{{{{x}, {y}}}, {{{width}, {height}}}}}"
    node = {
        "customActions": None,
        "frame": frame,
        "isEnabled": "1",
        "isFocused": "0",
        "isVisible": "1",
        "label": label,
        "name": label,
        "nativeFrame": frame,
        "rawIdentifier": None,
        "rect": {"y": y, "x": x, "width": width, "height": height},
        "traits": "",
        "type": kind,
        "value": value,
    }
    return node | {"children": list(children)} if children else node


def make_tree(seed, solved, tree_bytes=TREE_BYTES):
    """A list in WebDriverAgent's JSON. Every row is on screen, so that no check can pass one over."""
    random, rows, size = Random(seed), [], 600

    def row(label):
        y = random.randrange(100, 800)
        parts = [
            _node("StaticText", label, 20, y, random.randrange(80, 250), 22),
            _node("Switch", label, 330, y, 51, 31, value=random.choice("01")),
        ]
        return _node("Cell", label, 0, y, 402, 44, [_node("Other", None, 0, y, 402, 44, parts)])

    while size < tree_bytes:
        rows.append(row(f"{random.randrange(24)}:{random.randrange(60):02d}, {' '.join(random.sample(_WORDS, 2))}"))
        size += len(orjson.dumps(rows[-1]))
    if solved:
        rows[random.randrange(len(rows))] = row(WANTED)
    table = _node("Table", None, 0, 0, 402, 874, rows)
    return orjson.dumps(_node("Application", "Clock", 0, 0, 402, 874, [table])).decode()


def attempt_trees(entry, tree_bytes=TREE_BYTES):
    """An entry's first and final tree. No two are alike, and two entries in three end solved."""
    return make_tree(2 * entry, False, tree_bytes), make_tree(2 * entry + 1, entry % 3 > 0, tree_bytes)


def write_task(root, number, text=WANTED):
    task = {
        "id": f"task.{number:03d}",
        "name": f"Task {number}",
        "instruction": f"Add an alarm named {WANTED} ({number}).",
        "app": APP,
        "checks": [{"element_exists": text}],
    }
    (root / "environments" / f"{task['id']}.yaml").write_text(yaml.safe_dump(task), encoding="utf-8")


def write_history(root, sweeps, tasks=80, agents=6, tree_bytes=TREE_BYTES, graded=True):
    """Make `root` a project of `sweeps` nights, each of `tasks` times `agents` attempts, and return the nights' names.

    Each night holds its own copy of the same trees. No parsed tree outlives its sweep, so that saves grading no work.
    """
    root = Path(root)
    (root / "environments").mkdir(parents=True)
    shutil.copytree(_CHECKOUT / "device_pool", root / "device_pool")
    for name in ("dagster.yaml", "workspace.yaml"):
        shutil.copy(_CHECKOUT / name, root)
    specs = {f"agent-{number}": {"provider": "scripted", "script": "idle"} for number in range(agents)}
    (root / "pipeline.yaml").write_text(yaml.safe_dump({"agents": specs}), encoding="utf-8")
    for number in range(tasks):
        write_task(root, number)
    project = Project(root)
    catalog, store = project.catalog.tasks, project.store
    entries = [
        {"entry": entry, "task_id": task_id, "agent": agent, "trial": 1}
        for entry, (task_id, agent) in enumerate(product(catalog, specs))
    ]
    start = datetime.now(UTC) - timedelta(days=sweeps)
    night, trees = _night(entries, catalog, tree_bytes, start)

    names = [f"nightly-{start + timedelta(days=day):%Y-%m-%d}" for day in range(sweeps)]
    for day, name in enumerate(names):
        for row_type, table in night.items():
            ids = [name + key for key in table["attempt_id"].to_pylist()]
            store.write(row_type, name, codec.with_column(codec.with_column(table, "sweep", name), "attempt_id", ids))
        store.write_groups(Tree, name, (codec.with_column(group, "sweep", name) for group in trees))
        store.create(
            Sweep(
                sweep=name,
                created_at=start + timedelta(days=day),
                agents=orjson.dumps(specs).decode(),
                settings=SweepSettings(agents=tuple(specs)).model_dump_json(),
            ),
            [
                SweepTask(sweep=name, task_id=t.id, run_hash=t.run_hash, definition=t.to_json())
                for t in catalog.values()
            ],
            [PlanEntry(sweep=name, **entry) for entry in entries],
        )
    if graded:
        regrade(project.grading)
    return names


def _night(entries, catalog, tree_bytes, time):
    """One night's tables under an empty sweep name, and its trees in row groups as a sealed sweep has them."""
    rows, trees = {Attempt: [], Frame: [], Step: [], Turn: [], Snapshot: []}, []
    for entry in entries:
        key = {"sweep": "", "attempt_id": attempt_id("", entry["entry"], 1)}
        first, final = (
            Tree(sweep="", tree_hash=tree_hash(source), source=source)
            for source in attempt_trees(entry["entry"], tree_bytes)
        )
        trees += first, final
        rows[Attempt].append(
            Attempt(
                **key,
                **entry,
                run_hash=catalog[entry["task_id"]].run_hash,
                device="sim-01",
                started_at=time,
                turns=STEPS,
                seconds=20.0 + entry["entry"] % 17,
                stop_reason=StopReason.DONE,
                claimed_success=entry["entry"] % 4 > 0,
                simulated=True,
                scripted=True,
            )
        )
        shown = [(Phase.FIRST, first), *[(Phase.STEP, first)] * (STEPS - 1), (Phase.STEP, final), (Phase.FINAL, final)]
        rows[Frame] += [
            Frame(**key, frame=n, phase=phase, taken_at=time, tree_hash=tree.tree_hash, app=APP, width=402, height=874)
            for n, (phase, tree) in enumerate(shown)
        ]
        for n in range(1, STEPS + 1):
            rows[Step].append(Step(**key, step=n, turn=n, tool="tap", app=APP, frame_before=n - 1, frame_after=n))
            rows[Turn].append(Turn(**key, turn=n, said="Tap the next control."))
    size = TREE_GROUP_BYTES // tree_bytes + 1
    groups = [codec.to_arrow(Tree, trees[start : start + size]) for start in range(0, len(trees), size)]
    return {row_type: codec.to_arrow(row_type, each) for row_type, each in rows.items()}, groups
