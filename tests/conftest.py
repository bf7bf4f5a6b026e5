import os

import pytest
from hypothesis import settings

from support.needs import REFERENCE, need

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    need((REFERENCE / "data").is_dir(), "the reference recordings in ../shared/data")
    return REFERENCE / "data"


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    for variable in [name for name in os.environ if name.startswith("HEADCUE_")]:
        monkeypatch.delenv(variable)
