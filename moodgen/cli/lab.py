"""The `features`, `train` and `evaluate` commands."""

import click

commands: list[click.Command] = []
