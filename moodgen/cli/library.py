"""The `library` commands."""

import click

commands: list[click.Command] = []
