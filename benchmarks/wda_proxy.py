"""What the WebDriverAgent proxy adds to a call, with every call to the phone taking its field price.

One program on facebook-wda times its own calls: straight to a phone, and through the proxy.

python -m benchmarks.wda_proxy [--think LEAST MOST]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import mean

from phoneshell_pipeline.agents import AgentSpec, AttemptOver, Budget, ToolRunner
from phoneshell_pipeline.agents.external.wda_proxy import agent
from phoneshell_pipeline.device import Device
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Phase
from phoneshell_pipeline.simulator import SimulatorSpec, serve
from testkit.attempts import blank_attempt
from testkit.phones import phone_for
from testkit.wda_programs import wda_agent

PROGRAM = """
import collections, random
seconds, chance = collections.defaultdict(list), random.Random({seed})
c.session_id

def timed(name, call, *arguments):
    began = time.monotonic()
    call(*arguments)
    seconds[name].append(time.monotonic() - began)

def step(name, *action, tree=False):
    timed("tree", c.source, "json") if tree else timed("screenshot", c.screenshot, None, "raw")
    time.sleep(chance.uniform(*{think}))
    timed(name, *action)

for tree in (False, True):
    step("tap", c.tap, *{row}, tree=tree)
    step("tap", c.tap, *{back})
    step("drag", c.swipe, 200, 500, 200, 400)
    step("drag", c.swipe, 200, 300, 200, 700)
step("tap", c.tap, *{search})
step("type", c.send_keys, "Bluetooth")
step("launch", c.app_activate, "com.apple.calculator")
step("tap", c.tap, 200, 600)
step("home", c.home)
report(seconds)
"""
READS = ("screenshot", "tree")
SEEDS = range(3)


def run(think, seed=0, proxied=True, **keys):
    """The seconds that each call took, by kind, and the phone's own seconds in all."""
    with serve(SimulatorSpec(auto_lock_seconds=-1, latency=1)) as running, tempfile.TemporaryDirectory() as folder:
        phone, root = phone_for(Device(name="phone", url=running.url)), Path(folder)
        phone.launch("com.apple.Preferences")
        first = phone.frame()
        places = {"row": first.screen.find("General")[0], "search": first.screen.of_type("SearchField")[0]}
        places = {name: tuple(map(round, element.rect.centre)) for name, element in places.items()}
        entry = wda_agent(root, PROGRAM.format(think=think, seed=seed, back=(30, 84), **places), **keys)
        recorder, spent = Recorder(blank_attempt(), phone.info()), running.phone.cost_seconds
        if proxied:
            recorder.add_frame(Phase.FIRST, first)
            tools = ToolRunner(phone, recorder, first, Budget(50, 600))
            with suppress(AttemptOver):
                agent.run(AgentSpec.model_validate(entry), root, "", tools)
            if not tools.answer or not all(step.ok for step in recorder.steps):
                sys.exit(f"the attempt broke: {tools.fault or tools.crash or recorder.steps}")
            answer = tools.answer
        else:
            env = os.environ | {"DEVICE_URL": running.url}
            answer = json.loads(subprocess.check_output([sys.executable, root / "agent.py"], env=env))["result"]
        return json.loads(answer)[0], running.phone.cost_seconds - spent


def added(direct, runs):
    """The proxy's share on top of each kind of call, of all reads, of all actions and of all calls."""
    groups = {name: [name] for name in direct}
    groups |= {"reads": READS, "actions": direct.keys() - set(READS), "all calls": list(direct)}

    def total(seconds, names):
        return sum(sum(seconds[name]) for name in names)

    shares = {
        group: f"{mean(total(seconds, names) for seconds, _ in runs) / total(direct, names) - 1:+.1%}"
        for group, names in groups.items()
    }
    return shares | {"phone_seconds": round(mean(spent for _, spent in runs), 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--think", nargs=2, type=float, default=(4, 8), help="a model's seconds for each step")
    think = tuple(parser.parse_args().think)
    with ThreadPoolExecutor(len(SEEDS) + 3) as pool:
        straight = pool.submit(run, (0, 0), proxied=False)
        runs = {
            "with a model's pauses": [pool.submit(run, think, seed) for seed in SEEDS],
            "with no pauses": [pool.submit(run, (0, 0))],
            "with pauses, and screenshots enlarged": [pool.submit(run, think, screenshot_scale=3)],
        }
        direct, spent = straight.result()
        results = {name: added(direct, [each.result() for each in started]) for name, started in runs.items()}
    means = {name: round(mean(seconds), 2) for name, seconds in direct.items()}
    print(json.dumps({"seconds without the proxy": means | {"phone_seconds": round(spent, 1)}, **results}, indent=1))


if __name__ == "__main__":
    main()
