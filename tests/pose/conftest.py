import pytest

from headcue.bench.scan import ScanHead


@pytest.fixture(scope="session")
def scan(data):
    return ScanHead(data / "models3d/lee_perry_smith")
