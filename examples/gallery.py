"""A page of every style in five moods, with players and piano rolls.

python examples/gallery.py [--seconds 20] [FOLDER]
"""

import argparse
import html
from pathlib import Path

import moodgen
from moodgen.styles.load import load_style, style_names

MOODS = ("sad", "peaceful", "neutral", "joyful", "tense")
TEMPLATE = Path(__file__).with_suffix(".html")


def card(folder: Path, style: str, mood: str, seed: int, seconds: float) -> str:
    piece = moodgen.generate(mood=mood, style=style, seed=seed, seconds=seconds)
    name = f"{style}-{mood}"
    piece.save(folder / f"{name}.mp3", folder / f"{name}.png")
    return (
        f'<figure><a href="{name}.png"><img src="{name}.png" alt="Piano roll" loading="lazy"></a>'
        f"<figcaption><b>{mood}</b> · {piece.key}, {piece.metre},"
        f" {piece.cues.tempo_bpm:.0f} BPM</figcaption>"
        f'<audio controls preload="none" src="{name}.mp3"></audio></figure>'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("gallery"))
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for row, style in enumerate(style_names()):
        about = html.escape(load_style(style).description)
        cards = "".join(
            card(options.folder, style, mood, 10 * row + column, options.seconds)
            for column, mood in enumerate(MOODS)
        )
        rows.append(f"<h2>{style} <small>{about}</small></h2><section>{cards}</section>")
    page = options.folder / "index.html"
    template = TEMPLATE.read_text(encoding="utf-8")
    page.write_text(template.replace("<!-- rows -->", "\n".join(rows)), encoding="utf-8")
    print(page)


if __name__ == "__main__":
    main()
