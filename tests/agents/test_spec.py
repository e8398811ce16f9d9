import pytest

from phoneshell_pipeline.agents import AgentSpec
from phoneshell_pipeline.agents.build import problem_with
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.sweep.plan import load_plan

SECRET = "sk-live-0123456789abcdefghij"
LOCAL = {"provider": "openai-compatible", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


def refusal(lab, agent):
    lab.configure(agents={"a": agent})
    with pytest.raises(InputError, match=r"pipeline\.yaml:\d+: ") as caught:
        _ = lab.project.agents
    return str(caught.value)


@pytest.mark.parametrize(
    "agent",
    [
        LOCAL | {"api_key": SECRET},
        LOCAL | {"api_key_env": SECRET},
        LOCAL | {"base_url": f"http://me:{SECRET}@127.0.0.1:1/v1"},
        LOCAL | {"base_url": f"http://127.0.0.1:1/v1?key={SECRET}"},
        LOCAL | {"base_url": f"http://127.0.0.1:1/{SECRET}/v1"},
        LOCAL | {"headers": {"X-Api-Key": "hunter2"}},
        LOCAL | {"headers": {"X-Gate": f"Bearer {SECRET}"}},
        LOCAL | {"headers_env": {"X-Gate": SECRET}},
        LOCAL | {"settings": {"extra_headers": {"Authorization": "hunter2"}}},
        {"provider": "python", "object": "a:b", "options": {"api_key": "hunter2"}},
        {"provider": "mcp", "command": ["agent", "--api-key", "hunter2"]},
        {"provider": "mcp", "command": ["agent", "--token=hunter2"]},
    ],
)
def test_a_key_in_the_settings_is_refused_and_not_repeated(lab, agent):
    message = refusal(lab, agent)
    assert "env" in message and SECRET not in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("agent", "why"),
    [
        ({"provider": "antropic"}, 'did you mean "anthropic"'),
        ({"provider": "openai"}, 'needs "model"'),
        ({"provider": "openai-compatible", "model": "m"}, 'needs "base_url"'),
        (LOCAL | {"base_url": "localhost:8080"}, "must be an address"),
        (LOCAL | {"command": ["x"]}, 'does not take "command"'),
        (LOCAL | {"prices": {"input_usd": 1}}, '"output_usd" is missing'),
        (LOCAL | {"prompt": "prompts/mine.md"}, "prompt_file"),
        (LOCAL | {"prompt_file": "absent.md"}, "cannot be read"),
        (LOCAL | {"promt_file": "mine.md"}, 'did you mean "prompt_file"'),
        (LOCAL | {"frequency_penalty": 0.2}, 'go under "settings"'),
        (LOCAL | {"provider": "azure", "api_version": "2024-10-21"}, "no API version"),
        (LOCAL | {"provider": "azure", "base_url": "http://127.0.0.1:1/openai/deployments/d"}, "the resource alone"),
        ({"provider": "wda", "command": ["x"], "env": {"A": "b"}}, "choose from answer_pattern, "),
        ({"provider": "python", "object": "agent.py"}, "module:name"),
        ({"provider": "mcp", "command": "agent --go"}, "must be a list"),
        ({"provider": "mcp", "command": ["agent", "{instrution}"]}, 'did you mean "instruction"'),
        ({"provider": "mcp", "command": ["sh", "-c", "agent '{instruction}'"]}, "an argument of its own"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line_and_cause(lab, agent, why):
    assert why in refusal(lab, agent)


def test_a_prompt_file_is_frozen_as_text(lab):
    lab.task()
    lab.write("prompts/mine.md", "Be {brief}.")
    lab.configure(agents={"a": LOCAL | {"prompt_file": "prompts/mine.md", "thinking": "off"}}, sweep={"agents": ["a"]})
    lab.project.freeze_plan("one", lab.project.config.sweep)
    lab.write("prompts/mine.md", "Be long.")
    frozen = load_plan(lab.store, "one").agents["a"]
    assert (frozen.prompt, frozen.thinking) == ("Be {brief}.", "off")


def test_a_prompt_file_saved_on_windows_gives_the_same_prompt(tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"\xef\xbb\xbfBe\r\nbrief.\r\n")
    assert AgentSpec(**LOCAL, prompt_file=str(tmp_path / "mine.txt")).prompt == "Be\nbrief.\n"


def test_what_stops_an_agent_is_known_before_any_phone_moves(tmp_path, monkeypatch):
    def problem(**agent):
        return problem_with(AgentSpec(**agent), tmp_path)

    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("PASTED", "key\u200b")
    (tmp_path / "mine.py").write_text("def lonely(instruction): ...\ndef fine(instruction, tools): ...", "utf-8")
    assert "ANTHROPIC_API_KEY is not set" in problem(provider="anthropic", model="m")
    assert "outside ASCII" in problem(**LOCAL, api_key_env="PASTED")
    assert "no price is known" in problem(**LOCAL, max_cost_usd=1)
    assert 'did you mean "top_k"' in problem(**LOCAL, settings={"topk": 1})
    assert "extra_body" in problem(**LOCAL, settings={"repetition_penalty": 1})
    assert not problem(**LOCAL, settings={"top_k": 1, "openai_reasoning_effort": "low"})
    assert "No module named 'absent'" in problem(provider="python", object="absent:agent")
    assert 'mine has no "agent"' in problem(provider="python", object="mine:agent")
    assert "cannot be called with" in problem(provider="python", object="mine.py:lonely")
    assert "not a program" in problem(provider="mcp", command=["no-such-program"])
    assert "each word" in problem(provider="wda", command=["python mine.py"])
    assert "not executable" in problem(provider="wda", command=["mine.py"])
    assert "there is no file absent.py" in problem(provider="wda", command=["{python}", "absent.py"])
    assert not any(
        problem(provider="wda", command=["{python}", word]) for word in ("mine.py", "{project}/mine.py", "-m")
    )
    assert not problem(provider="python", object="mine:fine")
    assert not problem(**LOCAL, max_cost_usd=1, prices={"input_usd": 0, "output_usd": 0})
