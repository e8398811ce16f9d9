"""What the hosts of a farm share through PostgreSQL. Only `settings` may be imported without the `cluster` extra."""

from phoneshell_pipeline.cluster.settings import ClusterSettings, this_host

__all__ = ["ClusterSettings", "this_host"]
