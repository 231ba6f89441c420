"""The `moodgen` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from moodgen.cli import analyse, calibrate, generate, listing
from moodgen.core.errors import MoodgenError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("generate")(generate.generate)
app.command("play", help="Compose a piece, and play it through the speakers.")(generate.generate)
app.command("analyse")(analyse.analyse)
app.command("calibrate")(calibrate.calibrate)
app.command("styles")(listing.styles)
app.command("moods")(listing.moods)
app.command("instruments")(listing.instruments)


@app.callback(invoke_without_command=True)
def _moodgen(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Music from a mood: valence runs from dark to bright, and arousal from still to lively."""
    if version:
        import importlib.metadata

        print(f"moodgen {importlib.metadata.version('moodgen')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    # BLAS threads would only spin here, and starting them is a third of numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage.
    gc.set_threshold(100_000)
    # Unwinding removes any half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.formatwarning = lambda message, *_, **__: f"moodgen: {message}\n"
    try:
        status = app(prog_name="moodgen", standalone_mode=False)
    except MoodgenError as error:
        status = _refuse(str(error), 1)
    except typer.TyperException as error:
        status = _refuse(error.format_message(), error.exit_code)
    gc.freeze()
    sys.exit(status)


def _refuse(message: str, status: int) -> int:
    print("moodgen:", *message.splitlines(), file=sys.stderr)
    return status
