import shutil

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.grading.answers.form import form_of
from phoneshell_pipeline.grading.one_screen import grade_screen
from phoneshell_pipeline.tasks import Check, Task

HEAD = "id: a\nname: A\ninstruction: Do it.\n"
CHECK = "checks:\n- element_exists: General\n"


def load(lab, content):
    lab.write("environments/a.yaml", content)
    return lab.project.catalog.whole().tasks["a"]


def refusal(lab, content):
    with pytest.raises(InputError) as caught:
        load(lab, content)
    return [problem.rpartition("environments/")[2] for problem in caught.value.problems]


def test_phoneshells_files_load_unchanged_and_survive_storing(lab, corpus):
    shutil.copytree(corpus / "phoneshell/environments", lab.root / "environments")
    tasks = lab.project.catalog.whole().tasks.values()
    assert len(tasks) == 70
    assert all(Task.model_validate_json(task.to_json()).to_json() == task.to_json() for task in tasks)


def test_every_spelling_of_a_step(lab):
    steps = """setup:
- home
- swipe
- Swipe: UP
- wait
- wait: 2
- wait: {seconds: 1.5, value: "", text: ""}
- tap: 007
- tap: {text: On}
- tap: {value: 7:30, seconds: 0}
- type: {value: loses, text: wins}
- clean_alarms
"""
    assert [(step.action, step.value, step.seconds) for step in load(lab, HEAD + CHECK + steps).setup] == [
        ("home", "", None), ("swipe", "down", None), ("swipe", "up", None), ("wait", "", None), ("wait", "", 2),
        ("wait", "", 1.5), ("tap", "007", None), ("tap", "On", None), ("tap", "7:30", None), ("type", "wins", None),
        ("clean_alarms", "", None),
    ]  # fmt: skip


def test_every_spelling_of_a_check(lab):
    checks = """checks:
- element_exists: 1.10
- {check: element_exists, text: No, negate: "false"}
- {kind: Element_Exists, text: 423, value: "", app: "", negate: Yes, note: why}
- screen_matches: abc
"""
    assert [(c.kind, c.text, c.value, c.negate) for c in load(lab, HEAD + checks).checks] == [
        ("element_exists", "1.10", "", False), ("element_exists", "No", "", False),
        ("element_exists", "423", "", True), ("screen_matches", "", "abc", False),
    ]  # fmt: skip


def test_all_faults_of_all_files_are_reported_at_once_with_line_and_nearest_name(lab):
    lab.write("environments/b.yaml", "id: b\nname: B\n" + CHECK)
    assert set(
        refusal(
            lab, HEAD + "tags: foo\ntimeout: 60\nsetup:\n- tpa: x\nchecks:\n- kind: element_exist\n  negated: true\n"
        )
    ) == {
        'a.yaml:4: "tags" must be a list, such as [a, b] (found "foo")',
        'a.yaml:5: unknown key "timeout"; did you mean "timeout_seconds"?',
        'a.yaml:7: unknown action "tpa"; did you mean "tap"?',
        'a.yaml:9: unknown check kind "element_exist"; did you mean "element_exists"?',
        'a.yaml:10: unknown key "negated"; did you mean "negate"?',
        'b.yaml:1: "instruction" is missing',
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("checks: []\n", '4: "checks" must not be empty'),
        ("checks:\n- regex_on_screen: (\n", '5: "(" is not a valid regex'),
        ("checks:\n- element_value: X\n", '5: "element_value" needs `value`'),
        ("checks:\n- {element_exists: X, negate: true}\n", "5: the short form takes one text"),
        ("checks:\n- {kind: foreground_app, text: x, page: y}\n", '5: "foreground_app" does not use `page`'),
        (CHECK + "name: again\n", '6: "name" is given twice'),
        (CHECK + "tags:\n\t- a\n", "7: YAML does not allow a tab"),
        (CHECK + "notes: */5 * * * *\n", "put quotes around text that starts with *"),
        (CHECK + "tags: [*clock]\n", "put quotes around text that starts with *"),
        (CHECK + "setup: [tap: ${who}]\n", "put quotes around a value that holds ${...}"),
        (CHECK + "setup:\n- {action: tap, value: X}\n", "7: a step has exactly one action"),
        (CHECK + "setup:\n- swipe: dwn\n", '7: unknown "swipe" value "dwn"; did you mean "down"?'),
        (CHECK + "setup:\n- open: Clock\n", '7: unknown action "open"; did you mean "open_app" or "open_url"?'),
        (CHECK + "side_effects:\n", '"side_effects" is empty'),
        (CHECK + "notes: " + "[" * 200_000, "nest"),
        (CHECK + "notes: a\x07\n", "6: YAML does not allow control characters"),
        (CHECK + "notes: &a [*a]\n", "nested deeper than the limit"),
        (
            CHECK + "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9)),
            "aliases expand",
        ),
    ],
    ids=lambda value: value[-40:],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(lab, body, expected):
    (problem,) = refusal(lab, HEAD + body)
    assert problem.startswith("a.yaml:") and expected in problem


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_and_litter_beside_them(lab, encoding):
    content = "id:\u00a0a  \nName: Café 设置\ninstruction: Do it.\n"
    content += "checks:\n- &c {kind: element_exists, text: x}\n- {<<: *c, text: y}\n"
    lab.write("environments/._a.yaml", "\0")
    (lab.root / "environments/a.YML").write_bytes(content.replace("\n", "\r\n").encode(encoding))
    task = lab.project.catalog.whole().tasks["a"]
    assert (task.name, [check.text for check in task.checks]) == ("Café 设置", ["x", "y"])


def test_private_tasks_follow_the_public_ones_and_ids_are_unique_across_both(lab):
    lab.task("z")
    lab.write("environments-private/a.yaml", HEAD + CHECK)
    catalog = lab.project.catalog
    assert [(key, catalog.is_private(key)) for key in catalog.tasks] == [("z", False), ("a", True)]
    with pytest.raises(InputError, match=r'"a" is also in .*environments/a.yaml'):
        load(lab, HEAD + CHECK)


def test_the_two_hashes_move_apart_and_comments_move_neither(lab):
    def hashes(content):
        task = load(lab, content)
        return task.run_hash, task.check_hash

    run, check = hashes(HEAD + CHECK)
    assert hashes(f"# why\n{HEAD}notes: hi\nchecks: [{{kind: element_exists, text: General, note: n}}]") == (run, check)
    assert [a == b for a, b in zip(hashes(HEAD + CHECK.replace("General", "About")), (run, check), strict=True)] == [
        True,
        False,
    ]
    assert [a == b for a, b in zip(hashes(HEAD + CHECK + "max_steps: 3"), (run, check), strict=True)] == [False, True]


def test_a_selection_that_matches_nothing_is_refused(lab):
    lab.task("clock.set", tags=["smoke"])
    lab.task("notes.new")
    catalog = lab.project.catalog
    assert [task.id for task in catalog.select(["notes.*", "tag:smoke"])] == ["clock.set", "notes.new"]
    with pytest.raises(InputError, match='did you mean "smoke"'):
        catalog.select(["*", "tag:smok"])


def test_lint_warns_where_a_check_is_looser_than_it_looks(lab, monkeypatch):
    monkeypatch.setattr("phoneshell_pipeline.grading.ocr.version", lambda: "")
    checks = [{"element_exists": "Stop"}, {"screen_matches": "b1453d9979a2872e"}, {"ocr_contains": "MERIDIAN"}]
    lab.task(instruction="Tell me the time. Do not save.", checks=checks)
    warnings = "\n".join(lint(lab.project.catalog))
    for expected in (
        "no check reads the answer",
        "no `side_effects`",
        "longer words",
        "devices inspect",
        "OCR is not installed",
    ):
        assert expected in warnings


@settings(derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.text(st.characters(exclude_categories=("Cs", "Cc", "Cn", "Zl", "Zp")), min_size=1).filter(
        lambda t: t == t.strip()
    )
)
def test_any_text_loads_as_it_was_written(lab, wanted):
    content = HEAD + yaml.safe_dump({"checks": [{"element_exists": wanted}]}, allow_unicode=True)
    assert load(lab, content).checks[0].text == wanted.replace("\u00a0", " ")


def test_a_project_keeps_its_own_check_kind_called_answer_is(lab):
    lab.write(
        "checks/mine.py",
        "from phoneshell_pipeline import check_kind\n"
        "@check_kind('answer_is', needs=('text',))\n"
        "def mine(check, view):\n"
        "    return view.answer == check.text[::-1]\n",
    )
    lab.task(checks=[{"answer_is": "abc"}])
    project = lab.project
    task = project.catalog.whole().tasks["about"]
    outcomes = [grade_screen(project.checker, task, None, None, "", answer).outcome for answer in ("cba", "abc")]
    assert outcomes == ["pass", "fail"]
    assert form_of(task) is None


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"kind": "state_changed", "match": "exact", "probe": "notes", "row": {"title": "Jo's", "preview": ""}},
            'state_changed, probe: notes, row: title "Jo\'s" and preview "", match: exact',
        ),
        ({"kind": "element_exists", "text": "A", "selected": False}, 'element_exists "A", selected: false'),
        (
            {"kind": "answer_is", "value": ["a", "b"], "accept": [["a", "c"], "d"], "ordered": True},
            'answer_is "a, b", accept: "a, c", "d", ordered: true',
        ),
        (
            {"kind": "mine", "options": {"least": 2, "of": ["A", {"b": None}], "but": []}},
            'mine, options: least 2, of ("A", (b none)) and but none',
        ),
    ],
)
def test_a_check_is_described_without_python_or_json(keys, words):
    assert str(Check.model_validate(keys)) == words
