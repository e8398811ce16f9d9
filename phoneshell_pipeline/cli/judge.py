"""A model's second opinion."""

import typer

app = typer.Typer()
