import csv
import os
import shutil

import cv2
import numpy as np
import pytest

from headcue.face.average import SHIPPED, average_face
from headcue.face.networks.fetch import LANDMARKS, fetch_networks
from headcue.media.video import read_video
from headcue.synthetic.person import VGA, backdrop
from support.command import refusal, succeeds

COLUMNS = "frame time_s file face_id yaw_deg pitch_deg roll_deg x_mm y_mm z_mm u_px v_px"


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_every_frame_of_a_video_has_a_row_and_is_drawn(person, tmp_path):
    video = cv2.VideoWriter(
        str(tmp_path / "in.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (640, 480)
    )
    for frame in range(20):
        video.write(person.render(frame) if frame < 12 else backdrop(VGA))
    video.release()
    succeeds("pose", "in.avi", "-o", "p.csv", "--overlay", "o.mp4", "--plot", "p.png", cwd=tmp_path)

    rows = table(tmp_path / "p.csv")
    assert list(rows[0]) == [*COLUMNS.split(), "width_px", "confidence"]
    assert [(int(r["frame"]), float(r["time_s"])) for r in rows] == [(n, n / 20) for n in range(20)]
    assert [row["face_id"] for row in rows] == ["0"] * 12 + [""] * 8
    assert float(rows[11]["yaw_deg"]) - float(rows[0]["yaw_deg"]) == pytest.approx(11, abs=1.5)
    drawn = [picture.image.astype(int) for picture in read_video(tmp_path / "o.mp4")]
    assert len(drawn) == 20
    assert (np.abs(drawn[0] - person.render()).max(2) > 40).sum() > 2000
    assert np.abs(drawn[-1] - backdrop(VGA)).max() < 40
    assert cv2.imread(str(tmp_path / "p.png")).std() > 0


def test_stills_are_posed_each_on_its_own(person, tmp_path):
    for name, image in {
        "a.jpg": person.render(25),
        "b.jpg": backdrop(VGA),
        "c.PNG": person.render(-25),
    }.items():
        cv2.imwrite(str(tmp_path / name), image)
    succeeds("pose", tmp_path, "--stills", "-o", tmp_path / "p.csv")
    yaws = {row["file"]: float(row["yaw_deg"] or 0) for row in table(tmp_path / "p.csv")}
    assert yaws == pytest.approx({"a.jpg": 25, "b.jpg": 0, "c.PNG": -25}, abs=5)


def test_a_failed_download_gets_one_line_and_leaves_nothing(tmp_path):
    nowhere = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    line = refusal("models", "fetch", "--dir", tmp_path / "networks", env=nowhere)
    assert "Cannot download the face networks" in line
    assert not list(tmp_path.iterdir())


def test_a_damaged_network_is_not_used(tmp_path):
    shutil.copytree(fetch_networks(), tmp_path / "networks")
    nowhere = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    succeeds("models", "fetch", "--dir", tmp_path / "networks", env=nowhere)
    (tmp_path / "networks" / LANDMARKS).write_bytes(b"cut off")
    assert "Cannot download" in refusal(
        "models", "fetch", "--dir", tmp_path / "networks", env=nowhere
    )


@pytest.mark.slow
def test_training_makes_the_shipped_average_face_again(data, tmp_path):
    photos = [data / "faces/london" / f"{mood}_front" for mood in ("neutral", "smiling")]
    succeeds("train", "average-face", *photos, "-o", tmp_path / SHIPPED.name)
    assert np.load(tmp_path / SHIPPED.name)["head_mm"] == pytest.approx(
        average_face().head_mm, abs=0.2
    )


def test_no_output_lands_on_a_photo_or_on_another_output(tmp_path):
    photo = tmp_path / "a.png"
    cv2.imwrite(str(photo), backdrop(VGA))
    before = photo.read_bytes()
    assert "also an input" in refusal("pose", tmp_path, "-o", tmp_path / "p.csv", "--plot", photo)
    assert photo.read_bytes() == before
    assert "two outputs" in refusal(
        "pose", photo, "-o", "o.mp4", "--overlay", "o.mp4", cwd=tmp_path
    )
