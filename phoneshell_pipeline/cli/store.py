"""Look after the evidence store."""

import typer

app = typer.Typer()
