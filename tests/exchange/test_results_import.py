import json
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, Grade, Store
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.regrading.stale import stale_sweeps
from testkit.captured_nights import contents, night

HEADER = "task_id,model,passed,turns,seconds,stop_reason\n"
CSV = HEADER + "café,007,true,3,1240.5,done\n天気,1.10,false,30,,max_steps\n"
ROWS = [
    {"task_id": "café", "model": "007", "passed": True, "turns": 3, "seconds": 1240.5, "stop_reason": "done"},
    {"task_id": "天気", "model": "1.10", "passed": False, "turns": 30, "seconds": None, "stop_reason": "max_steps"},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "plain.csv": CSV,
    "byte-order mark.csv": CSV.encode("utf-8-sig"),
    "utf-16 with tabs.txt": CSV.replace(",", "\t").encode("utf-16"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "decimal commas.csv": "sep=;\n" + CSV.replace(",", ";").replace("1240.5", "1.240,5").replace("true", "WAHR"),
    "thousands.csv": CSV.replace("1240.5", '"1,240.5" '),
    "spaces.csv": CSV.replace(",", " ,\u00a0").replace("\n", "  \n").replace("1240", "1\u202f240"),
    "title and empty rows.csv": "Results, March\n\n" + CSV.replace("\n", "\n,,,,,\n# a comment\n\n"),
    "pasted from Markdown.csv": f"```csv\n{CSV}```\n",
    "letter case.csv": CSV.replace("task_id,model", "Task ID,AGENT").replace("max_steps", "Max Steps"),
    "yes and no.csv": CSV.replace("true", "Yes").replace("false", "0").replace(",3,", ",3.0,").replace(",,", ",n/a,"),
    "decomposed accent.csv": CSV.replace("é", "e\u0301"),
    "published.json": json.dumps({"board": {}, "runs": ROWS}, indent=1).encode("utf-16"),
    "list.json": json.dumps(ROWS),
    "lines.jsonl": "// a comment\n" + LINES.replace("\n", "\r\n\r\n"),
    "lines without a suffix": LINES,
}


@pytest.fixture
def imported(tmp_path):
    def run(content, name="results.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        import_file(Store(tmp_path / "store"), tmp_path / name, "theirs")
        return Store(tmp_path / "store").read(Attempt)

    return run


@pytest.mark.parametrize("name", FORMS)
def test_a_file_gives_the_same_rows_however_it_was_saved(imported, name):
    rows = imported(FORMS[name], name)
    assert [(a.task_id, a.agent, a.imported_outcome, a.turns, a.seconds, a.stop_reason) for a in rows] == [
        ("café", "007", "pass", 3, 1240.5, "done"),
        ("天気", "1.10", "fail", 30, None, "max_steps"),
    ]


@pytest.mark.parametrize(
    "time",
    [
        "1773480600", "1773480600000", "1.7734806E+09", "46095.3958333", "2026-03-14T10:30:00+01:00",
        "2026/03/14 09:30",
        "20260314093000", "202603140930", "20260314T0930Z", "3/14/2026 9:30", "3/14/26 9:30 AM", "14.03.2026 09:30:00",
        "14-03-26 09:30", "26/03/14 09:30", "14 Mar 2026 09:30", "March 14, 2026 at 9:30 am", "2026-3-14 9:30 UTC",
        "Sat, 14 Mar 2026 09:30:00 GMT", "2026-03-14 10:30 GMT+1", "3/14/2026 4:30 -05:00",
        "14.03.2026 09.30", "2026-03-14 9.30.00", "20260314T103000+0100",
    ],
)  # fmt: skip
def test_a_start_time_is_read_as_programs_and_spreadsheets_write_it(imported, time):
    (row,) = imported(dated(time))
    assert row.started_at == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


def dated(*times):
    return "task_id;model;passed;started_at\n" + "".join(f"a;b;1;{time}\n" for time in times)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (["20260304"], "2026-03-04"),
        (["2026/03/04"], "2026-03-04"),
        (["04-Mar-26"], "2026-03-04"),
        (["3/3/2026"], "2026-03-03"),
        (["3/4/2026", "3/14/2026 10:30"], "2026-03-04"),
        (["3/4/2026", "", "2026-01-02", "14/3/2026"], "2026-04-03"),
        (["25/03/26", "14/03/26"], "2026-03-25"),
    ],
)
def test_a_date_is_settled_by_itself_or_by_the_other_rows(imported, times, first):
    assert imported(dated(*times))[0].started_at.isoformat() == f"{first}T00:00:00+00:00"


@pytest.mark.parametrize("others", [[], ["2026-03-14"], ["3/14/2026", "14/3/2026"]])
def test_a_date_that_the_other_rows_do_not_settle_is_refused_with_both_readings(imported, others):
    with pytest.raises(InputError, match=r':2: "started_at" could be 2026-01-02 or 2026-02-01.*found "01/02/2026"'):
        imported(dated("01/02/2026", *others))


@pytest.mark.parametrize(
    "time",
    ["20261304", "2026", "260304", "10:30", "March 2026", "14 March", "2026-03", "2026-14-03", "31/31/2026", "3 4 2026",
     "2026-03-14 10:30 CST", "soon", "1e14", "-5", "2603141030", "260314103000", "140320261030", "2.02603E+11", "31426",
     "2026-03-14T10-15-00", "2026-03-14-10-15", "2026/03/14/10/15", "14 Mar 2026 10-15", "2026-03-14 10,30",
     "2026-03-14 10:30 EST-5"],
)  # fmt: skip
def test_what_is_not_a_whole_time_is_never_stored_as_one(imported, time):
    with pytest.raises(InputError, match=f':2: "started_at" must be Unix seconds.*found "{re.escape(time)}"'):
        imported(dated(time))


@pytest.mark.parametrize("cost", ["$0.31", "$ 0.31", "US$0.31", "0,31 $", "0.31 USD", "$.31"])
def test_a_cost_may_have_a_dollar_sign(imported, cost):
    assert imported(f"task_id;model;passed;cost_usd\na;b;1;{cost}\n")[0].cost_usd == 0.31


def test_a_column_that_does_not_decide_the_verdict_is_not_read(imported):
    rows = imported("task_id,model,skipped,passed,outcome\na,m,yes,?,?\nb,m,,no,gave up\nc,m,no,,Error\n")
    assert [row.imported_outcome for row in rows] == ["skipped", "fail", "error"]


@pytest.mark.slow
def test_the_import_says_that_it_leaves_out_the_board(lab):
    path = lab.write("results.json", json.dumps({"board": {"other": {"passed": 56}}, "runs": ROWS}))
    said = lab.cli("store", "import", path, "--sweep", "theirs", "--no-refresh").stdout
    assert 'not its "board". A board has only totals' in " ".join(said.split())


def test_the_files_other_numbers_settle_an_ambiguous_one(imported):
    rows = imported("task_id;model;passed;seconds\na;m;1;1,250\nb;m;1;2,5\nc;m;1;1.250\n")
    assert [row.seconds for row in rows] == [1.25, 2.5, 1250]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "a,b,maybe,1,1,done\n", r':4: "passed" must be true or false \(found "maybe"\)'),
        (CSV + "a,b,,1,1,done\n", ':4: "passed" must give the verdict'),
        (CSV + ",b,true,1,1,done\n", ':4: "task_id" must be a name'),
        (CSV + "a,b,true,1.5,1,done\n", ':4: "turns" must be a whole number'),
        (CSV + "a,b,true,1,-1,done\n", ':4: "seconds" must be a number'),
        (CSV + "a,b,true,1,1e999,done\n", ':4: "seconds" must be a number'),
        (CSV + "a,b,true,1,1,max_step\n", ':4: unknown stop_reason "max_step"; did you mean "max_steps"'),
        (CSV + "a,b,true,1,1,5,done\n", ":4: the row has 7 values and the header 6"),
        (CSV + 'a,"b,true,1,1,done\n', ":4: the quotes in this row do not pair up"),
        (HEADER + 'a,b,true,1,"1,234",done\n', ':2: "seconds" could hold a decimal mark or a thousands mark'),
        ("task_id,model,passed,cost_usd\na,b,1,€0.31\n", ':2: "cost_usd" must be a number of US dollars'),
        ("passed,task_id,model\ntrue,a\n", ':2: "agent" must be a name'),
        ("task_id,model,passed,Passed\n", ':1: "passed" is given twice'),
        ("task_id,model,trial,passed\na,b,1,true\na,b,1,false\n", ":3: .* another result for a by b, trial 1"),
        ("task_id,passed\na,true\n", "no header found"),
        ("", "no header found"),
        (HEADER, "no results in it"),
        (b"task_id,model,passed\ncaf\xe9,b,1\n", ":2: this is not UTF-8"),
        (LINES + '{"task_id": "a", "mod', ":3: this is not JSON"),
        (LINES + '{"task_id": "a"}', ":3: a result is an object with"),
        (LINES + '{"passed": true, "passed": false}', ':3: "passed" is given twice'),
        ('{"runs": [5]}', "run 1: a result is an object with"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_input_is_named_by_its_line_and_adds_nothing(imported, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        imported(content)
    assert not (tmp_path / "store").exists()


def test_a_repeated_task_is_another_trial_and_a_grown_file_adds_only_its_new_rows(imported):
    first = imported(LINES)
    assert imported(LINES) == first
    grown = imported(LINES + json.dumps(ROWS[1] | {"passed": True}))
    assert grown[:2] == first
    assert [(row.trial, row.imported_outcome) for row in grown[1:]] == [(1, "fail"), (2, "pass")]
    with pytest.raises(InputError, match="import the file under a new name"):
        imported(LINES.replace("true", "false"))


def test_phoneshells_own_fields_are_kept_but_not_the_phones_identifier(imported):
    checks = [{"kind": "a", "passed": True, "detail": "seen"}, {"kind": "b", "passed": False, "detail": "not found"}]
    base = {"task_id": "t", "model": "m", "passed": False, "started_at": 0.0}
    lines = [base | {"checks": checks, "agent_said": "Done", "device_udid": "0000-81"}, base | {"skipped": True}]
    failed, skipped = imported("\n".join(map(json.dumps, lines)))
    assert (failed.detail, failed.answer, failed.stop_reason) == ("b: not found", "Done", "unknown")
    assert (failed.started_at, skipped.imported_outcome) == (None, "skipped")
    assert "0000-81" not in str(failed)


def test_imported_rows_keep_their_verdict_whatever_the_projects_tasks_say(lab, command):
    lab.task("café")
    path = lab.write("theirs.csv", CSV)
    assert command(lab, "store", "import", path, "--sweep", "theirs")["added"] == 2
    before = contents(lab)
    assert command(lab, "store", "import", path, "--sweep", "theirs")["added"] == 0
    assert regrade(lab.project.grading, force=True).not_regradable == 2
    assert contents(lab) == before
    assert [(grade.outcome, grade.regradable) for grade in lab.store.read(Grade)] == [("pass", False), ("fail", False)]
    assert stale_sweeps(lab.project.grading) == [] and verify(lab.store).problems == []


def test_results_are_not_added_to_a_sweep_that_ran_here(lab, command):
    lab.task()
    night(lab)
    with pytest.raises(InputError, match="ran on phones"):
        command(lab, "store", "import", lab.write("theirs.csv", CSV), "--sweep", "night")


def test_the_published_results_and_the_triage_table(lab, command, corpus):
    command(lab, "store", "import", corpus / "phoneshell" / "results.json", "--sweep", "published")
    assert Counter(grade.outcome for grade in lab.store.read(Grade)) == {"pass": 55, "fail": 3, "skipped": 2}
    done = command(lab, "store", "import", corpus / "triage" / "agentrewardbench.csv", "--sweep", "triage")
    assert Counter(grade.outcome for grade in lab.store.read(Grade, "triage")) == {"pass": 96, "fail": 407}
    assert done["ignored_columns"] == ["human_passed"]


def test_a_column_that_is_not_ours_leaves_no_trace(imported, tmp_path):
    rows = imported("task_id,model,passed,human_passed\na,m,false,true\n")
    (tmp_path / "store").rename(tmp_path / "first")
    assert imported("task_id,model,passed,human_passed\na,m,false,false\n") == rows


def test_each_row_keeps_its_kind_of_device(tmp_path):
    rows = ["Xcode Simulator,", "xcode_simulator,true", ",true", "tablet,"]
    path, store = tmp_path / "kinds.csv", Store(tmp_path / "store")
    path.write_text("task_id,model,passed,device_kind,simulated\n" + "".join(f"t,a,true,{row}\n" for row in rows))
    import_file(store, path, "kinds")
    kinds = [row.device_kind for row in sorted(store.read(Attempt, "kinds"), key=lambda row: row.trial)]
    assert kinds == ["xcode_simulator", "xcode_simulator", "built_in", "iphone"]
