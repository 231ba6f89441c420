"""The `serve` command."""

import click

commands: list[click.Command] = []
