"""The `cluster` block of `pipeline.yaml`, and the addresses that it leaves to the environment."""

import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import pydantic
import yaml

from phoneshell_pipeline.base.text import read_env
from phoneshell_pipeline.base.yaml import Model, Seconds
from phoneshell_pipeline.errors import InputError

HOST_VARIABLE = "PHONESHELL_HOST"
_SQLALCHEMY_SCHEME = "postgresql+psycopg2"


class ClusterSettings(Model):
    """With this block, a sweep runs on all the hosts that the device files name."""

    database_env: str = "PHONESHELL_DATABASE_URL"
    """The environment variable that contains PostgreSQL's URL."""
    broker_env: str = "PHONESHELL_BROKER_URL"
    """The environment variable that contains Redis's URL."""
    expiry_seconds: Annotated[float, pydantic.Field(ge=1, le=3600)] = 60
    """How long a silent host keeps its claims."""
    wait_seconds: Seconds = 120
    """How long a run waits for a missing worker. The worker can still join later, while another host is working."""
    outage_seconds: Seconds = 600
    """How long a running sweep waits for the database or the bucket."""
    stall_seconds: Seconds = 3600
    """How long a phone may spend on one activity, such as an attempt, before its worker counts as stuck."""

    @pydantic.field_validator("database_env", "broker_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError("give the name of an environment variable here, and put the URL in that variable")
        return name

    @property
    def database_url(self) -> str:
        """The URL in the form that libpq reads."""
        schemes = (_SQLALCHEMY_SCHEME, "postgresql", "postgres")
        return "postgresql://" + _url(self.database_env, schemes, "USER:PASSWORD@HOST/DATABASE").partition("://")[2]

    @property
    def broker_url(self) -> str:
        url = _url(self.broker_env, ("redis", "rediss"), ":PASSWORD@HOST:6379/0")
        if url.startswith("rediss:") and "ssl_cert_reqs=" not in url:  # Celery has no default
            url += ("&" if "?" in url else "?") + "ssl_cert_reqs=required"
        return url

    def prepare_dagster(self, home: Path) -> None:
        """Refuse an instance that workers cannot share, or whose settings would carry a password to them."""
        require_extra()
        path, storage = home / "dagster.yaml", None
        with suppress(OSError, yaml.YAMLError, KeyError, TypeError):
            storage = yaml.safe_load(path.read_bytes())["storage"]["postgres"]["postgres_url"]
        if storage != {"env": self.database_env}:
            raise InputError(
                f"{path}: a cluster keeps Dagster's runs in PostgreSQL; replace the `storage` block with\n"
                f"storage: {{postgres: {{postgres_url: {{env: {self.database_env}}}}}}}"
            )
        # SQLAlchemy's default driver is not the one that Dagster installs, and Dagster reads `.env` itself.
        written = read_env(home).get(self.database_env)
        if written and not written.strip().startswith(f"{_SQLALCHEMY_SCHEME}://"):
            raise InputError(f"{home / '.env'}: begin {self.database_env} with {_SQLALCHEMY_SCHEME}://")
        os.environ[self.database_env] = self.database_url.replace("postgresql", _SQLALCHEMY_SCHEME, 1)
        # Dagster connects anew for each statement, with no time limit. A limit in the URL could be lost to `.env`.
        os.environ.setdefault("PGCONNECT_TIMEOUT", "10")

    def scrubbed(self, error: object) -> str:
        """An error on one line, without a password."""
        text = str(error)
        for variable in (self.database_env, self.broker_env):
            with suppress(ValueError):
                if password := urlsplit(os.environ.get(variable, "")).password:
                    text = text.replace(password, "***").replace(unquote(password), "***")
        return " ".join(text.split())


def require_extra() -> None:
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise InputError(
            "pipeline.yaml has a `cluster` block, which needs the `cluster` extra; in the checkout of "
            "phoneshell-pipeline, run: pip install -c constraints.txt '.[cluster]'"
        )


def this_host(root: Path) -> str:
    """This machine's name in the cluster: from the environment, or else from the last `worker --host`. May be empty."""
    note = root / "var" / "host"
    return os.environ.get(HOST_VARIABLE) or (note.read_text(encoding="utf-8") if note.exists() else "")


def become_host(root: Path, host: str) -> None:
    os.environ[HOST_VARIABLE] = host
    (root / "var").mkdir(exist_ok=True)
    (root / "var" / "host").write_text(host, encoding="utf-8")


def _url(variable: str, schemes: tuple[str, ...], example: str) -> str:
    url = os.environ.get(variable, "").strip()
    with suppress(ValueError):
        parts = urlsplit(url)
        # A raw @ or / in a password makes each library cut the URL elsewhere, and quote the pieces in its errors.
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and url.count("@") == ("@" in parts.netloc):
            return url
    raise InputError(
        f"{variable} {'is not a usable URL' if url else 'is not set'}; in the environment or in .env, set it to "
        f"{schemes[0]}://{example}, with any punctuation in the password percent-encoded"
    )
