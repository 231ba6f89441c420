"""The `calibrate` command."""

from pathlib import Path
from typing import Annotated

import typer

from moodgen.cli.output import print_json, progress_bar


def calibrate(
    style: Annotated[str, typer.Argument(metavar="STYLE", help="A name, or a TOML file.")],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="FILE", help="A new style file, or the style's own to update."
        ),
    ],
    seeds: Annotated[int, typer.Option(metavar="N", help="Clips at each of 169 moods.")] = 8,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Calibrate to this symbolic model.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="The most processes; one per core if not given.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Fit a style's correction, so that the analyser hears the mood asked for."""
    import moodgen

    with progress_bar("Calibrating") as advance:
        reach = moodgen.calibrate(
            style, output, seeds=seeds, model=model, jobs=jobs, progress=advance
        )
    if as_json:
        print_json({"file": str(output), "reach": reach._asdict()})
        return
    spans = (f"{axis} {low:+.2f} to {high:+.2f}" for axis, (low, high) in reach._asdict().items())
    print(f"{output}: by the analyser's reading, the style reaches {' and '.join(spans)}")
