import io
import random
import zipfile

import numpy as np
import pytest

from headcue.errors import UserError
from headcue.files.model import load_model, save_model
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
