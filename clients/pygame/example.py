"""The mouse sets the mood, and the dot pulses on the beat: python example.py [SERVER]"""

import sys

import pygame
from moodgen_player import MoodgenPlayer

SIZE = 560
HELP = "mouse mood    1-5 stingers    space pause    E end    S save    L load"
STINGERS = dict(zip("12345", ("victory", "defeat", "discovery", "danger", "hit"), strict=True))

pygame.mixer.pre_init(48_000, size=-16, channels=2, buffer=1024, allowedchanges=0)
pygame.init()
screen, clock = pygame.display.set_mode((SIZE, SIZE)), pygame.time.Clock()
font = pygame.font.Font(None, 24)
music = MoodgenPlayer(*sys.argv[1:2])
music.start(style="orchestral", valence=0, arousal=0)
dot, pulse, status, saved, ended = (SIZE / 2, SIZE / 2), 0.0, "Starting…", None, False

while not pygame.event.peek(pygame.QUIT):
    for action in pygame.event.get(exclude=pygame.QUIT):
        key = action.unicode.lower() if action.type == pygame.KEYDOWN else None
        if action.type == pygame.MOUSEMOTION:
            x, y = dot = [min(max(along, 0), SIZE) for along in action.pos]
            music.set_mood(2 * x / SIZE - 1, 1 - 2 * y / SIZE, over_s=0.5)
        elif key in STINGERS:
            music.play_stinger(STINGERS[key])
        elif key == " " and (music.paused or ended):
            music.resume()
        elif key == " ":
            music.pause()
        elif key == "e":
            music.end()
        elif key == "s":
            music.save_state()
        elif key == "l" and saved:
            music.restore(saved)

    for event in music.events():
        match event["type"]:
            case "beat":
                pulse = 1.0 if event["beat"] == 1 else 0.5
            case "chord":
                status, ended = f"{event['numeral']} in {event['key']}", False
            case "ended":
                status, ended = "Ended: space starts again", True
            case "state":
                saved = event["state"]
            case "error" | "lost":
                status = event["message"]

    pulse *= 0.9
    screen.fill("#15171f")
    pygame.draw.line(screen, "#343949", (SIZE / 2, 0), (SIZE / 2, SIZE))
    pygame.draw.line(screen, "#343949", (0, SIZE / 2), (SIZE, SIZE / 2))
    pygame.draw.circle(screen, "#f2b84b", dot, 12 + 24 * pulse)
    screen.blit(font.render(status, True, "#eceef5"), (16, 16))
    screen.blit(font.render(HELP, True, "#9aa1b5"), (16, SIZE - 32))
    pygame.display.flip()
    clock.tick(60)

music.close()
pygame.quit()
