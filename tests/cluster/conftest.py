from contextlib import ExitStack

import pytest

from testkit.cluster_farm import Farm
from testkit.services import S3, Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def farm(tmp_path, monkeypatch, postgres, redis, s3):
    addresses = {"PHONESHELL_DATABASE_URL": postgres.new_database(), "PHONESHELL_BROKER_URL": redis.url()}
    for name, value in (addresses | s3.environment).items():
        monkeypatch.setenv(name, value)
    with ExitStack() as stack:
        yield Farm(tmp_path, stack, s3)
