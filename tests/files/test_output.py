"""Model files and outputs."""

import io
import random
import zipfile

import numpy as np
import pytest

from headcue.errors import UserError
from headcue.files.model import load_model, save_model
from headcue.files.output import whole_file, write_table
from support.caps import capped

WEIGHTS = np.arange(24.0).reshape(4, 6)


@pytest.fixture
def model(tmp_path):
    save_model(tmp_path / "a.npz", "toy", 2, {"weights": WEIGHTS})
    return tmp_path / "a.npz"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)


def test_a_model_is_read_by_its_own_and_later_versions_only(model):
    assert np.array_equal(load_model(model, "toy", 3)["weights"], WEIGHTS)
    for arguments, cause in [
        (("toy", 1), "later headcue"),
        (("other", 2), "not a other file"),
        (("toy", 2, ["bias"]), "lacks bias"),
    ]:
        with pytest.raises(UserError, match=cause):
            load_model(model, *arguments)


@pytest.mark.parametrize("weights", [np.array([print], object), np.array([np.nan])])
def test_pickles_and_nan_are_refused(model, weights):
    np.savez(model, format="toy", version=2, weights=weights)
    with pytest.raises(UserError, match="damaged"):
        load_model(model, "toy", 2)


def test_a_header_that_claims_terabytes_is_refused(model):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    repack(model, members(model) | {"weights.npy": header.getvalue()})
    with capped(), pytest.raises(UserError, match="damaged"):
        load_model(model, "toy", 2)


@pytest.mark.parametrize("inside", [False, True])
def test_a_mangled_model_loads_or_is_refused(model, inside):
    rng, whole, parts, refused = random.Random(0), model.read_bytes(), members(model), 0

    def mangled(data):
        at = rng.randrange(len(data))
        return data[:at] + bytes([rng.choice(b"\0\1\x0c\x0e\xff9(,'UO{")]) + data[at + 1 :]

    with capped():
        for _ in range(600):
            if inside:
                name = rng.choice(list(parts))
                repack(model, parts | {name: mangled(parts[name])})
            else:
                model.write_bytes(mangled(whole))
            try:
                weights = load_model(model, "toy", 2, ["weights"])["weights"]
                assert inside or np.array_equal(weights, WEIGHTS)
            except UserError:
                refused += 1
    assert 0 < refused < 600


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


@pytest.mark.parametrize("name", ["p02.mp4", "face.JPG", "corrected.eaf", "session.mcap"])
def test_a_table_replaces_no_other_kind_of_file(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(UserError, match="would replace"):
        write_table(tmp_path / name, ["x"], [])
    assert (tmp_path / name).read_text() == "precious"


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.csv").symlink_to("run.csv")
    write_table(tmp_path / "latest.csv", ["x"], [])
    assert (tmp_path / "latest.csv").is_symlink()
    assert (tmp_path / "run.csv").read_text() == "x\n"
