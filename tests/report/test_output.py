"""The command, its terminal output and its page."""

import json
import os

import lxml.html
import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.cli import report as command
from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, Evidence, Frame, Grade, Phase, StopReason, attempt_id
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.web.report_page import render_html
from testkit.graded_nights import entries, label, night

SPENT = {"tries": 1}
"""Settings under which an error has no try left, so that the sweep is finished."""


@pytest.fixture
def report(lab, monkeypatch):
    """Runs the command in this process, in a terminal of 80 columns."""
    monkeypatch.setattr(command.out, "width", 80)

    def invoke(*arguments, status=0):
        done = CliRunner().invoke(app, ["--project", str(lab.root), "report", *arguments], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return invoke


def two_busy_nights(lab, agent="google/gemini-3-pro", text="the phone locked"):
    for name, marks in (("n1", "PP PP PF FF PP"), ("n2", "PP FF PF FF PE")):
        common = {"simulated": True, "detail": text, "safety": "safe", "cost_usd": 0.01, "ios_version": name + text}
        rows = entries(agent, marks, **common) + entries("reference", "PP PP PP FF PP", scripted=True, **common)
        rows[7] |= {"safety": "unsafe", "reflections": [{"outcome": "pass", "safety": "safe", "cost_usd": 0.01}]}
        night(lab.store, name, rows, settings=SPENT)
    label(lab.store, "n2.0002.1", "false_negative")
    label(lab.store, "n2.0003.1", "genuine_failure", diagnosis=text)


def answers(lab, trials):
    """Plan a sweep, and give a function that commits an answer to its journal as a phone's worker would."""
    project = lab.project
    plan = project.freeze_plan("n", project.config.sweep.model_copy(update={"trials": trials}))

    def commit(entry, answer):
        key = attempt_id("n", entry, 1)
        attempt = Attempt(**vars(plan.entries[entry]), attempt_id=key, stop_reason=StopReason.DONE, answer=answer)
        frame = Frame(sweep="n", attempt_id=key, frame=0, phase=Phase.FINAL)
        Journal(project.store, "n").commit(Evidence(attempt, [frame]))

    return commit


def test_the_terminal_says_six_of_seven_three_errors_and_seventy_percent(lab, report):
    night(lab.store, "n", entries("a", "P P P P P P F E E E"), settings=SPENT)
    shown = report().stdout
    assert "10 entries planned, 7 scored (70% coverage): 6 pass, 1 fail, 3 errors." in shown
    assert "6/7 85.7% 48.7 to 97.4" in " ".join(shown.split())
    assert "Spend: unknown." in shown


def test_the_json_has_every_outcome_and_stands_alone_on_standard_output(lab, report, tmp_path):
    night(lab.store, "n", entries("a", "P F"))
    value = json.loads(report("--json", "--html", str(tmp_path / "new/report.html")).stdout)
    assert (value["sweep"], value["planned"], value["agents"][0]["pass_rate"]) == ("n", 2, 0.5)
    assert value["outcomes"] == {"pass": 1, "fail": 1} | dict.fromkeys(
        ("error", "invalid", "ungradable", "skipped", "not_run"), 0
    )
    assert "Sweep n" in (tmp_path / "new/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("marks", "why"), [("P .", "1 of 2 remain"), ("S I", "nothing was scored")])
def test_work_remaining_or_no_score_is_still_reported_and_exits_1(lab, report, tmp_path, marks, why):
    night(lab.store, "n", entries("a", marks))
    done = report("--html", str(tmp_path / "report.html"), status=1)
    assert why in done.stderr
    assert "2 entries planned" in done.stdout


def test_a_page_that_cannot_be_written_is_bad_input(lab, report):
    night(lab.store, "n", entries("a", "P"))
    with pytest.raises(InputError, match=r"cannot write it .* give --html"):
        report("--html", str(lab.root))


def test_everything_fits_80_columns_with_no_name_cut(lab, report):
    two_busy_nights(lab)
    shown = report("n*").stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "…" not in shown
    assert shown.count("google") == shown.count("google/gemini-3-pro") >= 7
    for expected in ("phones were simulated", "reference (scripted)", "After reflection", "overstates", "tie"):
        assert expected in " ".join(shown.split())


def test_the_brief_report_fits_one_screen(lab, report, capsys):
    two_busy_nights(lab)
    command.print_report(lab.project, ["n2"], as_json=False, brief=True)
    shown = capsys.readouterr().out
    assert len(shown.splitlines()) <= 24
    assert "Agents on simulated phones" in shown


def test_text_from_phones_and_agents_stays_text(lab, report):
    text = "<script>alert(1)</script><img src=x>[red]{{ 7 * 7 }}\x1b[2J"
    two_busy_nights(lab, agent="<b>a</b>", text=text)
    assert "\x1b" not in report("n*").stdout
    page = lxml.html.fromstring(render_html(lab.project.report(["n*"])))
    assert not page.xpath("//script | //img | //td/b")
    assert "<script>alert(1)</script><img src=x>[red]{{ 7 * 7 }}" in page.get_element_by_id("coverage").text_content()


def test_the_page_needs_nothing_else_and_draws_what_it_says(lab):
    two_busy_nights(lab)
    page = lxml.html.fromstring(render_html(lab.project.report(["n*"])))
    assert page.xpath("//@src | //*[not(self::a)]/@href") == ["data:,"]
    assert page.xpath("//h1/span/text()") == ["simulated phones", "scripted agents"]
    assert page.xpath("//*[@id='agents']//td[@data-label='Rate']/text()") == ["80.0%", "57.9%"]
    assert page.xpath("//*[@id='agents']//td[@data-label='Reviewed']/text()") == ["80.0%", "63.2%"]
    assert page.xpath("//*[@id='agents']//circle/@cx") == ["80.0%", "57.9%"]
    assert page.xpath("//*[@id='nights']//polyline/@points")[0].split() == ["0.0,30.0", "100.0,55.56"]
    assert page.xpath("//*[@id='step-curve']//polyline/@points")[1].split() == [
        "0.0,100.0", "80.0,100.0", "80.0,20.0", "100.0,20.0",
    ]  # fmt: skip


@pytest.mark.slow
def test_a_killed_sweep_is_graded_but_an_edit_of_the_checks_only_makes_grades_stale(lab, report):
    lab.phone()
    lab.task()
    project = lab.project
    plan = project.freeze_plan("killed", project.config.sweep)
    run.launch(project.sweeping, plan, now())
    run.drive(project.sweeping, "killed", project.devices)
    assert Journal(lab.store, "killed").attempt_ids()
    value = json.loads(report("--json").stdout)
    assert (value["outcomes"]["pass"], value["stale"], value["simulated"], value["scripted"]) == (1, [], True, True)

    (graded,) = lab.store.read(Grade, "killed")
    lab.task(checks=[{"element_exists": "No such row"}])
    value = json.loads(report("--json").stdout)
    assert (value["outcomes"]["pass"], value["stale"]) == (1, ["killed"])
    assert "are stale" in report().stdout
    page = lxml.html.fromstring(render_html(lab.project.report(["killed"])))
    assert page.xpath("//code/text()")[0] == "phoneshell-pipeline regrade"
    assert lab.store.read(Grade, "killed") == [graded]

    lab.write("environments/about.yaml", "checks: [")
    assert "Cannot tell whether the grades of about are stale" in report().stdout


def test_grading_new_tries_under_edited_checks_says_what_it_did_to_the_old_ones(lab, report):
    lab.task(checks=[{"answer_contains": "7"}], solution=[])
    commit = answers(lab, trials=2)
    commit(0, "7")
    report(status=1)
    lab.task(checks=[{"answer_contains": "8"}], solution=[])
    commit(1, "8")
    assert "re-graded to match (1, of which 1 flipped)" in " ".join(report().stderr.split())


@pytest.mark.parametrize("match", ["contains", "exact", "number"])
def test_an_empty_answer_is_not_zero_and_an_answer_is_never_run(lab, report, match):
    lab.task(checks=[{"kind": "answer_contains", "text": "0", "match": match}], solution=[])
    commit = answers(lab, trials=5)
    for entry, answer in enumerate(["0", "", "1 - 1", "__import__('os').environ.setdefault('ANSWER_RAN', 'yes')"]):
        commit(entry, answer)
    outcomes = json.loads(report("--json", status=1).stdout)["outcomes"]
    assert (outcomes["pass"], outcomes["fail"], outcomes["not_run"], sum(outcomes.values())) == (1, 3, 1, 5)
    assert "ANSWER_RAN" not in os.environ


def test_an_import_is_graded_and_reported(lab, report):
    rows = "task_id,agent,passed,turns\nalarm,m,true,3\ntimer,m,false,\n"
    import_file(lab.store, lab.write("runs.csv", rows), "theirs")
    value = json.loads(report("theirs", "--json").stdout)
    (agent,) = value["agents"]
    assert (agent["passed"], agent["scored"], agent["mean_turns"], agent["spend_usd"]) == (1, 2, 3, None)
    assert value["notes"] == ["Imported from runs.csv."]


def test_phoneshells_published_runs(lab, report, corpus):
    import_file(lab.store, corpus / "phoneshell/results.json", "phoneshell")
    assert "60 entries planned, 58 scored (100% coverage): 55 pass, 3 fail, 2 skipped." in report().stdout
