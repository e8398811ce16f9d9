"""A pipeline.yaml that does not load must not silence the alarm."""

import pytest
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.alerts import report_full_disk, report_refused_config
from phoneshell_pipeline.orchestration.last_good import or_last_good
from phoneshell_pipeline.project import Project


def test_the_last_good_copy_needs_no_other_file_and_keeps_no_comment(lab):
    prompt = lab.write("prompt.txt", "Be brief: 007\n  no\n")
    lab.write(
        "pipeline.yaml",
        "# old key: sk-0123456789\n"
        "agents: {m: {provider: openai, model: '1.10', prompt_file: prompt.txt}}\n"
        "judge: m\nwebhook_env: HOOK\ncluster: {}\n"
        "nightly: {cron: '5 2 * * *', stop_at: 06:30, tasks: ['*'], seed: null, max_silent_seconds: 60}\n",
    )
    good = or_last_good(Project(lab.root)).config
    prompt.unlink()
    kept = or_last_good(Project(lab.root)).config
    assert kept == good and kept.nightly.overrides == good.nightly.overrides
    assert "sk-0123456789" not in (lab.root / "var/last-good-pipeline.yaml").read_text()


def test_a_service_that_is_refused_again_and_again_posts_once(lab, webhook):
    def start():
        with pytest.raises(InputError, match=r"pipeline\.yaml"):
            CliRunner().invoke(app, ["--project", str(lab.root), "ui"], catch_exceptions=False)

    or_last_good(lab.project)
    lab.write("pipeline.yaml", "webhook_env: [HOOK\n")
    webhook.status = 503
    start()
    webhook.status = 204
    start()
    start()
    assert ["pipeline.yaml:2" in post["text"] for post in webhook.posts] == [True]
    lab.configure(webhook_env="HOOK")
    report_refused_config(Project(lab.root))
    lab.write("pipeline.yaml", "webhook_env: [HOOK\n")
    start()
    assert len(webhook.posts) == 2


def test_a_url_in_place_of_the_variable_is_not_logged(lab):
    lab.configure(webhook_env="http://127.0.0.1:1/T0/secret")
    said = report_full_disk(lab.project)
    assert "name of an environment variable" in said and "secret" not in said
