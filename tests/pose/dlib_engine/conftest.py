import importlib.util

import pytest

from headcue.config.pose import PoseSettings
from headcue.synthetic.person import SyntheticPerson
from support.needs import need


@pytest.fixture(scope="module", autouse=True)
def _dlib():
    need(importlib.util.find_spec("dlib"), "the extra dlib")
    need(PoseSettings().dlib_predictor.is_file(), "Debian's libdlib-data")


@pytest.fixture(scope="session")
def person():
    return SyntheticPerson()
