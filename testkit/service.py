"""`ui` on a lab, with what a test needs to launch a night in it and to break it."""

import json
from contextlib import suppress
from urllib.request import Request, urlopen

import psutil

from testkit.lab import free_port, wait_until

_JOB = {"repositoryLocationName": "phoneshell", "repositoryName": "__repository__"}


class UiService:
    def __init__(self, lab):
        self._lab = lab
        self.start()

    def start(self):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = self._lab.start("ui", "--port", port, "--review-port", free_port())
        wait_until(lambda: self.process.poll() is not None or f"{self.url}\n" in self.log, 300)
        assert self.process.poll() is None, self.log

    @property
    def log(self):
        return self._lab.log.read_text(encoding="utf-8")

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        return json.load(urlopen(request, timeout=120))["data"]

    def launch_night(self, name):
        """With the tags of a run of the schedule, without the wait for its tick."""
        add = """mutation($at: RepositorySelector!, $key: String!) {
            addDynamicPartition(repositorySelector: $at, partitionsDefName: "sweep", partitionKey: $key) { __typename }
        }"""
        self.ask(add, at=_JOB, key=name)
        tags = [{"key": "dagster/partition", "value": name}, {"key": "dagster/schedule_name", "value": "nightly"}]
        run = {"selector": _JOB | {"jobName": "sweep"}, "executionMetadata": {"tags": tags}}
        answer = self.ask(
            "mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename } }", run=run
        )
        assert answer == {"launchRun": {"__typename": "LaunchRunSuccess"}}, answer

    def sweep_runs(self):
        """Their statuses, oldest first. None while the web server is away."""
        with suppress(OSError, KeyError, TypeError):
            found = self.ask('{ runsOrError(filter: {pipelineName: "sweep"}) { ... on Runs { results { status } } } }')
            return [run["status"] for run in reversed(found["runsOrError"]["results"])]

    def kill(self, *modules):
        """`kill -9` for those of its servers that run these modules."""
        servers = [each for each in psutil.Process(self.process.pid).children() if set(modules) & set(each.cmdline())]
        assert len(servers) == len(modules)
        for server in servers:
            server.kill()
