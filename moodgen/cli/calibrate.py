"""The `calibrate` command."""

import click

from moodgen.cli import options
from moodgen.cli.output import print_json, progress_bar


@click.command(short_help="Refit a style's closed loop.")
@click.argument("style")
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A new style file, or the style's own."
)
@click.option("--seeds", default=12, metavar="N", help="Clips at each of 169 moods; 12 by default.")
@click.option("--model", metavar="FILE", help="Calibrate to this symbolic model.")
@options.jobs
@options.as_json
def calibrate(
    style: str, output: str, seeds: int, model: str | None, jobs: int | None, as_json: bool
) -> None:
    """Fit a style's correction, so that the analyser hears the mood asked for."""
    import moodgen

    with progress_bar("Calibrating") as advance:
        reach = moodgen.calibrate(
            style, output, seeds=seeds, model=model, jobs=jobs, progress=advance
        )
    if as_json:
        print_json({"file": output, "reach": reach._asdict()})
        return
    spans = (f"{axis} {low:+.2f} to {high:+.2f}" for axis, (low, high) in reach._asdict().items())
    print(f"{output}: by the analyser's reading, the style reaches {' and '.join(spans)}")
