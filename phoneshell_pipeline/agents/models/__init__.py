"""Agents that are a model behind a provider's API."""
