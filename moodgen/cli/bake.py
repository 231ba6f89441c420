"""The `bake` command."""

import click

commands: list[click.Command] = []
