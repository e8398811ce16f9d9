"""Running a lab's jobs and sensors in this process, against its real Dagster instance."""

import dagster as dg
from dagster._core.remote_origin import RegisteredCodeLocationOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import ModuleTarget

from phoneshell_pipeline.orchestration.definitions import build_definitions
from phoneshell_pipeline.orchestration.last_good import or_last_good

FROM_THE_SCHEDULE = {"dagster/schedule_name": "nightly"}
BACKFILL = {"dagster/backfill": "abc"}
_MODULE = "phoneshell_pipeline.definitions"
"""Also the name of the code location."""


def execute(lab, instance, job, partition=None, tags=None, config=None, assets=None):
    """With no job, it is the run that the lineage page launches: of these assets, or else of all."""
    if partition:
        instance.add_dynamic_partitions("sweep", [partition])
    definitions = build_definitions(or_last_good(lab.project))
    found = definitions.resolve_job_def(job) if job else definitions.resolve_implicit_global_asset_job_def()
    keys = assets and list(map(dg.AssetKey, assets))
    if not (job or keys):
        keys = list(definitions.resolve_asset_graph().materializable_asset_keys)
    return found.execute_in_process(
        config, instance=instance, partition_key=partition, tags=tags, raise_on_error=False, asset_selection=keys
    )


class Sensor:
    """Each tick keeps the cursor and stores the events, as the daemon does, and returns the requests for runs."""

    def __init__(self, lab, instance, name):
        self._lab, self._instance, self._name, self.cursor, self.said = lab, instance, name, None, ""
        self.reload()

    def reload(self):
        self._definitions = build_definitions(or_last_good(self._lab.project))

    def tick(self, location=_MODULE):
        with dg.SensorEvaluationContext(
            instance_ref=None,
            instance=self._instance,
            cursor=self.cursor,
            repository_def=self._definitions.get_repository_def(),
            resources=self._definitions.resources,
            code_location_origin=RegisteredCodeLocationOrigin(location),
        ) as context:
            result = self._definitions.resolve_sensor_def(self._name).evaluate_tick(context)
        self.cursor, self.said = result.cursor, result.skip_message
        for event in result.asset_events:
            self._instance.report_runless_asset_event(event)
        return result.run_requests


def check(instance, asset, name):
    return instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey(asset), name)).evaluation


def shown(instance, asset, partition=None, observed=False):
    """The values of the latest metadata."""
    fetch = instance.fetch_observations if observed else instance.fetch_materializations
    chosen = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=partition and [partition])
    (record,) = fetch(chosen, 1).records
    event = record.asset_observation or record.asset_materialization
    return {key: value.value for key, value in event.metadata.items()}


def switch(lab, instance, name, on):
    """Turn the schedule on, or a sensor off, as its switch in the UI does."""
    with WorkspaceProcessContext(instance, ModuleTarget(_MODULE, None, str(lab.root), _MODULE)) as workspace:
        (repository,) = workspace.create_request_context().get_code_location(_MODULE).get_repositories().values()
        if on:
            instance.start_schedule(repository.get_schedule(name))
        else:
            sensor = repository.get_sensor(name)
            instance.stop_sensor(sensor.get_remote_origin_id(), sensor.selector_id, sensor)
