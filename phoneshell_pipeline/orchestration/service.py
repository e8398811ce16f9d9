"""The programs behind `ui`. Runs are children of the code server, so they outlive the web server and the daemon."""

import sys
from pathlib import Path
from typing import Any

import yaml

from phoneshell_pipeline.base.supervisor import KeptServer
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.instance import open_instance
from phoneshell_pipeline.orchestration.runs import prepare_instance
from phoneshell_pipeline.project import Project

_MODULE = "phoneshell_pipeline.definitions"
_GIVE_BACK_SECONDS = 280
"""How long a running sweep has to give its phones back. The service units allow 300."""


def dagster_programs(project: Project, port: int, scratch: Path) -> tuple[KeptServer, list[KeptServer]]:
    """The code server, and the servers that need it. The instance is created first, or they would race to create it."""
    prepare_instance(project)
    with open_instance(project) as instance:
        shared = [*compat.instance_option(instance), "--log-level", "warning"]
    socket, workspace = code_socket(scratch), scratch / "workspace.yaml"
    name, others = _locations(project.root)
    served = [{"grpc_server": {"socket": str(socket), "location_name": name}}, *others]
    workspace.write_text(yaml.safe_dump({"load_from": served}), encoding="utf-8")

    def command(words: str, *more: object) -> list[str]:
        return [sys.executable, "-m", *words.split(), *map(str, more), *shared]

    code = command(f"dagster code-server start -m {_MODULE} -d .", "--socket", socket, "--location-name", name)
    return KeptServer("the code server", code, _GIVE_BACK_SECONDS), [
        KeptServer("the web server", command(f"dagster_webserver --host 127.0.0.1 --port {port} -w", workspace)),
        KeptServer("the daemon", command(f"{compat.DAEMON_MODULE} run -w", workspace)),
    ]


def code_socket(scratch: Path) -> Path:
    return scratch / "code"


def _locations(root: Path) -> tuple[str, list[Any]]:
    """From workspace.yaml: the name of our code location, and the user's other locations with absolute paths."""
    path, name, others = root / "workspace.yaml", "phoneshell", []
    try:
        for entry in yaml.safe_load(path.read_bytes())["load_from"] if path.exists() else ():
            [(kind, target)] = entry.items()
            key = {"python_file": "relative_path", "python_package": "package_name"}.get(kind, "module_name")
            target = {key: target} if isinstance(target, str) else dict(target)
            if target.get(key) == _MODULE:
                name = target.get("location_name", _MODULE)
                continue
            if kind == "python_file":
                target = {"location_name": Path(target[key]).name, "working_directory": "."} | target
            paths = {key: str(root / target[key]) for key in ("relative_path", "working_directory") if key in target}
            others.append({kind: target | paths})
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} must hold a `load_from` list; delete it, and `init` writes a new one") from None
    return name, others
