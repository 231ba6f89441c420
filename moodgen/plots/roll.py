"""The piano roll: every note as it is played, under the form and over the harmony."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from moodgen.core.arrays import FloatArray, IntArray
from moodgen.core.notes import ROLES, Notes
from moodgen.core.scales import fifths_to_name
from moodgen.core.score import Score
from moodgen.plots import theme

_BLACK_KEYS = (1, 3, 6, 8, 10)
_FEWEST_ROWS = 30
_LABEL_PT = 8
_LETTER_PT = 0.62 * _LABEL_PT
_MOST_SHAPES = 8000
"""Past this many notes each is thinner than a dot, and a raster is faster and looks the same."""
_RASTER_COLUMNS = 1600


def save_roll(score: Score, path: Path) -> None:
    """Save the piano roll as a picture."""
    figure = theme.new_figure(np.interp(score.seconds, (10, 60, 180), (9, 15, 20)).item(), 6.6)
    draw_roll(figure.subplots(), score)
    theme.save_figure(figure, path)


def draw_roll(axes: Axes, score: Score) -> None:
    """Draw on `axes`: colour is role, opacity is velocity, and a pale tail is a held note's ring.

    Labels and barlines are thinned to what the axes have room for.
    """
    notes = score.notes
    pitches = notes.pitch[~notes.is_drum]
    low, high = (int(pitches.min()) - 1, int(pitches.max()) + 1) if pitches.size else (60, 72)
    spare = max(0, _FEWEST_ROWS - (high - low)) // 2
    low, high = low - spare, high + spare
    drums = np.unique(notes.pitch[notes.is_drum])
    lane = low - 2 - drums.size
    rows = np.where(notes.is_drum, lane + np.searchsorted(drums, notes.pitch), notes.pitch)
    bottom = lane - 1.5 if drums.size else low - 0.5

    theme.style_axes(axes)
    theme.set_title(axes, score.title, pad_pt=36)
    theme.set_time_axis(axes, score.seconds)
    _draw_keyboard(axes, low, high, drum_row=lane + (drums.size - 1) / 2 if drums.size else None)
    _draw_barlines(axes, score)
    parts = np.unique(notes.part).tolist()
    for part in reversed(parts):
        mine = notes.part == part
        draw = _draw_shapes if len(notes) <= _MOST_SHAPES else _draw_raster
        draw(axes, score, notes[mine], rows[mine], theme.PALETTE[part])
    axes.set(xlim=(0, score.seconds), ylim=(bottom, high + 0.5))
    _draw_marks(axes, score)
    if parts:
        axes.legend(
            handles=[Patch(color=theme.PALETTE[part], label=ROLES[part]) for part in parts],
            loc="upper right",
            bbox_to_anchor=(1, -20 / theme.size_pt(axes)[1]),
            ncols=len(parts),
            frameon=False,
            fontsize=9,
            labelcolor=theme.INK,
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1,
            borderpad=0,
            borderaxespad=0,
        )
    axes.set_xlabel(axes.get_xlabel(), loc="left")


def _draw_keyboard(axes: Axes, low: int, high: int, *, drum_row: float | None) -> None:
    black = [key for key in range(low, high + 1) if key % 12 in _BLACK_KEYS]
    stripes = [[(0, k - 0.5), (1, k - 0.5), (1, k + 0.5), (0, k + 0.5)] for k in black]
    axes.add_collection(
        PolyCollection(stripes, facecolor=theme.WASH, transform=axes.get_yaxis_transform()),
        autolim=False,
    )
    ticks = {float(key): f"C{key // 12 - 1}" for key in range(low, high + 1) if key % 12 == 0}
    if drum_row is not None:
        ticks[drum_row] = "drums"
        axes.axhline(low - 1, color=theme.MUTED, linewidth=0.6)
    axes.set_yticks(list(ticks), list(ticks.values()))


def _draw_barlines(axes: Axes, score: Score) -> None:
    width_pt = theme.size_pt(axes)[0]
    section_times_s = [section.start_s for section in score.sections]
    for times_s, colour, least_gap_pt in (
        (score.bar_times_s, theme.GRID, 4),
        (section_times_s, theme.MUTED, 12),
    ):
        if len(times_s) * least_gap_pt <= width_pt:
            lines = LineCollection(
                [[(time_s, 0), (time_s, 1)] for time_s in times_s if time_s > 0],
                color=colour,
                linewidth=0.6,
                transform=axes.get_xaxis_transform(),
                zorder=1.5,
            )
            axes.add_collection(lines, autolim=False)


def _opacity(velocity: IntArray) -> FloatArray:
    return np.interp(velocity, (15, 110), (0.35, 1.0))


def _written_end_s(score: Score, notes: Notes) -> FloatArray:
    """Where each note's finger lifts, so that a pedal does not smear the rhythm."""
    beats = np.arange(score.beat_times_s.size)
    start_s, end_s = (
        np.interp(at, beats, score.beat_times_s)
        for at in (notes.onset_beats, notes.onset_beats + notes.length_beats)
    )
    return notes.onset_s + np.minimum(notes.length_s, end_s - start_s)


def _draw_shapes(axes: Axes, score: Score, notes: Notes, rows: IntArray, colour: str) -> None:
    point_s = score.seconds / theme.size_pt(axes)[0]
    lift_s = np.where(notes.is_drum, notes.onset_s + 2 * point_s, _written_end_s(score, notes))
    # A hairline gap parts repeated notes.
    lift_s = np.maximum(lift_s - 0.6 * point_s, notes.onset_s + 0.8 * point_s)
    rings = ~notes.is_drum & (notes.end_s > lift_s + 2 * point_s)
    for start_s, end_s, half_height, opacity, zorder in (
        (lift_s, notes.end_s, 0.25, 0.2 * rings, 2),
        (notes.onset_s, lift_s, 0.46, _opacity(notes.velocity), 3),
    ):
        across = np.column_stack([start_s, end_s, end_s, start_s])
        up = rows[:, None] + half_height * np.array([-1, -1, 1, 1])
        colours = np.column_stack([np.tile(to_rgb(colour), (len(notes), 1)), opacity])
        shapes = PolyCollection(
            np.dstack([across, up]),  # type: ignore[arg-type]
            facecolors=colours,
            linewidths=0,
            zorder=zorder,
        )
        axes.add_collection(shapes, autolim=False)


def _draw_raster(axes: Axes, score: Score, notes: Notes, rows: IntArray, colour: str) -> None:
    low, high = int(rows.min()), int(rows.max())
    first, last = (
        np.clip(time_s * _RASTER_COLUMNS / score.seconds, 0, _RASTER_COLUMNS - 1).astype(np.int64)
        for time_s in (notes.onset_s, _written_end_s(score, notes))
    )
    # Overlapping notes darken a cell as layers of ink would.
    ink = -np.log(1 - 0.8 * _opacity(notes.velocity)) / max(1, len(score.notes) / 50_000)
    changes = np.zeros((high - low + 1, _RASTER_COLUMNS + 1))
    np.add.at(changes, (rows - low, first), ink)
    np.add.at(changes, (rows - low, last + 1), -ink)
    image = np.empty((high - low + 1, _RASTER_COLUMNS, 4))
    image[..., :3] = to_rgb(colour)
    image[..., 3] = np.clip(1 - np.exp(-changes.cumsum(axis=1)[:, :-1]), 0, 1)
    extent = (0, score.seconds, low - 0.5, high + 0.5)
    axes.imshow(
        image, extent=extent, origin="lower", aspect="auto", interpolation="nearest", zorder=3
    )


def _draw_marks(axes: Axes, score: Score) -> None:
    """Two lines above the roll: sections with their keys, and chords."""
    headings: dict[int, list[str]] = {each.first_bar: [each.name] for each in score.sections}
    for key in score.keys:
        tonic = fifths_to_name(key.tonic_fifths)
        name = f"{tonic[0]}{_with_signs(tonic[1:])} {'minor' if key.minor else 'major'}"
        headings.setdefault(key.bar, []).append(name)
    bar_times_s = score.bar_times_s
    form = [(bar_times_s[bar], " · ".join(headings[bar])) for bar in sorted(headings)]
    _draw_labels(axes, score, form, rise_pt=17, colour=theme.INK, weight="bold")
    if 2 * _LETTER_PT * len(score.chords) <= theme.size_pt(axes)[0]:
        beats = np.arange(score.beat_times_s.size)
        times_s = np.interp([chord.beat for chord in score.chords], beats, score.beat_times_s)
        chords = zip(times_s, (_with_signs(chord.numeral) for chord in score.chords), strict=True)
        _draw_labels(axes, score, chords, rise_pt=4, colour=theme.MUTED, weight="normal")


def _with_signs(name: str) -> str:
    return name.replace("b", "♭").replace("#", "♯")


def _draw_labels(
    axes: Axes,
    score: Score,
    labels: Iterable[tuple[float, str]],
    *,
    rise_pt: float,
    colour: str,
    weight: str,
) -> None:
    """Write each label that clears the one before it and the right edge."""
    letter_s = _LETTER_PT * score.seconds / theme.size_pt(axes)[0]
    free_s = 0.0
    for time_s, text in labels:
        if free_s <= time_s <= score.seconds - len(text) * letter_s:
            axes.annotate(
                text,
                (time_s, 1),
                (1, rise_pt),
                xycoords=axes.get_xaxis_transform(),
                textcoords="offset points",
                color=colour,
                size=_LABEL_PT,
                weight=weight,
                parse_math=False,
            ).set_in_layout(False)
            free_s = time_s + (len(text) + 0.5) * letter_s
