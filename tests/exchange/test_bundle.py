import csv
import hashlib
import io
import json
import zipfile
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import TABLES, Attempt, Grade, Label, Sweep, SweepTask, current_labels
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.review.labels import add_label, add_to_repeats, copies_of
from testkit.captured_nights import contents, night, outcomes
from testkit.lab import ABOUT

pytestmark = pytest.mark.slow


@pytest.fixture
def bundle(lab, command, tmp_path):
    lab.task()
    night(lab)
    command(lab, "store", "export", tmp_path / "night.zip")
    return tmp_path / "night.zip"


def repack(bundle, changes, listed=True):
    """Replace or add files, or with None remove them."""
    with zipfile.ZipFile(bundle) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | changes
    manifest = json.loads(files.pop("bundle.json"))
    files = {name: content for name, content in files.items() if content is not None}
    if listed:
        manifest["files"] = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, content in (files | {"bundle.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_a_project_with_none_of_the_tasks_recomputes_the_same_table(lab, other, command, tmp_path):
    lab.task(max_steps=7)
    night(lab, served_model="model-2026-01")
    lab.task(max_steps=7, checks=[{"element_exists": "Serial Number"}])
    regrade(lab.project.grading)
    store = lab.store
    store.write(Sweep, "night", [replace(store.sweep("night"), prompts='{"reference": {"tools": ["tap"]}}')])
    add_label(store, "night.0000.1", "genuine_failure", "ana")
    judged = Judgment(sweep="night", attempt_id="night.0000.1", judged_at=now(), mode="probing", model="judge")
    store.write(Judgment, "night", [judged], "one")
    command(lab, "store", "export", tmp_path / "all.zip")

    done = command(other, "store", "import", tmp_path / "all.zip")

    assert (done["added"], done["recomputed"], done["differing"]) == (2, 2, 0)
    for kind in {*TABLES, Judgment} - {Sweep}:
        assert other.store.read(kind) == store.read(kind), kind.table
    assert other.store.sweep("night") == replace(store.sweep("night"), imported_from="all.zip")
    assert json.loads(other.store.read(SweepTask)[0].definition)["max_steps"] == 7
    assert verify(other.store).problems == [] and stale_sweeps(other.project.grading) == []
    assert regrade(other.project.grading, force=True).regraded == 2
    assert outcomes(other) == {("about", "reference"): "fail", ("about", "sloppy"): "pass"}


def test_a_bundle_whose_grades_its_evidence_does_not_bear_out_is_found_out(lab, other, command, tmp_path):
    lab.task()
    night(lab)
    lab.store.write(Grade, "night", [replace(grade, outcome="pass") for grade in lab.store.read(Grade)])
    command(lab, "store", "export", tmp_path / "rosy.zip")
    assert command(other, "store", "import", tmp_path / "rosy.zip")["differing"] == 1


def test_importing_again_adds_only_new_labels(lab, other, command, bundle):
    command(other, "store", "import", bundle)
    before = contents(other)
    assert command(other, "store", "import", bundle)["added"] == 0
    assert contents(other) == before

    label = add_label(other.store, "night.0001.1", "false_negative", "ana")
    command(other, "store", "export", bundle, "--overwrite")
    for _ in range(2):
        command(lab, "store", "import", bundle)
    assert lab.store.read(Label) == [label]


def test_another_sweep_of_the_same_name_is_refused_and_can_be_renamed(other, command, bundle):
    other.task()
    night(other)
    with pytest.raises(InputError, match=r'another sweep named "night".*--sweep'):
        command(other, "store", "import", bundle)
    assert command(other, "store", "import", bundle, "--sweep", "theirs")["recomputed"] == 2
    assert [grade.attempt_id for grade in other.store.read(Grade, "theirs")] == ["theirs.0000.1", "theirs.0001.1"]
    assert verify(other.store).problems == []


def test_a_bundles_own_check_kinds_travel_with_it_and_are_never_run(lab, other, command, tmp_path):
    source = "from phoneshell_pipeline.grading import check_kind\nmine = check_kind('mine')(lambda c, v: v.is_final)\n"
    lab.write("checks/mine.py", source)
    lab.task(checks=[{"kind": "mine"}])
    night(lab)
    command(lab, "store", "export", tmp_path / "all.zip")
    done = command(other, "store", "import", tmp_path / "all.zip")
    assert (done["missing_kinds"], done["recomputed"], outcomes(other)) == ({"mine": 2}, 0, outcomes(lab))

    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        archive.extract("checks/mine.py", other.root)
    result = regrade(other.project.grading, force=True)
    assert (result.regraded, result.flips) == (2, [])


@pytest.mark.parametrize(
    "path",
    [
        "../outside.txt",
        "{tmp}/outside.txt",
        "grades/../../../../outside.txt",
        "grades/night/..\\..\\outside.parquet",
        "grades/../data.parquet",
        "grades/night/.hidden.parquet",
        "control/night/limits",
        "outlines/night/data.parquet",
    ],
)
def test_a_path_that_no_store_has_is_refused(other, command, bundle, tmp_path, path):
    repack(bundle, {path.format(tmp=tmp_path): b"x"})
    with pytest.raises(InputError, match="is not a path that a store can have"):
        command(other, "store", "import", bundle)
    assert not contents(other) and not list(tmp_path.rglob("outside*"))


@pytest.mark.parametrize(
    ("changes", "listed", "message"),
    [
        ({"trees/night/data.parquet": b"other"}, False, "trees/night/data.parquet: damaged"),
        ({"trees/night/data.parquet": b"other"}, True, "trees/night/data.parquet: damaged"),
        ({"frames/night/data.parquet": None}, False, "frames/night/data.parquet: missing"),
        ({"frames/night/data.parquet": None}, True, "frames/night/data.parquet: missing"),
        ({"format.json": b'{"format": 9}', "novel/file": b""}, True, "has format 9"),
    ],
)
def test_a_damaged_or_newer_bundle_adds_nothing(other, command, bundle, changes, listed, message):
    repack(bundle, changes, listed)
    with pytest.raises(InputError, match=message):
        command(other, "store", "import", bundle)
    assert not contents(other)


def test_a_zip_that_is_cut_short_or_no_bundle_is_refused(other, command, bundle):
    bundle.write_bytes(bundle.read_bytes()[:5000])
    with pytest.raises(InputError, match="not a whole bundle"):
        command(other, "store", "import", bundle)
    zipfile.ZipFile(bundle, "w").close()
    with pytest.raises(InputError, match="`store export` did not write it"):
        command(other, "store", "import", bundle)


def test_a_public_export_has_no_screens_private_tasks_or_device_identifiers(lab, other, command, tmp_path):
    lab.task()
    lab.write("environments-private/a.yaml", {"id": "secret-a", "name": "a", **ABOUT})
    later_private = lab.task("secret-b")
    night(lab, endings={"reference": "Model Number secret", "sloppy": "secret"}, answer="secret", device="secret")
    later_private.rename(lab.root / "environments-private" / "b.yaml")
    store = lab.store
    agents = {
        "reference": {"model": "small", "base_url": "http://secret", "settings": {"temperature": 0, "x": "secret"}}
    }
    frozen = replace(store.sweep("night"), agents=json.dumps(agents), settings='{"tasks": ["secret-a"], "trials": 1}')
    store.write(Sweep, "night", [frozen])
    for attempt in store.read(Attempt)[1::2]:
        add_label(store, attempt.attempt_id, "false_negative", "secret", "secret")

    for name in ("public.zip", "public.csv"):
        command(lab, "store", "export", tmp_path / name, "--public")

    with zipfile.ZipFile(tmp_path / "public.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith(".json")]
        text = str([pq.read_table(io.BytesIO(archive.read(name))).to_pylist() for name in names])
    assert "secret" not in text + (tmp_path / "public.csv").read_text(encoding="utf-8-sig")
    assert "small" in text and "temperature" in text and text.count("false_negative") == 1
    assert command(other, "store", "import", tmp_path / "public.zip")["not_regradable"] == 2
    other.task(checks=[{"element_exists": "anything"}])
    assert regrade(other.project.grading, force=True).regraded == 0
    assert outcomes(other) == {("about", "reference"): "pass", ("about", "sloppy"): "fail"}
    assert verify(other.store).problems == []
    with pytest.raises(InputError, match='unknown public table "steps"'):
        command(lab, "store", "export", tmp_path / "steps.csv", "--public", "--table", "steps")


def test_a_csv_holds_no_formula_and_imports_again(lab, other, command, tmp_path):
    lab.task()
    texts = {"answer": "=1+1", "device": " @x", "locale": "-2", "time_zone": "\t+1", "fault": 'é;=1,"a"\nb'}
    night(lab, seconds=1.5, **texts)
    assert command(lab, "store", "export", tmp_path / "grades.csv")["rows"] == 2

    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert [row[key] for key in texts] == ["'=1+1", "' @x", "'-2", "'\t+1", texts["fault"]]
    assert (row["outcome"], row["seconds"], row["completed"]) == ("pass", "1.5", "true")
    command(other, "store", "import", tmp_path / "grades.csv", "--sweep", "night")
    assert outcomes(other) == outcomes(lab)


@pytest.mark.parametrize(("name", "message"), [("night.zip", "exists"), ("night.xlsx", "end the name with .csv")])
def test_an_export_refuses_a_name_that_it_should_not_write(lab, command, bundle, name, message):
    with pytest.raises(InputError, match=message):
        command(lab, "store", "export", bundle.with_name(name))


def test_nothing_is_imported_over_a_public_export_of_the_same_sweep(lab, other, command, tmp_path):
    lab.task()
    night(lab, endings={"reference": "Model Number"})
    command(lab, "store", "export", tmp_path / "public.zip", "--public")
    command(lab, "store", "export", tmp_path / "full.zip")
    (tmp_path / "more.csv").write_text("task_id,agent,passed\nz,a,true\n")
    other.cli("store", "import", tmp_path / "public.zip", "--no-refresh")
    for name in ("full.zip", "more.csv"):
        assert "name" in other.cli("store", "import", tmp_path / name, "--sweep", "night", status=2).stderr


def test_a_copied_label_follows_its_original_to_a_new_name(lab, other, command, bundle):
    add_to_repeats(lab.store, add_label(lab.store, "night.0000.1", "unclear", "ana"), ["night.0001.1"])
    command(lab, "store", "export", bundle, "--overwrite")
    command(other, "store", "import", bundle, "--sweep", "theirs")
    standing = current_labels(other.store.read(Label))
    assert [copy.attempt_id for copy in copies_of(standing, "theirs.0000.1")] == ["theirs.0001.1"]


def test_a_report_says_when_it_pools_a_sweep_with_its_own_copy(lab, command, bundle):
    command(lab, "store", "import", bundle, "--sweep", "again")
    notes = [" ".join(lab.project.report(names).notes) for names in (["again"], ["again", "night"])]
    assert ["one sweep under several names" in text for text in notes] == [False, True]
