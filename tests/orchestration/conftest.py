import pytest

from phoneshell_pipeline.orchestration.instance import open_instance
from testkit.webhook import serving_webhook


@pytest.fixture
def instance(lab):
    lab.task()
    with open_instance(lab.project) as opened:
        yield opened


@pytest.fixture
def webhook(lab, monkeypatch):
    with serving_webhook() as serving:
        monkeypatch.setenv("HOOK", serving.url)
        lab.configure(webhook_env="HOOK")
        yield serving
