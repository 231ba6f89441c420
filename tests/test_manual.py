"""The examples, and the code in the README and the docs, run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", "docs/generating.md", "docs/closed-loop.md", "docs/engine.md"]


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs(script, tmp_path):
    brief = ["--seconds", "1"] if script.stem in ("gallery", "stimuli") else []
    run([sys.executable, script, *brief], tmp_path)
    assert any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_code_runs(page, tmp_path):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [line for line in lines if re.match("moodgen (generate|analyse|sweep|report)", line)]
    run([sys.executable, "-c", "".join(blocks(page, "python"))], tmp_path)
    run(["sh", "-ec", "\n".join(commands)], tmp_path)
    assert any(tmp_path.iterdir())


def test_the_styles_pages_example_is_a_style(tmp_path):
    (tmp_path / "mine.toml").write_text(blocks("docs/styles.md", "toml")[0], encoding="utf-8")
    run(["moodgen", "generate", "--style", "mine.toml", "-o", "a.mid"], tmp_path)
    assert (tmp_path / "a.mid").exists()


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("clients/**/*.md")])],
    ids=lambda p: str(p.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
