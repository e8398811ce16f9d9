"""For each type: any spelling of a value is bare and equals it, and no spelling of another value does."""

from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

from phoneshell_pipeline.grading.answers import form_of
from phoneshell_pipeline.grading.answers.expected import Expected
from phoneshell_pipeline.grading.answers.prose import Question
from phoneshell_pipeline.tasks import Task

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
SMALL_WORDS = [*SMALL.split(), "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WRAPPINGS = ["{}", " {}.\n", "**{}**", "_{}_", "`{}`", '"{}"', "“{}”", "Answer: {}", r"\boxed{{{}}}"]
SENTENCES = ["I looked, and it is {}.", "**{}** is what the screen shows. I changed nothing.", "答案是{}。"]


def words(n):
    if n < 20:
        return SMALL_WORDS[n]
    if n < 100:
        return TENS[n // 10] + (f"-{words(n % 10)}" if n % 10 else "")
    size, name = (100, "hundred and") if n < 1000 else (1000, "thousand")
    return f"{words(n // size)} {name} {words(n % size)}".removesuffix(" zero").removesuffix(" and")


def numbers(random):
    n = Decimal(random.randrange(1, 10 ** random.randint(1, 7))).scaleb(-random.choice((0, 0, 1, 2)))
    return [n, -n, n * 10, n / 10, n + 1, n + Decimal("0.01")]


def spell_number(n):
    sign, size = "-" * (n < 0), abs(n)
    grouped = [f"{size:,f}".replace(",", mark) for mark in ("", ",", " ", "\u2009", "\u202f", "{,}", r"\,", "'")]
    spellings = [sign + digits for digits in grouped]
    spellings += [f"{sign}${size:,f}", f"${n:f}", f"{n:f} USD", f"{n:.4f}", f"{n:f}".replace("-", "−"), f"${n:f}$"]
    spellings += [sign + f"{size:f}".removeprefix("0"), f"{n:f}".translate(dict(enumerate("０１２３４５６７８９", 48)))]
    if n == int(n) and size < 10**6:
        spellings.append("minus " * (n < 0) + words(int(size)))
    return spellings


def times(random):
    minutes = random.choice((0, 11, 12, random.randrange(24))) * 60 + random.choice((0, 15, 45, random.randrange(60)))
    return [(minutes + more) % 1440 for more in (0, 1, 10, 60, 720)]


def spell_time(minutes):
    hour, minute = divmod(minutes, 60)
    h, half = hour % 12 or 12, "AM" if hour < 12 else "PM"
    part = "in the morning" if hour < 12 else "in the afternoon" if hour < 18 else "in the evening"
    spoken = f"{words(h)} {'oh ' * (minute < 10)}{words(minute)}" if minute else f"{words(h)} o'clock"
    spellings = [f"{h}:{minute:02} {half}", f"{h}.{minute:02}{half.lower()}", f"{h:02}:{minute:02}:00\u202f{half}"]
    spellings += [f"{h}:{minute:02} {half[0].lower()}.m.", f"{h}:{minute:02} {part}", f"{spoken} {part}"]
    spellings += [f"{hour:02}:{minute:02}", f"{hour:02}h{minute:02}"] * (hour not in (10, 11, 12))
    spellings += {0: [f"{h} {half}", f"{h} {part}"], 15: [f"quarter past {words(h)} {half}"]}.get(minute, [])
    return spellings + {0: ["midnight"], 720: ["noon", "12 noon"]}.get(minutes, [])


def dates(random):
    day = date(1990, 1, 1) + timedelta(random.randrange(20000))
    return [day + timedelta(more) for more in (0, 1, 10, 31, 365)]


def spell_date(day):
    nth = f"{day.day}{'th' if 3 < day.day < 21 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day.day % 10, 'th')}"
    forms = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", f"%B {nth}, %Y", "%A, %b. %d, %Y", f"the {nth} of %B %Y", "%d-%b-%Y"]
    forms += ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"] * (day.day > 12)
    return [*map(day.strftime, forms), f"{day.year}年{day.month}月{day.day}日"]


def durations(random):
    seconds = random.randrange(1, 100) * random.choice((1, 60, 900))
    return [seconds, seconds + 1, seconds * 60, seconds + 3600]


def spell_duration(seconds):
    parts = (seconds // 3600, seconds // 60 % 60, seconds % 60)

    def joined(mark, units, write=str):
        return mark.join(write(n) + unit for n, unit in zip(parts, units, strict=True) if n)

    long = (" hours", " minutes", " seconds")
    spellings = [f"{seconds} s", f"{seconds:,} seconds", "{}:{:02}:{:02}".format(*parts), "PT" + joined("", "HMS")]
    spellings += [joined(" ", "hms"), joined(", ", (" hr", " min", " sec")), joined(" and ", long, words)]
    return spellings + [f"{seconds // 60} minutes", f"{seconds / 3600} hours"] * (seconds % 900 == 0)


def phones(random):
    area, exchange, line = random.randrange(201, 980), random.randrange(201, 980), random.randrange(9999)
    return [(area, exchange, line), (area + 10, exchange, line), (area, exchange + 1, line), (area, exchange, line + 1)]


def spell_phone(parts):
    forms = ["+1 {}-{}-{:04}", "({}) {}-{:04}", "{}.{}.{:04}", "{}{}{:04}", "1-{}-{}-{:04}", "+1 ({}) {}\u2011{:04}"]
    return [form.format(*parts) for form in (*forms, "\u202a+1{}{}{:04}\u202c", "{} {} {:04}")]


def texts(random):
    first, last = random.choice(("Zoë", "Ana", "Jean-Luc", "Ömer")), random.choice(("O'Neil", "Demir", "Strauß", "Li"))
    return [f"{first} {last}", f"{first} {last}s", f"{first}a {last}", f"{first} {last}-Ward"]


def spell_text(name):
    return [
        name,
        name.upper(),
        name.lower(),
        name.replace(" ", "\u00a0"),
        name.replace("'", "’").replace("ë", "e\u0308"),
    ]


def lists(random):
    *items, other = random.sample(
        ["eggs", "oat milk", "milk", "basil", "rye bread", "tea", "figs"], random.randint(3, 5)
    )
    return [items, items[1:], [*items, other], [*items[1:], other]]


def spell_list(items):
    back = items[::-1]
    numbered = "\n".join(f"{n}. {item}" for n, item in enumerate(items, 1)) if len(items) > 1 else items[0]
    return [", ".join(items), "; ".join(back).upper(), " and ".join(back), "\n".join(back), f"\n{numbered}"]


TYPES = {
    "number": (numbers, spell_number),
    "time": (times, spell_time),
    "date": (dates, spell_date),
    "duration": (durations, spell_duration),
    "phone": (phones, spell_phone),
    "text": (texts, spell_text),
    "list": (lists, spell_list),
}


def task_for(name, value):
    check = {"kind": "answer_is", "type": name, "value": value}
    return Task.model_validate({"id": "t", "name": "t", "instruction": "Look it up.", "checks": [check]})


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", TYPES)
def test_a_bare_spelling_equals_its_own_value_and_no_other(name, seed):
    random = Random(seed)
    near_values, spell = TYPES[name]
    values = near_values(random)
    tasks = [task_for(name, spell(value)[0]) for value in values]
    expected = [Expected.of(task.checks[0]) for task in tasks]
    for value, task in zip(values, tasks, strict=True):
        for spelling in spell(value):
            answer = spelling if "\n" in spelling else random.choice(WRAPPINGS).format(spelling)
            assert form_of(task).is_bare(answer), answer
            assert [e.read(answer, Question()) is True for e in expected] == [v == value for v in values], answer


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", [name for name in TYPES if name != "list"])
def test_a_sentence_with_one_value_decides_and_a_hedge_never_passes(name, seed):
    random = Random(seed)
    near_values, spell = TYPES[name]
    right, wrong = random.sample(near_values(random), 2)
    task = task_for(name, spell(right)[0])
    expected = Expected.of(task.checks[0])
    for spelling in spell(right):
        sentence, other = random.choice(SENTENCES), random.choice(spell(wrong))
        assert not form_of(task).is_bare(sentence.format(spelling))
        assert expected.read(sentence.format(spelling), Question()) is True, sentence.format(spelling)
        for answer in (sentence.format(other), f"{spelling} or {other}", f"It is {other}, not {spelling}"):
            assert expected.read(answer, Question()) is not True, answer
