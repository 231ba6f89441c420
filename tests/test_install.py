"""moodgen makes music when installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

ROOT = Path(__file__).parent.parent
SHIPPED = ("moodgen", "presets", "soundfonts", "pyproject.toml", "README.md", "LICENSE")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_makes_music(source, tmp_path):
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(
        ROOT,
        copy,
        symlinks=True,
        ignore=lambda folder, names: [
            name
            for name in names
            if name == "__pycache__" or (Path(folder) == ROOT and name not in SHIPPED)
        ],
    )
    pip = (sys.executable, "-m", "pip")
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    if source == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
            run(*git, *step)
        requirement = f"git+{copy.as_uri()}"
    run(*pip, "install", *offline, "--target", site, requirement)
    shutil.rmtree(copy)

    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    home = run(sys.executable, "-c", "import moodgen; print(moodgen.__file__)", **elsewhere)
    assert home.startswith(str(site))
    assert (site / "moodgen" / "soundfonts" / "LICENSE.txt").is_file()
    run(site / "bin" / "moodgen", "generate", "--seconds", "3", "-o", "a.wav", "a.mid", **elsewhere)
    assert soundfile.read(tmp_path / "a.wav")[0].std() > 0.005
    assert "valence" in run(site / "bin" / "moodgen", "analyse", "a.mid", "a.wav", **elsewhere)
