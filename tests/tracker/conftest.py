import pytest

from headcue.config.settings import Settings
from headcue.synthetic.person import SyntheticPerson
from headcue.tracker.engine import create_engine


@pytest.fixture(scope="session")
def person():
    return SyntheticPerson()


@pytest.fixture(scope="session")
def candide(data):
    return data / "models3d/candide3/candide3.wfm"


@pytest.fixture
def engine():
    return create_engine(Settings())
