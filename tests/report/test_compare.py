"""`compare`, and which sweeps a report sets against each other."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Sweep
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.report.statistics import Tally, sign_test, stratified_test
from testkit.graded_nights import entries, night

GOOD, BAD = "P " * 8, "F " * 8


def nights(lab, **marks):
    for name, own in marks.items():
        night(lab.store, name, entries("a", own) if isinstance(own, str) else own)


def compare(lab, *arguments, status=0):
    command = ["--project", str(lab.root), "compare", *map(str, arguments)]
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def test_only_the_two_named_sweeps_have_a_say(lab):
    nights(lab, n1=GOOD, n2=BAD, n3=BAD)
    verdicts = {
        pair: lab.project.compare(*pair).agents[0].verdict for pair in [("n1", "n3"), ("n3", "n1"), ("n2", "n3")]
    }
    assert list(verdicts.values()) == ["worse", "better", "tie"]
    (change,) = lab.project.report(["n1", "n3"]).changes
    assert (change.since, change.verdict) == (["n1"], "worse")
    assert lab.project.report(["n3"]).changes[0].since == ["n2"]


@pytest.mark.parametrize("shape", ["P " * 8, "PP " * 4, "PPPP " * 2, "P" * 8])
def test_a_fall_from_eight_of_eight_to_none_is_worse_however_the_eight_are_spread(lab, shape):
    nights(lab, old=shape, new=shape.replace("P", "F"))
    assert lab.project.compare("old", "new").agents[0].verdict == "worse"


def test_among_many_tasks_the_repeats_of_one_are_one_vote(lab):
    nights(lab, old="PPPPPPPP " * 8, new="FFFFFFFF " + "PPPPPPPP " * 7)
    (change,) = lab.project.compare("old", "new").agents
    assert (change.verdict, [move.task_id for move in change.moves]) == ("tie", ["t00"])


def test_a_tie_that_could_not_have_been_anything_else_says_so(lab, tmp_path):
    nights(lab, old="P P P", new="F F F")
    assert "too few results to tell" in compare(lab, "old", "new", "--fail-on", "worse").stdout
    compare(lab, "old", "new", "--junit", tmp_path / "j.xml")
    assert "too few results to tell" in ElementTree.parse(tmp_path / "j.xml").findtext(".//system-out")


def test_the_stratified_test_is_fishers_for_one_task_and_the_sign_test_for_single_trials():
    assert stratified_test([(Tally(3, 4), Tally(1, 4))]) == (pytest.approx(17 / 35), 1)  # Fisher's tea tasting
    up, down, same = (Tally(1, 1), Tally(0, 1)), (Tally(0, 1), Tally(1, 1)), (Tally(1, 1), Tally(1, 1))
    assert stratified_test([up, *[down] * 7, *[same] * 3]) == (pytest.approx(sign_test(1, 7)), -1)


def test_the_gate_trips_and_junit_names_what_moved_and_what_else_differs(lab, tmp_path):
    odd = "a<b>&\x07"
    old = entries(odd, GOOD, ios_version="26.3") + entries("steady", GOOD) + entries("gone", GOOD)
    nights(lab, old=old, new=entries(odd, BAD, ios_version="26.4") + entries("steady", GOOD))
    compare(lab, "old", "new")
    done = compare(lab, "old", "new", "--fail-on", "worse", "--junit", tmp_path / "out/j.xml", "--json", status=1)
    assert {each["agent"]: each["verdict"] for each in json.loads(done.stdout)["agents"]} == {
        odd: "worse",
        "steady": "tie",
    }
    suite = ElementTree.parse(tmp_path / "out/j.xml").find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["3", "1", "0", "1"]
    failure = suite.find("testcase/failure")
    assert "iOS 26.3 to 26.4" in failure.get("message")
    assert "t07: 1/1 to 0/1" in failure.text
    compare(lab, "new", "old", "--fail-on", "worse")


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (entries("a", "E " * 8), "none of its entries in new was scored"),
        (entries("a", BAD, run_hash="v2"), "edited in between"),
        (entries("a", BAD, simulated=True), "another kind of device"),
        (entries("b", GOOD), "no agent in common"),
    ],
)
def test_the_gate_does_not_pass_what_it_could_not_test(lab, new, why):
    nights(lab, old=GOOD, new=new)
    assert why in compare(lab, "old", "new", "--fail-on", "worse", status=1).stderr


def test_a_tie_on_a_simulator_does_not_vouch_for_the_iphone(lab):
    rehearsal = entries("a", GOOD, simulated=True, trial=2)
    nights(lab, old=entries("a", GOOD) + rehearsal, new=entries("a", "E " * 8) + rehearsal, rehearsal=rehearsal)
    assert "on an iPhone, none of its entries" in compare(lab, "old", "new", "--fail-on", "worse", status=1).stderr
    assert "on an iPhone, it is not in" in compare(lab, "old", "rehearsal", "--fail-on", "worse", status=1).stderr
    nights(lab, real=GOOD)
    compare(lab, "old", "real", "--fail-on", "worse")


@pytest.mark.parametrize(("names", "problem"), [(("old", "olf"), 'did you mean "old"'), (("old", "old"), "two sweeps")])
def test_bad_names_are_refused(lab, names, problem):
    nights(lab, old=GOOD)
    with pytest.raises(InputError, match=problem):
        lab.project.compare(*names)


def test_tasks_that_were_never_passed_do_not_hide_a_fall_on_the_rest(lab):
    nights(lab, old="PPP " * 5 + "FFF " * 7, new="FFF " * 12, once="P " * 5 + "F " * 7, none="F " * 12)
    assert lab.project.compare("old", "new").agents[0].verdict == "worse"
    assert "too few results to tell" in lab.project.compare("once", "none").doubts[0]


@pytest.mark.parametrize("mark", ".EU")
def test_the_gate_does_not_pass_when_what_has_no_score_could_hide_a_fall(lab, tmp_path, mark):
    nights(lab, old=GOOD, most="P " + f"{mark} " * 7, one=f"{mark} " + "P " * 7, chosen="P P")
    done = compare(lab, "old", "most", "--fail-on", "worse", "--junit", tmp_path / "j.xml", status=1)
    assert "no score for 7 entries" in done.stderr
    assert ElementTree.parse(tmp_path / "j.xml").find("testsuite").get("errors") == "1"
    compare(lab, "old", "one", "--fail-on", "worse")
    compare(lab, "old", "chosen", "--fail-on", "worse")


def test_the_gate_does_not_pass_when_broken_task_files_could_hide_a_fall(lab):
    nights(lab, old=GOOD, new="P P")
    lab.store.write(Sweep, "new", [replace(lab.store.sweep("new"), left_out=("environments/t02.yaml:3: bad",))])
    assert "no score for 6 entries" in compare(lab, "old", "new", "--fail-on", "worse", status=1).stderr


def test_the_gate_refuses_grades_of_different_checks_whether_it_would_pass_or_trip(lab, tmp_path):
    nights(lab, old=entries("a", GOOD, check_hash="c1"), same=entries("a", GOOD, check_hash="c1"), theirs=GOOD)
    nights(lab, good=entries("a", GOOD, check_hash="c2"), bad=entries("a", BAD, check_hash="c2"))
    for name in ("good", "bad"):
        with pytest.raises(InputError, match=r"different checks on 8 tasks .* `phoneshell-pipeline regrade`"):
            compare(lab, "old", name, "--fail-on", "worse", "--junit", tmp_path / "j.xml")
        assert "different checks" in ElementTree.parse(tmp_path / "j.xml").find(".//error").get("message")
        assert "different checks" in compare(lab, "old", name).stderr
    compare(lab, "old", "same", "--fail-on", "worse")
    compare(lab, "old", "theirs", "--fail-on", "worse")


@pytest.mark.slow
def test_the_gate_refuses_stale_grades_until_they_are_regraded(lab):
    lab.phone()
    lab.task()
    lab.sweep("old")
    lab.sweep("new")
    lab.task(checks=[{"element_exists": "Serial Number"}])
    comparison = lab.project.compare("old", "new")
    assert comparison.stale == ["old", "new"]
    assert comparison.gaps == comparison.grade_problems != []
    refused = lab.cli("compare", "old", "new", "--fail-on", "worse", status=2)
    assert "phoneshell-pipeline regrade" in refused.stderr
    regrade(lab.project.grading)
    compare(lab, "old", "new", "--fail-on", "worse")

    lab.write("probes/broken.yaml", "name: [")
    with pytest.raises(InputError, match="Cannot tell whether the grades are stale"):
        compare(lab, "old", "new", "--fail-on", "worse")


def test_a_junit_file_that_cannot_be_written_is_named(lab, tmp_path):
    nights(lab, old=GOOD, new=GOOD)
    with pytest.raises(InputError, match=r"cannot write it .* give --junit"):
        compare(lab, "old", "new", "--junit", tmp_path)
