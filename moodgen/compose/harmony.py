"""The chords of a phrase: functions leading to its cadence, spelled in the present mode."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from moodgen.compose.brief import Brief
from moodgen.compose.chords import MAJOR_FROM, Chord, coloured, spell
from moodgen.compose.dice import Dice
from moodgen.compose.form import Phrase
from moodgen.compose.theme import Functions, Theme, continued
from moodgen.core.cues import Cues
from moodgen.styles.mapping import along
from moodgen.styles.numerals import Colour
from moodgen.styles.schema import Style
from moodgen.styles.vocabulary import Vocabulary

_RETREATS = {(7, 2), (2, 0), (4, 2)}
_GOLDEN = 0.618
_PEDAL_FROM = (0.6, 0.85)


class Span(NamedTuple):
    """A chord, and the steps of the phrase through which it lasts."""

    start: int
    end: int
    chord: Chord


def chord_at(spans: Sequence[Span], step: int) -> Chord:
    return next((span.chord for span in spans if step < span.end), spans[-1].chord)


def phrase_chords(
    style: Style, brief: Brief, phrase: Phrase, theme: Theme, *, mode: float, owed: float
) -> list[Span]:
    """Plain chords for the whole phrase. None crosses a barline.

    `owed` is the steps of major harmony by which earlier phrases fell short of their share.
    """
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

    def spelled(place: int, sign: str = "") -> Span:
        start, name, key = changes[place]
        name += sign * (name + sign in style.harmony.functions.table)
        chord = spell(style.harmony, name, mode=mode, tonic=brief.tonic + key, dice=dice)
        return Span(start, ends[place], chord)

    # The tonic stands firm where a phrase begins and ends, or the mode would not be heard.
    firm = {0, len(changes) - 1}
    free = [n for n, (_, name, _) in enumerate(changes) if n not in firm or name != "I"]
    free.sort(
        key=lambda n: theme.dice.share("shade", changes[n][0]) - 0.4 * changes[n][0] / n_steps
    )
    major_steps = major_share(style, mode) * n_steps + owed
    return _shaded([spelled(n) for n in range(len(changes))], spelled, free, major_steps)


def major_share(style: Style, mode: float) -> float:
    """The share of the time that major chords should take."""
    major = mode >= MAJOR_FROM
    return along(style.harmony.major_share[major], mode / MAJOR_FROM - major)


def _shaded(
    spans: list[Span], stand_in: Callable[[int, str], Span], free: list[int], major_steps: float
) -> list[Span]:
    """Swap chords for their stand-ins, one at a time, until major ones last about so long."""
    excess = sum((end - start) * chord.is_major for start, end, chord in spans) - major_steps
    sign = "-" if excess > 0 else "+"
    for place in free:
        old, new = spans[place], stand_in(place, sign)
        change = (new.chord.is_major - old.chord.is_major) * (old.end - old.start)
        before, after = spans[max(place - 1, 0) : place], spans[place + 1 : place + 2]
        weakens = _weak_moves([*before, new, *after]) > _weak_moves([*before, old, *after])
        if abs(excess + change) < abs(excess) and not weakens:
            spans[place] = new
            excess += change
    return spans


def _weak_moves(spans: Sequence[Span]) -> int:
    """How many changes of chord stand still or slip backwards, as V to ii does."""
    roots = [(chord.tones[0] - chord.tonic) % 12 for _, _, chord in spans]
    return sum(a == b or (a, b) in _RETREATS for a, b in pairwise(roots))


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
    before: Chord | None,
    before_cadence: bool,
) -> list[Span]:
    """A chord as the accompaniment plays it: coloured, perhaps suspended, perhaps over a pedal.

    `melody` has the step and pitch of each of the lines' prominent notes over this chord. A note
    is suspended only from the chord `before`.
    """
    chord, dice = span.chord, theme.dice.at(phrase.shape)
    low, high = _PEDAL_FROM
    if before_cadence and cues.dissonance > low + (high - low) * dice.share("pedal"):
        tonic = chord.tonic % 12
        name = chord.name.partition("/")[0] + ("" if chord.tones[0] == tonic else "/1")
        chord = chord._replace(name=name, bass=tonic)
    colour = _colour(getattr(style.harmony, chord.quality), cues, theme, phrase, span)
    if not colour.resolves:
        return [span._replace(chord=coloured(chord, colour, (pitch for _, pitch in melody)))]
    middle = span.start + (span.end - span.start + 2) // 4 * 2
    suspended = coloured(chord, colour, (pitch for step, pitch in melody if step < middle))
    prepared = before and set(suspended.colours) <= set(before.tones)
    if suspended == chord or not prepared or span.end - span.start < 8 or middle % 4:
        return [span._replace(chord=chord)]
    return [Span(span.start, middle, suspended), Span(middle, span.end, chord)]


def _colour(
    colours: Vocabulary[Colour], cues: Cues, theme: Theme, phrase: Phrase, span: Span
) -> Colour:
    """Colours are dealt in turn and not drawn, so that no piece is all of one by chance."""
    suited = colours.best(cues)
    turn = theme.dice.share("colour") + _GOLDEN * (span.start // (span.end - span.start))
    return suited[int((turn + 0.5 * (phrase.bars_before > 0)) % 1 * len(suited))]
