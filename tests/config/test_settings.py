import os

import pytest

from headcue.config.settings import load_settings
from headcue.errors import UserError

PLAIN = '# café\n[camera]\nsource = "vidéos/a.mp4"\nhfov_deg = 70.5\n'


def load(folder, content, **flags):
    path = folder / "réglages.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(path, flags)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("camera", "Camera").replace("hfov_deg", "HFOV_DEG"),
        PLAIN.replace("70.5", '"70.5"'),
        PLAIN.replace("café", 'was "C:\\old"').replace('4"', '4"  # not D:\\new'),
    ],
)
def test_files_as_people_save_them_give_the_same_settings(tmp_path, content):
    camera = load(tmp_path, content).camera
    assert (camera.source, camera.hfov_deg) == ("vidéos/a.mp4", 70.5)


@pytest.mark.parametrize("written", [r"'C:\temp\new.mp4'", r'"C:\\temp\\new.mp4"'])
def test_a_windows_path_can_be_written(tmp_path, written):
    assert load(tmp_path, f"camera.source = {written}").camera.source == r"C:\temp\new.mp4"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("70.5", "70,5"), "line 4.*'hfov_deg = 70,5'"),
        (PLAIN.replace("vidéos/a", r"C:\temp\new"), "line 3: .*single quotes"),
        (PLAIN.replace("hfov_deg", "hfov"), "Did you mean camera.hfov_deg"),
        (PLAIN.replace("[camera]", "[camara]"), "Did you mean camera.hfov_deg"),
        ("hfov_deg = 70", "Did you mean camera.hfov_deg"),
        (PLAIN.replace("70.5", "nan"), "camera.hfov_deg cannot be nan"),
        ("camera = 0", "camera cannot be 0"),
        ("version = 2", "version cannot be 2"),
        (PLAIN.encode("utf-16"), "Save it as UTF-8"),
        pytest.param("#" * 200_000, "too large", id="huge"),
        pytest.param("a" + ".a" * 3000 + " = 1", "no setting a|not TOML", id="deep"),
    ],
)
def test_a_refusal_names_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        load(tmp_path, content)


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADCUE_CAMERA__HFOV_DEG", "80")
    assert load(tmp_path, PLAIN).camera.hfov_deg == 80
    camera = load(tmp_path, PLAIN, **{"camera.hfov_deg": 90}).camera
    assert (camera.source, camera.hfov_deg) == ("vidéos/a.mp4", 90)


def test_a_misspelt_variable_is_refused(monkeypatch):
    monkeypatch.setenv("HEADCUE_CAMERA_HFOV_DEG", "80")
    with pytest.raises(UserError, match="Did you mean HEADCUE_CAMERA__HFOV_DEG"):
        load_settings()


def test_a_child_gets_the_same_settings(tmp_path, monkeypatch):
    settings = load(tmp_path, PLAIN, **{"nod.model": "mine.npz"})
    monkeypatch.setattr(os, "environ", settings.environment())
    assert load_settings() == settings
