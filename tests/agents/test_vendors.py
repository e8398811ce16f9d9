"""What is sent to each vendor, and where."""

import json
import time

import pytest

from phoneshell_pipeline.agents import AgentFault, AgentSpec
from phoneshell_pipeline.agents.models.client import Client
from phoneshell_pipeline.agents.models.connections import connect
from phoneshell_pipeline.agents.models.conversation import Conversation
from phoneshell_pipeline.agents.models.vendors import has_price
from testkit.model_server import KEY, KEY_ENV, MODELS, Raw, Say, Status

pytestmark = pytest.mark.slow
HI = [Say("Hi.")]


def ask(server, provider, **keys):
    talk = Conversation("Be brief.")
    talk.add_user("Hello")
    return Client(AgentSpec(**server.agent(provider, **keys))).request(talk.messages)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai", "gpt-6.1-sol"),
        ("google", "gemini-3.8-flash"),
        ("vertex", "gemini-2.5-pro"),
        ("anthropic", "claude-opus-5-5"),
        ("openrouter", "anthropic/claude-opus-5.5"),
        ("bedrock", "us.anthropic.claude-opus-5-5"),
    ],
)
def test_thinking_off_is_refused_where_the_model_would_think_anyway(stand_in, provider, model):
    with pytest.raises(AgentFault, match=r"bad_settings.*cannot stop thinking"):
        ask(stand_in(HI), provider, model=model, thinking="off")


@pytest.mark.parametrize(
    ("provider", "keys", "sent"),
    [
        ("openrouter", {"thinking": "xhigh"}, '"effort": "high"'),
        ("anthropic", {"thinking": "off"}, '"between_tools"'),
        ("vertex", {"thinking": "off", "model": "gemini-2.5-flash"}, 'udget": 0'),
        ("google", {"thinking": "max"}, '"HIGH"'),
        ("openai", {"thinking": "minimal"}, '"effort": "low"'),
        ("bedrock", {"thinking": "low"}, '"effort": "low"'),
    ],
)
def test_the_thinking_that_was_really_sent_is_kept(stand_in, provider, keys, sent):
    assert sent in ask(stand_in(HI), provider, **keys).thinking


@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_openai_is_told_to_keep_nothing_unless_the_settings_say_so(stand_in, provider):
    server = stand_in(HI)
    ask(server, provider)
    ask(server, provider, settings={"openai_store": True})
    assert [request.body["store"] for request in server.requests] == [False, True]


@pytest.mark.parametrize(
    ("provider", "wanted"),
    [("azure", "reasoning.encrypted_content"), ("anthropic", "adaptive"), ("bedrock", "adaptive")],
)
def test_a_deployment_is_set_up_and_priced_as_the_model_behind_it(stand_in, provider, wanted):
    server = stand_in(HI)
    keys = {"model": "prod-chat", "base_model": MODELS[provider], "thinking": "low"}
    reply = ask(server, provider, **keys)
    assert server.requests[0].model == "prod-chat" and wanted in json.dumps(server.requests[0].body)
    assert reply.cost_usd > 0 and has_price(AgentSpec(**server.agent(provider, **keys)))


def test_vertex_serves_claude_and_gemini_in_the_project_and_region(stand_in):
    server = stand_in(HI)
    for model in (MODELS["anthropic"], MODELS["google"]):
        assert ask(server, "vertex", model=model, region="us-east5").cost_usd > 0
        assert has_price(AgentSpec(**server.agent("vertex", model=model)))
    claude, gemini = (request.path for request in server.requests)
    assert "/projects/stand-in/locations/us-east5/publishers/anthropic/models/claude" in claude
    assert "/projects/stand-in/locations/us-east5/publishers/google/models/gemini" in gemini


def test_bedrock_signs_a_request_or_sends_an_api_key(stand_in):
    server = stand_in(HI)
    ask(server, "bedrock", max_tokens=100)
    ask(server, "bedrock", api_key_env=KEY_ENV)
    signed, keyed = (request.headers["authorization"] for request in server.requests)
    assert signed.startswith("AWS4-HMAC-SHA256") and "/us-east-1/" in signed and keyed == f"Bearer {KEY}"


@pytest.mark.parametrize("provider", ["bedrock", "vertex"])
def test_missing_cloud_credentials_are_named(stand_in, monkeypatch, tmp_path, provider):
    server = stand_in(HI)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "gone.json"))
    with pytest.raises(AgentFault, match=r"missing_key.*(AWS_PROFILE|gone.json)"):
        ask(server, provider, model="has-no-credentials")


@pytest.mark.parametrize(
    ("provider", "variable", "host"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", "api.anthropic.com"),
        ("openai", "OPENAI_BASE_URL", "api.openai.com"),
        ("google", "GOOGLE_GEMINI_BASE_URL", "generativelanguage.googleapis.com"),
        ("vertex", "GOOGLE_VERTEX_BASE_URL", "aiplatform.googleapis.com"),
        ("bedrock", "AWS_ENDPOINT_URL", "bedrock-runtime.us-east-1.amazonaws.com"),
    ],
)
def test_the_environment_cannot_redirect_a_model(stand_in, monkeypatch, provider, variable, host):
    """The client is only built. Nothing is sent."""
    server = stand_in(HI)
    monkeypatch.setenv(variable, server.url)
    assert connect(AgentSpec(**server.agent(provider, base_url=""))).base_url.startswith(f"https://{host}")


@pytest.mark.parametrize("provider", ["anthropic", "openai", "azure", "openai-compatible"])
def test_a_gateway_gets_no_header_that_the_environment_meant_for_the_vendor(stand_in, monkeypatch, provider):
    for variable in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "X-Team: private\nAuthorization: Bearer private\nX-Api-Key: private")
    server = stand_in(HI)
    ask(server, provider)
    assert "private" not in str(server.requests[0].headers)


def test_a_rate_limit_with_no_retry_after_is_waited_out_and_then_parks(stand_in):
    assert ask(stand_in([*[Status(429)] * 7, *HI]), "openai-compatible", backoff_seconds=0.001).text == "Hi."
    server = stand_in([Status(429)])
    with pytest.raises(AgentFault, match="rate_limited") as caught:
        ask(server, "openai-compatible", backoff_seconds=0.001, max_wait_seconds=0.3)
    assert caught.value.retry_at and time.monotonic() - server.requests[0].at >= 0.3


@pytest.mark.parametrize(
    ("code", "error", "said"),
    [
        (400, {"metadata": {"provider_name": "Acme", "raw": "bad block"}}, "request_rejected.*error: Acme: bad block"),
        (404, {"message": "No endpoints found that support image input"}, "bad_settings.*image input"),
    ],
)
def test_openrouters_real_error_is_shown(stand_in, code, error, said):
    server = stand_in([Raw({"error": {"code": code, "message": "Provider returned error"} | error}, code)])
    with pytest.raises(AgentFault, match=said):
        ask(server, "openrouter")


def test_a_cache_write_costs_a_quarter_more_unless_it_has_its_own_price(stand_in):
    server, prices = stand_in([Say("Hi.", tokens=(0, 0, 0), cache_writes=1000)]), {"input_usd": 1000, "output_usd": 0}
    assert ask(server, "anthropic", prices=prices).cost_usd == 1.25
    assert ask(server, "anthropic", prices=prices | {"cache_write_usd": 2000}).cost_usd == 2
