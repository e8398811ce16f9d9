"""Draft a side_effects block."""

import typer

app = typer.Typer()
