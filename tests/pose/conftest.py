import pytest

from headcue.bench.scan import ScanHead
from headcue.synthetic.person import SyntheticPerson


@pytest.fixture(scope="session")
def person():
    return SyntheticPerson()


@pytest.fixture(scope="session")
def scan(data):
    return ScanHead(data / "models3d/lee_perry_smith")
