"""Reaching the cluster's database, without importing its driver until then."""

import os
from typing import TYPE_CHECKING

from phoneshell_pipeline.cluster.settings import ClusterSettings, require_extra

if TYPE_CHECKING:
    from phoneshell_pipeline.cluster.postgres import PostgresClaims


def cluster_claims(settings: ClusterSettings) -> "PostgresClaims":
    """This process's one connection, which is opened when it is first used."""
    require_extra()
    from phoneshell_pipeline.cluster.postgres import claims_of

    return claims_of(settings, settings.database_url, os.getpid())
