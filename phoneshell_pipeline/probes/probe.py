"""The probe file format."""

from functools import cached_property
from pathlib import Path

from phoneshell_pipeline.files import Model, Name, load_all, yaml_files
from phoneshell_pipeline.tasks import TaskStep, digest

BUILT_IN = Path(__file__).with_name("built_in")


class Probe(Model):
    """One list or page of an app's data."""

    name: Name
    app: str
    reach: tuple[TaskStep, ...] = ()
    """The way to the page from the restarted app. It only navigates."""

    @cached_property
    def rows_hash(self) -> str:
        """Differs when the same frames could give other rows."""
        return digest(self.model_dump(mode="json", exclude={"reach"}, exclude_defaults=True))


def load_probes(root: Path) -> dict[str, Probe]:
    """The built-in probes and those in the project's `probes/`, which replace any of the same name."""
    folders = (load_all(yaml_files(folder), Probe, lambda probe: probe.name) for folder in (BUILT_IN, root / "probes"))
    return {name: item.value for loaded in folders for name, item in loaded.items()}
