"""Look after the phones."""

import typer

app = typer.Typer()
