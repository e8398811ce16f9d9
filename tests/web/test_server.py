import orjson
import pandas as pd
import pytest
from lxml import html
from starlette.testclient import TestClient

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import Label, StopReason
from phoneshell_pipeline.evidence.judgments import Completion, JudgedItem, Judgment
from phoneshell_pipeline.exchange.results_import import import_file
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.web import server
from testkit.review_nights import DONE, LOST, night, run, tree

SITE = "http://127.0.0.1:3001"
OURS = {"Origin": SITE}
LABEL = {"verdict": "false_negative", "author": "ada"}


@pytest.fixture
def client(lab):
    """It calls the application in this process, without a socket."""
    return TestClient(server.build_app(lab.root), base_url=SITE, follow_redirects=False)


def page_of(client, path):
    response = client.get(path)
    assert response.status_code == 200, response.text
    return html.fromstring(response.text)


def listed(client, query=""):
    links = page_of(client, f"/{query}").xpath("//*[@id='fails']//a[@class='open']/@href")
    return [link.removeprefix("/attempts/").partition("?")[0] for link in links]


def test_the_queue_is_filtered_and_paged(lab, client, monkeypatch):
    assert "Nothing is scored yet" in page_of(client, "/").text_content()
    lab.task()
    lab.task("other")
    near, other, _ = night(lab, "one", run(tree("Model Numbr")), run(LOST, task_id="other", agent="b"), run(DONE))
    (later,) = night(lab, "two", run(LOST, device="rack-2", claimed_success=False))

    assert listed(client) == [near, other, later]
    assert listed(client, "?sweep=two") == listed(client, "?device=rack-2") == [later]
    assert listed(client, "?agent=b") == listed(client, "?task=OTH") == [other]
    assert listed(client, "?clue=near_match") == [near]
    assert len(page_of(client, "/?sweep=one").xpath("//*[@class='plot']//circle")) == 3
    monkeypatch.setattr(server, "PAGE_GROUPS", 2)
    assert listed(client, "?page=2") == [later]


def test_a_label_leads_to_the_next_cause_and_brings_the_table_up_to_date(lab, client):
    first, repeat, other = night(lab, "one", run(tree("Model Numbr")), run(tree("Model Numbr")), run(LOST))
    response = client.post(f"/attempts/{first}?sweep=one", data=LABEL | {"repeats": "on"}, headers=OURS)
    assert response.headers["location"] == f"/attempts/{other}?sweep=one&saved={first}"
    assert {label.attempt_id for label in lab.store.read(Label)} == {first, repeat}
    assert pd.read_parquet(lab.root / "var/store/review_queue")["attempt_id"].tolist() == listed(client) == [other]


def test_a_refused_label_keeps_what_was_typed(lab, client):
    (attempt,) = night(lab, "one", run(LOST))
    response = client.post(f"/attempts/{attempt}", data=LABEL | {"author": " ", "reason": "très près"}, headers=OURS)
    assert response.status_code == 400
    assert "needs an author" in response.text and 'value="très près"' in response.text


def test_another_site_can_neither_post_a_label_nor_read_a_page(lab, client):
    (attempt,) = night(lab, "one", run(LOST))
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://other.test"}, {"Origin": "http://127.0.0.1:3000"}):
        assert client.post(f"/attempts/{attempt}", data=LABEL, headers=headers).status_code == 403
    renamed = {"Host": "other.test", "Origin": "http://other.test"}
    assert client.post(f"/attempts/{attempt}", data=LABEL, headers=renamed).status_code == 400
    assert client.get("/", headers=renamed).status_code == 400
    assert lab.store.read(Label) == []
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy


def test_screen_text_and_model_output_stay_text(lab, client):
    markup = '"><marquee>Model Numbr</marquee>'
    lab.task(instruction=markup)
    (attempt,) = night(lab, "one", run(tree(markup), answer=markup, agent=markup))
    items = orjson.dumps([JudgedItem(rubric="completion", text=markup, mark=True, evidence=markup, frames=(1,))])
    judged = {"judged_at": now(), "mode": "evidence", "model": markup, "completion": Completion.SUCCESS}
    lab.store.write(Judgment, "one", [Judgment(sweep="one", attempt_id=attempt, items=items.decode(), **judged)])
    pages = [page_of(client, "/"), page_of(client, f"/?task={markup}")]
    client.post(f"/attempts/{attempt}", data=LABEL | {"author": markup, "reason": markup}, headers=OURS)
    pages += [page_of(client, "/"), shown := page_of(client, f"/attempts/{attempt}")]

    assert not any(page.xpath("//marquee") for page in pages)
    for part in ("claim", "judgment", "labels"):
        assert markup in shown.get_element_by_id(part).text_content()


def test_what_is_not_there_gets_a_page_that_says_so(lab, client):
    assert "no sweep yet" in client.get("/report").text
    night(lab, "one", run(LOST))
    paths = {"/attempts/one.0009.1": 404, "/screenshots/..%2Fformat.json": 404, "/?sweep=two": 400, "/?order=up": 400}
    assert {path: client.get(path).status_code for path in paths} == paths


def test_an_error_and_an_imported_row_have_pages_too(lab, client):
    (error,) = night(lab, "one", run(LOST, stop_reason=StopReason.FAULT, fault="screen_locked", detail="it locked"))
    shown = page_of(client, f"/attempts/{error}")
    assert "it locked" in shown.text_content() and not shown.forms

    import_file(lab.store, lab.write("theirs.csv", "task_id,model,passed\nshop,gpt,false\n"), "theirs")
    regrade(lab.project.grading)
    shown = page_of(client, f"/attempts/{listed(client)[0]}")
    assert "imported without its evidence" in shown.text_content() and shown.forms
