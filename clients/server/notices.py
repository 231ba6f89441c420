"""The licences of what is in the bundle, gathered from the packages that it came from."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from synthesiser import STAND_IN, output

_NOTICE = re.compile(r"licen[cs]|copying|notice", re.IGNORECASE)
_COMMON = Path("/usr/share/common-licenses")
_PREFACE = f"""\
This folder holds the licences of moodgen's server and of the software that is bundled with it.

FluidSynth, GLib, libsndfile, mpg123, LAME, libsoxr and libquadmath are under the GNU LGPL. Each
is in a file under _internal that you may replace with your own build. The source of a system
library is the source package of the name and version below; that of the others is published
with the Python package that holds them.

On Linux, FluidSynth's links to the libraries of its shell and drivers have been changed, to
{STAND_IN}. Its code is unchanged. The script that did so is synthesiser.py, here.

"""


def write_notices(folder: Path, *, packages: Iterable[str], libraries: Iterable[Path]) -> None:
    """`packages` are Python's, and `libraries` are the system's."""
    python = f"Python {platform.python_version()}"
    stdlib = Path(sysconfig.get_path("stdlib"))
    texts = {python: [*stdlib.glob("LICENSE.txt"), *Path(sys.base_prefix).glob("LICENSE.txt")]}
    for package in map(distribution, packages):
        files = [file for file in package.files if file.suffix not in (".py", ".pyc")]
        # A package with no licence file states its licence in its metadata.
        notices = [file for file in files if _NOTICE.search(str(file))] or [
            file for file in files if file.name == "METADATA"
        ]
        texts[f"{package.name} {package.version}"] = [file.locate() for file in notices]
    texts |= dict(map(_system_notice, libraries))
    folder.mkdir()
    for name, files in texts.items():
        if not files:
            print(f"No licence was found for {name}: add it to {folder}", file=sys.stderr)
            continue
        text = "\n\n".join(Path(file).read_text("utf-8", "replace") for file in files)
        (folder / f"{name.split()[0]}.txt").write_text(text, "utf-8")
        # Debian's notices refer to these, and do not repeat them.
        for common in _COMMON.glob("*"):
            if str(common) in text:
                shutil.copy(common, folder / f"{common.name}.txt")
    shutil.copy(Path(__file__).with_name("synthesiser.py"), folder)
    (folder / "README.txt").write_text(_PREFACE + "\n".join(sorted(texts, key=str.lower)) + "\n")


def _system_notice(library: Path) -> tuple[str, list[Path]]:
    try:
        package = output("dpkg-query", "--search", f"*/{library.resolve().name}").split(": ")[0]
    except (OSError, subprocess.CalledProcessError):
        return library.name, []
    source = output("dpkg-query", "--show", "-f", "${source:Package} ${source:Version}", package)
    return source, [*Path("/usr/share/doc", package.split(":")[0]).glob("copyright")]
