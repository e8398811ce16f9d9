"""Grade stored evidence again."""

import typer

app = typer.Typer()
