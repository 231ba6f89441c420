"""The `generate` and `play` commands, which take the same options."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moodgen.cli.output import print_json, progress_bar
from moodgen.core.errors import MoodgenError

if TYPE_CHECKING:
    from moodgen.engine.piece import Piece


def _option(metavar: str | None, description: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, show_default=False)


Number = float | None
Whole = int | None
Text = str | None
Texts = list[str] | None


def generate(
    context: typer.Context,
    valence: Annotated[Number, _option("V", "From -1 (dark) to 1 (bright).")] = None,
    arousal: Annotated[Number, _option("A", "From -1 (still) to 1 (lively).")] = None,
    mood: Annotated[Text, _option("WORD", "A word that `moodgen moods` lists, or V,A.")] = None,
    at: Annotated[Texts, _option("SECONDS=MOOD", "A point of a path; give several.")] = None,
    path: Annotated[Path | None, _option("CSV", "A table of seconds and moods.")] = None,
    like: Annotated[Path | None, _option("FILE", "Take the mood from this music.")] = None,
    follow: Annotated[bool, _option(None, "Follow that mood over time.", "--follow")] = False,
    seconds: Annotated[Number, _option("S", "The exact length; 60 if not given.")] = None,
    bars: Annotated[Whole, _option("N", "The length in bars.")] = None,
    style: Annotated[str, _option("NAME", "A style or a TOML file; piano if not given.")] = "piano",
    seed: Annotated[Whole, _option("N", "Drawn and shown if not given.")] = None,
    pins: Annotated[Texts, _option("CUE=VALUE", "Pin a cue, as in mode=minor.", "--set")] = None,
    key: Annotated[Text, _option("NOTE", "Such as F#, or 'D minor'.")] = None,
    metre: Annotated[Text, _option("N/D", "2/4, 3/4, 4/4, 5/4, 6/8 or 12/8.")] = None,
    instrument: Annotated[Texts, _option("ROLE=NAME", "As in melody=flute.")] = None,
    without: Annotated[
        Texts, _option("ROLE", "Leave out melody, counter, harmony, figure, bass or drums.")
    ] = None,
    loop: Annotated[bool, _option(None, "Make a seamless loop.", "--loop")] = False,
    stems: Annotated[bool, _option(None, "Also write a file for each role.", "--stems")] = False,
    refine: Annotated[
        bool, _option(None, "Correct the piece by the analyser.", "--refine")
    ] = False,
    lufs: Annotated[
        Number, _option("LEVEL", "The loudness; follows the mood if not given.")
    ] = None,
    sample_rate: Annotated[Whole, _option("HZ", "44100 if not given; 48000 for Opus.")] = None,
    soundfont: Annotated[Path | None, _option("FILE", "A General MIDI .sf2 or .sf3.")] = None,
    output: Annotated[
        list[Path] | None,
        _option("FILE", "wav flac ogg opus mp3 mid musicxml png; give several.", "-o", "--output"),
    ] = None,
    more_output: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    as_json: Annotated[bool, _option(None, "Describe the piece as JSON.", "--json")] = False,
) -> None:
    """Compose a piece in a mood, and save it."""
    import moodgen
    from moodgen.engine.export import checked_outputs
    from moodgen.engine.piece import DEFAULT_RATE
    from moodgen.render.bank import checked_bank

    if more_output and not output:
        raise MoodgenError(
            f"unexpected argument {str(more_output[0])!r}; use --mood WORD or -o FILE"
        )
    if at and path:
        raise MoodgenError("the mood is given twice; give --at or --path")
    playing = context.info_name == "play"
    files = [*(output or ()), *(more_output or ())]
    planned = files or ([] if playing else [Path("moodgen.wav")])
    outputs = checked_outputs(planned, seconds=seconds or 0, sample_rate=sample_rate, stems=stems)
    instruments = dict(_pairs("--instrument", "ROLE=NAME", instrument))
    if outputs.audio or playing:
        from moodgen.core.instruments import checked_instrument

        checked_bank(soundfont, [checked_instrument(name).program for name in instruments.values()])
    points = [(_number(when), _mood(what)) for when, what in _pairs("--at", "SECONDS=MOOD", at)]
    with progress_bar("Composing") as advance:
        piece = moodgen.generate(
            valence,
            arousal,
            mood=None if mood is None else _mood(mood),
            path=points or path,
            like=like,
            follow=follow,
            seconds=seconds,
            bars=bars,
            style=style,
            seed=seed,
            loop=loop,
            cues=dict(_pairs("--set", "CUE=VALUE", pins)),
            key=key,
            metre=metre,
            instruments=instruments,
            without=[role for roles in without or () for role in roles.split(",")],
            refine=refine,
            lufs=lufs,
            soundfont=soundfont,
            progress=advance,
        )
    if planned:
        with progress_bar("Writing") as advance:
            files = files or [_unused_name(piece)]
            files = piece.save(*files, sample_rate=sample_rate, stems=stems, progress=advance)
    if as_json:
        print_json(piece.to_dict() | {"files": list(map(str, files))})
    else:
        print(_summary(piece), *files, sep="\n", flush=True)
    if playing:
        print("Playing; Ctrl-C stops.", file=sys.stderr)
        piece.play(DEFAULT_RATE if sample_rate is None else sample_rate)


def _pairs(option: str, layout: str, texts: Texts) -> list[tuple[str, str]]:
    for text in texts or ():
        if "=" not in text:
            raise MoodgenError(f"{option} is {text!r}; it must be {layout}")
    return [(name, value) for name, _, value in (text.partition("=") for text in texts or ())]


def _number(text: str) -> Any:
    """A float, or else the text as it is, which the engine refuses by name."""
    try:
        return float(text)
    except ValueError:
        return text


def _mood(text: str) -> Any:
    return tuple(map(_number, text.strip("() ").split(","))) if "," in text else text


def _unused_name(piece: "Piece") -> Path:
    """A name that says what the piece is, and that no file or set of stems here has."""
    from moodgen.core.mood import nearest_word

    stem = f"{nearest_word(piece.mood)}-{piece.style}-{piece.seed}"
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    taken = [path.name for path in Path().iterdir()]
    free = next(name for name in names if not any(each.startswith(f"{name}.") for each in taken))
    return Path(f"{free}.wav")


def _summary(piece: "Piece") -> str:
    facts = (
        f"{piece.key}, {piece.metre}, {piece.cues.tempo_bpm:.0f} BPM, {round(piece.seconds, 2):g} s"
    )
    if piece.refinement:
        facts += f", refined to within {piece.refinement.distance:.2f} by the analyser"
    return f"{piece.score.title}: {facts}"
