import base64
import json
import os
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Frame, Phase, Step, StopReason, Turn
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review.labels import add_label
from testkit import peer_readers
from testkit.captured_nights import folder, night, png
from testkit.lab import ABOUT
from testkit.model_server import Say, call, serving

FORMATS = ("atif", "inspect")
REPLIES = (
    Say("Settings first.", [("open_app", {"name": "Settings"})], "It is under General.", tokens=(1000, 400, 50)),
    Say(calls=[("tap", '{"text": "Gen'), ("tap", {"text": "General"})]),
    Say(cut_off=True),
    call("tap", text="About"),
    call("done", success=True, answer="It is open."),
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(lab, command, out):
    return lambda form, *options: command(lab, "store", "export", out, "--format", form, *options)


@pytest.fixture
def peer():
    """What the format's own reader makes of a folder."""
    if not (environment := os.environ.get("PHONESHELL_PEERS")):
        pytest.skip("PHONESHELL_PEERS is not set; `make peers` builds that environment")

    def read(form, where):
        env = os.environ | {"XDG_DATA_HOME": str(where.parent), "XDG_CACHE_HOME": str(where.parent)}
        command = [Path(environment, "bin", "python"), "-I", peer_readers.__file__, form, where]
        done = subprocess.run(command, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return read


def documents(out):
    return {path.stem: json.loads(path.read_bytes()) for path in out.rglob("*.json")}


def everything(out):
    """All the bytes of an export, with logs unzipped."""
    for path in filter(Path.is_file, out.rglob("*")):
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as log:
                yield from map(log.read, log.namelist())
        else:
            yield path.read_bytes()


@pytest.mark.slow
def test_the_formats_own_readers_understand_a_models_sweep_and_every_other_kind(lab, command, peer, tmp_path):
    lab.task()
    lab.phone()
    night(lab, "faulty", stop_reason=StopReason.FAULT, fault="screen_locked", detail="the phone locked")
    command(
        lab, "store", "import", lab.write("r.csv", "task,model,passed\na/b,c/d,1\na/b,c/d,0\n"), "--sweep", "theirs"
    )
    with serving(REPLIES) as server:
        lab.configure(agents={"m": server.agent(observation="both")})
        graded = {grade.agent: grade for grade in lab.sweep(agents=["m", "idle"])}
    key = graded["m"].attempt_id
    add_label(lab.store, key, "false_pass", "ana", "Too loose")
    final = next(f for f in lab.store.read(Frame, "test", [key]) if f.phase is Phase.FINAL)
    for form in FORMATS:
        assert command(lab, "store", "export", tmp_path / form, "--format", form)["trajectories"] == 6
        command(lab, "store", "export", tmp_path / form / "public", "--format", form, "--public", "--sweep", "test")

    read = peer("atif", tmp_path / "atif")
    (whole,) = (t for t in read if t["trajectory_id"] == key and len(t["steps"]) > 2)
    system, task, opened, tapped, cut_off, _, done, ending = whole["steps"]
    assert len(read) == 8 and system["message"].startswith("You operate an iPhone")
    assert ABOUT["instruction"] in task["message"][0]["text"]
    assert (opened["message"], opened["reasoning_content"]) == ("Settings first.", "It is under General.")
    assert (opened["metrics"]["prompt_tokens"], opened["metrics"]["cached_tokens"]) == (1000, 400)
    assert [c["arguments"] for c in tapped["tool_calls"]] == [{}, {"text": "General"}]
    assert tapped["tool_calls"][0]["extra"] == {"malformed_arguments": '{"text": "Gen'}
    refused, carried_out, screen = tapped["observation"]["results"]
    assert "not valid JSON" in refused["content"] and carried_out["content"][0]["text"].startswith("Done.")
    assert '"About"' in screen["content"] and "Done." not in screen["content"]
    assert not cut_off["tool_calls"] and done["tool_calls"][0]["arguments"]["answer"] == "It is open."
    picture = tmp_path / "atif" / "test" / ending["message"][1]["source"]["path"]
    assert picture.read_bytes() == lab.store.screenshot(final.screenshot)
    assert (whole["extra"]["grade"]["outcome"], whole["extra"]["label"]["verdict"]) == ("pass", "false_pass")
    assert whole["final_metrics"]["total_prompt_tokens"] == 5000

    read = peer("inspect", tmp_path / "inspect")
    logs = {(log["eval"]["task"], log["eval"]["solver"]): log for log in read if "public" not in log["eval"]["tags"]}
    (sample,) = logs["test", "m"]["samples"]
    assert len(read) == 7 and logs["test", "m"]["eval"]["tags"] == ["simulated"]
    assert {name: score["value"] for name, score in sample["scores"].items()} == {"checks": "C", "label": "I"}
    calls = [call for message in sample["messages"] for call in message.get("tool_calls") or ()]
    assert [call["function"] for call in calls] == ["open_app", "tap", "tap", "tap", "done"]
    assert [m["tool_call_id"] for m in sample["messages"] if m["role"] == "tool"] == [call["id"] for call in calls]
    assert base64.b64decode(sample["messages"][-1]["content"][1]["image"].partition(",")[2]) == picture.read_bytes()
    usage = sample["model_usage"]["stand-in"]
    assert (usage["input_tokens"], usage["input_tokens_cache_read"], usage["total_tokens"]) == (4600, 400, 5250)
    (broken,) = logs["faulty", "sloppy"]["samples"]
    assert not broken["scores"] and "the phone locked" in broken["error"]["message"]
    for name, rate in {("test", "m"): 1, ("test", "idle"): 0, ("theirs", "c/d"): 0.5}.items():
        for results in (logs[name]["results"], logs[name]["recomputed"]):
            assert results["scores"][0]["metrics"]["accuracy"]["value"] == rate


def test_rows_reach_their_own_attempt_whatever_order_the_tables_are_in(lab, export, out):
    lab.task()
    night(lab)
    for row_type in (Frame, Step):
        lab.store.write(row_type, "night", sorted(lab.store.read(row_type), key=lambda r: r.attempt_id, reverse=True))
    assert export("atif")["trajectories"] == 2
    for key, document in documents(out).items():
        (step,) = (step for step in document["steps"] if step["source"] == "agent")
        path = step["observation"]["results"][0]["content"][1]["source"]["path"]
        assert (out / "night" / path).read_bytes() == png(f"step of {key}")


def test_a_reply_that_cost_no_turn_keeps_its_own_calls(lab, export, out):
    lab.task()
    night(lab, endings={"reference": "Model Number"}, answer="17")
    (turn,), (step,) = lab.store.read(Turn), lab.store.read(Step)
    lab.store.write(Turn, "night", [replace(turn, said="One"), replace(turn, said="Two", shown="Again.\n\nScreen")])
    lab.store.write(Step, "night", [replace(step, result="Again."), replace(step, step=2, result="Done.")])
    export("atif")
    steps = [step for step in documents(out)["night.0000.1"]["steps"] if step["source"] == "agent"]
    said = [(step["message"], [call["tool_call_id"] for call in step.get("tool_calls", ())]) for step in steps]
    assert said == [("One", ["step-1"]), ("Two", ["step-2"]), ("17", [])]
    assert steps[0]["observation"]["results"][-1] == {"content": "Screen"}


def test_a_pruned_picture_is_left_out_and_not_linked(lab, export, out):
    lab.task()
    night(lab)
    for frame in lab.store.read(Frame):
        (folder(lab) / frame.screenshot).unlink(missing_ok=True)
    export("atif")
    assert len(documents(out)) == 2 and b"image/png" not in b"".join(everything(out))


@pytest.mark.parametrize("form", FORMATS)
def test_a_public_export_replaces_a_private_one_and_holds_nothing_private(lab, export, out, form):
    lab.task()
    lab.write("environments-private/held.yaml", {"id": "held.out", "name": "held", **ABOUT})
    night(lab, answer="F2LXK0")
    add_label(lab.store, "night.0000.1", "genuine_pass", "ana.lopez", "I saw it")
    secrets = (b"held.out", b"F2LXK0", b"rack-07", b"ana.lopez", b"I saw it", b"image/png", b"General")
    export(form)
    assert all(secret in b"".join(everything(out)) for secret in secrets)
    with pytest.raises(InputError, match="--overwrite"):
        export(form, "--public")
    assert export(form, "--public", "--overwrite")["trajectories"] == 2
    content = b"".join(everything(out))
    assert [secret for secret in (*secrets, b"a picture") if secret in content] == []
    assert b"genuine_pass" in content and ABOUT["instruction"].encode() in content


def test_a_folder_with_other_files_is_never_replaced(lab, export, out):
    lab.task()
    night(lab)
    (out / "night").mkdir(parents=True)
    (out / "night" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="something other than an export"):
        export("atif", "--overwrite")
    assert list(everything(out)) == [b"mine"]


def test_a_damaged_table_leaves_the_earlier_export_standing(lab, export, out):
    lab.task()
    night(lab)
    export("atif")
    before = sorted(everything(out))
    (folder(lab) / lab.store.path(Turn, "night")).write_bytes(b"not Parquet")
    with pytest.raises(InputError, match="damaged"):
        export("atif", "--overwrite")
    assert sorted(everything(out)) == before


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("out", [], "add --format"), ("a.zip", ["--format", "atif"], "name of a folder"),
     ("pipeline.yaml", ["--format", "atif"], "is a file")],
)  # fmt: skip
def test_a_name_that_does_not_fit_the_format_is_refused(lab, command, name, options, message):
    lab.task()
    night(lab)
    with pytest.raises(InputError, match=message):
        command(lab, "store", "export", lab.root / name, *options)


def test_a_label_that_a_regrade_contradicts_is_marked_and_is_no_score(lab, export, out):
    lab.task()
    night(lab, endings={"reference": "Model Number"})
    add_label(lab.store, "night.0000.1", "genuine_pass", "ana")
    lab.task(checks=[{"element_exists": "Serial Number"}])
    regrade(lab.project.grading)
    export("inspect")
    with zipfile.ZipFile(next(out.rglob("*.eval"))) as log:
        sample = json.loads(log.read("samples/about_epoch_1.json"))
    assert {name: score["value"] for name, score in sample["scores"].items()} == {"checks": "I"}
    assert sample["metadata"]["label"]["contradicted"] is True
