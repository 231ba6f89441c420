"""The `bake` command."""

from collections.abc import Sequence
from typing import Any

import click

from moodgen.cli import options
from moodgen.cli.generate import _many, _mood, _one, _pairs
from moodgen.cli.output import print_json, progress_bar


@click.command()
@_one("-o", "--output", required=True, metavar="FOLDER", help="An earlier set there is replaced.")
@_many(
    "--mood",
    metavar="[NAME=]MOOD",
    help="A word or V,A; give several. Calm, tense, battle and triumphant if not given.",
)
@_one("--sync", is_flag=True, help="One tempo and length for all, to crossfade at any point.")
@_one("--seconds", type=float, metavar="S", help="Each loop's length; about 48 if not given.")
@_one("--bars", type=int, metavar="N", help="Each loop's length in bars.")
@_one("--style", default="piano", metavar="NAME", help="A style or TOML file; piano if not given.")
@_one("--seed", type=int, metavar="N", help="Drawn and shown if not given.")
@_one("--theme", default="neutral", metavar="MOOD", help="The mood that the theme is invented in.")
@_one("--key", metavar="NOTE", help="The tonic of every mood, such as F#.")
@_one("--metre", metavar="N/D", help="2/4, 3/4, 4/4, 5/4, 6/8 or 12/8.")
@_many("--set", "pins", metavar="CUE=VALUE", help="Pin a cue in every mood, as in tempo_bpm=120.")
@_many("--instrument", metavar="ROLE=NAME", help="As in melody=flute.")
@_many("--without", metavar="ROLE", help="Omit melody, counter, harmony, figure, bass or drums.")
@_one("--format", default="ogg", metavar="NAME", help="ogg, wav, flac or opus; ogg if not given.")
@_one("--sample-rate", type=int, metavar="HZ", help="44100 if not given, and 48000 for Opus.")
@_one("--lufs", type=float, metavar="LEVEL", help="The loudest loop's; all take the same gain.")
@_one("--soundfont", metavar="FILE", help="A General MIDI bank, .sf2 or .sf3.")
@_one("--stems/--no-stems", default=True, help="A file for each role of each loop.")
@_one("--godot/--no-godot", default=True, help="Godot 4 resources, for ogg and wav.")
@options.jobs
@options.as_json
def bake(
    output: str,
    mood: Sequence[str],
    theme: str,
    pins: Sequence[str],
    instrument: Sequence[str],
    without: Sequence[str],
    as_json: bool,
    **same_in_python: Any,
) -> None:
    """Write a game's music: loops on one theme, with stems, stingers, intros and endings."""
    import msgspec

    from moodgen.baking.bake import bake as bake_set
    from moodgen.baking.manifest import MANIFEST_NAME
    from moodgen.core.filenames import user_path

    with progress_bar("Baking") as advance:
        baked = bake_set(
            output,
            [each for text in mood for each in _moods(text)] or None,
            theme=_mood(theme),
            cues=dict(_pairs("--set", "CUE=VALUE", pins)),
            instruments=dict(_pairs("--instrument", "ROLE=NAME", instrument)),
            without=[role for roles in without for role in roles.split(",")],
            progress=advance,
            **same_in_python,
        )
    if as_json:
        print_json(msgspec.to_builtins(baked))
        return
    print(f"{baked.style}, seed {baked.seed}, {baked.metre}: {len(baked.files) + 1} files")
    for each in baked.moods:
        length = f"{each.loop.bars} bars, {each.loop.seconds:.1f} s"
        print(f"{each.name}: {each.key}, {each.tempo_bpm:.0f} BPM, {length}")
    print(user_path(output) / MANIFEST_NAME)


def _moods(text: str) -> list[Any]:
    """One mood, with or without a name, or several words parted by commas."""
    name, named, mood = text.rpartition("=")
    if named:
        return [(name.strip(), _mood(mood))]
    return [_mood(mood)] if any(map(str.isdigit, mood)) else list(mood.split(","))


commands: list[click.Command] = [bake]
