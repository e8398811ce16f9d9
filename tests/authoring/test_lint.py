import pytest

from phoneshell_pipeline.authoring.lint import lint


@pytest.mark.parametrize(
    ("checks", "warning"),
    [
        ([{"answer_is": "4:30 PM"}], "add `type: time`"),
        ([{"answer_is": "1,200"}], "add `type: number`"),
        ([{"answer_is": "Ana"}, {"answer_is": "Bo"}], "a second `answer_is`"),
        ([{"answer_contains": "Ana"}], "use `answer_is`"),
    ],
)
def test_an_answer_check_that_would_judge_badly(lab, checks, warning):
    lab.task(checks=checks)
    (found,) = lint(lab.project.catalog)
    assert warning in found


def test_digits_that_are_meant_as_text_get_no_warning(lab):
    lab.task(checks=[{"kind": "answer_is", "type": "text", "value": "0042"}])
    assert lint(lab.project.catalog) == []


@pytest.mark.parametrize("written", ["{who}", "{{ who }}", "$who"])
def test_a_placeholder_in_the_syntax_of_another_template_language(lab, written):
    lab.task(params={"who": {"one_of": ["Ana", "Bo"]}}, instruction=f"Ask ${{who}} for $5 {{whole}}. Thank {written}.")
    (found,) = lint(lab.project.catalog)
    assert found.endswith(f'"{written}" is plain text; write ${{who}} for the value of the parameter')


@pytest.mark.parametrize(
    ("written", "warns"),
    [
        ("Open order #42 now.", True),
        ("'Open order #42 now.'", False),
        ("Open it.  # see order #42", False),
        ("|\n  Note: order #42 now.", False),
    ],
)
def test_text_that_yaml_cuts_at_a_hash(lab, written, warns):
    lab.write("environments/a.yaml", f"id: a\nname: A\ninstruction: {written}\nchecks: [tapped: Orders]\n")
    assert ['a.yaml:3: YAML reads "#42 now."' in found for found in lint(lab.project.catalog)] == [True] * warns


def test_an_apps_name_in_the_place_of_its_bundle_id(lab):
    lab.task(app="Clock")
    (found,) = lint(lab.project.catalog)
    assert found.endswith("write `app: com.apple.mobiletimer`")


def test_a_misspelt_app_that_would_stay_open(lab):
    lab.task(setup=[{"terminate": name} for name in ("Clock.", "Clok", "CLOCK", "com.example.clock", "Shopping")])
    assert [found.split(": ")[1] for found in lint(lab.project.catalog)] == [
        f'"{name}" is not a known app; did you mean "Clock"?' for name in ("Clock.", "Clok")
    ]
