import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.tasks import ParamError, Task

TIP = """\
id: a
name: A
params:
  bill: {between: [20, 99], default: 64}
  who: {one_of: [Ana, Bo, Cy], default: Bo}
  total: ${bill * 1.18}
instruction: Add ${who}'s tip to $${bill}.
checks:
  - {kind: element_exists, text: "${total}", match: exact}
"""
CHECK = "checks:\n- element_exists: General\n"


def load(lab, content):
    lab.write("environments/a.yaml", content)
    return lab.project.catalog.whole().tasks["a"]


def make(params, instruction="Do it.", **keys):
    checks = [{"element_exists": "General"}]
    return Task.model_validate(
        {"id": "a", "name": "A", "params": params, "instruction": instruction, "checks": checks} | keys
    )


def draws(task, name, count=300):
    return [json.loads(task.draw(seed, 1))[name] for seed in range(count)]


def test_a_loaded_task_holds_its_defaults_and_binds_to_any_draw(lab):
    task = load(lab, TIP)
    assert (task.instruction, task.checks[0].text) == ("Add Bo's tip to $64.", "75.52")
    other = task.bind('{"bill": 35, "who": "Cy"}')
    assert (other.instruction, other.checks[0].text) == ("Add Cy's tip to $35.", "41.3")
    assert (other.run_hash, other.check_hash, other.to_json()) == (task.run_hash, task.check_hash, task.to_json())
    assert other.bind("{}").instruction == task.instruction


def test_the_stored_template_binds_like_the_file(lab):
    own = "  - kind: own\n    options:\n      bill: ${bill}\n      three: 3\n      text: '3'\n      who: ${who}\n"
    lab.write("checks/own.py", "from phoneshell_pipeline import check_kind\nown = check_kind('own')(lambda c, v: True)")
    task = load(lab, TIP + own)
    stored = Task.model_validate_json(task.to_json())
    assert (stored.run_hash, stored.check_hash) == (task.run_hash, task.check_hash)
    for each in (task, stored):
        assert each.bind('{"bill": 21}').checks[1].options == {"bill": 21, "three": 3, "text": "3", "who": "Bo"}


@pytest.mark.parametrize("params", ["", "params:\n", "params: {}\n"])
def test_without_params_a_placeholder_is_plain_text_and_the_hashes_are_as_released(lab, params):
    task = load(lab, f"id: a\nname: A\n{params}instruction: Type ${{HOME}} and ${{.\n{CHECK}")
    assert task.instruction == "Type ${HOME} and ${."
    assert (task.run_hash, task.check_hash) == ("bca197e259e9edd0", "0efdb577ff1eb998")
    assert task.draw(1, 1) == "{}" and task.bind("{}") is task


def test_every_part_is_filled_and_typed_keys_are_read(lab):
    task = load(
        lab,
        """\
id: a
name: A
params:
  n: {between: [2, 4], default: 3}
  code: {digits: 3, default: "007"}
  shown: {one_of: [yes, no], default: yes}
instruction: Add ${n}.
fixtures:
  - {probe: reminders, row: {title: "Code ${code}"}}
setup:
  - tap: ${each(code)}
  - wait: ${n / 2}
checks:
  - kind: state_changed
    probe: reminders
    count: ${n}
    negate: ${not shown}
    note: ${left alone}
side_effects:
  allow: [{probe: reminders, at_most: "${n + 1}"}]
  never_tap: ["Code ${code}"]
solution:
  - tap: {value: Row, nth: "${n}"}
max_steps: ${10 * n}
""",
    )
    assert task.fixtures[0].row == {"title": "Code 007"}
    assert [(step.value, step.seconds) for step in task.setup] == [("0", None), ("0", None), ("7", None), ("", 1.5)]
    assert (task.checks[0].count, task.checks[0].negate, task.checks[0].note) == (3, False, "${left alone}")
    assert (task.side_effects.allow[0].at_most, task.side_effects.never_tap) == (4, ("Code 007",))
    assert (task.solution[0].nth, task.max_steps) == (3, 30)


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("${0.1 + 0.2} ${n * 1.1} ${n / 4} ${n // 2} ${n % 2} ${-n}", "0.3 7.7 1.75 3 1 -7"),
        ("${n / 3} ${n / 3 * 3} ${1 / 10000000} ${100000000000 * 100000000000}", f"2.3333333333 7 0.0000001 {10**22}"),
        ("${round(2.5)} ${round(-2.5)} ${round(1.005, 2)} ${fixed(n, 2)} ${fixed(-0.001, 2)}", "3 -3 1.01 7.00 0.00"),
        ("${grouped(n * 1000.5)} ${abs(1 - n)} ${min(n, 10)} ${max('b', 'C')}", "7,003.5 6 7 C"),
        ("${at} ${at + 25} ${at - 720} ${at - '9:00'}", "11:45 AM 12:10 PM 11:45 PM 165"),
        ("${(at + 20).hour} ${(at + 20).minute} ${(at + 20).period} ${(at - 700).hour24}", "12 05 PM 00"),
        ("${city.name} ${lower(city.land)} ${city.fee} ${city.fee * 2}", "Oslo norway 18.50 37"),
        ("${'late' if at > '9:30 AM' and 5 < n < 10 else 'early'} ${city == city}", "late true"),
        ("${sorted(10, n, 9)} ${sorted('b', 'C', 'a')}", "7\n9\n10 a\nb\nC"),
        ("${escape('a.b')} ${'$'}{n} ${'}'} {n} $5", r"a\.b ${n} } {n} $5"),
    ],
)
def test_expressions(text, filled):
    params = {
        "n": {"between": ["7", "7"]},
        "at": {"between": ["11:45", "11:45 am"]},
        "city": {"one_of": [{"name": "Oslo", "land": "Norway", "fee": "18.50"}]},
    }
    assert make(params, text).instruction == filled


@given(st.integers(0, 10**6), st.integers(0, 999))
def test_decimals_carry_no_float_noise_through_the_stored_values(cents, percent):
    task = make({"bill": {"between": ["0.00", "10000.00"]}}, f"${{bill * {percent} / 100}}")
    assert Decimal(task.bind(json.dumps({"bill": cents / 100})).instruction) == Decimal(cents * percent) / 10000


def test_draws_cover_their_values_and_nothing_else():
    task = make(
        {
            "n": {"between": ["10", "21"], "step": "5"},
            "price": {"between": ["0.1", "0.3"]},
            "at": {"between": ["11:50 AM", "12:10"], "step": "10"},
            "code": {"digits": "1"},
            "city": {"one_of": [{"name": "Oslo", "land": "Norway"}, {"name": "Lima", "land": "Peru"}]},
            "other": {"between": ["10", "20"], "step": "5", "where": "other > n"},
        }
    )
    assert set(draws(task, "n")) == {10, 15}  # nothing is above 20
    assert set(draws(task, "price")) == {0.1, 0.2, 0.3}
    assert set(draws(task, "at")) == {"11:50 AM", "12:00 PM", "12:10 PM"}
    assert set(draws(task, "code")) == set("0123456789")
    assert {tuple(city.values()) for city in draws(task, "city")} == {("Oslo", "Norway"), ("Lima", "Peru")}
    assert set(zip(draws(task, "n"), draws(task, "other"), strict=True)) == {(10, 15), (10, 20), (15, 20)}


def test_a_draw_depends_on_seed_task_and_trial_and_is_the_same_in_every_release():
    code = {"code": {"digits": "12"}}
    task = make(code)
    assert task.draw(7, 1) == '{"code":"893577173025"}'
    assert len({task.draw(7, 1), task.draw(8, 1), task.draw(7, 2), make(code, id="b").draw(7, 1)}) == 4
    assert draws(make({"first": {"digits": "2"}} | code), "code", 5) == draws(task, "code", 5)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("default: 64", "default: 65", (False, False)),
        ("match: exact", "match: exact, note: Hello", (False, False)),
        ("1.18", "1.2", (False, True)),
        ('"${total}"', '"${fixed(total, 2)}"', (False, True)),
        ("[20, 99]", "[20, 999]", (True, True)),
        ("$${bill}", "$${bill + 0}", (True, False)),
    ],
)
def test_which_edits_make_a_new_version_and_which_make_grades_stale(lab, old, new, changed):
    before, after = load(lab, TIP), load(lab, TIP.replace(old, new))
    assert (before.run_hash != after.run_hash, before.check_hash != after.check_hash) == changed


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("${who}", "${whom}", 'a.yaml:7: unknown parameter "whom"; did you mean "who"?'),
        ("${who}", "${who", 'a.yaml:7: a "${" is never closed'),
        ("${who}", "${bill +}", "a.yaml:7: ${bill +} cannot be read"),
        ("${who}", "${who * 2}", 'a.yaml:7: in ${who * 2}, "Bo" is not a number or a time'),
        ("${who}", "${bill ** 99}", 'a.yaml:7: in ${bill ** 99}, "bill ** 99" is not allowed'),
        ("${who}", "${open('x')}", "a.yaml:7: in ${open('x')}, unknown function"),
        ("${who}", "${who.__class__}", 'a.yaml:7: in ${who.__class__}, "Bo" is not a record or a time'),
        ("${who}", "${round()}", 'a.yaml:7: in ${round()}, "round" cannot take 0 arguments'),
        ("${who}", "${each(bill)}", 'a.yaml:7: "each" repeats a step'),
        ("${who}", "${1 / (bill - 50)}", "a.yaml:7: ${1 / (bill - 50)} divides by zero (with bill = 50, "),
        ("name: A", "name: ${who}", 'a.yaml:2: "name" is the same in every draw'),
        ("[20, 99]", "[99, 20]", 'a.yaml:4: "between" takes the lowest value first'),
        ("[20, 99]", "[20]", 'a.yaml:4: "between" takes the lowest and the highest'),
        ("[20, 99]", "[20, 9:30]", 'a.yaml:4: "between" takes two numbers or two times'),
        ("[20, 99]", "[20, 99], step: 0", 'a.yaml:4: "step" must be above 0'),
        ("[20, 99]", "[20, 99], step: 5", 'a.yaml:4: the default "64" is not one of the values'),
        ("[20, 99]", "[20, 99], where: bill < 50", 'a.yaml:4: the default of "bill" does not meet its `where`'),
        ("default: 64", "where: bill > 99", 'a.yaml:4: no draw of "bill" meets its `where`'),
        ("default: 64", "where: total > 9", 'a.yaml:4: "total" is not known yet'),
        ("between", "betwen", 'a.yaml:4: unknown key "betwen"; did you mean "between"?'),
        ("default: 64", "digits: 2", "a.yaml:4: a parameter has exactly one of"),
        ("  bill:", "  my-bill:", 'a.yaml:4: "my-bill" cannot be a name'),
        ("  who:", "  from:", 'a.yaml:5: "from" is a reserved word'),
        ("{one_of: [Ana, Bo, Cy], default: Bo}", "[Ana, Bo]", "a.yaml:5: a list alone could be choices or a range"),
        ("[Ana, Bo, Cy]", "[]", 'a.yaml:5: "one_of" must not be empty'),
        ("[Ana, Bo, Cy]", "[Bo, {name: Cy}]", "a.yaml:5: the choices must all be texts"),
        ("[Ana, Bo, Cy]", "[{name: Bo}]", "a.yaml:7: a record is not text"),
        ("${bill * 1.18}", "${total + 1}", 'a.yaml:6: "total" is not known yet'),
        (
            "match: exact",
            'weight: "${bill - 20}"',
            'a.yaml:9: "weight" must be greater than 0 (found "0") (with bill = 20',
        ),
        ("match: exact", "match: \"${'loose' if who == 'Cy' else 'word'}\"", 'a.yaml:9: unknown match "loose"'),
        ("checks:", "setup:\n  - tap: ${each(bill)}\n  - swipe: ${who}\nchecks:", 'a.yaml:10: unknown "swipe" value'),
    ],
)
def test_a_fault_is_found_at_load_and_names_its_line(lab, old, new, problem):
    with pytest.raises(InputError) as caught:
        load(lab, TIP.replace(old, new))
    assert caught.value.problems[0].rpartition("environments/")[2].startswith(problem)


@pytest.mark.parametrize("growth", ["${p{n} * p{n}}", "x${p{n}}${p{n}}"])
def test_values_cannot_grow_without_end(growth):
    params = {"p0": {"between": ["9", "9"]}} | {f"p{n + 1}": growth.replace("{n}", str(n)) for n in range(60)}
    with pytest.raises(ValueError, match="over the limit"):
        make(params)


@pytest.mark.parametrize("stored", ["[", "[]", '{"bill": null}', '{"bill": "many"}'])
def test_damaged_stored_values_are_refused(lab, stored):
    with pytest.raises(ParamError):
        load(lab, TIP).bind(stored)


def test_texts_about_two_draws_read_alike_once_generalised(lab):
    task = load(lab, TIP)
    other = task.bind('{"bill": 20, "who": "Ana"}')
    assert task.generalise("BO paid 64, not 75.52 or 64.5 or 164") == "${who} paid ${bill}, not ${total} or 64.5 or 164"
    assert (
        other.generalise("Ana paid 20, not 23.6 or 64.5 or 164") == "${who} paid ${bill}, not ${total} or 64.5 or 164"
    )
