"""Reports over one sweep or several."""

import typer

app = typer.Typer()
