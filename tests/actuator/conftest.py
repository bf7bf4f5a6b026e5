import pytest


@pytest.fixture(autouse=True)
def _own_stop_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCUE_ACTUATOR__STATE_DIR", str(tmp_path / "state"))
