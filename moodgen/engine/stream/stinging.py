"""Fitting stingers into live music.

One that silences the music holds its last chord to a barline, where a new movement begins.
"""

import math

from moodgen.compose.stinger import play_stinger
from moodgen.core.metre import STEPS_PER_BEAT
from moodgen.core.notes import ROLES
from moodgen.engine.level import note_gain_db
from moodgen.engine.stream.desk import UNDER, Desk, Interruption, LiveNote
from moodgen.engine.stream.ledger import Ledger
from moodgen.engine.stream.player import Player

_REPEAT_S = 0.125
"""The same stinger is not struck again within this time."""
_RECOVERY_S = 0.5


def cue_stinger(name: str, when: str | None, desk: Desk, player: Player) -> None:
    if stinger := player.composer.style.stingers.table.get(name):
        if not stinger.under:
            desk.stingers = {n: at for n, at in desk.stingers.items() if not player.interrupts(n)}
            player.draft = None
        desk.stingers[name] = when or stinger.when
    elif player.next_style and name in player.next_style.stingers.table:
        desk.stingers[name] = "bar"


def start_stingers(desk: Desk, player: Player, ledger: Ledger) -> None:
    """One that falls on a beat waits until that is composed, so as to know its chord."""
    for name, when in list(desk.stingers.items()) if desk.composer.cues else ():
        step = (player.next_step - STEPS_PER_BEAT) % player.metre.steps
        on_it = not (step if when == "bar" else step % player.metre.pulse_steps)
        at_s = desk.beat_s if on_it and desk.beat_s >= desk.now_s else player.moment_s(when)
        if at_s is None or at_s >= player.next_beat_s:
            continue
        del desk.stingers[name]
        player.draft = None
        rested = at_s - desk.stung_s.get(name, -math.inf) >= _REPEAT_S
        if rested and name in player.composer.style.stingers.table:
            _strike(name, at_s, step + 2 * (at_s > desk.beat_s), desk, player, ledger)


def _strike(name: str, at_s: float, step: int, desk: Desk, player: Player, ledger: Ledger) -> None:
    style, cues = player.composer.style, desk.composer.cues
    assert cues
    stinger = style.stingers.table[name]
    flourish = play_stinger(stinger, player.composer, step=step, tempo_bpm=player.tempo_bpm(cues))
    gain_db = note_gain_db(style, flourish.cues) + stinger.level_db
    notes = [
        LiveNote(-number, note._replace(onset_s=at_s + note.onset_s), gain_db, settled=True)
        for number, note in enumerate(flourish.notes, desk.n_stinger_notes + 1)
    ]
    desk.n_stinger_notes += len(notes)
    desk.stung_s[name] = at_s
    end_s = max((live.end_s for live in notes), default=at_s)
    desk.announce(at_s, "stinger", name=name, seconds=round(end_s - at_s, 3))
    if notes and not stinger.under:
        ledger.end_all(at_s)
        pitched = [live for live in notes if ROLES[live.note.part] != "drums"]
        close_s = max((live.end_s for live in pitched), default=end_s)
        last = [live for live in pitched if math.isclose(live.end_s, close_s)]
        until_s = (close_s + max((live.note.onset_s for live in last), default=end_s)) / 2
        # Within an ending, the music does not come back, and there is no barline to wait for.
        closing = desk.composer.brief.n_bars is not None
        for live in last:
            live.settled = closing
        desk.interruption = Interruption(end_s if closing else until_s, flourish.concludes)
        desk.move(UNDER, at_s, (at_s, 0.0), (until_s - 0.1, 0.0), (until_s - 0.1, 1.0))
    elif not desk.interruption and desk.faders[UNDER].at(end_s) >= stinger.under:
        recovered_s = end_s + min(end_s - at_s, _RECOVERY_S)
        desk.move(UNDER, at_s, (at_s, stinger.under), (end_s, stinger.under), (recovered_s, 1.0))
    ledger.add(notes)
