"""A sweep on a single host whose store is a bucket."""

import threading
import time
from contextlib import ExitStack

import pytest

from testkit.cluster_farm import Cable


@pytest.mark.cluster
def test_a_single_host_keeps_its_attempt_while_the_bucket_is_away(lab, s3, on_turn, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    lab.phone()
    lab.task()
    with ExitStack() as stack:
        cable = Cable(stack, s3.port)
        lab.configure(store=s3.new_store(cable.port))

        def outage():
            with cable.pulled():
                time.sleep(8)  # longer than the S3 client's own retries

        away = threading.Thread(target=outage)
        on_turn(2, away.start)
        assert [(grade.outcome, grade.tries) for grade in lab.sweep()] == [("pass", 1)]
        away.join()
