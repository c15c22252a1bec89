import pytest

from notes_lib.files import draft_of, write_file


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "new" / "grades.csv"
    write_file(path, "naïve\n")
    with pytest.raises(KeyboardInterrupt), draft_of(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"na\xc3\xafve\n"
    assert list(path.parent.iterdir()) == [path]


def test_a_draft_that_a_killed_process_left_is_not_written_on(tmp_path):
    (tmp_path / ".log.partial").write_text("stale")
    with draft_of(tmp_path / "log") as draft, draft.open("a") as stream:
        stream.write("fresh")
    assert (tmp_path / "log").read_text() == "fresh"
