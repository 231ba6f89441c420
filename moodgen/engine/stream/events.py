"""The events of one beat, as a game hears of them."""

from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.engine.stream.desk import Desk, LiveNote
from moodgen.engine.stream.player import Draft


def announce_beat(desk: Desk, draft: Draft, tempo_bpm: float) -> None:
    """Bars and beats count from 1. A beat is the pulse: a dotted quarter in 6/8 and 12/8."""
    state, played, beat = draft.composer.state, draft.beat.played, draft.beat
    metre = state.brief.metre
    bar, quarter = divmod(state.performer.beat - 1, metre.beats)
    first_step = quarter * STEPS_PER_BEAT
    if section := beat.section:
        desk.announce(played.start_s, "section", name=section.name, bars=section.n_bars)
    if not quarter:
        desk.announce(played.start_s, "bar", bar=bar + 1, key=beat.key.name, metre=str(metre))
    chords = {backing.span.start: backing.span.chord for backing in state.backings}
    for step in range(first_step, first_step + STEPS_PER_BEAT):
        at_s = played.start_s + (played.end_s - played.start_s) * (step - first_step) / 4
        if beat.chords and (chord := chords.get(step)):
            desk.announce(
                at_s,
                "chord",
                numeral=chord.name,
                key=beat.key.name,
                root=chord.tones[0],
                pitch_classes=sorted(chord.sounding),
            )
        if not step % metre.pulse_steps:
            desk.announce(
                at_s,
                "beat",
                bar=bar + 1,
                beat=step // metre.pulse_steps + 1,
                beats_per_bar=metre.steps // metre.pulse_steps,
                seconds=round(60 / tempo_bpm * metre.pulse_steps / STEPS_PER_BEAT, 4),
                **{axis: round(value, 3) for axis, value in desk.mood_at(at_s)._asdict().items()},
                cues=draft.cues._replace(tempo_bpm=tempo_bpm)._asdict(),
            )


def announce_note(desk: Desk, live: LiveNote) -> None:
    """Its length is the one expected: a change of mood may yet alter it."""
    note = live.note
    desk.announce(
        note.onset_s,
        "note",
        layer=live.layer,
        program=note.program,
        pitch=note.pitch,
        velocity=note.velocity,
        seconds=round(note.length_s, 3),
        gain=round(desk.gain_at(live.layer, note.onset_s), 3),
    )
