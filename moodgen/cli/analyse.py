"""The `analyse` command."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

Entry = dict[str, Any]

_SUMMARY = ("file", "valence", "arousal", "valence_sd", "arousal_sd", "mood", "seconds", "notes")


def analyse(
    paths: list[Path],
    *,
    json: bool = False,
    csv: bool = False,
    curve: bool = False,
    plot: Path | None = None,
    model: Path | None = None,
    jobs: int | None = None,
) -> None:
    """Predict the mood that listeners would hear in music."""
    from moodgen.analysis.files import file_entry, music_files
    from moodgen.batch.runner import run_all
    from moodgen.cli.output import print_json, progress_bar
    from moodgen.core.errors import MoodgenError
    from moodgen.core.filenames import user_path
    from moodgen.learn.model import Model

    if json and csv:
        raise MoodgenError("--json and --csv both print to the screen; choose one")
    plot = _checked_plot(plot) if plot else None
    files = music_files(map(user_path, paths))
    work = partial(
        file_entry,
        model=Model.load(model) if model else None,
        features=json,
        curve=curve or (plot is not None and len(files) == 1),
    )
    plotted: list[Entry] = []
    failed = False

    def noted(entries: Iterable[Entry]) -> Iterator[Entry]:
        nonlocal failed
        for entry in entries:
            if "error" in entry:
                failed = True
                print("moodgen:", entry["error"], file=sys.stderr)
            elif plot:
                plotted.append(entry if len(files) == 1 else {k: entry.get(k) for k in _SUMMARY})
            yield {key: value for key, value in entry.items() if curve or key != "curve"}

    with progress_bar("Analysing") as advance:
        entries = noted(run_all(work, files, jobs=jobs, progress=advance))
        if csv:
            _print_csv(entries, curve=curve)
        else:
            for entry in entries:
                (print_json if json else _print_words)(entry)
    if plot and plotted:
        from moodgen.plots.analysis import analysis_figure, collection_figure
        from moodgen.plots.theme import save_figure

        figure = analysis_figure(plotted[0]) if len(files) == 1 else collection_figure(plotted)
        save_figure(figure, plot)
    if failed:
        sys.exit(1)


_PATH = click.Path(readable=False, path_type=Path)
command = click.Command(
    "analyse",
    callback=analyse,
    help=f"{analyse.__doc__}\n\nGive MIDI, MusicXML, ABC, kern or audio files, or folders of them.",
    params=[
        click.Argument(["paths"], metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=_PATH),
        click.Option(["--json"], is_flag=True, help="Print JSON, with every feature."),
        click.Option(["--csv"], is_flag=True, help="Print a table, a row per file."),
        click.Option(["--curve"], is_flag=True, help="Give the mood twice a second, too."),
        click.Option(["--plot"], type=_PATH, help="Draw one file's analysis, or a map of many."),
        click.Option(["--model"], type=_PATH, help="Use this model, not the built-in ones."),
        click.Option(["--jobs"], type=int, help="The most processes; one per core if not given."),
    ],
)


def _checked_plot(path: Path) -> Path:
    from moodgen.core.errors import unknown
    from moodgen.formats.saving import checked_destination
    from moodgen.plots.theme import FIGURE_SUFFIXES

    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise unknown("picture suffix", path.suffix, FIGURE_SUFFIXES)
    return checked_destination(path)


def _curve_rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
    return zip(*entry.get("curve", {}).values(), strict=True)


def _print_csv(entries: Iterable[Entry], *, curve: bool) -> None:
    from moodgen.formats.tables import write_table

    columns = ("file", "seconds", "valence", "arousal", "error") if curve else (*_SUMMARY, "error")

    def rows(entry: Entry) -> list[list[object]]:
        if "curve" in entry:
            return [[entry["file"], *point, None] for point in _curve_rows(entry)]
        return [[entry.get(column) for column in columns]]

    # The table brings its own line endings, which Windows would double.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(newline="")
    write_table(sys.stdout, columns, (row for entry in entries for row in rows(entry)))


def _print_words(entry: Entry) -> None:
    if "error" in entry:
        return
    print(f"{entry['file']}: {entry['mood']}")
    for axis in ("valence", "arousal"):
        drivers = (driver for driver in entry["drivers"] if driver["axis"] == axis)
        reasons = ", ".join(f"{driver['words']} ({driver['effect']:+.2f})" for driver in drivers)
        print(f"  {axis} {entry[axis]:+.2f} ±{entry[f'{axis}_sd']:.2f}  {reasons}".rstrip())
    for time_s, valence, arousal in _curve_rows(entry):
        mood = "silence" if valence is None else f"{valence:+.2f} {arousal:+.2f}"
        print(f"  {time_s:7.1f} s  {mood}")
