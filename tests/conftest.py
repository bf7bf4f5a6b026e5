import contextlib
import os

import pytest
from hypothesis import settings

from support.actor import Actor
from support.needs import REFERENCE, need
from support.stack import Stack

# As the commands do, before numpy loads: with more threads, sums differ in their last digits.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    need((REFERENCE / "data").is_dir(), "the reference recordings in ../shared/data")
    return REFERENCE / "data"


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path) as stack:
        yield stack


@pytest.fixture
def lone_actor(stack):
    """On a bus with no gateway."""
    stack.serve("broker", wait=False)
    return stack.enter_context(contextlib.closing(Actor(stack.bus)))


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    for variable in [name for name in os.environ if name.startswith("HEADCUE_")]:
        monkeypatch.delenv(variable)


@pytest.fixture
def corpus(tmp_path):
    """Labelled pose tables of two people."""
    from support.motion import write_conversation

    (tmp_path / "corpus").mkdir()
    for seed, name in enumerate(["ann_1", "ann_2", "bo"]):
        write_conversation(tmp_path / "corpus", name, seed=seed)
    return tmp_path / "corpus"


@pytest.fixture(scope="session")
def person():
    from headcue.synthetic.person import SyntheticPerson

    return SyntheticPerson()


@pytest.fixture(autouse=True, scope="module")
def _own_state_folder(tmp_path_factory):
    """A stack that a file's tests share starts before the fixture above."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
