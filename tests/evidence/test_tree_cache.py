import pytest

from phoneshell_pipeline.evidence import CheckResult
from phoneshell_pipeline.evidence.tree_cache import OutlinedScreen, outline
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.screen import Match, Screen
from testkit.captured_nights import folder, night, outcomes, tree
from testkit.history import make_tree


def assert_alike(source, max_depth=50):
    parsed = Screen(source, max_depth)
    row = outline(parsed, "night", "hash")

    def outlined(read_source=lambda: pytest.fail("the tree was read")):
        return OutlinedScreen(row.facts, row.texts, row.elements, read_source)

    texts = {e.text for e in parsed.elements[:: len(parsed.elements) // 12 + 1]}
    for text in ("", " ", "e", "absent", "one two", *texts, *(text.upper()[1:] for text in texts)):
        for how in (Match.CONTAINS, Match.WORD, Match.EXACT):
            assert outlined().find(text, how) == parsed.find(text, how)
    assert outlined().find(r"\w$", Match.REGEX) == parsed.find(r"\w$", Match.REGEX)
    assert outlined().reading_order == parsed.reading_order
    whole = outlined(lambda: source)
    for name in (*vars(Screen("")), "gap", "content", "shown", "title", "scroller"):
        assert getattr(whole, name) == getattr(parsed, name), name


@pytest.mark.parametrize(
    "source",
    [
        tree("one\ntwo", "tab\there", "Straße\u2028５", "it’s", ""),
        tree(),
        tree("x", kind="Any"),
        "{",
        make_tree(1, True, 3000),
    ],
    ids=["odd texts", "no text", "failed capture", "not a tree", "a list"],
)
def test_an_outline_answers_as_the_tree_does(source):
    assert_alike(source)
    assert_alike(source, max_depth=1)


def test_outlines_of_real_trees_answer_as_they_do(corpus):
    paths = [path for path in (corpus / "trees").iterdir() if path.suffix in (".xml", ".json")]
    assert paths
    for path in paths:
        assert_alike(path.read_text(encoding="utf-8"))


def test_a_regrade_of_text_checks_parses_no_tree_and_finds_what_parsing_finds(lab, monkeypatch):
    lab.task()
    night(lab)
    lab.task(checks=[{"element_exists": "serial"}])
    with monkeypatch.context() as patch:
        patch.setattr(Screen, "__init__", lambda *_: pytest.fail("a tree was parsed"))
        assert len(regrade(lab.project.grading).flips) == 2
    quick = [(row.holds, row.found, row.element, row.rect) for row in lab.store.read(CheckResult)]
    regrade(lab.project.grading, force=True)
    assert quick == [(row.holds, row.found, row.element, row.rect) for row in lab.store.read(CheckResult)]


@pytest.mark.parametrize("mishap", ["damaged", "deleted", "new code"])
def test_outlines_that_cannot_be_used_are_made_again(lab, mishap):
    lab.task()
    night(lab)
    (path,) = (folder(lab) / "outlines" / "night").iterdir()
    content = path.read_bytes()
    if mishap == "new code":
        path.rename(path.with_stem("of-older-code"))
    else:
        path.write_bytes(content[:-20]) if mishap == "damaged" else path.unlink()
    lab.task(checks=[{"element_exists": "serial"}])
    regrade(lab.project.grading)
    assert list(outcomes(lab).values()) == ["fail", "pass"]
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == {path: content}
