import shutil

import pytest

from headcue.bench.sweeps import Webcam, write_sweep
from headcue.geometry.camera import Camera
from headcue.synthetic.room import Room


@pytest.fixture(scope="package")
def room():
    return Room.generated(seed=2, width_px=2048)


@pytest.fixture(scope="package")
def webcam(room):
    return Webcam(room, Camera.with_hfov(320, 240, 60))


@pytest.fixture(scope="package")
def _sweep(webcam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep") / "photos"
    aims = [(pan, tilt) for tilt in (-14, 14) for pan in (76, 38, 0, -38)]
    return folder, write_sweep(folder, webcam, aims)


@pytest.fixture
def folder(_sweep, tmp_path):
    """Eight photos in two rows, with angles that are 1.5° off."""
    return shutil.copytree(_sweep[0], tmp_path / "photos")


@pytest.fixture
def truth(_sweep):
    return _sweep[1]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jpg"
