"""Modes, and the spelling of notes on the line of fifths (F is −1, C is 0, G is 1)."""

Scale = tuple[int, ...]
"""Semitones above the tonic of each of the seven degrees."""

MODES: dict[str, Scale] = {
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "aeolian": (0, 2, 3, 5, 7, 8, 10),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "ionian": (0, 2, 4, 5, 7, 9, 11),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
}
"""From dark to bright. Each raises one degree of the one before, over the same tonic."""
MAJOR = MODES["ionian"]

# How well each semitone above the tonic fits a key (Krumhansl and Kessler, 1982).
MAJOR_PROFILE = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
MINOR_PROFILE = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)

_MAJOR_FIFTHS = (0, 2, 4, -1, 1, 3, 5)


def degree_to_semitones(degree: int, scale: Scale) -> int:
    """Semitones above the tonic of a degree counted from 0, in any octave."""
    return 12 * (degree // 7) + scale[degree % 7]


def scale_to_fifths(scale: Scale, tonic_fifths: int) -> tuple[int, ...]:
    """Spell a scale's seven notes."""
    return tuple(
        tonic_fifths + natural + 7 * (semitones - major)
        for natural, semitones, major in zip(_MAJOR_FIFTHS, scale, MAJOR, strict=True)
    )


def fifths_to_pitch_class(fifths: int) -> int:
    return 7 * fifths % 12


def fifths_to_name(fifths: int) -> str:
    """A note's name, such as "Bb" or "F#"."""
    sharps, letter = divmod(fifths + 1, 7)
    return "FCGDAEB"[letter] + "#" * sharps + "b" * -sharps


def pitch_class_to_fifths(pitch_class: int, *, minor: bool) -> int:
    """Spell a tonic so that its key signature has at most five sharps or six flats."""
    flattest = -3 if minor else -6
    return (7 * pitch_class - flattest) % 12 + flattest
