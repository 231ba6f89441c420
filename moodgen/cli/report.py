"""The `report` command."""

import click

commands: list[click.Command] = []
