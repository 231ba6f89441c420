"""What every clip of a set has in common, as `sweep.json` records it."""

import hashlib
from pathlib import Path

import msgspec

from moodgen.core.errors import MoodgenError
from moodgen.formats.saving import replacing
from moodgen.sweeping.manifest import FORMAT_VERSION

SETTINGS = "sweep.json"
MIDI = "mid"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    release: str
    seconds: float
    formats: tuple[str, ...]
    """Suffixes without the dot. The first is the one that the manifest and the lists name."""
    sample_rate: int | None
    ending: str
    fade_in_s: float
    fade_out_s: float | None
    lufs: float | None
    vary: tuple[str, ...]
    cues: dict[str, float]
    key: str | None
    metre: str | None
    instruments: dict[str, str]
    without: tuple[str, ...]
    sound_bank: str
    model: str
    blind: bool
    styles: dict[str, str]
    """The version of each. More may be added."""
    secret: str
    """The key to the hash that makes blinded names."""

    @property
    def audio_formats(self) -> tuple[str, ...]:
        return tuple(suffix for suffix in self.formats if suffix != MIDI)


def save_settings(settings: Settings, folder: Path) -> None:
    with replacing(folder / SETTINGS) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")


def continued(asked: Settings, folder: Path) -> Settings:
    """The settings under which clips join those in `folder`, if nothing but styles is new."""
    path = folder / SETTINGS
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if fields.get("format_version") != FORMAT_VERSION:
            raise MoodgenError(
                f"{path} has format version {fields.get('format_version')!r};"
                f" this release reads {FORMAT_VERSION}"
            )
        kept = msgspec.convert(fields, Settings)
    except msgspec.DecodeError as error:
        raise MoodgenError(f"{path} is damaged: {error}; choose another folder") from None
    pairs = {name: (getattr(kept, name), getattr(asked, name)) for name in kept.__struct_fields__}
    del pairs["styles"], pairs["secret"]
    for name in sorted(kept.styles.keys() & asked.styles.keys()):
        pairs[f"the style {name} at version"] = (kept.styles[name], asked.styles[name])
    if changes := [f"{name} {a!r}, not {b!r}" for name, (a, b) in pairs.items() if a != b]:
        raise MoodgenError(
            f"the clips in {folder} were made with {', and '.join(changes)};"
            " give the same settings, or another folder"
        )
    return msgspec.structs.replace(kept, styles=kept.styles | asked.styles)


def version_of(*paths: Path) -> str:
    """A short text that changes with the contents of any of these files."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()[:12]}"
