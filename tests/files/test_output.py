import pytest

from headcue.errors import UserError
from headcue.files.output import whole_file, write_table


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    def rows():
        yield [1]
        raise UserError("the input broke off")

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(UserError, match="broke off"):
        write_table(tmp_path / "a.csv", ["x"], rows())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "in.csv").write_text("data")
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(UserError, match="also an input"):
        write_table(tmp_path / "in.csv", ["x"], [], [tmp_path / "link.csv"])


@pytest.mark.parametrize("name", [".", "file/below.csv", "x" * 300])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(UserError), whole_file(tmp_path / name):
        pass


def test_cells_stay_text_and_the_longest_name_works(tmp_path):
    path = tmp_path / "new" / f"{'x' * 250}.csv"
    write_table(path, ["a", "b", "c", "d"], [["=1+1", -1e-9, None, "é,\udcff"]])
    assert path.read_text("utf-8") == 'a,b,c,d\n\'=1+1,0.0,,"é,?"\n'


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.csv").symlink_to("run.csv")
    write_table(tmp_path / "latest.csv", ["x"], [])
    assert (tmp_path / "latest.csv").is_symlink()
    assert (tmp_path / "run.csv").read_text() == "x\n"
