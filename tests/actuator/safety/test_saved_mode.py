from typing import get_args

import pytest

from headcue.actuator.safety.saved_mode import SavedMode
from headcue.messages.robot import Mode
from support.robot import Stage, actuator_settings, face


def commanded(mode, /, **settings):
    """An actuator that is then simply dropped, as by `kill -9`."""
    stage = Stage(**settings)
    assert stage.refusal("mode", mode=mode) is None
    return stage


def starts_in(**settings):
    return Stage(**settings).states[0].mode


@pytest.mark.parametrize("start", ["off", "nod-back", "imitate"])
@pytest.mark.parametrize("mode", get_args(Mode))
def test_a_commanded_mode_outlasts_crash_after_crash(start, mode):
    commanded(mode, mode=start)
    assert [starts_in(mode=start), starts_in(mode=start)] == [mode, mode]


def test_a_robot_switched_off_does_not_move_after_a_crash():
    commanded("off", mode="imitate")
    assert abs(Stage(mode="imitate").run(2, [face(40)])).max() < 0.2


def test_an_exception_counts_as_a_crash():
    stage = commanded("imitate")
    try:
        raise RuntimeError
    except RuntimeError:
        stage.actuator.close()
    assert starts_in() == "imitate"


@pytest.mark.parametrize(
    ("start", "mode", "expected"),
    [("off", "imitate", "off"), ("imitate", "off", "off"), ("imitate", "imitate", "imitate")],
)
def test_after_an_orderly_end_only_the_settings_make_it_move(start, mode, expected):
    commanded(mode, mode=start).actuator.close()
    assert starts_in(mode=start) == expected


def test_a_start_with_another_mode_or_robot_follows_its_settings():
    commanded("off", mode="imitate")
    assert starts_in(mode="nod-back") == "nod-back"
    commanded("imitate")
    assert SavedMode(actuator_settings(robot="tiago").actuator).restore() == "off"


def test_a_forgotten_mode_leaves_the_start_to_the_settings():
    commanded("off", mode="imitate")
    SavedMode(actuator_settings().actuator).forget()
    assert starts_in(mode="imitate") == "imitate"


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\0", b"[]", b'{"version":2,"mode":"imitate","start_mode":"imitate","robot":""}'],
)
def test_a_damaged_file_means_off(content, tmp_path, caplog):
    (tmp_path / "robot-mode.json").write_bytes(content)
    assert starts_in(mode="imitate", state_dir=tmp_path) == "off"
    assert "robot-mode.json" in caplog.text


def test_with_no_place_to_save_it_starts_off_says_why_and_saves_when_it_can(tmp_path):
    (blocker := tmp_path / "state").touch()
    stage = Stage(mode="imitate", state_dir=blocker)
    assert stage.states[0].mode == "off"
    assert "actuator.state_dir" in stage.actuator.trouble
    assert stage.refusal("mode", mode="nod-back") is None
    blocker.unlink()
    stage.run(1.1)
    assert stage.actuator.trouble is None
    assert starts_in(mode="imitate", state_dir=blocker) == "nod-back"


def test_an_off_that_a_full_disk_kept_from_being_saved_still_outlasts_a_crash(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    stage = Stage(mode="imitate")
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_text", full)
        assert stage.refusal("mode", mode="off") is None
    assert starts_in(mode="imitate") == "off"
