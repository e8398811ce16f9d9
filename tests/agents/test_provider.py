"""Whose fault a failed request is, and what is done about it."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest

from phoneshell_pipeline.agents import AgentFault, AgentSpec
from phoneshell_pipeline.agents.keys import redactor
from phoneshell_pipeline.agents.models.client import Client
from phoneshell_pipeline.agents.models.conversation import Conversation
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import Interrupted
from testkit.model_server import KEY, MODELS, Raw, Say, Status
from testkit.wire_formats import OpenRouter

every_vendor = pytest.mark.parametrize("provider", MODELS)


def ask(server, provider="openai-compatible", text="Hello", check=bool, wasted=bool, **keys):
    talk = Conversation("Be brief.")
    talk.add_user(text)
    return Client(AgentSpec(**server.agent(provider, **keys))).request(talk.messages, (), check, wasted)


def fault(*arguments, **keys):
    with pytest.raises(AgentFault) as caught:
        ask(*arguments, **keys)
    return caught.value


@every_vendor
def test_passing_faults_are_retried(stand_in, provider):
    server = stand_in([Status(429), Status(503), Say(), Raw(b"<html>Bad gateway</html>"), Raw({}), Say("Hi.")])
    assert ask(server, provider, backoff_seconds=0.001).text == "Hi."
    assert len(server.requests) == 6


@every_vendor
def test_retries_are_bounded_and_only_ours(stand_in, provider):
    server = stand_in([Status(500, "the datacentre is on fire")])
    broken = fault(server, provider, retries=1)
    assert broken.reason == "provider_error" and "the datacentre is on fire" in broken.detail
    assert len(server.requests) == 2 and not broken.fatal and not broken.retry_at


@pytest.mark.parametrize("provider", ["openai-compatible", "openrouter"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"error": {"code": 429, "message": "upstream is busy"}, "choices": None}, "upstream is busy"),
        ({"error": {"message": "upstream is busy"}}, "upstream is busy"),
        ({"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": []}, "choices"),
        ({"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": None}, "(choices|completion)"),
    ],
)
def test_an_error_inside_a_200_is_retried_and_then_reported(stand_in, provider, body, message):
    server = stand_in([Raw(body)])
    with pytest.raises(AgentFault, match=message):
        ask(server, provider, retries=2)
    assert len(server.requests) == 3


@every_vendor
def test_a_short_retry_after_is_honoured_and_a_long_one_parks(stand_in, provider):
    server = stand_in([Status(429, retry_after=0.2), Status(429, retry_after=3 * 3600)])
    parked = fault(server, provider)
    first, second = server.requests
    assert second.at - first.at >= 0.2
    assert parked.reason == "rate_limited" and abs(parked.retry_at - now() - timedelta(hours=3)) < timedelta(minutes=1)


def test_short_waits_without_end_park_too(stand_in):
    server = stand_in([Status(429, retry_after=0.02)])
    assert fault(server, max_wait_seconds=0.19, retries=0).retry_at
    assert len(server.requests) == 10


@every_vendor
def test_a_bad_key_is_fatal_at_once_and_its_echo_is_struck(stand_in, provider):
    server = stand_in([Say("Hi.")], key="another")
    stopped = fault(server, provider)
    assert (stopped.reason, stopped.fatal, server.refusals) == ("bad_key", True, ["wrong key"])
    assert "[redacted]" in stopped.detail and KEY not in stopped.detail and stopped.__context__ is None


@pytest.mark.parametrize(
    ("status", "reason", "fatal"),
    [
        (Status(402), "out_of_credit", True),
        (Status(404), "unknown_model", True),
        (Status(400, "This model's maximum context length is 8192 tokens"), "context_window", False),
        (Status(400, "images are not supported"), "request_rejected", False),
    ],
)
def test_what_a_retry_cannot_mend_is_not_retried(stand_in, status, reason, fatal):
    server = stand_in([status])
    broken = fault(server)
    assert (broken.reason, broken.fatal, len(server.requests)) == (reason, fatal, 1)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Status(400, '"auto" tool choice requires --enable-auto-tool-choice'), "set its dialect"),
        (Status(400, "At most 1 image(s) may be provided in one request."), "lower screens_kept"),
        (
            Raw({"detail": "Not Found"}, 404),
            "HTTP 404: Not Found (check model and base_url, which usually ends in /v1)",
        ),
    ],
)
def test_a_self_hosted_servers_refusal_comes_with_the_next_step(stand_in, reply, said):
    assert said in fault(stand_in([reply])).detail


def test_a_request_ends_as_soon_as_the_check_raises(stand_in):
    for reply in (Say("Late.", seconds=500), Status(429, retry_after=100)):
        server = stand_in([reply])

        def check(server=server):
            if server.requests and time.monotonic() > server.requests[0].at + 0.1:
                raise Interrupted

        with pytest.raises(Interrupted):
            ask(server, check=check)
        assert time.monotonic() - server.requests[0].at < 20


def test_many_threads_wait_on_one_model_at_once(stand_in):
    everyone = Barrier(12, timeout=60)
    server = stand_in(lambda request: (everyone.wait(), Say(request.text))[1])
    with ThreadPoolExecutor(12) as threads:
        replies = list(threads.map(lambda n: ask(server, text=str(n), retries=0).text, range(12)))
    assert replies == [str(n) for n in range(12)]


def test_cost_is_from_own_prices_the_bill_or_the_library_and_else_null(stand_in):
    server = stand_in([Say("Hi.", tokens=(1000, 400, 50))])
    prices = {"input_usd": 2, "output_usd": 10, "cache_read_usd": 0.5}
    assert ask(server, prices=prices).cost_usd == pytest.approx((600 * 2 + 400 * 0.5 + 50 * 10) / 1e6)
    assert ask(server, "openrouter").cost_usd == OpenRouter.BILL_USD
    assert 0 < ask(server, "anthropic").cost_usd < 0.1
    assert ask(server).cost_usd is None
    assert ask(server, model=MODELS["openai"]).cost_usd is None  # a local model is not priced by its namesake
    uncounted = ask(stand_in([Say("Hi.", tokens=None)]), prices=prices)
    assert (uncounted.input_tokens, uncounted.cost_usd) == (None, None)


def test_an_empty_reply_that_was_billed_is_reported(stand_in):
    wasted = []
    ask(stand_in([Say(), Say("Hi.")]), "openrouter", wasted=wasted.append)
    assert wasted == [OpenRouter.BILL_USD]


def test_settings_and_headers_reach_the_server(stand_in, monkeypatch):
    monkeypatch.setenv("GATE", "gate-pass-123456")
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai-alone")
    server = stand_in([Say("I was sent gate-pass-123456.")], key=None)
    keys = {"temperature": 0.5, "top_p": 0.9, "seed": 7, "max_tokens": 99}
    headers = {"headers": {"X-Team": "evals"}, "headers_env": {"X-Gate": "GATE"}}
    reply = ask(server, settings={"extra_body": {"min_p": 0.1}}, **keys, **headers)
    ask(server, thinking="high")
    plain, thinking = server.requests
    assert (keys | {"min_p": 0.1}).items() <= plain.body.items() and thinking.body["reasoning_effort"] == "high"
    assert (plain.headers["x-team"], plain.headers["x-gate"]) == ("evals", "gate-pass-123456")
    assert "meant-for-openai-alone" not in str(plain.headers)
    assert reply.text == "I was sent [redacted]."


def test_a_local_server_gets_no_proxy_and_none_of_openais_headers(stand_in, monkeypatch):
    server, proxy = stand_in([Say("Hi.")]), stand_in([Say("From the proxy.")])
    monkeypatch.setenv("HTTP_PROXY", proxy.agent()["base_url"])
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ours")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: org-ours")
    assert ask(server, retries=0).text == "Hi."
    assert "org-ours" not in server.requests[0].headers.values()


def test_a_password_inside_a_url_of_the_environment_is_struck_too(monkeypatch):
    monkeypatch.setenv("BROKER", "redis://:hunter2hunter2@127.0.0.1/0")
    assert redactor(AgentSpec(provider="scripted"))("redis://:hunter2hunter2@") == "redis://:[redacted]@"


def test_thinking_that_would_be_dropped_is_refused(stand_in):
    assert fault(stand_in([Say("Hi.")]), "openai", model="my-finetune", thinking="high").reason == "bad_settings"
