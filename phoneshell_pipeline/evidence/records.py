"""The records that a sweep captures. They are written once and never changed."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from phoneshell_pipeline.evidence.device_kind import DeviceKind, reconcile_kind
from phoneshell_pipeline.evidence.rows import TableRow

AttemptId = Annotated[str, "The attempt's id: `<sweep>.<entry>.<try_number>`."]
TaskId = Annotated[str, "The task's id."]
RunHash = Annotated[str, "The task's version: a hash of its instruction, fixtures, setup and budgets."]
Simulated = Annotated[bool, "The phone was not a real one. `device_kind` says which simulator it was."]
KindColumn = Annotated[DeviceKind, "`iphone`, `xcode_simulator` or `built_in`. Old sweeps have only `simulated`."]
Scripted = Annotated[bool, "The agent was a script, not a model."]


def attempt_id(sweep: str, entry: int, try_number: int) -> str:
    return f"{sweep}.{entry:04d}.{try_number}"


def sweep_of(attempt_id: str) -> str:
    return attempt_id.rsplit(".", 2)[0]


class StopReason(StrEnum):
    DONE = "done"
    MAX_STEPS = "max_steps"
    TIMEOUT = "timeout"
    MAX_COST = "max_cost"
    LOCKED_PHONE = "locked_phone"
    CRASHED = "crashed"  # by the agent's own doing, which `fault` names
    REFUSED = "refused"  # by the model, or by its provider's filter
    FAULT = "fault"
    INVALID = "invalid"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"  # imported from a source that did not record it


class Finish(StrEnum):
    """How a model's reply ended. Only a complete one is acted on."""

    COMPLETE = "complete"
    CUT_OFF = "cut_off"
    MALFORMED = "malformed"
    INTERIM = "interim"  # commentary, which the model meant to go on from
    EMPTY = "empty"
    REFUSED = "refused"


class Phase(StrEnum):
    FIRST = "first"
    STEP = "step"
    FINAL = "final"
    SCROLL = "scroll"
    BEFORE = "before"
    AFTER = "after"
    FAULT = "fault"


class Effect(StrEnum):
    """What a step sent to the phone."""

    TAP = "tap"  # a press of any length, with any number of fingers
    TYPE = "type"  # keys, after a tap on the step's target if it has one
    DRAG = "drag"  # a scroll, a swipe, a pinch or a turn of a wheel
    OPEN = "open"  # an app, the home screen or a link
    PRESS = "press"  # a volume button or the lock button
    READ = "read"  # nothing that acts
    UNKNOWN = "unknown"  # something else, which may have touched anything


class ScrollPass(StrEnum):
    NONE = "none"
    PARTIAL = "partial"
    COMPLETE = "complete"


class DeviceStatus(StrEnum):
    WORKING = "working"
    FINISHED = "finished"
    RECOVERING = "recovering"
    QUARANTINED = "quarantined"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True, kw_only=True)
class Sweep(TableRow):
    """A sweep and the settings frozen when it started."""

    table = "sweeps"
    created_at: Annotated[datetime, "When the plan was frozen, or the results imported."]
    imported_from: Annotated[str, "The results file or bundle it came from; empty if it ran here."] = ""
    agents: Annotated[str, "JSON: each agent's settings, by name. It never contains an API key."] = "{}"
    settings: Annotated[str, "JSON: the sweep's own settings."] = "{}"
    prompts: Annotated[str, "JSON: the system prompt and the tools that each agent is given, by name."] = "{}"
    probes: Annotated[str, "JSON: the probes that take its snapshots."] = "[]"
    version: Annotated[str, "The version of phoneshell-pipeline that planned it."] = ""
    left_out: Annotated[tuple[str, ...], "For each task file that could not be used: its place and the cause."] = ()


@dataclass(frozen=True, kw_only=True)
class SweepTask(TableRow):
    """A task as it stood when the sweep started."""

    table = "tasks"
    task_id: TaskId
    run_hash: RunHash
    private: Annotated[bool, "It came from `environments-private/`."] = False
    definition: Annotated[str, "JSON: the whole task."]


@dataclass(frozen=True, kw_only=True)
class PlanEntry(TableRow):
    """One entry: a task, an agent and a trial that the sweep planned to run."""

    table = "plan"
    entry: Annotated[int, "The entry's number in the plan, from 0."]
    task_id: TaskId
    agent: Annotated[str, "The agent's name."]
    trial: Annotated[int, "Which repeat, from 1."]
    params: Annotated[str, "JSON: the values drawn for the task's `params`, by name."] = "{}"


@dataclass(frozen=True, kw_only=True)
class Attempt(PlanEntry):
    """One run of an agent at an entry, on one phone. A fault leads to another attempt at the same entry."""

    table = "attempts"
    attempt_id: AttemptId
    try_number: Annotated[int, "Which attempt at the entry, from 1. A fault or a reflection adds one."] = 1
    reflects: Annotated[str, "For a reflection: the id of the attempt that first broke the rules."] = ""
    run_hash: RunHash = ""
    device: Annotated[str, "The phone's name."] = ""
    started_at: Annotated[datetime | None, "When the attempt began."] = None
    turns: Annotated[int, "The number of model replies."] = 0
    actions: Annotated[int | None, "Tool calls that were made, other than `done`. Null in old sweeps."] = None
    seconds: Annotated[float | None, "The agent's time, without waits for its provider or a slow phone."] = None
    model_seconds: Annotated[float | None, "Time that the agent spent thinking."] = None
    device_seconds: Annotated[float | None, "Time that the agent's tools spent on the phone."] = None
    waiting_seconds: Annotated[float | None, "Time lost to rate limits and provider faults."] = None
    overhead: Annotated[
        str, "JSON: the rig's seconds on the phone by purpose, since that phone's previous attempt was stored."
    ] = "{}"
    stop_reason: Annotated[StopReason, "Why it ended: `done`, `max_steps`, `crashed`, `fault` and so on."]
    claimed_success: Annotated[bool | None, "Whether the agent said that it succeeded. No grade uses it."] = None
    answer: Annotated[str, "The agent's final answer. One over 50,000 characters loses its middle, and says so."] = ""
    told_answer_form: Annotated[bool, "The instruction asked for the value alone."] = False
    asked_for_value: Annotated[bool, "Its first answer was not a value alone, and it was asked again."] = False
    fault: Annotated[str, "What broke, such as `screen_locked`; for a skip, what was lacking."] = ""
    detail: Annotated[str, "The fault or the skip in words."] = ""
    retry_at: Annotated[datetime | None, "When the provider said to send the request again."] = None
    events: Annotated[tuple[str, ...], "Problems that the rig noticed and recovered from."] = ()
    scroll_pass: Annotated[ScrollPass, "How much of the final page was scrolled through."] = ScrollPass.NONE
    leftovers: Annotated[
        tuple[str, ...], "What earlier attempts had left on the phone and cleanup could not undo."
    ] = ()
    disturbed: Annotated[bool, "The session was lost meanwhile, so something else may have driven the phone."] = False
    unproven: Annotated[tuple[str, ...], "`<probe>: <why>` for each probe that failed its proof on this phone."] = ()
    served_model: Annotated[str, "The model id that the provider answered with."] = ""
    input_tokens: Annotated[int | None, "The sum over all turns."] = None
    output_tokens: Annotated[int | None, "The sum over all turns."] = None
    cost_usd: Annotated[float | None, "Null when the price is unknown."] = None
    simulated: Simulated = False
    device_kind: KindColumn = DeviceKind.IPHONE
    scripted: Scripted = False
    ios_version: Annotated[str, "The iOS version that the phone reported."] = ""
    wda_version: Annotated[str, "WebDriverAgent's version. Behind Appium, which hides it, Appium's own."] = ""
    wda_settings: Annotated[str, "JSON: the WebDriverAgent settings in force."] = ""
    locale: Annotated[str, "The phone's locale."] = ""
    time_zone: Annotated[str, "The phone's time zone."] = ""
    imported_outcome: Annotated[str, "The verdict of an imported row that has no evidence."] = ""
    imported_checks: Annotated[str, "JSON: the `kind`, `passed` and `detail` of each check that came with it."] = ""

    def __post_init__(self) -> None:
        reconcile_kind(self)


@dataclass(frozen=True, kw_only=True)
class Turn(TableRow):
    """One reply of a model."""

    table = "turns"
    attempt_id: AttemptId
    turn: Annotated[int, "From 1."]
    shown: Annotated[str, "The text that was new to the model in this request."] = ""
    said: Annotated[str, "The reply's text, beside its tool calls."] = ""
    reasoning: Annotated[str, "The reasoning, where the provider returns it."] = ""
    served_model: Annotated[str, "The model id that the provider answered with."] = ""
    input_tokens: Annotated[int | None, "Tokens sent, including cached ones."] = None
    cached_tokens: Annotated[int | None, "Input tokens read from the provider's cache."] = None
    output_tokens: Annotated[int | None, "Tokens received, including reasoning."] = None
    cost_usd: Annotated[float | None, "Null when the price is unknown."] = None
    model_seconds: Annotated[float | None, "How long the reply took."] = None
    frame: Annotated[int | None, "The latest frame that the agent had before it. Null in old sweeps."] = None
    picture_size: Annotated[tuple[int, ...], "The width and height at which it was sent that frame's picture."] = ()
    finish: Annotated[
        Finish | None, "`complete`, `cut_off`, `malformed`, `interim`, `empty` or `refused`. Null if it is not known."
    ] = None
    finish_reason: Annotated[str, "The provider's own word for how the reply ended."] = ""
    thinking: Annotated[str, "JSON: the thinking options that were sent in the request; empty if none."] = ""
    screens_left_out: Annotated[int, "Earlier screens that had been cut from this request's history."] = 0


@dataclass(frozen=True, kw_only=True)
class Step(TableRow):
    """One tool call."""

    table = "steps"
    attempt_id: AttemptId
    step: Annotated[int, "From 1."]
    turn: Annotated[int, "The turn that asked for it."]
    tool: Annotated[str, "The tool's name."]
    arguments: Annotated[str, "JSON, or the malformed text that the model sent."] = "{}"
    ok: Annotated[bool | None, "Whether it was carried out; null when that is unknown."] = True
    changed: Annotated[bool, "Whether the screen changed."] = False
    result: Annotated[str, "What the agent was told, without the screen."] = ""
    app: Annotated[str, "The app in front when it began."] = ""
    target: Annotated[str, "The text of the control under the finger."] = ""
    target_type: Annotated[str, "That control's element type."] = ""
    x: Annotated[float | None, "Where the finger landed, in points."] = None
    y: Annotated[float | None, "Where the finger landed, in points."] = None
    frame_before: Annotated[int | None, "The frame it acted on."] = None
    frame_after: Annotated[int | None, "The frame it led to."] = None
    device_seconds: Annotated[float, "Time on the phone."] = 0.0
    effect: Annotated[
        Effect | None, "What it sent: `tap`, `type`, `drag`, `open`, `press`, `read` or `unknown`. Null in old sweeps."
    ] = None
    typed: Annotated[str, "The keys that it sent. Return is a line break, and Delete a backspace character."] = ""
    sideways: Annotated[bool, "It dragged left or right, other than to go back from the screen's edge."] = False
    link: Annotated[str, "The URL that it opened."] = ""
    path: Annotated[tuple[float, ...], "Of a drag: x and y of the start, then of the end, in points."] = ()


@dataclass(frozen=True, kw_only=True)
class Frame(TableRow):
    """The phone at one moment."""

    table = "frames"
    attempt_id: AttemptId
    frame: Annotated[int, "Its number in the attempt, from 0."]
    phase: Annotated[Phase, "`first`, `step`, `final`, `scroll`, a snapshot's `before` or `after`, or `fault`."]
    taken_at: Annotated[datetime | None, "When it was taken, by the host's clock."] = None
    tree_hash: Annotated[str, "Its row in `trees`; empty if no tree could be read."] = ""
    screenshot: Annotated[str, "A PNG's path, relative to the store; empty if none was taken."] = ""
    app: Annotated[str, "The bundle id in front; empty if unknown."] = ""
    app_states: Annotated[tuple[str, ...], "`<bundle id>=<state>` for each app that the task names."] = ()
    alert: Annotated[str, "The text of an alert, as WebDriverAgent reports it."] = ""
    locked: Annotated[bool, "The phone was locked."] = False
    width: Annotated[float, "In points."] = 0.0
    height: Annotated[float, "In points."] = 0.0
    scale: Annotated[float, "Pixels per point."] = 1.0
    status_bar_height: Annotated[float, "In points."] = 0.0
    max_depth: Annotated[int, "The depth at which WebDriverAgent cuts the tree."] = 50


@dataclass(frozen=True, kw_only=True)
class Tree(TableRow):
    """A page source, once for each distinct content in a sweep."""

    table = "trees"
    tree_hash: Annotated[str, "The first 32 hex digits of the source's SHA-256."]
    source: Annotated[str, "The tree from WebDriverAgent, without its JSON wrapper or indentation."]


@dataclass(frozen=True, kw_only=True)
class Pruned(TableRow):
    """A step's screenshot that was dropped to make room."""

    table = "pruned"
    screenshot: Annotated[str, "The path that `frames` still gives."]
    pruned_at: Annotated[datetime, "When it was dropped."]


@dataclass(frozen=True, kw_only=True)
class Snapshot(TableRow):
    """One probe's capture, before or after an attempt. Rows are read from its frames at grading time."""

    table = "snapshots"
    attempt_id: AttemptId
    probe: Annotated[str, "The probe's name."]
    phase: Annotated[Phase, "`before` or `after`."]
    frames: Annotated[tuple[int, ...], "Its frames, in order."] = ()
    problem: Annotated[str, "Why it is incomplete; empty if it is complete."] = ""


@dataclass(frozen=True, kw_only=True)
class DeviceNote(TableRow):
    """The latest state of one phone in one sweep."""

    table = "devices"
    device: Annotated[str, "The phone's name."]
    noted_at: Annotated[datetime, "When this was written."]
    status: Annotated[DeviceStatus, "`working`, `finished`, `recovering`, `quarantined` or `unavailable`."]
    doing: Annotated[str, "The attempt that it is running, or what it is waiting for."] = ""
    needs: Annotated[tuple[str, ...], "What a person should do; empty if nothing."] = ()
    screenshot: Annotated[str, "The screen when it was quarantined, relative to the store."] = ""
    events: Annotated[tuple[str, ...], "What happened between attempts: faults, restarts, drift."] = ()
    declined: Annotated[str, "JSON: the tasks that it cannot run, and why."] = "{}"
    busy_seconds: Annotated[float, "Time spent on attempts, their setup and cleanup included."] = 0.0
    span_seconds: Annotated[float, "Time from the start of its first attempt to the end of its last."] = 0.0
    overhead: Annotated[str, "JSON: the rig's seconds by purpose outside any attempt, such as the last cleanup."] = "{}"
