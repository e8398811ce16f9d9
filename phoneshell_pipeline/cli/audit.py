"""Audit tasks."""

import typer

app = typer.Typer()
