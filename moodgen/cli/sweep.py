"""The `sweep` and `verify` commands."""

import click

commands: list[click.Command] = []
