"""Requests to an Appium server. Secrets are read from the environment here, and removed from every error."""

import json
import os
from base64 import b64encode
from typing import Any
from urllib.parse import quote

import urllib3

from phoneshell_pipeline.backends.wda_errors import Transient, value_of
from phoneshell_pipeline.device.capabilities import PLACEHOLDER
from phoneshell_pipeline.device.config import Device
from phoneshell_pipeline.device.driver import NoReply, Refused
from phoneshell_pipeline.errors import FaultReason, RigFault

_SHORTEST_SECRET = 4  # removing a shorter value would garble messages
_BUSY = (408, 429)  # the server is busy, so an agent must not be told that the phone refused its action
_PREAMBLE = "An unknown server-side error occurred while processing the command. Original error: "
_NO_REPLY_FROM_THE_PHONE = "Could not proxy command to the remote server"


class AppiumServer:
    """Connections are kept open, since each new one to a cloud costs a TLS handshake. No request is sent twice."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._pool = urllib3.PoolManager(retries=False, maxsize=2)
        self._stand_ins: dict[str, str] = {}
        """For each text that came from the environment, what is shown in its place."""

    def close(self) -> None:
        self._pool.clear()

    def expand(self, value: Any) -> Any:
        """A value from the device file, with each `${NAME}` filled in."""
        if isinstance(value, dict):
            return {key: self.expand(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item) for item in value]
        return PLACEHOLDER.sub(lambda found: self._variable(found[1]), value) if isinstance(value, str) else value

    def send(self, call: str, method: str, path: str, body: dict[str, Any] | None, seconds: float) -> Any:
        """The reply's value. `call` names the request in errors."""
        url = self._device.url
        try:
            reply = self._pool.request(
                method,
                self.expand(url) + path,
                body=json.dumps(body or {}).encode() if method == "POST" else None,
                headers=self._headers(),
                timeout=seconds,
                redirect=False,
            )
        except urllib3.exceptions.ReadTimeoutError:
            raise NoReply(FaultReason.WDA_TIMEOUT, f"{call} got no answer from Appium in {seconds:g} s") from None
        except urllib3.exceptions.HTTPError as error:
            cause = self.reword(str(error.__cause__ or error.__context__ or error))
            raise NoReply(FaultReason.APPIUM_UNREACHABLE, f"{call} at {url}: {cause}") from None
        if reply.status == 401:
            what = "refused the credentials" if self._stand_ins else 'wants credentials; see "user_env" and "key_env"'
            raise RigFault(FaultReason.BAD_CREDENTIALS, f"{url} {what} ({self._excerpt(reply)})")
        try:
            return value_of(call, reply.status, reply.data, self.reword)
        except NoReply as fault:  # a cloud's gateway answers in its own words
            detail = f"{call} at {url} did not get Appium's reply ({self._excerpt(reply)})"
            if 400 <= reply.status < 500 and reply.status not in _BUSY:
                raise Refused(detail) from None
            raise NoReply(fault.reason if reply.status == 200 else FaultReason.APPIUM_UNREACHABLE, detail) from None
        except Transient as refusal:
            if _NO_REPLY_FROM_THE_PHONE in refusal.detail:  # so an action may have landed
                raise NoReply(FaultReason.WDA_UNREACHABLE, f"Appium lost WebDriverAgent ({refusal.detail})") from None
            raise

    def _headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json; charset=utf-8", "Accept-Encoding": "gzip"}
        if self._device.key_env:
            pair = f"{self._variable(self._device.user_env)}:{self._variable(self._device.key_env)}"
            token = b64encode(os.fsencode(pair)).decode()
            self._stand_ins[token] = "[credentials]"
            headers["Authorization"] = f"Basic {token}"
        return headers

    def _variable(self, name: str) -> str:
        if not (value := os.environ.get(name, "").strip()):
            advice = f"put {name}=... in the environment or in the project's .env"
            raise RigFault(FaultReason.BAD_CREDENTIALS, f"{name} is not set; {advice}")
        if len(value) >= _SHORTEST_SECRET:
            spellings = value, json.dumps(value)[1:-1], quote(os.fsencode(value), safe="")
            self._stand_ins |= dict.fromkeys(spellings, f"${{{name}}}")
        return value

    def reword(self, text: str) -> str:
        for secret in sorted(self._stand_ins, key=len, reverse=True):
            text = text.replace(secret, self._stand_ins[secret])
        return text.removeprefix(_PREAMBLE)

    def _excerpt(self, reply: urllib3.BaseHTTPResponse) -> str:
        said = " ".join(self.reword(reply.data.decode(errors="replace")).split())
        return f"HTTP {reply.status}: {said[:200]}".removesuffix(": ")
