"""Find wrong verdicts, and label them."""

import typer

app = typer.Typer()
