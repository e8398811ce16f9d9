"""Serve one host of a cluster."""

import typer

app = typer.Typer()
