"""A model file in any state is refused in one line, or gives well-formed results."""

import contextlib

import numpy as np
import pytest

from headcue.errors import UserError
from headcue.nod import storage
from headcue.pose.dlib_engine import svr
from support.caps import capped
from support.motion import conversation, detected, settings

POSES = conversation(5)[0]
CHANGES = [
    lambda array: array[:-1],
    lambda array: array[..., :1],
    lambda array: array[:0],
    lambda array: array[None],
    lambda array: array.T,
    lambda array: array.ravel()[0],
    lambda array: np.repeat(array, 50, axis=0),
    lambda array: array * 0,
    lambda array: array * -1,
    lambda array: array * 1e30,
    lambda array: array.astype(float) * 1e300,
    lambda array: array * np.nan,
    lambda array: array + 7,
    lambda array: array * 1j,
    lambda array: array.astype(str),
    lambda array: array.astype(object),
    lambda array: array.astype(int),
    lambda array: array.astype(">f8"),
]


def use_gesture_model(path):
    for gesture in detected(POSES, model=path):
        assert 0 <= gesture.confidence <= 1
        assert 0 <= gesture.start_s <= gesture.detected_s <= 5


def use_svr(path):
    assert np.isfinite(svr.PoseSvr.load(path).predict(np.ones(136))).all()


every_model = pytest.mark.parametrize(
    ("shipped", "use"),
    [
        (storage.SHIPPED / "learned.npz", use_gesture_model),
        (storage.SHIPPED / "dtw.npz", use_gesture_model),
        (svr.SHIPPED, use_svr),
    ],
    ids=["learned", "dtw", "svr"],
)


def refused(use, path):
    try:
        use(path)
    except UserError as error:
        message = str(error)
    else:
        return False
    assert str(path) in message
    assert "\n" not in message
    return True


@every_model
def test_damaged_bytes(shipped, use, tmp_path):
    rng, path, refusals = np.random.default_rng(0), tmp_path / "m.npz", 0
    use(shipped)
    with capped():
        for trial in range(200):
            data = bytearray(shipped.read_bytes())
            # The archive's headers are at both ends.
            at = int(rng.integers(*[(0, 400), (-700, 0), (0, len(data))][trial % 3])) % len(data)
            end = at + int(rng.choice([1, 4, 50, len(data)]))
            data[at:end] = rng.bytes(end - at if trial % 2 else int(rng.integers(3)))
            path.write_bytes(data)
            refusals += refused(use, path)
    assert refusals > 100


@every_model
def test_arrays_of_any_other_form(shipped, use, tmp_path):
    rng, path, refusals = np.random.default_rng(0), tmp_path / "m.npz", 0
    use(shipped)
    with capped(), np.load(shipped) as original:
        for _ in range(150):
            arrays = dict(original)
            name = rng.choice(list(arrays))
            array = arrays.pop(name)
            # A change that this array cannot undergo leaves it out.
            with contextlib.suppress(TypeError, ValueError, IndexError), np.errstate(all="ignore"):
                arrays[name] = rng.choice(CHANGES)(array)
            np.savez(path, **arrays)
            refusals += refused(use, path)
    assert refusals > 50


@pytest.mark.parametrize(
    ("detector", "name", "change"),
    [
        ("learned", "layers", lambda layers: layers * 1e9),
        ("learned", "detector", lambda _: np.array("dtw")),
        ("learned", "detector", lambda _: np.array("other")),
        ("dtw", "thresholds", lambda thresholds: -thresholds),
        ("dtw", "axes", lambda axes: axes + 2),
    ],
)
def test_a_model_that_would_run_and_mislead_is_refused(tmp_path, detector, name, change):
    arrays = dict(np.load(storage.SHIPPED / f"{detector}.npz"))
    np.savez(tmp_path / "m.npz", **arrays | {name: change(arrays[name])})
    with pytest.raises(UserError, match="damaged"):
        storage.load(settings(model=tmp_path / "m.npz").nod)


def test_asking_for_dtw_never_runs_a_network():
    with pytest.raises(UserError, match="holds the learned detector"):
        storage.load(settings(detector="dtw", model=storage.SHIPPED / "learned.npz").nod)
