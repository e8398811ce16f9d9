"""Driving a phone from a test, outside any sweep."""

from phoneshell_pipeline.device import Phone


def phone_for(device):
    """The phone that answers at the device's `url`."""
    return Phone(device)
