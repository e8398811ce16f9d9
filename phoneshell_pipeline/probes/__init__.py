"""Probes: how to reach an app's data and read its rows from frames. Pure."""

from phoneshell_pipeline.probes.probe import Probe, load_probes

__all__ = ["Probe", "load_probes"]
