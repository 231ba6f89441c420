"""The `sweep` and `verify` commands."""

from collections.abc import Sequence
from typing import Any

import click

from moodgen.cli import options
from moodgen.cli.generate import _many, _pairs
from moodgen.cli.output import print_json, progress_bar
from moodgen.core.errors import MoodgenError

_one = click.option


@click.command(short_help="Make a controlled set of clips over the mood plane.")
@_one("-o", "--output", required=True, metavar="FOLDER", help="New, or a set to resume or add to.")
@_one("--grid", type=int, metavar="N", help="N by N moods from -1 to 1; 5 if no layout is given.")
@_one("--circle", type=int, metavar="N", help="N moods round a circle.")
@_one("--random", type=int, metavar="N", help="N moods spread at random.")
@_one("--points", metavar="CSV", help="A table of valence and arousal, or of mood words.")
@_one("--radius", default=1.0, metavar="R", help="Shrink the grid, circle and random points.")
@_many("--style", metavar="NAME", help="A style or TOML file; give several. The default is piano.")
@_one("--seeds", type=int, metavar="N", help="The seeds 1 to N; one if not given.")
@_one(
    "--seed", type=int, multiple=True, metavar="N", help="A seed, in place of those; give several."
)
@_many("--vary", metavar="CUE=A,B...", help="Levels to cross, as in mode=major,minor.")
@_one("--seconds", default=15.0, metavar="S", help="The length of every clip; 15 if not given.")
@_many("--format", metavar="TYPE", help="wav, flac, ogg, opus, mp3 or mid; wav and mid by default.")
@_one("--sample-rate", type=int, metavar="HZ", help="44100 if not given, and 48000 with Opus.")
@_one("--ending", metavar="KIND", help="composed, or cut, which is the default if tempo is varied.")
@_one("--fade-in", "fade_in_s", type=float, metavar="S", help="None if not given.")
@_one("--fade-out", "fade_out_s", type=float, metavar="S", help="1 for a cut ending, if not given.")
@_one("--lufs", type=float, metavar="LEVEL", help="Match loudness, by gain alone.")
@_one("--blind", is_flag=True, help="Give the clips meaningless names, and write key.csv.")
@_many("--set", "pins", metavar="CUE=VALUE", help="Pin a cue in every clip.")
@_one("--key", metavar="NOTE", help="One key for every clip, such as F#.")
@_one("--metre", metavar="N/D", help="One metre for every clip.")
@_many("--instrument", metavar="ROLE=NAME", help="As in melody=flute.")
@_many("--without", metavar="ROLE", help="Omit melody, counter, harmony, figure, bass or drums.")
@_one("--soundfont", metavar="FILE", help="A General MIDI bank, .sf2 or .sf3.")
@_one("--model", metavar="FILE", help="Predict with this model.")
@options.jobs
@_one("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@options.as_json
def sweep(
    output: str,
    style: Sequence[str],
    seeds: int | None,
    seed: Sequence[int],
    vary: Sequence[str],
    format: Sequence[str],
    pins: Sequence[str],
    instrument: Sequence[str],
    without: Sequence[str],
    as_json: bool,
    **same_in_python: Any,
) -> None:
    """Make a clip for every mood, style, seed and level, with a manifest.

    Run it again to resume, or to add moods, styles, seeds or levels.
    """
    from moodgen.sweeping.manifest import CLIPS
    from moodgen.sweeping.sweep import sweep as make_set

    if seed and seeds is not None:
        raise MoodgenError("both --seeds and --seed are given; give one of them")
    factors: dict[str, list[str]] = {}
    for cue, levels in _pairs("--vary", "CUE=LEVEL,LEVEL", vary):
        factors.setdefault(cue, []).extend(levels.split(","))
    with progress_bar("Sweeping") as advance:
        made = make_set(
            output,
            styles=style or "piano",
            seeds=seed or (1 if seeds is None else seeds),
            vary=factors,
            formats=_split(format) or ("wav", "mid"),
            cues=dict(_pairs("--set", "CUE=VALUE", pins)),
            instruments=dict(_pairs("--instrument", "ROLE=NAME", instrument)),
            without=_split(without),
            progress=advance,
            **same_in_python,
        )
    if as_json:
        counts = {"clips": made.n_clips, "made": made.n_made}
        print_json({"folder": str(made.folder), "manifest": str(made.manifest), **counts})
        return
    print(f"{made.manifest}: {_counted(made.n_clips, 'clip')}, {made.n_made:,} new")
    if same_in_python["blind"]:
        print(f"Hand out only {made.folder / CLIPS}; the files beside it give the conditions")


@click.command(short_help="Check a set of clips against its manifest.")
@click.argument("folder")
@options.jobs
@options.as_json
def verify(folder: str, jobs: int | None, as_json: bool) -> None:
    """List the clips that are missing, changed or not in the manifest."""
    from moodgen.sweeping.verify import verify as check_set

    with progress_bar("Verifying") as advance:
        n_clips, n_files, faults = check_set(folder, jobs=jobs, progress=advance)
    if as_json:
        print_json({"clips": n_clips, "files": n_files, "faults": [f._asdict() for f in faults]})
    elif faults:
        print(*map(" ".join, faults), sep="\n")
    else:
        print(f"{folder} matches its manifest: {_counted(n_clips, 'clip')}")
    if faults:
        raise MoodgenError(
            f"{folder} does not match its manifest: {_counted(len(faults), 'fault')}"
        )


def _split(texts: Sequence[str]) -> list[str]:
    return [each for text in texts for each in text.split(",")]


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


commands: list[click.Command] = [sweep, verify]
