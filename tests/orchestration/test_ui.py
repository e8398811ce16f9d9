"""`ui` as a user meets it: the real servers and daemon, in a real browser."""

import json
import re
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from phoneshell_pipeline.evidence import Grade, Label
from phoneshell_pipeline.evidence.journal import Journal
from testkit.browser import open_page, reviewed_score
from testkit.lab import free_port, wait_until


def graphql(url, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    return json.load(urlopen(Request(f"{url}/graphql", body, {"Content-Type": "application/json"})))["data"]


@pytest.mark.slow
def test_a_morning_in_the_ui(lab):
    phone = lab.phone()
    lab.task(checks=[{"element_exists": "Model No."}])
    lab.configure(agents={"slow": {"provider": "scripted", "think_seconds": 0.5}})
    lab.cli("sweep", "night", "--agent", "reference", "--agent", "idle")
    port, review_port = free_port(), free_port()
    url, review_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{review_port}"
    ui = lab.start("ui", "--port", port, "--review-port", review_port)
    wait_until(lambda: url in lab.log.read_text(), 240)

    def runs(job):
        found = "... on Runs { results { id status } }"
        query = "query($job: String) { runsOrError(filter: {pipelineName: $job}) {" + found + "} }"
        return graphql(url, query, job=job)["runsOrError"]["results"]

    with open_page(1700, 800) as page:
        page.context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(f"{url}/asset-groups")
        for asset in (
            "task_catalog",
            "device_pool",
            "attempts",
            "state_snapshots",
            "grades",
            "evidence_store",
            "leaderboard",
        ):
            expect(page.get_by_text(asset, exact=True).first).to_be_visible()
        page.goto(f"{url}/runs")
        expect(page.get_by_text("night").first).to_be_visible()
        page.goto(f"{url}/assets/grades")
        expect(page.get_by_role("link", name="/report?sweep=night").first).to_be_visible()

        # From the asset to the queue, to a label, to the reviewed score.
        page.goto(f"{url}/assets/review_queue")
        review = page.context.new_page()
        review.goto(page.get_by_role("link", name="Open the review page").get_attribute("href"))
        review.locator('a[href*="night.0000.1"]').last.click()
        expect(review.locator("#viewer")).to_be_visible()
        assert reviewed_score(page, review_url).startswith("0")
        review.keyboard.press("2")
        review.keyboard.type("the label is spelt out")
        review.keyboard.press("Enter")
        wait_until(lambda: lab.store.read(Label))
        assert reviewed_score(page, review_url).startswith("100")

    # The sensor sees a mended check, and one run grades it again.
    phone.calls.clear()
    lab.task()
    wait_until(lambda: {run["status"] for run in runs("regrade")} == {"SUCCESS"}, 240)
    assert [grade.outcome for grade in lab.store.read(Grade)] == ["pass", "fail"] and not phone.calls

    # Terminate reaches a sweep that the command line started, and the phone is given back.
    sweep = lab.start("sweep", "stopped", "--agent", "slow", "--trials", 100)
    wait_until(lambda: Journal(lab.store, "stopped").attempt_ids())
    graphql(url, "mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=runs("sweep")[0]["id"])
    assert (sweep.wait(120), phone.data.settings.auto_lock_seconds) == (1, 30)

    ui.terminate()
    assert ui.wait(120) == 0
    wait_until(lambda: not lab.processes())
