"""The `study` commands."""

import click

commands: list[click.Command] = []
