import json

import jsonschema
import pytest
import yaml

from phoneshell_pipeline.cli.schemas import json_schema
from phoneshell_pipeline.probes.probe import BUILT_IN
from phoneshell_pipeline.project import Config


class AsAnEditor(yaml.SafeLoader):
    """Editors read YAML 1.2, in which `on` and `no` are text."""


AsAnEditor.yaml_implicit_resolvers = {
    first: resolvers
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    if first not in set("oOyYnN")
}


@pytest.mark.slow
def test_init_keeps_what_is_there_and_writes_schemas_that_fit_our_own_files(lab):
    lab.configure(sweep={"trials": 2})
    assert "kept" in lab.cli("init", lab.root).stdout
    assert lab.project.config.sweep.trials == 2
    mapping = json.loads((lab.root / ".vscode/settings.json").read_text())["yaml.schemas"]
    validators = {name: jsonschema.Draft202012Validator(json.loads((lab.root / name).read_text())) for name in mapping}
    for name, patterns in mapping.items():
        paths = list(BUILT_IN.glob("*.yaml") if "probe" in name else lab.root.glob(patterns[0]))
        assert paths
        for path in paths:
            validators[name].validate(yaml.load(path.read_text(encoding="utf-8"), AsAnEditor))
    task = {"id": "a", "name": "A", "instruction": "x", "checks": [{"element_exists": 423}], "setup": [{"tpa": "x"}]}
    with pytest.raises(jsonschema.ValidationError, match="tpa"):
        validators["./schemas/task.json"].validate(task)


def test_an_editor_accepts_a_prompt_file():
    agents = {"mine": {"provider": "anthropic", "model": "claude", "prompt_file": "prompts/mine.md"}}
    jsonschema.validate({"agents": agents}, json_schema(Config))
