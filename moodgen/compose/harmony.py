"""The chords of a phrase: functions leading to its cadence, spelled in the present mode."""

from collections.abc import Sequence
from typing import NamedTuple

from moodgen.compose.brief import Brief
from moodgen.compose.chords import Chord, coloured, spell
from moodgen.compose.dice import Dice
from moodgen.compose.form import Phrase
from moodgen.compose.theme import Functions, Theme, continued
from moodgen.core.cues import Cues
from moodgen.styles.schema import Style

_PEDAL_FROM = (0.6, 0.85)


class Span(NamedTuple):
    """A chord, and the steps of the phrase through which it lasts."""

    start: int
    end: int
    chord: Chord


def chord_at(spans: Sequence[Span], step: int) -> Chord:
    return next((span.chord for span in spans if step < span.end), spans[-1].chord)


def phrase_chords(
    style: Style, brief: Brief, phrase: Phrase, theme: Theme, *, mode: float
) -> list[Span]:
    """Plain chords for the whole phrase. None crosses a barline."""
    metre = brief.metre
    dice = Dice(brief.seed, "borrowing")
    functions = _functions(style, phrase, theme)
    bars = [list(zip((0, metre.middle_step), functions[bar], strict=False)) for bar in phrase.bars]
    if phrase.final:
        bars[-1] = [(0, "I")]
        if brief.landing_step:
            lead_in = [(brief.landing_step - metre.pulse_steps, "K")]
            bars[-1] += [*lead_in * (lead_in[0][0] >= metre.pulse_steps), (brief.landing_step, "I")]
        elif phrase.bars == (0, 3):
            bars[0] = [(0, "I"), (metre.middle_step, "K")]
    changes = [
        (place * metre.steps + step, function, phrase.key)
        for place, bar in enumerate(bars)
        for step, function in bar
    ]
    n_steps = len(bars) * metre.steps
    if phrase.turn_to is not None:
        turn = n_steps - metre.steps + metre.middle_step
        changes = [*(change for change in changes if change[0] < turn), (turn, "K", phrase.turn_to)]
    ends = [*(step for step, _, _ in changes[1:]), n_steps]
    return [
        Span(start, end, spell(style.harmony, name, mode=mode, tonic=brief.tonic + key, dice=dice))
        for (start, name, key), end in zip(changes, ends, strict=True)
    ]


def _functions(style: Style, phrase: Phrase, theme: Theme) -> Functions:
    harmony = style.harmony
    if phrase.shape == "statement":
        return theme.opening
    if phrase.shape in ("vamp", "coda"):
        options = harmony.vamps if phrase.shape == "vamp" else harmony.codas
        return theme.dice.choose(options, theme.born, phrase.shape, phrase.movement).bars
    if phrase.shape in ("question", "answer"):
        start = theme.opening[:2]
    else:
        start = continued(theme, theme.opening, harmony.drives, "drive")[-2:]
    cadences = harmony.half_cadences if phrase.open_ended else harmony.full_cadences
    return continued(theme, start, cadences, "cadence", variation(phrase, theme))


def variation(phrase: Phrase, theme: Theme) -> tuple[int, int]:
    """Names the version of a phrase's ending: a theme that returns often closes in a new way."""
    varies = theme.dice.share("varies", phrase.shape, phrase.take) < 0.55
    return phrase.movement, phrase.take * varies


def enriched(
    style: Style,
    phrase: Phrase,
    theme: Theme,
    span: Span,
    cues: Cues,
    *,
    melody: Sequence[tuple[int, int]],
    before_cadence: bool,
) -> list[Span]:
    """A chord as the accompaniment plays it: coloured, perhaps suspended, perhaps over a pedal.

    `melody` has the step and pitch of each of its prominent notes over this chord.
    """
    chord, dice = span.chord, theme.dice.at(phrase.shape)
    low, high = _PEDAL_FROM
    if before_cadence and cues.dissonance > low + (high - low) * dice.share("pedal"):
        tonic = chord.tonic % 12
        name = chord.name.partition("/")[0] + ("" if chord.tones[0] == tonic else "/1")
        chord = chord._replace(name=name, bass=tonic)
    colour = theme.dice.choose(getattr(style.harmony, chord.quality), cues, "colour", span.start)
    if not colour.resolves:
        return [span._replace(chord=coloured(chord, colour, (pitch for _, pitch in melody)))]
    middle = span.start + (span.end - span.start + 2) // 4 * 2
    suspended = coloured(chord, colour, (pitch for step, pitch in melody if step < middle))
    if suspended == chord or span.end - span.start < 8 or middle % 4:
        return [span._replace(chord=chord)]
    return [Span(span.start, middle, suspended), Span(middle, span.end, chord)]
