import pytest

from moodgen.core.errors import MoodgenError
from moodgen.formats.saving import checked_destination, replacing


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path, disk_full_at):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(MoodgenError, match=r"a\.txt"), disk_full_at(5), replacing(path) as draft:
        draft.write_text("much too long")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_survives(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "real")
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "real").read_text() == "new"


@pytest.mark.parametrize(("name", "cause"), [("", "ordinary file"), ("no/a.wav", "does not exist")])
def test_bad_destinations(tmp_path, name, cause):
    with pytest.raises(MoodgenError, match=cause):
        checked_destination(tmp_path / name)
