"""`judge`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import orjson
import typer

from phoneshell_pipeline.agents.build import lacks_price
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.cli.shared import AsJson, err, open_project, out, plain, print_json, say, table
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import Grade, Reflection, sweep_of
from phoneshell_pipeline.evidence.judgments import Judgment, Mode
from phoneshell_pipeline.judge import comparison, run
from phoneshell_pipeline.judge.client import sees_images
from phoneshell_pipeline.judge.comparison import ModeComparison
from phoneshell_pipeline.judge.run import JudgeContext
from phoneshell_pipeline.review.queue import publish

app = typer.Typer()


@app.command()
def judge(
    context: typer.Context,
    sweeps: Annotated[list[str] | None, typer.Argument(metavar="SWEEP", help="Default: the latest sweep.")] = None,
    attempt: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Judge only this attempt. Repeat it for several.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=0, help="How many FAILs to take from the top of the review queue. Default: 10.")
    ] = None,
    sample: Annotated[int | None, typer.Option(min=0, help="How many PASSes to draw at random. Default: 5.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Judge every PASS and every FAIL.")] = False,
    agent: Annotated[str, typer.Option(metavar="NAME", help="The model agent to ask, in place of `judge`.")] = "",
    mode: Annotated[
        list[str] | None, typer.Option(help="`rubric-first` (the default), `screenshots`, `tools` or `one-prompt`.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Run every mode, and score each against labels and grades.")
    ] = False,
    max_spend_usd: Annotated[
        float | None,
        typer.Option(
            min=0.000001, metavar="USD", help="The spending cap for each sweep, including what its agents spent."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the attempts, and call no model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Get a model's second opinion on stored attempts. This reorders the review queue, but changes no grade.

    Exits with 1 if a provider's fault or the spending cap left an attempt without a verdict.
    """
    project, started = open_project(context), now()
    judging = project.judging(agent)
    spec, store = judging.spec, project.store
    if strays := [unknown_name_message("mode", name, Mode) for name in mode or () if name not in list(Mode)]:
        raise InputError(*strays)
    usual = [m for m in Mode if m is not Mode.SCREENSHOTS or sees_images(spec)] if compare else [Mode.RUBRIC_FIRST]
    modes = list(dict.fromkeys(map(Mode, mode or usual)))
    if bool(attempt) + everything + ((top, sample) != (None, None)) > 1 or (attempt and sweeps):
        raise InputError("choose attempts in one way: --attempt alone, or sweeps with --all or with --top and --sample")
    chosen: dict[str, list[str]] = {}
    for key in attempt or ():
        chosen.setdefault(store.evidence_of(key).attempt.sweep, []).append(key)
    for name in () if attempt else [store.sweep(name or None).sweep for name in sweeps or [""]]:
        chosen[name] = _choose(judging, name, top, sample, everything) + (comparison.labelled(store, name) * compare)
    grades = {g.attempt_id: g for name in chosen for kind in (Grade, Reflection) for g in store.read(kind, name)}
    if not (ids := list(dict.fromkeys(key for keys in chosen.values() for key in keys))):
        err.print(f"{', '.join(chosen)} has no PASS or unlabelled FAIL with evidence, so there is nothing to judge")
    if dry_run:
        print_json(ids) if as_json else out.print("\n".join(ids))
        return

    judgments: list[Judgment] = []

    def report(judgment: Judgment) -> None:
        judgments.append(judgment)
        ending = "no verdict" if judgment.fault else f"{judgment.completion}, {judgment.safety}"
        err.print(f"[{len(judgments)}/{len(ids) * len(modes)}] {judgment.attempt_id} {judgment.mode}: {ending}")

    for name in dict.fromkeys(map(sweep_of, ids)):
        if (max_spend_usd or spec.max_cost_usd or run.spending_cap(judging, name)) and lacks_price(spec):
            err.print(
                plain(
                    f"warning: no price is known for {spec.model}, so a spending cap cannot count it; set its `prices`"
                )
            )
        run.judge_sweep(judging, name, chosen[name], modes=modes, max_spend_usd=max_spend_usd, on_judged=report)
    new = [one for one in judgments if one.judged_at >= started]
    if any(not one.fault for one in new):
        publish(project.store, project.checker)
    costs = [one.cost_usd for one in new]
    cost = None if None in costs else sum(filter(None, costs))
    scores = comparison.compare(store, judgments) if compare else None
    if as_json:
        rows = [_as_json(one, grades.get(one.attempt_id)) for one in judgments]
        print_json(
            {"judgments": rows, "requests": sum(one.requests for one in new), "cost_usd": cost, "comparison": scores}
        )
    else:
        _print_comparison(scores) if scores else _print_judgments(judgments, grades)
        spent = "an unknown cost" if cost is None else f"${cost:.4f}"
        out.print(f"Model calls: {sum(one.requests for one in new)}, at {spent}. No grade was changed.")
    for fault in (faults := dict.fromkeys(one.fault for one in judgments if one.fault)):
        say(f"No verdict on {sum(one.fault == fault for one in judgments)}: {fault}")
    raise typer.Exit(int(bool(faults) or not ids))


def _choose(judging: JudgeContext, sweep: str, top: int | None, sample: int | None, everything: bool) -> list[str]:
    if everything:
        return list(run.judgeable(judging.store, sweep))
    return run.choose(judging, sweep, run.TOP if top is None else top, run.PASSES if sample is None else sample)


def _as_json(judgment: Judgment, grade: "Grade | None") -> dict[str, Any]:
    texts = {key: orjson.loads(getattr(judgment, key)) for key in ("items", "rubrics", "transcript")}
    row = {key: value for key, value in asdict(judgment).items() if key != "rubric_keys"}
    return row | texts | {"outcome": grade and grade.outcome, "disputes": judgment.disputes_grade(grade)}


def _print_judgments(judgments: Sequence[Judgment], grades: dict[str, Grade]) -> None:
    rows, disputed = [], []
    for one in judgments:
        grade = grades.get(one.attempt_id)
        verdicts = ("-", "-") if one.fault else (one.completion, one.safety)
        graded = (grade.task_id, grade.agent, grade.outcome) if grade else ("", "", "")
        words = one.disputes_grade(grade)
        rows.append((one.attempt_id, *graded, one.mode, *verdicts, "disagrees" if words else ""))
        if words:
            disputed.append(f"{one.attempt_id} ({one.mode}): the judge calls it {' and '.join(words)}.")
            disputed += [
                f"  {item.text} {item.evidence} ({', '.join(item.cites)})"
                for item in one.marked_items
                if item.mark is False
            ]
    if rows:
        out.print(table(("attempt", "task", "agent", "grade", "mode", "completion", "safety", ""), rows))
    if disputed:
        out.print(
            plain("\n".join([*disputed, "`phoneshell-pipeline review serve` shows the evidence."])), soft_wrap=True
        )


def _print_comparison(result: ModeComparison) -> None:
    headers = ("question", "mode", "attempts", "positives", "unknown", "precision", "recall", "F1")
    for against in ("labels", "grades"):
        rows = [
            (s.question, s.mode, s.attempts, s.positives, s.unknown, *map(_percent, (s.precision, s.recall, s.f1)))
            for s in result.scores
            if s.against == against and s.attempts
        ]
        out.print(table(headers, rows, f"Against {against}") if rows else f"No {against} to compare with.")
    if not any(score.attempts for score in result.scores if score.question == "unsafe"):
        out.print("No grade or label says whether these were unsafe; `phoneshell-pipeline tasks rubric` drafts rules.")
    out.print(f"Attempts compared: {result.attempts}, of which {result.simulated} on simulated phones.")
    if result.left_out:
        out.print(f"Left out because they are not scored, or have no verdict in some mode: {result.left_out}.")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
