"""The probe of Safari's tabs, and the page that it starts from."""

from pathlib import Path

from phoneshell_pipeline.device.steps import target_of
from phoneshell_pipeline.probes import diff, load_probes, read_page
from phoneshell_pipeline.screen import Screen
from testkit.captures import captured
from testkit.trees import node, text, tree

TABS = load_probes(Path("nowhere"))["safari_tabs"]
WHOLE = (0, 0, 400, 800)


def test_of_nested_web_views_the_one_with_the_scroll_bar_scrolls():
    bar = node("Other", "Vertical scroll bar, 3 pages", at=(370, 60, 30, 700), value="40%")
    middle = node("WebView", "middle", node("WebView", "inner", text("Hello"), at=WHOLE), bar, at=WHOLE)
    screen = Screen(tree(node("ScrollView", None, node("WebView", "outer", middle, at=WHOLE), at=WHOLE)))
    assert (screen.scroller.label, screen.scrolled_share) == ("middle", 0.4)


def test_a_real_page_has_a_scroll_position_and_a_way_to_the_tabs(corpus):
    screen = captured(corpus, "safari-form-ios26.5.wda.json")
    assert screen.scrolled_share == 0
    assert [element.label for element in target_of(TABS.reach[0]).best(screen, screen.shown)[1]] == ["More"]
    assert "not reached" in read_page(TABS, TABS, [screen]).problem


def test_loading_a_page_is_no_change_but_opening_or_closing_a_tab_is():
    def changes(before, after):
        tabs = ([{"kind": "tab", "title": title} for title in titles] for titles in (before, after))
        return [(change.kind, change.row["title"]) for change in diff(TABS, *tabs)]

    assert changes("AB", "AC") == []
    assert changes("AB", "ACD") == [("added", "D")]
    assert changes("AB", "B") == [("removed", "A")]
