"""Options that several commands take."""

import click

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
jobs = click.option(
    "--jobs", type=int, metavar="N", help="The most processes; one per core if not given."
)
