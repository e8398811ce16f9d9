"""Phones behind WebDriverAgent: the transport, verbs that read their effect back, keep-awake and the pool."""

from phoneshell_pipeline.device.keep_awake import KeepAwake
from phoneshell_pipeline.device.phone import Effect, Facts, LiveFrame, Miss, Phone
from phoneshell_pipeline.device.pool import Device, load_pool
from phoneshell_pipeline.device.steps import perform
from phoneshell_pipeline.device.targets import Target

__all__ = ["Device", "Effect", "Facts", "KeepAwake", "LiveFrame", "Miss", "Phone", "Target", "load_pool", "perform"]
