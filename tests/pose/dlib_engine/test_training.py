import itertools
import re

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headcue.config.pose import PoseSettings
from headcue.config.settings import load_settings
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.pose import PoseEstimator
from headcue.synthetic.person import backdrop, pose_on_neck
from headcue.training.svr.datasets import list_images
from headcue.training.svr.samples import Samples
from headcue.training.svr.search import evenly_spread, train_svr
from support.command import refusal, succeeds

KINECT = Camera(640, 480, 517.679)
# Far more than a Kinect's, so that leaving it out fails the test.
DEPTH_TO_RGB = Rotation.from_euler("xy", (12, -6), degrees=True).as_matrix()
BASELINE_MM = np.array([-25.0, 3.0, 1.0])
TURNS = list(itertools.product((-24, -8, 8, 24), (-16, 0, 16)))


def rows(*blocks):
    """As BIWI writes numbers: a space ends each line, and an empty line each block."""
    return "".join(
        "".join("".join(f"{n:g} " for n in row) + "\n" for row in np.atleast_2d(block)) + "\n"
        for block in blocks
    )


def miniature_biwi(root, person, sequences, turns):
    intrinsics = [[517.679, 0, 320], [0, 517.679, 240.5], [0, 0, 1]]
    for index, sequence in enumerate(sequences):
        folder = root / "hpdb" / sequence
        folder.mkdir(parents=True)
        (folder.parent / f"{sequence}.obj").touch()
        calibration = rows(intrinsics, [0] * 4, DEPTH_TO_RGB, BASELINE_MM, [640, 480])
        (folder / "rgb.cal").write_text(calibration)
        for frame, (yaw, pitch) in enumerate(turns, 3):
            pose = pose_on_neck(yaw, pitch + index, 5 * index, (60 * index - 60, 20, 750))
            image = backdrop(KINECT)
            person.draw(image, KINECT, pose)
            cv2.imwrite(str(folder / f"frame_{frame:05}_rgb.png"), image)
            centre_mm = pose.to_camera(np.array([0, 0, 60])) - BASELINE_MM
            label = rows(DEPTH_TO_RGB.T @ pose.rotation, DEPTH_TO_RGB.T @ centre_mm)
            (folder / f"frame_{frame:05}_pose.txt").write_text(label)
            (folder / f"frame_{frame:05}_depth.bin").touch()


def check_model(path, person):
    poses = PoseEstimator(PoseSettings(engine="dlib", svr_model=path))
    for turn in ((18, -10), (-18, 10)):
        (face,) = poses.process_still(person.render(*turn, place_mm=(0, 0, 700)))
        assert (face.yaw_deg, face.pitch_deg) == pytest.approx(turn, abs=5)


def test_a_model_trained_on_biwis_layout_has_the_right_signs(person, tmp_path):
    miniature_biwi(tmp_path, person, ("01", "02", "03", "15"), TURNS)
    report = succeeds("train", "svr", tmp_path, "-o", tmp_path / "svr.npz")
    assert re.search(r"^yaw +3 ", report, re.MULTILINE)  # sequences 03 and 15 are one person
    check_model(tmp_path / "svr.npz", person)


@pytest.mark.slow
def test_plain_photos_are_posed_by_the_default_engine(person, tmp_path):
    for number, (frame, turn) in itertools.product(range(3), enumerate(TURNS)):
        image = person.render(*turn, place_mm=(0, 0, 600 + 100 * number))
        cv2.imwrite(str(tmp_path / f"{number}_{frame}.jpg"), image)
    report = succeeds("train", "svr", tmp_path, "-o", tmp_path / "svr.npz")
    assert re.search(r"^pitch +3 ", report, re.MULTILINE)
    check_model(tmp_path / "svr.npz", person)


@pytest.mark.parametrize(
    ("text", "cause"), [("1 0 0", "12 numbers"), ("é", "12 numbers"), ("2 " * 12, "no rotation")]
)
def test_a_damaged_pose_file_is_named(person, tmp_path, text, cause):
    miniature_biwi(tmp_path, person, ["01"], TURNS[:1])
    (tmp_path / "hpdb/01/frame_00003_pose.txt").write_text(text)
    (picture,) = list_images([tmp_path], load_settings(None, {}))
    with pytest.raises(UserError, match=f"frame_00003_pose.txt .*{cause}"):
        picture.load()


def test_an_empty_folder_is_refused_and_leaves_no_file(tmp_path):
    assert "holds no images" in refusal("train", "svr", tmp_path, "-o", tmp_path / "svr.npz")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("count", "people", "pitch_deg", "cause"),
    [(8, 4, 30, "only 4 pictures"), (90, 2, 30, "needs 3 people"), (90, 3, 2, "pitch varies")],
)
def test_too_little_data_is_refused(count, people, pitch_deg, cause):
    random = np.random.default_rng(0)
    angles_deg = random.uniform(-1, 1, (count, 3)) * (30, pitch_deg, 2)
    with pytest.raises(UserError, match=cause):
        train_svr(Samples(random.normal(size=(count, 136)), angles_deg, np.arange(count) % people))


def test_common_angles_are_thinned_and_rare_ones_kept():
    angles_deg = np.concatenate([np.zeros(900), np.repeat(np.arange(5, 50, 5), 10)])
    kept = angles_deg[evenly_spread(angles_deg)]
    assert (kept == 0).sum() == 99
    assert (kept != 0).sum() == 90
