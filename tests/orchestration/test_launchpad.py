"""Launching, watching, terminating and resuming a sweep in a real browser."""

import re
import time

import dagster as dg
import pytest
from playwright.sync_api import expect

from phoneshell_pipeline.evidence import Grade
from testkit.browser import open_page
from testkit.lab import wait_until
from testkit.service import UiService

CHOSEN = "ops: {capture: {config: {agents: [slow], tasks: [about], trials: 12, seed: 7}}}"


@pytest.mark.slow
def test_a_chosen_sweep_shows_its_progress_and_resumes_from_the_lineage_page_and_from_its_run(lab, instance):
    phone = lab.phone()
    lab.task("other")
    lab.configure(agents={"slow": {"provider": "scripted", "think_seconds": 1}})
    ui = UiService(lab)

    def runs():
        time.sleep(0.3)
        return [run for run in instance.get_runs() if run.job_name in ("sweep", "__ASSET_JOB")]

    def watch(number):
        """Open the nth run's page, and return the first count that it shows."""
        wait_until(lambda: len(runs()) == number)
        page.goto(f"{ui.url}/runs/{runs()[0].run_id}")
        line = page.get_by_text(re.compile(r"\d+ of 12\. phone-1: about with slow: done")).first
        expect(line).to_be_visible()
        return int(line.inner_text().split()[0])

    def terminate():
        page.get_by_role("button", name="Terminate").click()
        page.get_by_role("button", name="Terminate 1 run").click()
        wait_until(lambda: runs()[0].is_finished)
        assert runs()[0].status is dg.DagsterRunStatus.CANCELED and phone.data.settings.auto_lock_seconds == 30
        assert not instance.get_materialized_partitions(dg.AssetKey("attempts"))

    with open_page(1700, 1000) as page:
        page.context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(f"{ui.url}/locations/phoneshell/jobs/sweep")
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        page.get_by_role("button", name="Add new partition").click()
        page.get_by_placeholder("name").fill("chosen")
        page.get_by_role("button", name="Save").click()
        editor = page.locator(".CodeMirror", has_text="trials: null")
        editor.click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(CHOSEN)
        expect(page.get_by_text("No errors")).to_be_visible()
        page.locator("button", has_text=re.compile("^Materialize$")).click()
        first = watch(1)
        attempt = page.context.new_page()
        attempt.goto(page.locator('a[href*="/attempts/chosen."]').first.get_attribute("href"))
        expect(attempt.locator("#viewer")).to_be_visible()
        attempt.close()
        terminate()

        page.goto(f"{ui.url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        missing, launch = (page.get_by_role("button", name=name) for name in ("Failed and missing", "Launch 1 run"))
        wait_until(lambda: missing.click() or launch.is_visible())  # it selects nothing until the statuses have loaded
        launch.click()
        second = watch(2)
        terminate()

        page.reload()
        page.get_by_role("button", name="Re-execute all").click()
        assert first < second < watch(3)
        wait_until(lambda: runs()[0].is_finished)

    assert runs()[0].is_success and instance.get_materialized_partitions(dg.AssetKey("grades")) == {"chosen"}
    assert [(grade.task_id, grade.agent, grade.outcome) for grade in lab.store.read(Grade)] == [
        ("about", "slow", "pass")
    ] * 12
    assert runs()[-1].run_config["ops"]["capture"]["config"]["seed"] == 7
    ui.process.terminate()
    assert ui.process.wait(120) == 0
