"""Turning a bar of a pattern into pitches over the bar's chords."""

from collections.abc import Sequence
from typing import NamedTuple

from moodgen.compose.cast import Player
from moodgen.compose.tones import Backing, Hand, Tones
from moodgen.core.notes import ROLES
from moodgen.styles.patterns import Hit


class Written(NamedTuple):
    """A note of the score, in steps from the start of its bar."""

    step: int
    length: int
    ring: int
    """The steps for which a pedal may hold it: until the harmony changes."""
    part: int
    program: int
    pitch: int
    accent: float
    rolled: int = 0
    """Its place in a spread chord."""
    joined: bool = False
    """Whether it follows another note of its line with no rest between."""


def accompany(
    role: str,
    player: Player,
    hits: Sequence[Hit],
    backings: Sequence[Backing],
    hand: Hand,
    *,
    register: float,
) -> list[Written]:
    """The notes of one bar. A note held across a change of chord moves to the new chord."""
    written: list[Written] = []
    part = ROLES.index(role)
    for before, backing in zip([backings[0], *backings], backings, strict=False):
        start, end, _ = backing.span
        place = Tones(player, backing, hand, register)
        held = {note.pitch: n for n, note in enumerate(written) if note.step + note.length == start}
        # Stabs and bass lines state a new chord. Held chords are carried into it, below.
        struck = any(hit.step < end and start + 2 < hit.step + hit.length for hit in hits)
        moves = backing.span.chord.bass != before.span.chord.bass
        states = moves if role == "bass" else start and role == "harmony" and not struck
        for hit in _stating(hits, start, end, as_bass=role == "bass") if states else hits:
            onset, stop = max(hit.step, start), min(hit.step + hit.length, end)
            carried = hit.step < start
            if onset >= stop or (carried and stop - onset < 3):
                continue
            if role == "drums" and carried:
                continue
            instrument, pitches = place.played(hit.player, hit.tones)
            for order, pitch in enumerate(pitches[:: hit.roll or 1]):
                if carried and pitch in held and written[held[pitch]].step == hit.step:
                    tied = written[held[pitch]]
                    written[held[pitch]] = tied._replace(
                        length=stop - hit.step, ring=end - hit.step
                    )
                    continue
                written.append(
                    Written(
                        step=onset,
                        length=stop - onset,
                        # Notes outside the chord must not be caught by the pedal.
                        ring=stop - onset if hit.tones in "ANLS" else end - onset,
                        part=part,
                        program=instrument.program,
                        pitch=pitch,
                        accent=0 if carried else hit.accent,
                        rolled=order * abs(hit.roll),
                        joined=carried,
                    )
                )
    return written


def _stating(hits: Sequence[Hit], start: int, end: int, *, as_bass: bool) -> list[Hit]:
    """The hits from a change of chord, which is stated whatever the pattern has there."""
    later = [hit for hit in hits if start < hit.step < end]
    sounding = [hit for hit in hits if hit.step <= start < hit.step + hit.length]
    if not sounding and (begun := [hit for hit in hits if hit.step <= start]):
        sounding = [
            begun[-1]._replace(step=start, length=min([h.step - start for h in later] + [2]))
        ]
    return [
        hit._replace(
            step=start,
            length=hit.step + hit.length - start,
            tones="R" if as_bass and len(hit.tones) == 1 and hit.tones != "U" else hit.tones,
        )
        for hit in sounding
    ] + later
