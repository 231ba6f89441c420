"""Where the files that ship with moodgen are."""

import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent
PRESETS = _PACKAGE / "presets"
SOUND_BANK = _PACKAGE / "soundfonts" / "moodgen.sf3"


def shipped_table(name: str) -> dict[str, Any]:
    """The contents of `presets/vocabulary/<name>.toml`."""
    return tomllib.loads((PRESETS / "vocabulary" / f"{name}.toml").read_text(encoding="utf-8"))
