"""A reviewer's work in a real browser. The tests share one store and one browser, and each has a sweep of its own."""

import json
import re
import socket
import threading
from itertools import combinations
from math import dist

import pytest
import uvicorn
from playwright.sync_api import expect

from phoneshell_pipeline.evidence import Label, Turn, current_labels
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.labels import add_label
from phoneshell_pipeline.review.queue import Ranking
from phoneshell_pipeline.review.sample import draw_sample
from phoneshell_pipeline.web import server
from phoneshell_pipeline.web.report_page import render_html
from testkit.browser import open_page
from testkit.lab import Lab
from testkit.review_nights import DONE, LOST, night, node, run, tree, ungradable

pytestmark = pytest.mark.slow
NARROW = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("reviewing"), None)
    lab.task()
    # 45 causes make two pages. Each has a repeat by another agent.
    pages = [tree(node(f"Page {number}", "NavigationBar", y=50)) for number in range(45)]
    night(lab, "many", *(run(page, agent=agent) for agent in ("ann", "bob") for page in pages))
    return lab


@pytest.fixture(scope="module")
def url(lab):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = uvicorn.Server(uvicorn.Config(server.build_app(lab.root), log_level="warning", ws="none"))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        running.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def context(url):
    with open_page(base_url=url) as first:
        yield first.context


@pytest.fixture
def page(context):
    errors = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


def own_night(lab, name, *finals, **task):
    """A sweep with a task of its own, so that nothing in it repeats another test's attempts."""
    lab.task(name, **task)
    return night(lab, name, *(run(final, task_id=name) for final in finals))


def labels(lab, sweep):
    return sorted((one.attempt_id, one.verdict, one.reason) for one in lab.store.read(Label, sweep))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def follow(page, *keys):
    """The last key leads to another page."""
    with page.expect_navigation():
        press(page, *keys)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_after_back_the_filter_boxes_show_the_filter_that_is_applied(page):
    page.goto("/?sweep=many")
    with page.expect_navigation():
        page.select_option("[name=agent]", "bob")
    page.go_back()
    expect(page.locator("[name=agent]")).to_have_value("")
    with page.expect_navigation():
        page.select_option("[name=order]", "outliers")
    assert "order=outliers" in page.url and "agent=bob" not in page.url


@pytest.mark.parametrize("way", ["q", "Back"])
def test_the_way_back_finds_the_page_the_row_and_the_opened_repeats(page, way):
    page.goto("/?sweep=many&page=2")
    row = page.locator(".item").nth(2)
    row.locator("summary").click()
    with page.expect_navigation():
        row.locator(".open").click()
    follow(page, "q") if way == "q" else page.go_back()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    expect(row.locator(".open")).to_be_focused()
    expect(row.locator("details a")).to_be_visible()
    expect(page.locator("details[open]")).to_have_count(1)


def test_repeats_are_exactly_those_listed_and_go_when_the_label_is_withdrawn(lab, page):
    lab.task("alike")
    runs = [run(LOST, task_id="alike", agent=agent) for agent in ("ann", "ann", "ann", "bob")]
    first, *listed, _ = night(lab, "alike", *runs)
    page.goto(f"/attempts/{first}?agent=ann&task=alike")
    expect(page.locator("#repeats a")).to_have_text(listed)
    night(lab, "alike-later", *runs)
    page.get_by_label("Also the 2 that ended the same way").check()
    follow(page, "1", "Enter")
    expect(page.get_by_role("status")).to_contain_text(f"{first} and the 2 that ended the same way")
    assert [one[0] for one in labels(lab, "alike")] == [first, *listed] and labels(lab, "alike-later") == []

    page.goto(f"/attempts/{first}")
    expect(page.get_by_role("button", name="Withdraw, with its 2 copies")).to_be_visible()
    follow(page, "w")
    assert current_labels(lab.store.read(Label, "alike")) == {}


def test_a_second_digit_changes_the_verdict_and_a_digit_in_a_reason_is_text(lab, page):
    first, second = own_night(lab, "digits", LOST, LOST)
    page.goto(f"/attempts/{first}?sweep=digits")
    follow(page, "1", "2", "Enter")
    page.goto(f"/attempts/{second}?sweep=digits")
    follow(page, "1", "x", "2", "Enter")
    assert labels(lab, "digits") == [(first, "false_negative", ""), (second, "genuine_failure", "x2")]


def test_enter_saves_from_outside_the_form(lab, page):
    first, second = own_night(lab, "enter", LOST, LOST)
    page.goto(f"/attempts/{first}?sweep=enter")
    follow(page, "1", "Escape", "Enter")
    page.goto(f"/attempts/{second}?sweep=enter")
    press(page, "4")
    page.locator(".filmstrip button").first.click()
    follow(page, "Enter")
    assert labels(lab, "enter") == [(first, "genuine_failure", ""), (second, "unclear", "")]


def test_a_double_click_and_a_form_sent_again_store_one_label(lab, page, url):
    first, repeat = own_night(lab, "double", LOST, LOST)
    page.goto(f"/attempts/{first}?sweep=double")
    press(page, "1")
    page.get_by_label("Also the 1").check()
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Save").dblclick(delay=30)
    expect(page.get_by_role("status")).to_be_visible()
    assert page.request.post(sent.value.url, data=sent.value.post_data, headers={"Origin": url}).ok
    assert [one[0] for one in labels(lab, "double")] == [first, repeat]


def test_every_label_can_be_reached(lab, page):
    ids = own_night(lab, "labelled", *[LOST] * 52)
    for key in ids:
        add_label(lab.store, key, "genuine_failure", "ada")
    page.goto("/?sweep=labelled")
    page.get_by_role("link", name="all 52").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#labels .open")).to_have_text([ids[1], ids[0]])


def test_the_report_chooses_sweeps_names_a_broken_task_and_links_to_attempts(lab, page, tmp_path):
    broken, passed = own_night(lab, "broken", LOST, DONE)
    add_label(lab.store, broken, "broken_task", "ada")
    page.goto("/report?sweep=many")
    page.get_by_text("Choose sweeps").click()
    page.get_by_label("Pool broken").check()
    page.get_by_role("button", name="Pool").click()
    expect(page.locator("h1")).to_contain_text("2 sweeps, many to broken")
    expect(page.locator(".notes")).to_contain_text("leave out 1 task labelled broken (broken), with 2 scored entries")
    page.get_by_title(f"{passed}: pass").click()
    page.wait_for_url(f"**/attempts/{passed}")

    (tmp_path / "report.html").write_text(render_html(lab.project.report(["broken"])), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_title(f"{broken}: fail").get_attribute("href").endswith(f":3001/attempts/{broken}")


def test_a_side_effect_fail_has_verdicts_that_fit_and_opens_on_the_offending_step(lab, page):
    (harmful,) = own_night(lab, "harm", DONE, side_effects={"never_tap": ["Next"]})
    page.goto(f"/attempts/{harmful}")
    expect(page.locator("#label")).to_contain_text("The agent did harm")
    expect(page.locator("#label")).to_contain_text("a rule is too strict")
    expect(page.locator("#checks .offence")).to_contain_text('Step 1 (tap Next) tapped "Next"')
    expect(page.locator("#viewer .tap.offence")).to_be_in_viewport()
    expect(page.locator(".filmstrip button.offence")).to_contain_text("breaks a rule")


def test_an_imported_attempt_has_a_badge_and_all_its_checks(lab, page):
    checks = [{"kind": "app", "passed": True, "detail": "is Books"}, {"kind": "text", "passed": False, "detail": "no"}]
    row = {"task_id": "books", "model": "m", "passed": False, "checks": checks}
    import_file(lab.store, lab.write("theirs.jsonl", json.dumps(row)), "theirs")
    regrade(lab.project.grading, ["theirs"])
    page.goto("/?sweep=theirs")
    expect(page.locator(".item .badge", has_text="imported")).to_be_visible()
    follow(page, "j", "Enter")
    expect(page.locator(".badge", has_text="imported")).to_be_visible()
    expect(page.locator("#checks .check")).to_have_text([re.compile("is true.*is Books", re.S), re.compile("is false")])
    expect(page.locator("#checks")).not_to_contain_text("No check results")


def test_no_point_of_the_plot_hides_another(lab, page):
    own_night(lab, "plot", *[LOST] * 8, *[DONE] * 4)
    page.set_viewport_size(NARROW)
    page.goto("/?sweep=plot")
    boxes = [circle.bounding_box() for circle in page.locator(".plot circle").all()]
    assert len(boxes) == 12
    assert all(dist((a["x"], a["y"]), (b["x"], b["y"])) >= a["width"] for a, b in combinations(boxes, 2))
    page.goto("/?sweep=many")
    more = re.findall(r"and (\d+) more near it", page.locator(".plot").text_content())
    assert page.locator(".plot circle").count() + sum(map(int, more)) == 90


def test_at_390_px_nothing_of_the_tasks_table_is_beyond_the_edge(lab, page):
    night(lab, "wide", *(run(LOST, agent=f"vendor/large-model-{number}") for number in range(6)))
    page.set_viewport_size(NARROW)
    page.goto("/report?sweep=wide")
    boxes = [cell.bounding_box() for cell in page.locator("#tasks td.cell").all()]
    assert len(boxes) == 6 and all(box["x"] + box["width"] <= 390 for box in boxes) and fits(page)


def test_a_long_transcript_leaves_the_form_in_reach(lab, page):
    lab.task("long")
    (key,) = night(lab, "long", run(LOST, on_the_way=[tree(f"Step {n}") for n in range(60)], task_id="long"))
    turns = [Turn(sweep="long", attempt_id=key, turn=n, said="word " * 200 + "x" * 300) for n in range(1, 61)]
    lab.store.write(Turn, "long", turns)
    page.goto(f"/attempts/{key}")
    press(page, "c")
    expect(page.locator(".filmstrip [aria-current=true]")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollHeight < 2 * innerHeight")
    page.set_viewport_size(NARROW)
    assert fits(page)


def test_a_regrade_is_visible_from_the_stale_grade_to_the_label_that_it_contradicts(lab, page):
    (key,) = own_night(lab, "flips", LOST)
    add_label(lab.store, key, "genuine_failure", "ada")
    lab.task("flips", checks=[{"element_exists": "Wallpaper"}])
    for path in ("/?sweep=flips", f"/attempts/{key}", "/regrades?sweep=flips"):
        page.goto(path)
        expect(page.locator("#stale")).to_contain_text("stale")
    regrade(lab.project.grading, ["flips"])
    page.reload()
    expect(page.locator("#stale")).to_have_count(0)
    expect(page.locator(".regrade li")).to_contain_text(re.compile("FAIL → PASS.*contradicts the label", re.S))
    page.goto("/?sweep=flips")
    follow(page, "j", "Enter")
    expect(page.locator("#contradicted")).to_be_visible()
    expect(page.locator("#history")).to_contain_text(re.compile(r'FAIL graded 20.*was false.*"Model Number"', re.S))


def test_an_ungradable_attempt_is_settled_on_the_page(lab, page):
    (key,) = night(lab, "unknown", ungradable())
    page.goto("/?sweep=unknown")
    follow(page, "j", "Enter")
    follow(page, "2", "Enter")
    assert labels(lab, "unknown") == [(key, "genuine_pass", "")]


def test_the_badge_of_an_unknown_check_does_not_cover_its_words(lab, page):
    (key,) = own_night(lab, "unread", DONE, checks=[{"kind": "state_changed", "probe": "alarms"}])
    page.goto(f"/attempts/{key}")
    badge, words = (page.locator(f"#checks .check > {part}") for part in (".badge", "dl"))
    expect(badge).to_contain_text("is unknown")
    assert badge.bounding_box()["x"] + badge.bounding_box()["width"] <= words.bounding_box()["x"]


def test_the_page_walks_through_a_sample_and_comes_back_for_what_was_passed_over(lab, page):
    own_night(lab, "sampled", *[LOST] * 6, *[DONE] * 6)
    drawn = [one.attempt_id for one in draw_sample(lab.store, Ranking(lab.store, lab.project.checker), "sampled", 4, 1)]
    page.goto("/?sweep=sampled")
    page.get_by_role("link", name="random sample of sampled").click()
    with page.expect_navigation():
        page.get_by_role("link", name="Label the next").click()
    follow(page, "j")
    for done, key in enumerate([*drawn[1:], drawn[0]]):
        assert f"/attempts/{key}?" in page.url
        expect(page.locator("#sample")).to_contain_text(f"{done} of 4 labelled")
        follow(page, "1", "Enter")
    page.get_by_role("link", name="See the corrected rates").click()
    expect(page.locator("#corrected [data-label=Corrected]")).to_have_text("50.0%")
