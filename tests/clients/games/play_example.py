"""Runs the pygame example, and acts as its player between one frame and the next."""

import os
from pathlib import Path

import pygame

example = {}


def press(key):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, unicode=key))


def until(condition):
    while not condition():
        yield


def player():
    music = example["music"]
    pygame.event.post(pygame.event.Event(pygame.MOUSEMOTION, pos=(500, -20)))
    press("3")
    yield from until(lambda: music.frame > 48_000 and " in " in example["status"])
    assert list(example["dot"]) == [500, 0]
    press(" ")
    press("s")
    yield from until(lambda: example["saved"] and music.paused)
    press("l")
    yield from until(lambda: music.frame == 0)
    press(" ")
    yield from until(lambda: music.frame > 12_000)
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    yield from until(lambda: False)


pygame.display.flip = player().__next__
exec(Path(os.environ["PYTHONPATH"], "example.py").read_text("utf-8"), example)
