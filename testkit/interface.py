"""What a release offers to users' scripts, as a set of lines that two releases can be compared by."""

import json

from typer.main import get_command
from typer.testing import CliRunner

from phoneshell_pipeline.cli.app import app

JSON_COMMANDS = (
    "report whole", "review list", "review show whole.0001.1", "tasks list", "tasks lint", "devices list",
    "store usage", "store verify", "regrade --dry-run", "sweep new --dry-run",
)  # fmt: skip


def flags():
    def walk(command, words, context=None):
        context = command.context_class(command, parent=context)
        for parameter in command.params:
            names = (*parameter.opts, *parameter.secondary_opts)
            yield from (f"{words} {name}".strip() for name in names if name.startswith("-"))
        for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
            yield f"{words} {name}".strip()
            yield from walk(command.get_command(context, name), f"{words} {name}", context)

    return set(walk(get_command(app), ""))


def json_keys(root):
    def walk(value, path):
        if isinstance(value, dict):
            for key, item in value.items():
                yield f"{path}.{key}"
                yield from walk(item, f"{path}.{key}")
        elif isinstance(value, list):
            for item in value:
                yield from walk(item, path)

    found = set()
    for command in JSON_COMMANDS:
        result = CliRunner().invoke(app, ["--project", str(root), *command.split(), "--json"], catch_exceptions=False)
        found |= set(walk(json.loads(result.stdout), f"{command} --json: "))
    return found


def dagster_names(definitions):
    graph = definitions.resolve_asset_graph()
    return {
        *(f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys()),
        *(f"check {key.to_user_string()}" for key in graph.asset_check_keys),
        *(f"job {job.name}" for job in definitions.jobs),
        *(f"automation {each.name}" for each in (*definitions.schedules, *definitions.sensors)),
    }
