"""What is settled about a piece before its first note."""

from msgspec import Struct

from moodgen.core.metre import METRES, Metre


class Brief(Struct, frozen=True, kw_only=True):
    seed: int
    tonic: int
    """The home key's pitch class."""
    metre_name: str
    n_bars: int | None = None
    """Counting the bar of a clip's last chord. None is endless."""
    loop: bool = False
    landing_step: int = 0
    """Where in its bar a clip's last chord falls. Only a one-bar gesture needs more than 0."""
    instruments: dict[str, str] = {}
    """By role, in place of the style's choices."""
    without: tuple[str, ...] = ()
    draft: int = 0
    """Another number keeps the themes, and finds other cadences and accompaniments for them."""

    @property
    def metre(self) -> Metre:
        return METRES[self.metre_name]
