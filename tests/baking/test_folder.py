import subprocess
import sys
from pathlib import Path

import pytest

import moodgen

TINY = {"seed": 1, "bars": 1, "sample_rate": 16_000, "format": "wav", "stems": False, "jobs": 1}


def bake(folder, mood="happy", **changes):
    return moodgen.bake(folder, [mood], **TINY | changes)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_replaces_the_whole_set_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    bake(tmp_path, stems=True)
    (tmp_path / "happy.intro.wav").write_text("my own master")
    baked = bake(tmp_path, "angry")
    kept = {"notes.txt", "happy.intro.wav", "happy.intro.wav.import"}
    assert contents(tmp_path).keys() == {"bake.json", *kept, *(f.name for f in baked.files)}


def test_the_same_arguments_give_the_same_bytes(tmp_path):
    bake(tmp_path, format="ogg")
    before = contents(tmp_path)
    bake(tmp_path, format="ogg")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["happy.wav", "HAPPY.wav", "music.tres", "bake.json"])
def test_a_user_s_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(moodgen.MoodgenError, match=f"cannot replace .*{name}"):
        bake(tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


def test_an_edited_file_is_not_replaced(tmp_path):
    bake(tmp_path)
    (tmp_path / "music.tres").write_text("edited")
    before = contents(tmp_path)
    with pytest.raises(moodgen.MoodgenError, match=r"music\.tres: it has changed"):
        bake(tmp_path)
    assert contents(tmp_path) == before


def test_what_the_editor_and_version_control_change_is_no_edit(tmp_path):
    bake(tmp_path)
    settings, music = tmp_path / "happy.wav.import", tmp_path / "music.tres"
    settings.write_text('[remap]\n\nimporter="wav"\nuid="uid://b3x7k"\n')
    music.write_bytes(music.read_bytes().replace(b"\n", b"\r\n"))
    bake(tmp_path, seed=2)
    assert {'uid="uid://b3x7k"', "edit/loop_mode=2"} <= set(settings.read_text().splitlines())


def interrupt(_):
    raise KeyboardInterrupt


def test_an_interruption_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        bake(tmp_path / "game" / "music", progress=interrupt)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failing", [3, 25])
def test_a_failure_while_swapping_puts_the_old_set_back(tmp_path, monkeypatch, failing):
    bake(tmp_path)
    before, rename, calls = contents(tmp_path), Path.rename, []

    def faulty(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise PermissionError(13, "in use")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", faulty)
    with pytest.raises(moodgen.MoodgenError, match="in use"):
        bake(tmp_path, seed=2)
    assert contents(tmp_path) == before


def test_the_work_of_a_killed_bake_is_cleared(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        abandoned = tmp_path / f".moodgen-bake-{ended.pid}-x"
    (abandoned / "new").mkdir(parents=True)
    bake(tmp_path)
    assert not abandoned.exists()


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "music").touch()
    with pytest.raises(moodgen.MoodgenError, match="not a folder"):
        bake(tmp_path / "music")
